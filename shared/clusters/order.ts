// Which event wins. Delivery is at-least-once and unordered, so every rule here must survive a replay.
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../errors.js";
import { isoTime } from "../runtime/clock.js";
import { sameSet } from "../runtime/collections.js";
import {
  type Corrections,
  corrected,
  isElsewhere,
  otherUid,
  reopened,
  strayUnder,
  updated,
  withLateCreation,
} from "./incarnation.js";
import { revise } from "./intent.js";
import {
  type ClusterRecord,
  type ClusterSpec,
  type Creation,
  type DescribedIncarnation,
  type Incarnation,
  isAlive,
  isRevivable,
} from "./record.js";
import { warningOf, withWarning } from "./warnings.js";

export interface Deletion extends Pick<Incarnation, "uid" | "spec" | "unverified" | "by" | "inferred"> {
  time: string;
  publishedAt?: string;
  corrections?: Corrections;
}

/** The new record, or why the event changes nothing. */
export type Decision = { record: ClusterRecord } | { ignored: string };

/** Far more than are deleted under one name while an old event can still be delivered. */
const MAX_DELETED_UIDS = 1000;

function latest(...times: (string | undefined)[]): string {
  return times.reduce<string>((most, time = "") => (time > most ? time : most), "");
}

function rank({ createdAt = "", publishedAt = "" }: Incarnation): string {
  return createdAt + publishedAt;
}

/** The predecessor to whose life a late event belongs, because it has that creation or a later one. */
function outranking({ predecessors }: ClusterRecord, late: Incarnation): DescribedIncarnation | undefined {
  return predecessors.findLast((other) => !otherUid(other, late) && rank(other) >= rank(late));
}

function isCreation(incarnation: Incarnation): incarnation is Creation {
  return incarnation.createdAt !== undefined;
}

function isTombstoned(record: ClusterRecord, { uid }: Pick<Incarnation, "uid">): boolean {
  return uid !== undefined && record.deletedUids.includes(uid);
}

function wins(record: ClusterRecord, creation: Creation): boolean {
  // A presumption gives way in a tie, but not to a second copy of the creation that it was made of.
  const overrules =
    isRevivable(record) && creation.createdAt === record.deletedAt && rank(creation) > rank(record.current);
  const deletedAt = overrules || otherUid(record.current, creation) ? undefined : record.deletedAt;
  return (
    !isTombstoned(record, creation) &&
    rank(creation) >= rank(record.current) &&
    creation.createdAt > latest(deletedAt, record.nameDeletedAt)
  );
}

function changed(record: ClusterRecord, now: number, rulesAsWanted?: boolean): { record: ClusterRecord } {
  const { heldUpdate } = record;
  if (!heldUpdate || wins(record, heldUpdate)) return { record: revise(record, now, rulesAsWanted) };
  // A held update that has been overtaken is a late creation like any other.
  const without = { ...record, heldUpdate: undefined };
  return { record: revise(learnFromLoser(without, heldUpdate, now) ?? without, now, rulesAsWanted) };
}

function asPredecessor(incarnation: Incarnation, spec: ClusterSpec, now: number): DescribedIncarnation {
  const isSkipped = spec.mode === "observe" && incarnation.cleanedAt === undefined;
  // Teardown finds rules by name, so the source ranges, which can be long, are not kept.
  const firewall = { ...spec.firewall, icmpSourceRanges: [], nodePortSourceRanges: [], rules: undefined };
  return {
    ...incarnation,
    pinned: undefined,
    spec: { ...spec, expiresAt: undefined, firewall },
    ...(isSkipped && { cleanedAt: isoTime(now), passedOn: true, hadGaps: undefined }),
  };
}

/** The predecessors once the current incarnation has made way for another. */
function withCurrentRetired(
  { current, predecessors, abandoned }: ClusterRecord,
  now: number,
): DescribedIncarnation[] {
  if (!current.spec) return predecessors;
  // An abandoned cluster is remembered as an observed one, so that a replay cannot start its teardown.
  const spec: ClusterSpec = abandoned ? { ...current.spec, mode: "observe" } : current.spec;
  return [asPredecessor(current, spec, now), ...predecessors];
}

