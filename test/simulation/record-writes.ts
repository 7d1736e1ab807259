// Watches the writes to cluster records. Invariant 8 is here, since an expiry is one of them.
import type { ClusterRecord } from "../../shared/clusters/record.js";
import { checkTeardown } from "./end-state.js";
import type { Knowledge } from "./knowledge.js";
import type { Stage } from "./stage.js";
import { checkBlame } from "./tenant-permission.js";
import { nameOf } from "./words.js";

/** A worker that is already running may miss an event whose write to the store took longer than this. */
const SLOW_INTENT_MS = 59_000;

function summaryOf({ phase, current, predecessors, finalizers, lease, ...record }: ClusterRecord) {
  const incarnations = [current, ...predecessors].map(({ uid, spec, stray, cleanedAt }) =>
    [uid, spec?.network, spec?.mode, spec?.nodeTags, stray && "astray", cleanedAt && "cleaned"]
      .filter(Boolean)
      .join(" "),
  );
  const lists = {
    blockers: [...record.blockers, ...(record.warnings ?? [])].map(({ reason }) => reason),
    pending: record.pendingInserts.map(({ name }) => name),
    unchecked: record.unchecked,
    leftovers: record.leftovers.map(({ resource }) => nameOf(resource)),
  };
  return `${phase} ${JSON.stringify({ incarnations, finalizers, ...lists, lease })}`;
}

/** Why the cluster may not expire now. The record is as it was before. */
function expiryObjection({ clock, history }: Stage, knowledge: Knowledge, record: ClusterRecord) {
  const { nodeTags = [], expiresAt = "", hostProject = "" } = record.current.spec ?? {};
  const dueAt = Date.parse(expiresAt) + history.graceSeconds * 1000;
  if (!(clock.now() + history.skewMs >= dueAt)) return "before its time";
  if (record.heldUpdate) return "though it had been published again";
  const vm = knowledge.vmWith(nodeTags, undefined, [record.project, hostProject]);
  return vm ? `while ${vm} had its tags` : knowledge.haltOf([record.project, hostProject]);
}

/** Judges the write as it leaves, and returns what to call if it takes effect. */
export function watchRecordWrite(stage: Stage, knowledge: Knowledge, record: ClusterRecord) {
  const { clock, counts, records, model, history, fail } = stage;
  const key = `${record.project}/${record.name}`;
  const known = records.get(key);
  const expires = knowledge.job === "sweepRoutes" && record.deletedAt && known && !known.deletedAt;
  const objection = expires && expiryObjection(stage, knowledge, known);

  return () => {
    const before = records.get(key);
    checkBlame(stage, knowledge, record);
    records.set(key, record);
    stage.note?.(`${key} is ${summaryOf(record)}`);
    const intentAge = clock.now() - Date.parse(record.intentAt) + history.skewMs;
    if (record.intentAt !== before?.intentAt && intentAge > SLOW_INTENT_MS)
      stage.slowIntentAt.set(key, clock.now());
    if (before?.lease && record.lease && before.lease.holder !== record.lease.holder)
      counts["leases taken over"]++;
    if (before?.phase === "deleted" && record.phase === "deleting") counts["deleted clusters reopened"]++;
    for (const name of before?.finalizers.filter((each) => !record.finalizers.includes(each)) ?? []) {
      stage.releasedAt.set(`${key} ${name}`, clock.now());
      if (knowledge.dryRun) fail("pause", `a finalizer of ${key} was released in a dry run`);
    }
    if (record.phase === "deleting" && record.blockers.some(({ reason }) => reason === "vm-exists"))
      counts["teardowns held by VMs"]++;
    const conflicts = record.blockers.filter(({ reason }) => reason === "conflict");
    for (const { resource } of [...record.leftovers, ...conflicts]) stage.everListed.add(resource);
    for (const { uid, stray, cleanedAt } of [record.current, ...record.predecessors]) {
      if (stray)
        stage.strays.push({ key, network: stray.network, tags: stray.nodeTags, storedAt: clock.now() });
      for (const life of model.lives)
        if (cleanedAt && life.ended && life.last.key === key && life.uid === (uid ?? life.uid))
          life.cleanedAt ??= Date.parse(cleanedAt);
    }

    if (expires) {
      counts["clusters expired"]++;
      if (objection) fail("expiry", `${key} expired ${objection}`);
      const createdAt = Date.parse(record.current.createdAt ?? "");
      const asked = model.specs().find((each) => each.key === key && each.publishedAt === createdAt);
      if (asked) model.expire(asked, clock.now());
    }
    if (record.phase === "deleted" && !before?.current.cleanedAt) {
      counts["teardowns finished"]++;
      counts["leftovers listed"] += record.leftovers.length;
      if (record.unchecked) counts["teardowns with unchecked listings"]++;
      checkTeardown(stage, key, record, knowledge.startedAt);
    }
  };
}
