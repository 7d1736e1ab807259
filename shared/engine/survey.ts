// One look at a host project, at either depth, and what the ledger learns from it.
import { createHash } from "node:crypto";
import type { Fleet } from "../clusters/fleet.js";
import { type Footprints, footprintsOf } from "../footprints/footprints.js";
import { isTagTie } from "../footprints/ties.js";
import { judgeRoute } from "../judge/route-verdict.js";
import { firewalls } from "../kinds/firewalls.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { instancePath } from "../names/links.js";
import type { Firewall } from "../ports/compute/api.js";
import { computeFailure, lacksAccess } from "../ports/compute/errors.js";
import type { Services } from "../ports/services.js";
import { memoize } from "../runtime/memo.js";
import { vmAt } from "../snapshot/census.js";
import { perReader, type Reader } from "../snapshot/reader.js";
import {
  type Extent,
  listKind,
  observe,
  type RouteListing,
  routesIn,
  type Snapshot,
} from "../snapshot/snapshot.js";
import { type Ledger, VM_IS_BACK } from "./ledger.js";
import { claimantsOf } from "./recall.js";
import type { Recall } from "./watch-fleet.js";

const ROUTE_RETURNS_WITHIN_MS = 86_400_000;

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

const ledgerOf = perReader((survey: Survey, hostProject: string) => survey.ledger(hostProject));

function idOfName(routeName: string): string {
  return String(createHash("sha256").update(routeName).digest().readBigUInt64BE());
}

const namesNoted = new WeakSet<NodeRoute>();

/** A controller that still runs makes a deleted route again, under its name. That one inherits these tags. */
export function noteNames(
  { ledger, listedAt }: NotedRoutes,
  routes: NodeRoute[],
  vmTags: string[],
): Promise<void> {
  for (const route of routes.filter((each) => !namesNoted.has(each))) {
    namesNoted.add(route);
    const id = idOfName(route.name);
    if (!ledger.get(id)) ledger.amend(id, { vmTags, until: listedAt + ROUTE_RETURNS_WITHIN_MS });
  }
  return ledger.save();
}

export interface NotedRoutes extends RouteListing {
  /** It has been amended, and whoever acts on the listing saves it. */
  ledger: Ledger;
  /** Some route was dead when it was first listed. */
  hasNewDead: boolean;
  judge(route: NodeRoute, fleet: Fleet): ReturnType<typeof judgeRoute>;
}

export const notedRoutesIn = perReader(async (survey: Survey, hostProject: string): Promise<NotedRoutes> => {
  const listing = await routesIn(survey, hostProject);
  const { nodeRoutes, begunAt, listedAt } = listing;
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
  const ids = new Set(nodeRoutes.map(({ id }) => id));
  ledger.forget(begunAt, (id, { project, until = 0 }) => !project && until < listedAt && !ids.has(id));
  const hasNewDead = nodeRoutes.some(({ id, dead }) => dead && !ledger.get(id));
  const newlyDead = nodeRoutes.filter(({ id, dead }) => dead && ledger.get(id)?.deadSince === undefined);
  for (const { id, name, dead } of nodeRoutes) {
    const { deadSince } = ledger.get(id) ?? {};
    // Another worker may have seen it die since our listing began.
    if (!dead && deadSince !== undefined && deadSince <= begunAt) ledger.amend(id, VM_IS_BACK);
    if (!dead || deadSince !== undefined) continue;
    ledger.amend(id, { deadSince: listedAt, vmTags: (ledger.get(id) ?? ledger.get(idOfName(name)))?.vmTags });
  }
  await survey.recall(hostProject, claimantsOf(newlyDead, ledger, await survey.fleet(hostProject)));
  const known = await survey.fleet(hostProject);
  for (const route of newlyDead) {
    const { verdict, reason } = judge(route, known);
    if (verdict === "unowned")
      survey.log("route-unowned", { hostProject, route: route.name, destRange: route.destRange, reason });
  }
  return { ...listing, ledger, hasNewDead, judge };
});

/** A dead route's VM can no longer say whose it was, so its tags are noted while it lives. */
function noteVms({ routes, census, begunAt }: Snapshot, ledger: Ledger): void {
  const refused = new Set(census.gaps.flatMap(({ project, error }) => (lacksAccess(error) ? project : [])));
  for (const { id, instance } of routes.filter(({ dead }) => !dead)) {
    const vm = vmAt(census, instancePath(instance));
    const { goneSince = begunAt, vmTags = [] } = ledger.get(id) ?? {};
    if (!vm) ledger.amend(id, { goneSince });
    else if (vm !== "unknown") ledger.amend(id, { vmTags: vm.tags, goneSince: undefined });
    // Looking again at every sweep would only be refused again.
    else if (refused.has(instance.project)) ledger.amend(id, { vmTags });
  }
}

/** Another tool may remove a rule, and VMs go before their load balancers, so each tie is noted while it shows. */
function noteTies({ holdings, snapshot }: Footprints, ledger: Ledger): void {
  const { items, gaps, projects, hostProject, begunAt } = snapshot;
  for (const { sort, ties, items: own, footprint, proved } of holdings) {
    // What has left its cluster is noted too, or the old tie would come back once the new VMs had gone.
    const matters = footprint || own.some(({ resource }) => ledger.get(resource.id));
    if (!matters || sort === "rule" || sort === "machines") continue;
    const perishable = ties.filter(isTagTie).filter(({ by }) => sort !== "anchor" || by !== "rule");
    if (perishable.length === 0 && !proved) continue;
    for (const { ref, resource } of own)
      ledger.amend(resource.id ?? "", {
        project: ref.project,
        ties: perishable,
        proved: proved || undefined,
      });
  }
  const ids = new Set([...items.values()].map(({ resource }) => resource.id));
  const whole = projects.filter(
    (project) => !gaps.some((gap) => gap.project === project || gap.project === hostProject),
  );
  ledger.forget(begunAt, (id, { project = "" }) => whole.includes(project) && !ids.has(id));
}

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
    // Before anything is deleted, since a deletion can destroy the evidence on what remains.
    await ledger.save();
    return prints;
  });
});

export function deepLook(
  survey: Survey,
  hostProject: string,
  fleet: Fleet,
  extent: Extent,
): Promise<Footprints> {
  return deepLooks(survey, JSON.stringify([hostProject, extent]))(fleet);
}
