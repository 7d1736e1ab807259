import { isDeepStrictEqual } from "node:util";
import { derive } from "../clusters/derive.js";
import type { ClusterRecord, PendingInsert } from "../clusters/record.js";
import { isLeased, type OwnLease, takeLease } from "../ports/store/lease.js";
import { withoutPending, withPending } from "../rules/pending-insert.js";
import { isoTime } from "../runtime/clock.js";
import { recently } from "../runtime/memo.js";
import { logChanges } from "./log-changes.js";
import { clusterSlot, type StoredCluster } from "./repository.js";
import type { Run } from "./run.js";
import type { Memory } from "./write/change.js";
import type { Owner } from "./write/guarded-write.js";

/** Our hand on one cluster's record. It takes the lease only when a change to Compute is about to be made. */
export interface Worker extends Owner {
  /** As last read or saved. */
  stored(): StoredCluster;
  /** The same, with what has been remembered since. */
  draft(): ClusterRecord;
  /** Another worker has the lease. It sees any new intent when it lets go. */
  isShutOut(): boolean;
  remember(memory: Memory): void;
  reread(): Promise<void>;
  /** Stores the draft as `change` leaves it, and lets go of the lease. False if the record had changed meanwhile. */
  save(change: Memory): Promise<boolean>;
  /** Lets go of the lease after a failure. */
  abort(): Promise<unknown>;
}

function sameDocument(one: object, other: object): boolean {
  const [first, second] = [JSON.stringify(one), JSON.stringify(other)];
  return (
    first === second ||
    (first.length === second.length && isDeepStrictEqual(JSON.parse(first), JSON.parse(second)))
  );
}

export function openWorker({ store, clock, settings, log }: Run, first: StoredCluster): Worker {
  const slot = clusterSlot(store, first.value);
  let stored = first;
  let lease: OwnLease<ClusterRecord> | undefined;
  let unsaved: Memory[] = [];
  const sent: PendingInsert[] = [];
  let begun: Promise<boolean> | undefined;
  let confirmLease: (() => Promise<ClusterRecord | undefined>) | undefined;

  const withMemories: Memory = (record) =>
    unsaved.reduce((remembering, memory) => memory(remembering), record);
  const isAsJudged = (latest: ClusterRecord | undefined): boolean =>
    latest?.revision === stored.value.revision;

  async function storeDraft(): Promise<boolean> {
    const included = unsaved.length;
    const remembered: Memory = (record) => derive(withMemories(record), clock.now());
    if (lease && sameDocument(remembered(stored.value), stored.value)) return true;
    let latest: ClusterRecord | undefined;
    if (lease) latest = await lease.update(remembered);
    else {
      latest = { ...remembered(stored.value), triedAt: isoTime(clock.now()) };
      lease = await takeLease(slot, { ...stored, value: latest }, clock, settings.leaseSeconds);
    }
    if (lease) unsaved = unsaved.slice(included);
    return lease !== undefined && isAsJudged(latest);
  }

  async function release(own: OwnLease<ClusterRecord>, change: Memory): Promise<StoredCluster | undefined> {
    lease = undefined;
    let asJudged = false;
    const released = await own.release((latest) => {
      asJudged = isAsJudged(latest);
      return asJudged ? change(withMemories(latest)) : withMemories(latest);
    });
    return asJudged ? released : undefined;
  }

  return {
    project: first.value.project,
    by: () => stored.value.current.by,
    stored: () => stored,
    draft: () => withMemories(stored.value),
    isShutOut: () => !lease && isLeased(stored.value, clock.now()),
    remember: (memory) => void unsaved.push(memory),
    begin() {
      begun ??= storeDraft();
      return begun;
    },
    async confirm(pending) {
      confirmLease ??= recently(clock, async () => lease?.confirm());
      if (!pending) return isAsJudged(await confirmLease());
      sent.push(pending);
      return isAsJudged(await lease?.update((record) => withPending(record, pending)));
    },
    settle({ ref, unsettledRequestId }) {
      const own = sent.filter(({ hostProject, name }) => hostProject === ref.project && name === ref.name);
      unsaved.push(withoutPending([unsettledRequestId, ...own.map(({ requestId }) => requestId)]));
    },
    async reread() {
      const latest = await lease?.confirm();
      if (!latest) await lease?.abort();
      if (!latest) lease = undefined;
      const { version } = stored;
      stored = latest ? { ...stored, value: latest } : await slot.read();
      // Another worker may have acted meanwhile, and what we remember would undo what it stored.
      if (stored.version !== version) unsaved = [];
      begun = undefined;
      confirmLease = undefined;
    },
    async save(change) {
      const before = stored.value;
      const after = lease ? undefined : change(withMemories(before));
      if (after && sameDocument(after, before)) {
        unsaved = [];
        return true;
      }
      // Without a lease, the write fails if anyone has touched the record since we read it.
      const saved = lease
        ? await release(lease, change)
        : after && (await slot.swap({ ...after, lease: undefined }, stored.version));
      if (!saved) return false;
      stored = saved;
      unsaved = [];
      logChanges(log, before, saved.value);
      return true;
    },
    abort: async () => lease?.abort(),
  };
}
