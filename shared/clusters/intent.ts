import { isoTime } from "../runtime/clock.js";
import { dateBlockers, type Finding } from "./blockers.js";
import { standingFinalizers } from "./finalizers.js";
import {
  type ClusterKey,
  type ClusterRecord,
  type DescribedIncarnation,
  FORMAT_VERSION,
  inTeardown,
  isAlive,
  keyOf,
  REMEMBERED_MS,
} from "./record.js";
import { sortedSet } from "./spec.js";

const MAX_CLEANED_PREDECESSORS = 20;

export function blankRecord({ project, name }: ClusterKey): ClusterRecord {
  return {
    formatVersion: FORMAT_VERSION,
    project,
    name,
    revision: 0,
    intentAt: "",
    current: {},
    deletedUids: [],
    predecessors: [],
    hostProjects: [],
    phase: "provisioning",
    finalizers: [],
    blockers: [],
    leftovers: [],
    pendingInserts: [],
    deletedRoutes: [],
  };
}

export function unknownCluster(key: ClusterKey): Finding {
  return {
    resource: keyOf(key),
    reason: "unknown-cluster",
    message:
      "This cluster was never registered, so nothing says which rules and routes are its own. " +
      "Publish the deletion again with its podCidrs and network, or abandon it.",
  };
}

/** When the store may forget the record: only once there is nothing left for it to remember to do. */
export function expiryOf(record: ClusterRecord, now: number): string | undefined {
  const finished = !isAlive(record) && inTeardown(record).length === 0;
  return finished ? (record.expireAt ?? isoTime(now + REMEMBERED_MS)) : undefined;
}

/** Keeps a much-reused name's record small, without dropping anything that is still to be cleaned. */
function trimmed(predecessors: DescribedIncarnation[], now: number): DescribedIncarnation[] {
  const forgetBefore = isoTime(now - REMEMBERED_MS);
  const openSpecs = new Set<string>();
  let cleaned = 0;
  return predecessors.filter(({ spec, cleanedAt }) => {
    if (cleanedAt !== undefined) return cleanedAt > forgetBefore && ++cleaned <= MAX_CLEANED_PREDECESSORS;
    const footprint = JSON.stringify(spec);
    return !openSpecs.has(footprint) && openSpecs.add(footprint);
  });
}

/** Marks a change of intent, and brings the fields that follow from the intent into line. */
export function revise(changed: ClusterRecord, now: number): ClusterRecord {
  const predecessors = trimmed(changed.predecessors, now);
  const { spec } = changed.current;
  const responsibleFor = [
    ...inTeardown(changed).map((gone) => gone.spec),
    ...(spec && isAlive(changed) ? [spec] : []),
  ];
  const unknown = !spec && changed.phase === "deleting";
  return {
    ...changed,
    revision: changed.revision + 1,
    intentAt: isoTime(now),
    predecessors,
    hostProjects: sortedSet([
      spec?.hostProject ?? changed.project,
      ...predecessors.map((predecessor) => predecessor.spec.hostProject),
    ]),
    finalizers: sortedSet([...changed.finalizers, ...responsibleFor.flatMap(standingFinalizers)]),
    blockers: unknown
      ? dateBlockers([unknownCluster(changed)], changed.blockers, isoTime(now))
      : changed.blockers.filter((blocker) => blocker.reason !== "unknown-cluster"),
    expireAt: expiryOf({ ...changed, expireAt: undefined }, now),
  };
}
