// The routes that a teardown deletes, waits for or lists.

import { ROUTES_FINALIZER } from "../../clusters/finalizers.js";
import type { Member } from "../../clusters/fleet.js";
import type { Leftover } from "../../clusters/record.js";
import type { Footprints } from "../../footprints/footprints.js";
import { routeOwnership } from "../../footprints/route-ownership.js";
import { routeLeftover } from "../../judge/leftovers.js";
import { awaitedRouteObstacle, lastingProtectionOf } from "../../judge/route-verdict.js";
import { type NodeRoute, routePath } from "../../kinds/node-route.js";
import { isoTime } from "../../runtime/clock.js";
import { memoize } from "../../runtime/memo.js";
import { perReader } from "../../snapshot/reader.js";
import { dueRouteDeletion } from "../dead-routes.js";
import { noteName } from "../notes.js";
import type { Step } from "../step.js";
import { notedRoutesIn, type Survey } from "../survey.js";

export interface RouteSteps {
  steps: Step[];
  leftovers: Leftover[];
  vmsGoneAt: string | undefined;
}

/** Worked out once for all the teardowns of a look, since they may all claim the same routes. */
const sharedBy = perReader(async (survey: Survey, prints: Footprints) => {
  const { fleet, snapshot } = prints;
  const noted = await notedRoutesIn(survey, snapshot.hostProject);
  const stepOf = memoize((route: NodeRoute): Step => {
    const obstacle = awaitedRouteObstacle(route, snapshot.census, noted.judge(route, fleet));
    const change = obstacle ? undefined : dueRouteDeletion(survey, noted, route, fleet);
    return { resource: routePath(route), finalizer: ROUTES_FINALIZER, obstacle, change };
  });
  return {
    noted,
    stepOf,
    named: new Set<NodeRoute>(),
    ownership: routeOwnership(prints, survey.settings.projects),
  };
});

/** While the cluster is `held`, only its dead routes count: one blocker already says that it has VMs. */
export async function routeSteps(
  survey: Survey,
  prints: Footprints,
  member: Member,
  held: boolean,
): Promise<RouteSteps> {
  const { spec, incarnation } = member;
  const { noted, named, ownership, stepOf } = await sharedBy(survey, prints);
  const cutOff = held ? Number.POSITIVE_INFINITY : Date.parse(incarnation.vmsGoneAt ?? "") || undefined;
  const awaited = ownership.awaited(member, cutOff);
  const steps: Step[] = [];
  const leftovers: Leftover[] = [];
  for (const route of awaited.routes.filter(({ dead }) => dead || !held)) {
    const protection = lastingProtectionOf(route, prints.claimOf(route), member);
    if (protection) leftovers.push(routeLeftover(route, protection));
    else steps.push(stepOf(route));
  }
  const going = awaited.routes.filter((route) => route.dead && stepOf(route).change);
  for (const route of going.slice(0, survey.settings.maxDeletes).filter((each) => !named.has(each))) {
    named.add(route);
    noteName(route, spec.nodeTags, noted.listedAt, noted.ledger);
  }
  return { steps, leftovers, vmsGoneAt: held || !awaited.vmsGoneAt ? undefined : isoTime(awaited.vmsGoneAt) };
}
