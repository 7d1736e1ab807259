import { isoTime } from "../runtime/clock.js";
import { sortedSet } from "../runtime/collections.js";
import { dateBlockers, type UndatedBlocker } from "./blockers.js";
import { derive } from "./derive.js";
import { standingFinalizers } from "./finalizers.js";
import {
  type ClusterKey,
  type ClusterRecord,
  type DescribedIncarnation,
  inTeardown,
  isAlive,
  keyOf,
  liveSpec,
  REMEMBERED_MS,
} from "./record.js";
import { FORMAT_VERSION } from "./record-schema.js";
import { warningOf } from "./warnings.js";

const MAX_CUSTOM_RULE_NAMES = 200;
const REMEMBERED_PREDECESSORS = 20;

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
  };
}

export function unknownCluster(key: ClusterKey): UndatedBlocker {
  return {
    resource: keyOf(key),
    reason: "unknown-cluster",
    message:
      "This cluster was never registered, so nothing says which rules and routes are its own. " +
      "Check its name, publish the deletion again with --network and --node-tags or --pod-cidrs, or abandon it.",
  };
}

/** Keeps a much-reused name's record small, without dropping anything that is still to be cleaned. */
function trimmed(predecessors: DescribedIncarnation[], now: number): DescribedIncarnation[] {
  const forgetBefore = isoTime(now - REMEMBERED_MS);
  const openSpecs = new Set<string>();
  let cleaned = 0;
  return predecessors.filter(({ spec, former, stray, cleanedAt }, index) => {
    if (cleanedAt !== undefined) return cleanedAt > forgetBefore && ++cleaned <= REMEMBERED_PREDECESSORS;
    const footprint = JSON.stringify([spec, former, stray]);
    const isRepeat = openSpecs.has(footprint);
    openSpecs.add(footprint);
    // A repeat adds nothing to clean, but a late event of a recent one must still find it.
    return !isRepeat || index < REMEMBERED_PREDECESSORS;
  });
}

function customRuleNamesOf({ customRuleNames, current }: ClusterRecord): string[] | undefined {
  const wanted = current.spec?.firewall.rules?.map(({ name }) => name);
  if (!wanted) return customRuleNames;
  const earlier = (customRuleNames ?? []).filter((name) => !wanted.includes(name));
  return [...earlier, ...wanted].slice(-MAX_CUSTOM_RULE_NAMES);
}

/** The other warnings are about a live cluster. */
function teardownsWarnings(record: ClusterRecord): ClusterRecord["warnings"] {
  const warning = warningOf(record, "unattributed");
  return warning && [warning];
}

/** Marks a change of intent, and brings the fields that follow from the intent into line. */
export function revise(changed: ClusterRecord, now: number, rulesAsWanted?: boolean): ClusterRecord {
  const predecessors = trimmed(changed.predecessors, now);
  const { spec } = changed.current;
  const responsibleFor = [...inTeardown(changed).map((gone) => gone.spec), liveSpec(changed) ?? []].flat();
  const unknown = !spec && !isAlive(changed) && !changed.abandoned;
  const revised: ClusterRecord = {
    ...changed,
    revision: changed.revision + 1,
    intentAt: isoTime(now),
    predecessors,
    hostProjects: sortedSet([
      spec?.hostProject ?? changed.project,
      ...predecessors.map((predecessor) => predecessor.spec.hostProject),
    ]),
    customRuleNames: customRuleNamesOf(changed),
    finalizers: sortedSet([...changed.finalizers, ...responsibleFor.flatMap(standingFinalizers)]),
    blockers: unknown
      ? dateBlockers([unknownCluster(changed)], changed.blockers, isoTime(now))
      : changed.blockers.filter((blocker) => blocker.reason !== "unknown-cluster"),
    ...(!isAlive(changed) && { warnings: teardownsWarnings(changed), noNodesSince: undefined }),
    expireAt: undefined,
  };
  return derive(revised, now, rulesAsWanted);
}
