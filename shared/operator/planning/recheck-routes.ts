import { type Obstacle, obstacleOf } from "../../clusters/blockers.js";
import { claimantKeys, prefixOf } from "../../clusters/claims.js";
import type { Fleet } from "../../clusters/fleet.js";
import type { Grounds } from "../../engine/write/change.js";
import { routeDeletion } from "../../engine/write/route-deletion.js";
import { messageOf } from "../../errors.js";
import { whyNotDead } from "../../judge/operator-policies.js";
import { reviewedRouteObstacle } from "../../judge/route-verdict.js";
import type { NodeRoute } from "../../kinds/node-route.js";
import { ComputeError } from "../../ports/compute/errors.js";
import { groupBy, sortedSet } from "../../runtime/collections.js";
import { routesIn } from "../../snapshot/snapshot.js";
import type { Deletion } from "./delete-units.js";
import { type Host, readKnown } from "./open-host.js";
import { type Reach, readerFor } from "./reach.js";
import { type Ending, failed, GONE, REPLACED, type Result, skipped } from "./results.js";
import { groundsOf, type ReviewedPlan, type Target } from "./saved-plan.js";

export interface RouteDeletion extends Deletion {
  route: NodeRoute;
  /** When its grace period ends, if it is in one. */
  notBefore?: number;
}

const familyOf = ({ network, name }: NodeRoute): string => `${network} ${prefixOf(name)}`;

/** A listing costs one call for 500 routes, so repeating an apply does not pay again for every route that has gone. */
async function examinerOf(
  reach: Reach,
  plan: ReviewedPlan,
  project: string,
  registered: boolean,
  host?: Host,
): Promise<(target: Target) => RouteDeletion | Ending> {
  const { clock, settings } = reach.services;
  const { nodeRoutes, others, unreadable } = await routesIn(
    host?.reader ?? readerFor(reach, [project]),
    project,
  );
  const known = host ?? (await readKnown(reach, project, registered));
  const reader = readerFor(reach, sortedSet(nodeRoutes.map(({ instance }) => instance.project)));
  const byName = new Map<string, NodeRoute | Ending>(nodeRoutes.map((route) => [route.name, route]));
  for (const { ref } of others)
    byName.set(ref.name, skipped("foreign", "It is not a Kubernetes node route."));
  for (const { name, problem } of unreadable)
    byName.set(name, skipped("unreadable", `It cannot be parsed: ${problem}`));
  const living = new Set(nodeRoutes.filter(({ dead }) => !dead).map(familyOf));
  const plannedAt = Math.min(Date.parse(plan.createdAt), clock.now());

  return (target) => {
    const route = byName.get(target.name) ?? GONE;
    if ("outcome" in route) return route;
    if (route.id !== target.id) return REPLACED;
    if (!route.dead)
      return skipped("vm-exists", `Compute does not say that VM ${route.instance.name} is missing.`);
    const { deadSince = plannedAt, vmTags } = known.remembered(route.id) ?? {};
    const graceUntil = deadSince + settings.graceSeconds * 1000;
    // Only a cleanup has judged the route's whole cluster. Otherwise its prefix is all that there is to go by.
    const footprint = plan.cleanup && host?.prints.footprintOf(route);
    const review = {
      notDead: plan.cleanup && footprint && whyNotDead(footprint, plan.cleanup),
      hasLiveSibling: !footprint && living.has(familyOf(route)),
      graceUntil,
    };
    const obstacleIn = (fleet: Fleet): Obstacle | undefined =>
      reviewedRouteObstacle(route, fleet.claimOf(route, vmTags), review, clock.now());
    const grounds = (fleet: Fleet): Obstacle | Grounds =>
      obstacleIn(fleet) ?? {
        why: groundsOf(plan),
        clusters: footprint
          ? [`${footprint.project}/${footprint.name}`]
          : claimantKeys(fleet.claimOf(route, vmTags)),
      };
    const change = routeDeletion(reader, route, { summary: "delete this route", grounds });
    const notBefore = obstacleIn(known.fleet)?.reason === "grace-period" ? graceUntil : undefined;
    return { target, change, route, notBefore };
  };
}

/** `hosts` are those that have been opened already. A project that cannot be read fails only its own routes. */
export async function recheckRoutes(
  reach: Reach,
  plan: ReviewedPlan,
  registered: boolean,
  hosts: Host[],
): Promise<{ routes: RouteDeletion[]; settled: Result[] }> {
  const routes: RouteDeletion[] = [];
  const settled: Result[] = [];
  for (const [project, targets] of groupBy(plan.targets, (target) => [target.project])) {
    const host = hosts.find(({ hostProject }) => hostProject === project);
    const examine = await examinerOf(reach, plan, project, registered, host).catch(
      (error: unknown) => (): Ending =>
        failed(
          error instanceof ComputeError
            ? obstacleOf(error)
            : { reason: "store-failed", message: messageOf(error) },
        ),
    );
    for (const target of targets) {
      const found = examine(target);
      if ("outcome" in found) settled.push({ ...target, ...found });
      else routes.push(found);
    }
  }
  return { routes, settled };
}
