// One look at a host project, at either depth.

import type { Fleet } from "../clusters/fleet.js";
import { type Footprints, footprintsOf } from "../footprints/footprints.js";
import { judgeRoute } from "../judge/route-verdict.js";
import { firewalls } from "../kinds/firewalls.js";
import type { NodeRoute } from "../kinds/node-route.js";
import type { Firewall } from "../ports/compute/api.js";
import { computeFailure } from "../ports/compute/errors.js";
import type { Services } from "../ports/services.js";
import { memoize } from "../runtime/memo.js";
import { perReader, type Reader } from "../snapshot/reader.js";
import { type Extent, listKind, observe, type RouteListing, routesIn } from "../snapshot/snapshot.js";
import type { Ledger } from "./ledger.js";
import { noteRoutes, noteTies, noteVms } from "./notes.js";
import { claimantsOf } from "./recall.js";
import type { Recall } from "./watch-fleet.js";

/** Each part is read when it is first needed, and shared by every cluster that is assessed. */
export interface Survey extends Reader, Pick<Services, "settings" | "log"> {
  /** The clusters on a host project's networks. */
  fleet(hostProject: string): Promise<Fleet>;
  /** Adds archived clusters to that fleet. */
  recall(hostProject: string, wanted: Recall[]): Promise<void>;
  ledger(hostProject: string): Promise<Ledger>;
}

export const rulesIn = perReader(
  async (survey: Survey, hostProject: string): Promise<Map<string, Firewall>> => {
    const rules = await listKind(survey, firewalls, hostProject);
    return new Map(rules.map(({ ref, resource }) => [ref.name, resource]));
  },
);

export const ledgerOf = perReader((survey: Survey, hostProject: string) => survey.ledger(hostProject));

export interface NotedRoutes extends RouteListing {
  /** It has been amended, and whoever acts on the listing saves it. */
  ledger: Ledger;
  /** Some route was dead when it was first listed. */
  hasNewDead: boolean;
  judge(route: NodeRoute, fleet: Fleet): ReturnType<typeof judgeRoute>;
}

export const notedRoutesIn = perReader(async (survey: Survey, hostProject: string): Promise<NotedRoutes> => {
  const listing = await routesIn(survey, hostProject);
  const { nodeRoutes, listedAt } = listing;
  const ledger = await ledgerOf(survey, hostProject);
  const policy = {
    now: listedAt,
    graceMs: survey.settings.graceSeconds * 1000,
    unowned: survey.settings.unownedRoutes,
  };
  const judge: NotedRoutes["judge"] = (route, fleet) => {
    const { deadSince = listedAt, vmTags } = ledger.get(route.id) ?? {};
    return judgeRoute(route, fleet, deadSince, policy, vmTags);
  };
  const hasNewDead = nodeRoutes.some(({ id, dead }) => dead && !ledger.get(id));
  const newlyDead = noteRoutes(listing, ledger);
  await survey.recall(hostProject, claimantsOf(newlyDead, ledger, await survey.fleet(hostProject)));
  const known = await survey.fleet(hostProject);
  for (const route of newlyDead) {
    const { verdict, reason } = judge(route, known);
    if (verdict === "unowned")
      survey.log("route-unowned", { hostProject, route: route.name, destRange: route.destRange, reason });
  }
  return { ...listing, ledger, hasNewDead, judge };
});

const deepLooks = perReader((survey: Survey, request: string) => {
  const [hostProject, extent]: [string, Extent] = JSON.parse(request);
  const observing = observe(survey, hostProject, extent);
  return memoize(async (fleet: Fleet): Promise<Footprints> => {
    const snapshot = await observing;
    await notedRoutesIn(survey, hostProject).catch(computeFailure);
    const ledger = await ledgerOf(survey, hostProject);
    noteVms(snapshot, ledger);
    const prints = footprintsOf(snapshot, fleet, ledger.get);
    noteTies(prints, ledger);
    return prints;
  });
});

/** Save the ledger before deleting anything, since a deletion can destroy the evidence on what remains. */
export function deepLook(
  survey: Survey,
  hostProject: string,
  fleet: Fleet,
  extent: Extent,
): Promise<Footprints> {
  return deepLooks(survey, JSON.stringify([hostProject, extent]))(fleet);
}
