// An insert whose outcome nobody saw may still make its rule, even after the cluster has stopped wanting it.
import type { Obstacle } from "../clusters/blockers.js";
import type { ClusterKey, ClusterRecord, PendingInsert } from "../clusters/record.js";
import { withOwnerMark } from "../kinds/owner-mark.js";
import { isoTime } from "../runtime/clock.js";
import type { RuleEdit } from "./edit.js";

/** An insert is repeated to learn its outcome for this long after it was sent. */
const CONFIRM_WITHIN_MS = 10 * 60_000;
/** By now the last repeat has long finished, so a rule that is absent will stay so. */
const SETTLED_AFTER_MS = 20 * 60_000;

export function mayStillLand({ since }: PendingInsert, now: number): boolean {
  return now - Date.parse(since) < SETTLED_AFTER_MS;
}

/** `refusal` is why this run's repeat of the insert did not settle it. */
export function settlePending(
  cluster: ClusterKey,
  pending: PendingInsert,
  now: number,
  refusal: Obstacle | undefined,
): RuleEdit | Obstacle {
  const { name, network, nodeTags } = pending;
  const sentAt = Date.parse(pending.since);
  if (refusal || now - sentAt >= CONFIRM_WITHIN_MS) {
    const detail = refusal?.message ?? `Waiting until ${isoTime(sentAt + SETTLED_AFTER_MS)}.`;
    return {
      reason: "insert-unconfirmed",
      message: `An insert of this rule may still take effect. ${detail}`,
    };
  }
  // Compute answers a repeated request ID with the first request's operation. If the first never arrived,
  // this one makes a disabled rule, which is deleted next, and the first can no longer take effect.
  const body = {
    name,
    network,
    description: withOwnerMark("", cluster),
    disabled: true,
    allowed: [{ IPProtocol: "tcp" }],
    sourceTags: nodeTags,
    targetTags: nodeTags,
  };
  return {
    action: "confirm-insert",
    name,
    body,
    reason: "repeats, disabled, an insert whose outcome is unknown",
  };
}

export function withPending(record: ClusterRecord, pending: PendingInsert): ClusterRecord {
  const others = record.pendingInserts.filter(
    ({ hostProject, name }) => hostProject !== pending.hostProject || name !== pending.name,
  );
  return { ...record, pendingInserts: [...others, pending] };
}

export function withoutPending(requestIds: (string | undefined)[]): (record: ClusterRecord) => ClusterRecord {
  return (record) => ({
    ...record,
    pendingInserts: record.pendingInserts.filter(({ requestId }) => !requestIds.includes(requestId)),
  });
}