/** Notes an earlier cluster of this name, or a spec of one, that we hear of only now, so that what it left is cleaned up. */
function withLatePredecessor(
  record: ClusterRecord,
  late: Incarnation,
  now: number,
): ClusterRecord | undefined {
  if (!late.spec || record.abandoned) return undefined;
  const newer = outranking(record, late);
  const known = newer ?? record.predecessors.find(({ uid }) => uid !== undefined && uid === late.uid);
  let noted: Incarnation | undefined = late;
  if (newer) noted = isCreation(late) ? withLateCreation(newer, late) : undefined;
  // A spec that a deletion gave was a guess, and is not kept as a former one.
  else if (known?.createdAt !== undefined && isCreation(late)) noted = updated(known, late);
  if (!noted?.spec) return undefined;
  // A teardown that has begun for this uid ends in the usual way, which releases its finalizers.
  const isBegun = known !== undefined && !known.cleanedAt;
  const predecessor = { ...asPredecessor(noted, noted.spec, now), ...(isBegun && { cleanedAt: undefined }) };
  const others = record.predecessors.filter((other) => other !== known);
  return {
    ...record,
    predecessors: [...others, predecessor].sort((one, other) => rank(other).localeCompare(rank(one))),
  };
}

/** What a record holds when its cluster's life starts, or resumes. */
const ALIVE: Partial<ClusterRecord> = {
  deletedAt: undefined,
  abandoned: undefined,
  blockers: [],
  warnings: undefined,
  leftovers: [],
  unchecked: undefined,
  noNodesSince: undefined,
};

/** Whether the creation is about the very cluster that was only presumed gone. Without a uid, its tags must say so. */
function revives(record: ClusterRecord, { uid, spec }: Creation): boolean {
  const { current } = record;
  return (
    isRevivable(record) &&
    uid === current.uid &&
    current.spec !== undefined &&
    !isElsewhere(spec, current.spec) &&
    (uid !== undefined || sameSet(spec.nodeTags, current.spec.nodeTags))
  );
}

function begunLife(record: ClusterRecord, creation: Creation, now: number): ClusterRecord {
  const incarnations = revives(record, creation)
    ? { current: updated(record.current, creation) }
    : { current: updated({}, creation), predecessors: withCurrentRetired(record, now) };
  return { ...record, ...ALIVE, ...incarnations };
}

/** What sweeps have found out about a live cluster stands only while its tags, its network and its expiry do. */
function withoutStaleWarnings(
  record: ClusterRecord,
  from: ClusterSpec,
  to: ClusterSpec,
  now: string,
): ClusterRecord {
  const sameTags = sameSet(from.nodeTags, to.nodeTags) && from.network === to.network;
  if (sameTags && from.expiresAt === to.expiresAt) return record;
  const unexpired = withWarning(record, "expired", undefined, now);
  if (sameTags) return unexpired;
  const matching = withWarning(unexpired, "spec-mismatch", undefined, now);
  return { ...withWarning(matching, "no-nodes", undefined, now), noNodesSince: undefined };
}

function refuseMove(from: ClusterSpec, to: ClusterSpec): never {
  throw new InputError(
    `network: the cluster lives on ${from.network} and cannot move to ${to.network ?? `project ${to.hostProject}`}; ` +
      "if this is a new cluster, publish the old one's deletion first",
  );
}

/** Only the latest update waits for its subnetwork's lookup. An earlier one is a late creation like any other. */
function hold(record: ClusterRecord, update: Creation, now: number): Decision {
  const { current, heldUpdate: waiting } = record;
  const [heldUpdate, earlier] =
    waiting && rank(waiting) >= rank(update) ? [waiting, update] : [update, waiting];
  const noted = earlier && rank(earlier) < rank(heldUpdate) ? withLateCreation(current, earlier) : undefined;
  return heldUpdate === waiting && !noted
    ? { ignored: "it, or a later update, is already waiting" }
    : changed({ ...record, current: noted ?? current, heldUpdate }, now);
}

