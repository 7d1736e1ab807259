// Sends a finished cluster back to teardown, when something of its turns up or can be checked at last.

import type { Fleet, Member } from "../../clusters/fleet.js";
import { reopened } from "../../clusters/incarnation.js";
import { revise } from "../../clusters/intent.js";
import {
  type ClusterRecord,
  type ClusterSpec,
  type Incarnation,
  incarnationsOf,
  keyOf,
  managedSpec,
  stateOf,
  withIncarnations,
} from "../../clusters/record.js";
import type { Footprints } from "../../footprints/footprints.js";
import { routeOwnership } from "../../footprints/route-ownership.js";
import { wasListedBefore } from "../../footprints/unattributed.js";
import { protectionOf } from "../../judge/route-verdict.js";
import { rulePath } from "../../kinds/firewalls.js";
import { MAX_LEFTOVERS } from "../../kinds/leftovers.js";
import type { NodeRoute } from "../../kinds/node-route.js";
import { markedOwner } from "../../kinds/owner-mark.js";
import { canonicalNetwork } from "../../names/links.js";
import type { Firewall } from "../../ports/compute/api.js";
import { incarnationFor } from "../../rules/own-rules.js";
import { ownNames, standInName } from "../../rules/wanted.js";
import { groupBy, isSubset } from "../../runtime/collections.js";
import type { Logger } from "../../runtime/logger.js";
import { logChanges } from "../log-changes.js";
import { clusterSlot, type StoredCluster } from "../repository.js";
import type { Round } from "../round.js";

type Records = Map<string, ClusterRecord>;

/** A worker that outlived its lease can make a rule after its cluster is gone. Rules that nobody may remove are reported. */
function ownerByMark(
  rule: Firewall,
  hostProject: string,
  records: Records,
  log: Logger,
): ClusterSpec | undefined {
  const owner = markedOwner(rule);
  if (!owner) return undefined;
  const { name } = rule;
  const record = records.get(keyOf(owner));
  const incarnation = record && !record.abandoned && incarnationFor(record, hostProject, rule.network);
  // A copy of one of our rules carries the mark too, but under a name that is not ours.
  if (incarnation && ownNames(record).some((own) => own.name === name || standInName(own.name) === name)) {
    if (stateOf(record, incarnation) !== "deleted" || managedSpec(record)?.hostProject === hostProject)
      return undefined;
    if (incarnation.spec.mode !== "observe") return incarnation.spec;
  }
  log("firewall-orphaned", { hostProject, rule: name, project: owner.project, cluster: owner.name });
  return undefined;
}

function targetedBy(
  { network, targetTags = [] }: Firewall,
  hostProject: string,
): (member: Member) => boolean {
  const on = canonicalNetwork(network, hostProject);
  return ({ spec }) => spec.network === on && isSubset(targetTags, spec.nodeTags);
}

/** An unmarked rule is news when only finished clusters have its tags. */
function ownerByTags(
  rule: Firewall,
  hostProject: string,
  records: Records,
  fleet: Fleet,
): ClusterSpec | undefined {
  const { targetTags = [], creationTimestamp = "" } = rule;
  const network = canonicalNetwork(rule.network, hostProject);
  const uses = targetTags.map((tag) => fleet.useOf(network, tag));
  if (uses.some(({ alive, deleting }) => alive || deleting)) return undefined;
  const fits = targetedBy(rule, hostProject);
  return uses[0]?.members.find((member) => {
    const { phase, current, leftovers = [] } = records.get(member.key) ?? {};
    const isOld = (): boolean => wasListedBefore(member, Date.parse(creationTimestamp), fleet, fits);
    return (
      phase === "deleted" &&
      current?.spec === member.spec &&
      leftovers.length <= MAX_LEFTOVERS &&
      fits(member) &&
      !isOld()
    );
  })?.spec;
}

