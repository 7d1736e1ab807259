import { type Claim, claimantKeys } from "../clusters/claims.js";
import type { Fleet } from "../clusters/fleet.js";
import type { NodeRoute } from "../kinds/node-route.js";
import type { Round } from "./round.js";
import type { NotedRoutes, Survey } from "./survey.js";
import type { Change } from "./write/change.js";
import { routeDeletion } from "./write/route-deletion.js";

/** For a route whose verdict is `delete`. */
export function dueRouteDeletion(
  survey: Survey,
  { ledger, judge }: NotedRoutes,
  route: NodeRoute,
  fleet: Fleet,
): Change {
  return routeDeletion(survey, route, {
    summary: `delete this route: ${judge(route, fleet).reason}`,
    grounds(latest) {
      const { verdict, reason } = judge(route, latest);
      return verdict === "delete"
        ? { clusters: claimantKeys(latest.claimOf(route, ledger.get(route.id)?.vmTags)), why: reason }
        : { reason: "protected", message: `Now kept: ${reason}` };
    },
    lastTriedAt: ledger.get(route.id)?.triedAt,
  });
}

/** Deletes the due routes with the claims that `chosen` picks, for no cluster in particular. */
export async function deleteDueRoutes(
  { writer, settings, log }: Round,
  survey: Survey,
  noted: NotedRoutes,
  fleet: Fleet,
  chosen: (claim: Claim) => boolean,
): Promise<void> {
  const { nodeRoutes, ledger, judge } = noted;
  const due = nodeRoutes
    .filter(
      (route) =>
        route.dead &&
        chosen(fleet.claimOf(route, ledger.get(route.id)?.vmTags)) &&
        judge(route, fleet).verdict === "delete",
    )
    .map((route) => ({ route, change: dueRouteDeletion(survey, noted, route, fleet) }));
  if (due.length === 0) return;
  const obstacleTo = await writer.foresee(due.map(({ change }) => change));
  for (const { route, change } of due.slice(0, settings.maxDeletes)) {
    const { reason } = obstacleTo(change) ?? {};
    const { hostProject, name } = route;
    if (reason === "paused" || reason === "dry-run" || reason === "record-unreadable")
      log("change-withheld", {
        hostProject,
        route: name,
        action: "delete",
        reason,
        detail: judge(route, fleet).reason,
      });
  }
  await writer.makeAll(due.filter(({ change }) => !obstacleTo(change)));
}