function update(record: ClusterRecord, spec: ClusterSpec, creation: Creation, now: number): Decision {
  const { current } = record;
  // An unverified cluster has made nothing yet, so a mistyped subnetwork can still be corrected.
  if (!current.unverified) {
    const network = creation.spec.network ?? spec.network;
    // One whose VMs were only ever found on another network was registered on the wrong one.
    const isAllowed =
      network === spec.network || (network === current.stray?.network && !creation.unverified);
    if (creation.spec.hostProject !== spec.hostProject || !isAllowed) refuseMove(spec, creation.spec);
    if (creation.unverified) return hold(record, creation, now);
  }
  const uid = creation.uid ?? current.uid;
  const sameSpec = isDeepStrictEqual(creation.spec, spec) && creation.unverified === current.unverified;
  if (sameSpec && uid === current.uid && rank(creation) === rank(current)) return { ignored: "duplicate" };
  const heldUpdate = rank(record.heldUpdate ?? {}) === rank(creation) ? undefined : record.heldUpdate;
  const unwarned = withoutStaleWarnings(record, spec, creation.spec, isoTime(now));
  return changed(
    { ...unwarned, current: updated(current, creation), heldUpdate },
    now,
    sameSpec ? undefined : false,
  );
}

/** A creation that lost makes no rule, but it may be the best word on what there is to clean. */
function learnFromLoser(record: ClusterRecord, creation: Creation, now: number): ClusterRecord | undefined {
  const { current } = record;
  const endedBeforeCurrent =
    creation.createdAt <= latest(record.nameDeletedAt) &&
    latest(record.nameDeletedAt) < latest(current.createdAt);
  if (
    otherUid(current, creation) ||
    endedBeforeCurrent ||
    (isAlive(record) && isTombstoned(record, creation))
  ) {
    return withLatePredecessor(record, creation, now);
  }
  if (isAlive(record) || rank(creation) < rank(current)) {
    if (outranking(record, creation)) return withLatePredecessor(record, creation, now);
    const noted = record.abandoned ? undefined : withLateCreation(current, creation);
    return noted && { ...record, current: noted };
  }
  const inTime = current.createdAt === undefined || creation.createdAt <= latest(record.deletedAt);
  if (record.abandoned || !inTime || rank(creation) <= rank(current)) return undefined;
  const moved = isCreation(current) && isElsewhere(creation.spec, current.spec);
  // A teardown that did not know when the cluster's life began could not list what was made during it.
  const { cleanedAt, firstCleanedAt } = current.createdAt === undefined ? reopened(current) : current;
  return {
    ...record,
    // A spec that a deletion gave was a guess, and one on another network becomes a predecessor.
    current: {
      ...updated(moved || current.createdAt === undefined ? { uid: current.uid } : current, creation),
      stray: strayUnder(current, creation.spec),
      inferred: current.inferred,
      by: current.by,
      ...(isDeepStrictEqual(creation.spec, current.spec) && { cleanedAt, firstCleanedAt }),
    },
    predecessors: moved ? withCurrentRetired(record, now) : record.predecessors,
  };
}

/** Whether it is a new cluster, and so takes the name from an abandoned one even if it has been deleted itself. */
function succeedsAbandoned({ abandoned, current, predecessors }: ClusterRecord, creation: Creation): boolean {
  const isKnown = [current, ...predecessors].some(({ uid }) => uid !== undefined && uid === creation.uid);
  if (!abandoned || isKnown || rank(creation) <= rank(current)) return false;
  return otherUid(current, creation) || creation.createdAt > abandoned.time;
}

/** Throws an `InputError` when the event would move a live cluster to another network. */
export function applyCreation(record: ClusterRecord, creation: Creation, now: number): Decision {
  if (!wins(record, creation)) {
    const learned = succeedsAbandoned(record, creation)
      ? endCurrent(begunLife(record, creation, now), { time: creation.createdAt, by: creation.by })
      : learnFromLoser(record, creation, now);
    // A creation for that uid shows that its deletion was no mistake.
    const explained =
      creation.uid !== undefined && warningOf(record, "deletion-ignored")?.uid === creation.uid;
    if (learned)
      return changed(
        explained ? withWarning(learned, "deletion-ignored", undefined, isoTime(now)) : learned,
        now,
      );
    return {
      ignored: isTombstoned(record, creation) ? "this uid was deleted" : "a later event has been seen",
    };
  }
  const { spec } = record.current;
  return spec && isAlive(record) && !otherUid(record.current, creation)
    ? update(record, spec, creation, now)
    : changed(begunLife(record, creation, now), now, false);
}

