import type { ClusterCreatedEvent } from "../../clusters/events/schema.js";
import { fleetOf } from "../../clusters/fleet.js";
import { InputError } from "../../errors.js";
import type { Located } from "../../input/read-documents.js";
import type { Route } from "../../ports/compute/api.js";
import { recordsOf, unplacedWarning } from "./given-clusters.js";
import { assemblePlan, type Plan, type PlanContents } from "./plan.js";
import { judgeRoutes } from "./route-entries.js";

export interface PlanOptions {
  /** The clusters that may claim routes. Default: none. */
  clusters?: readonly ClusterCreatedEvent[];
  /** What to do with dead node routes that no cluster claims. Default: `report`. */
  unowned?: Plan["unowned"];
}

export function findOffline(
  routes: Located[],
  events: Located[],
  unowned: Plan["unowned"],
  now: number,
): PlanContents {
  const records = recordsOf(events, now);
  return {
    source: "offline",
    unowned,
    clusterCount: records.length,
    warnings: unplacedWarning(records, "cannot be placed offline"),
    quotas: [],
    staticRoutes: new Map(),
    ...judgeRoutes(routes, { fleet: fleetOf(records) }, unowned),
  };
}

function located(list: readonly unknown[], field: string): Located[] {
  if (!Array.isArray(list)) throw new InputError(`${field}: must be an array`);
  return list.map((value, index) => ({ value, where: `${field}[${index}]` }));
}

/**
 * Gives each route, as Compute's API spells it, the sweep's verdict without the grace period. Calls nothing.
 * Throws an `InputError` for a bad cluster. A bad route is listed in `unreadable`, and the rest go on.
 */
export function planRoutes(
  routes: readonly Route[],
  { clusters = [], unowned = "report" }: PlanOptions = {},
): Plan {
  // The sweep takes anything but "report" to mean "delete", so a typo must not get that far.
  if (unowned !== "report" && unowned !== "delete") throw new InputError("unowned: must be report or delete");
  const now = Date.now();
  return assemblePlan(
    findOffline(located(routes, "routes"), located(clusters, "clusters"), unowned, now),
    now,
  );
}
