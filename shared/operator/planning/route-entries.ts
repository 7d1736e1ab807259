import { type Claim, claimantKeys } from "../../clusters/claims.js";
import { isObject, type Located } from "../../input/read-documents.js";
import { FOREIGN_ROUTE, judgeRoute } from "../../judge/route-verdict.js";
import { type NodeRoute, parseRoute } from "../../kinds/node-route.js";
import { instancePath, networkPath, parseNetwork } from "../../names/links.js";
import type { Route } from "../../ports/compute/api.js";
import { memoize } from "../../runtime/memo.js";
import type { Known } from "./open-host.js";
import type { Plan, PlanContents, PlannedRoute, UnreadableRoute } from "./plan.js";

const MAX_CLAIMANTS_LISTED = 3;
const TEXT_FIELDS = ["name", "description", "network", "destRange", "nextHopInstance"];

/** Compute's answers have the right types; a file may not. Returns the route, or what is wrong with it. */
function asRoute(value: unknown): Route | string {
  if (!isObject(value)) return "is not an object";
  const { kind, id, name, warnings } = value;
  if (kind != null && kind !== "compute#route") return "kind: is not compute#route";
  if (name == null) return "name: is missing";
  const mistyped = TEXT_FIELDS.find((field) => value[field] != null && typeof value[field] !== "string");
  if (mistyped) return `${mistyped}: is not text`;
  if (warnings != null && !(Array.isArray(warnings) && warnings.every(isObject)))
    return "warnings: is not a list of objects";
  if (typeof id !== "number" && typeof id !== "bigint") return value;
  // A rounded id would name some other route, or none.
  const exact = typeof id === "bigint" || Number.isSafeInteger(id);
  return exact ? { ...value, id: String(id) } : "id: has lost digits; keep it as text";
}

function claimantsIn(claim: Claim): Pick<PlannedRoute, "clusters" | "moreClusters"> {
  const keys = claim.claimed ? claimantKeys(claim, MAX_CLAIMANTS_LISTED + 1) : [];
  const clusters = keys.slice(0, MAX_CLAIMANTS_LISTED);
  return keys.length > clusters.length ? { clusters, moreClusters: true } : { clusters };
}

type Claimants = Pick<Known, "fleet"> & Partial<Known>;

/** The sweep's verdict, without the grace period. */
export function routePlanner(
  { fleet, remembered }: Claimants,
  unowned: Plan["unowned"],
): (route: NodeRoute) => PlannedRoute {
  const claimants = memoize(claimantsIn);
  return (route) => {
    const { name, id, hostProject: project, network, destRange } = route;
    const vmTags = remembered?.(id)?.vmTags;
    const { verdict, reason } = judgeRoute(route, fleet, 0, { now: 0, graceMs: 0, unowned }, vmTags);
    const instance = instancePath(route.instance);
    return {
      name,
      verdict,
      reason,
      id,
      project,
      network,
      destRange,
      instance,
      ...claimants(fleet.claimOf(route, vmTags)),
    };
  };
}

/** Offline, the project that was listed is not known. */
export function judgeRoutes(
  listed: Located[],
  known: Claimants,
  unowned: Plan["unowned"],
): Pick<PlanContents, "routes" | "unreadable" | "madeAt"> {
  const listedIn = known.hostProject;
  const plannedRoute = routePlanner(known, unowned);
  const routes = new Map<string, PlannedRoute>();
  const unreadable: UnreadableRoute[] = [];
  const madeAt = new Map<PlannedRoute, number>();

  function judge(route: Route): PlannedRoute | string {
    const parsed = parseRoute(route, listedIn);
    if (parsed.kind === "unreadable") return parsed.problem;
    if (parsed.kind === "foreign") {
      const network = parseNetwork(route.network ?? "", listedIn);
      return {
        name: route.name ?? "",
        ...FOREIGN_ROUTE,
        id: typeof route.id === "string" ? route.id : undefined,
        project: listedIn ?? network?.project,
        network: network && networkPath(network),
        destRange: route.destRange ?? undefined,
      };
    }
    return plannedRoute(parsed);
  }

  for (const { value, where } of listed) {
    const route = asRoute(value);
    const planned = typeof route === "string" ? route : judge(route);
    if (typeof planned === "string") {
      const name = isObject(value) && typeof value.name === "string" ? value.name.slice(0, 100) : undefined;
      unreadable.push({ name, where, problem: planned });
      continue;
    }
    // Overlapping exports list a route twice. If they disagree, the one that keeps it wins.
    const key = `${planned.project} ${planned.name} ${planned.id}`;
    if ((routes.get(key)?.verdict ?? "delete") === "delete") routes.set(key, planned);
    const made = (value as Route).creationTimestamp;
    if (typeof made === "string") madeAt.set(planned, Date.parse(made));
  }
  return { routes: [...routes.values()], unreadable, madeAt };
}