/** The first deletion uses the stored spec, or else its own. A later one corrects it, and has the teardown run again. */
function deletedIncarnation(record: ClusterRecord, deletion: Deletion): Incarnation {
  const { current, deletedAt, abandoned } = record;
  const { uid, time, publishedAt = time, by, spec, unverified, corrections = {}, inferred } = deletion;
  const named = { ...current, uid: current.uid ?? uid };
  if (abandoned) return named;
  if (!named.spec) return spec ? { ...named, spec, unverified, by } : named;
  if (deletedAt === undefined) return { ...named, by, inferred };
  const confirmed = { ...named, spec: named.spec, inferred: undefined };
  const isObserved = named.spec.mode === "observe";
  if (time > deletedAt && !isObserved) return reopened(corrected({ ...confirmed, by }, corrections));
  // Whatever its time, a deletion published after an unclean teardown is no redelivery, and asks for a new look.
  const isUnclean = record.leftovers.length > 0 || record.unchecked !== undefined;
  const isAskedAnew = isUnclean && current.cleanedAt !== undefined && publishedAt > current.cleanedAt;
  // The teardown of a cluster that was only presumed gone has spared what a hibernated one would need.
  return isAskedAnew || (current.inferred && !isObserved) ? reopened({ ...confirmed, by }) : confirmed;
}

function endCurrent(record: ClusterRecord, deletion: Deletion): ClusterRecord {
  const current = deletedIncarnation(record, deletion);
  return {
    ...record,
    current,
    deletedAt: latest(deletion.time, record.deletedAt, current.createdAt),
    ...((isAlive(record) || current.spec !== record.current.spec) && { blockers: [] }),
  };
}

/** A presumption is about the live cluster that it was made of. It bars no uid, and ends no other cluster of the name. */
function inferDeletion(record: ClusterRecord, deletion: Deletion, now: number): Decision {
  const { uid } = record.current;
  const { createdAt } = record.heldUpdate ?? record.current;
  if (!isAlive(record)) return { ignored: "it is already deleted" };
  if (createdAt === undefined || uid !== deletion.uid || deletion.time < createdAt)
    return { ignored: "it is about an earlier cluster of this name" };
  return changed(endCurrent(record, deletion), now);
}

/** A deletion for a uid that this name never had is more likely a mistake than an old message. */
function warnedOfStrangeUid(
  noted: ClusterRecord,
  before: ClusterRecord,
  { uid }: Deletion,
  now: number,
): ClusterRecord {
  const { current, predecessors } = before;
  const known = isTombstoned(before, { uid }) || predecessors.some((earlier) => earlier.uid === uid);
  if (known || !isAlive(before) || !otherUid(current, { uid })) return noted;
  const message = `A deletion came for uid ${uid}, but this cluster has uid ${current.uid}, so it was ignored.`;
  return withWarning(noted, "deletion-ignored", { message, uid }, isoTime(now));
}

export function applyDeletion(record: ClusterRecord, deletion: Deletion, now: number): Decision {
  if (deletion.inferred) return inferDeletion(record, deletion, now);
  const { current } = record;
  const { uid, time, spec, unverified, by } = deletion;
  const noted: ClusterRecord =
    uid === undefined
      ? { ...record, nameDeletedAt: latest(time, record.nameDeletedAt) }
      : { ...record, deletedUids: [...new Set([...record.deletedUids, uid])].slice(-MAX_DELETED_UIDS) };
  // A uid's deletion is weighed by time only once; replayed, it must not end a successor that has no uid.
  const byTime =
    !otherUid(current, deletion) && !isTombstoned(record, deletion) && time >= latest(current.createdAt);
  const endsCurrent = byTime || (uid !== undefined && uid === current.uid);
  const next = endsCurrent
    ? endCurrent(noted, deletion)
    : warnedOfStrangeUid(
        withLatePredecessor(noted, { uid, spec, unverified, by }, now) ?? noted,
        record,
        deletion,
        now,
      );
  if (JSON.stringify(next) === JSON.stringify(record))
    return { ignored: endsCurrent ? "duplicate" : "it is about an earlier cluster of this name" };
  const revised = changed(next, now).record;
  // A worker that misses the end of a cluster that it knows only goes on sparing what the cluster had.
  // So that is not announced, and a thousand deletions at once do not make each worker read them all.
  const onlyEnds = endsCurrent && isAlive(record) && current.spec !== undefined && !record.heldUpdate;
  return { record: onlyEnds ? { ...revised, intentAt: record.intentAt } : revised };
}