export function ownersOfReturnedRules(
  rules: Map<string, Firewall>,
  hostProject: string,
  all: ClusterRecord[],
  fleet: Fleet,
  log: Logger,
): ClusterSpec[] {
  const records = new Map(all.map((record) => [keyOf(record), record]));
  const listers = groupBy(all, ({ phase, leftovers }) =>
    phase === "deleted" ? leftovers.map(({ resource }) => resource) : [],
  );
  /** Listed by the teardown of a cluster that it targets. Any other lists it in doubt, and may miss what it proves. */
  const isKnown = (name: string, rule: Firewall): boolean =>
    (listers.get(rulePath(hostProject, name)) ?? [])
      .flatMap((record) => fleet.membersOf(keyOf(record)).filter(targetedBy(rule, hostProject)))
      .some(
        ({ incarnation: { cleanedAt = "" } }) =>
          !(Date.parse(cleanedAt) < Date.parse(rule.creationTimestamp ?? "")),
      );
  return [...rules].flatMap(([name, rule]) => {
    if (markedOwner(rule)) return ownerByMark(rule, hostProject, records, log) ?? [];
    return isKnown(name, rule) ? [] : (ownerByTags(rule, hostProject, records, fleet) ?? []);
  });
}

/** A teardown accepts the same proofs, so a cluster that is reopened for a route stays open until that route is gone. */
export function ownersOfReturnedRoutes(prints: Footprints, allowedProjects: string[]): ClusterSpec[] {
  // A teardown sees only the routes of its own host project.
  const claimants = prints.fleet.claimants.filter(
    ({ spec }) => spec.hostProject === prints.snapshot.hostProject,
  );
  const deleted = claimants.filter(({ state }) => state === "deleted");
  if (deleted.length === 0) return [];
  const { own } = routeOwnership(prints, allowedProjects);
  // One cluster is enough for each route.
  const taken = new Set<NodeRoute>(claimants.filter(({ state }) => state === "deleting").flatMap(own));
  return deleted.flatMap((member) => {
    const returned = own(member).filter(
      (route) => !taken.has(route) && !protectionOf(route, prints.claimOf(route)),
    );
    for (const route of returned) taken.add(route);
    return returned.length > 0 ? [member.spec] : [];
  });
}

/** The finished clusters whose teardown could not list something that can be listed now. */
export function nowCheckable(
  { snapshot: { gaps, hostProject } }: Footprints,
  records: ClusterRecord[],
): ClusterSpec[] {
  return records.flatMap(({ phase, project, unchecked, current, predecessors, abandoned }) => {
    if (abandoned || gaps.some((gap) => gap.project === project)) return [];
    const isUnchecked = phase === "deleted" && unchecked?.some((entry) => entry.startsWith("projects/"));
    const earlier = predecessors.filter(({ hadGaps, cleanedAt }) => hadGaps && cleanedAt);
    return [...(isUnchecked ? [current] : []), ...earlier].flatMap(({ spec }) =>
      spec?.hostProject === hostProject ? [spec] : [],
    );
  });
}

/** Sends the incarnations that have these specs back to teardown. */
export async function reopen(
  round: Round,
  clusters: StoredCluster[],
  specs: ClusterSpec[],
): Promise<StoredCluster[]> {
  const returned = new Set<ClusterSpec | undefined>(specs);
  const hasReturned = ({ spec }: Incarnation): boolean => returned.has(spec);
  const result: StoredCluster[] = [];
  for (const stored of clusters) {
    const { value: record, version } = stored;
    let written: StoredCluster | undefined;
    if (incarnationsOf(record).some(hasReturned)) {
      const open = withIncarnations(record, hasReturned, reopened);
      // Losing this race is harmless: the next sweep sees the same evidence.
      written = await clusterSlot(round.store, record).swap(revise(open, round.clock.now()), version);
    }
    if (written) {
      await round.note(written);
      logChanges(round.log, record, written.value);
    }
    result.push(written ?? stored);
  }
  return result;
}
