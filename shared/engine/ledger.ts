// What must be remembered about resources between sweeps, by their IDs. It is kept apart from the cluster records and
// spread over several documents. Losing an entry can delay a deletion or turn it into a leftover, but never cause one.
import * as z from "zod";
import type { Entry, Remembered } from "../footprints/ties.js";
import type { Services } from "../ports/services.js";
import { firestoreCollection } from "../ports/store/document-store.js";
import { QUERIES, scan } from "../ports/store/queries.js";
import { modify, slotOf, type Versioned } from "../ports/store/slot.js";
import { CLOCK_MARGIN_MS, HOUR_MS } from "../runtime/clock.js";
import { allFinished, groupBy } from "../runtime/collections.js";

export interface Ledger {
  get: Remembered;
  /** A field given as undefined is cleared, if it was set when the ledger was read. */
  amend(id: string, fields: Entry): void;
  /** `isGone` goes by a listing that began at `begunAt`, which says nothing of newer entries. */
  forget(begunAt: number, isGone: (id: string, entry: Entry) => boolean): void;
  /** Writes only the documents that have changed. It waits for earlier saves, and fails if one of them did. */
  save(): Promise<void>;
}

interface Shard {
  formatVersion: 1;
  hostProject: string;
  /** The entries as JSON, by resource ID. As a map, each key would become an indexed field. */
  notes: string;
}

/** A VM that has come back may have other tags, and if it goes again its route has a new grace period. */
export const VM_IS_BACK: Entry = { deadSince: undefined, goneSince: undefined, vmTags: undefined };

const SHARDS = 31n;
const MAX_SHARD_BYTES = 900_000;

/** No entry is older than clusterwake. */
const time = z.number().gt(Date.parse("2025-01-01T00:00:00Z")).optional();
const tags = z.array(z.string());
const tie = z.object({ by: z.enum(["rule", "vms", "link"]), network: z.string(), tags: z.array(tags) });
const entrySchema = z.object({
  deadSince: time,
  goneSince: time,
  triedAt: time,
  vmTags: tags.optional(),
  ties: z.array(tie).optional(),
});

function shardId(hostProject: string, resourceId: string): string {
  return `${hostProject}_${BigInt(resourceId) % SHARDS}`;
}

function madeAt({ notedAt, deadSince, goneSince }: Entry): number {
  return notedAt ?? goneSince ?? deadSince ?? 0;
}

/** No honest clock is an hour fast. */
function isSound(entry: unknown, now: number): entry is Entry {
  const { data } = entrySchema.safeParse(entry);
  const { deadSince = 0, goneSince = 0, triedAt = 0 } = data ?? {};
  return data !== undefined && Math.max(deadSince, goneSince, triedAt) < now + HOUR_MS;
}

/** The entries that can be trusted, and whether any could not. */
function decode(
  id: string,
  { formatVersion, hostProject = "", notes }: Partial<Shard>,
  now: number,
): { sound: [string, Entry][]; damaged: boolean } {
  if (formatVersion !== 1) return { sound: [], damaged: true };
  try {
    const all = Object.entries(JSON.parse(notes ?? "") as Record<string, unknown>);
    const sound = all.filter(
      (pair): pair is [string, Entry] =>
        /^\d{1,20}$/.test(pair[0]) && shardId(hostProject, pair[0]) === id && isSound(pair[1], now),
    );
    return { sound, damaged: sound.length < all.length };
  } catch {
    return { sound: [], damaged: true };
  }
}

/** Two workers may see the same thing at once. A teardown may already rest on the first sighting, so that stays. */
function amendedEntry(stored: Entry = {}, fields: Entry): Entry {
  const entry = { ...stored, ...fields };
  for (const field of ["deadSince", "goneSince"] as const) {
    if (entry[field] !== undefined) entry[field] = Math.min(entry[field], stored[field] ?? Infinity);
  }
  return entry;
}

/** Past the size limit the newest entries are left out, and are made again once there is room. */
function encode(entries: Map<string, Entry>, onFull: () => void): string {
  const members: string[] = [];
  let bytes = 0;
  for (const [resourceId, entry] of entries) {
    const member = `"${resourceId}":${JSON.stringify(entry)}`;
    bytes += member.length + 1;
    if (bytes <= MAX_SHARD_BYTES) members.push(member);
  }
  if (bytes > MAX_SHARD_BYTES) onFull();
  return `{${members.join()}}`;
}

export async function loadLedger(
  { store, clock, log }: Pick<Services, "store" | "clock" | "log">,
  hostProject: string,
): Promise<Ledger> {
  const shards = new Map<string, Versioned<Partial<Shard>>>();
  const entries = new Map<string, Entry>();
  const about = (id: string): Record<string, string> => ({
    hostProject,
    document: `${firestoreCollection("routeNotes")}/${id}`,
  });
  /** By resource ID. Null forgets the entry. */
  let unsaved = new Map<string, Entry | null>();
  let damaged: string[] = [];
  let saving = Promise.resolve();
  for await (const { id, data, version } of scan(store, QUERIES.routeNotes(hostProject))) {
    shards.set(id, { value: data, version });
    const shard = decode(id, data, clock.now());
    for (const [resourceId, entry] of shard.sound) entries.set(resourceId, entry);
    if (!shard.damaged) continue;
    damaged.push(id);
    log("bookkeeping-rebuilt", about(id));
  }

  async function saveShard(id: string, amendments: [string, Entry | null][]): Promise<void> {
    const slot = slotOf<Partial<Shard>>(store, "routeNotes", id, (data) => data ?? {});
    const amended = (shard: Partial<Shard>): Shard => {
      const merged = new Map(decode(id, shard, clock.now()).sound);
      for (const [resourceId, fields] of amendments) {
        if (fields) merged.set(resourceId, amendedEntry(merged.get(resourceId), fields));
        else merged.delete(resourceId);
      }
      const notes = encode(merged, () => log("ledger-full", about(id)));
      return { ...shard, formatVersion: 1, hostProject, notes };
    };
    shards.set(id, await modify(slot, amended, shards.get(id) ?? { value: {}, version: undefined }));
  }

  function saveAll(): Promise<void> {
    const byShard = groupBy(unsaved, ([resourceId]) => [shardId(hostProject, resourceId)]);
    const ids = new Set([...byShard.keys(), ...damaged]);
    unsaved = new Map();
    damaged = [];
    return allFinished([...ids].map((id) => saveShard(id, byShard.get(id) ?? [])));
  }

  return {
    get: (resourceId = "") => entries.get(resourceId),
    amend(resourceId, fields) {
      const before = entries.get(resourceId);
      if (JSON.stringify({ ...before, ...fields }) === JSON.stringify(before ?? {})) return;
      const changes: Entry = Object.fromEntries(
        Object.entries(fields).filter(
          ([field, value]) => (value ?? before?.[field as keyof Entry]) !== undefined,
        ),
      );
      const news = before || madeAt(changes) ? changes : { notedAt: clock.now(), ...changes };
      // A new entry is held once, which matters at 100,000 routes.
      entries.set(resourceId, before ? { ...before, ...news } : news);
      unsaved.set(resourceId, before ? { ...unsaved.get(resourceId), ...news } : news);
    },
    forget(begunAt, isGone) {
      for (const [resourceId, entry] of entries) {
        const isOlder = madeAt(entry) < begunAt - CLOCK_MARGIN_MS;
        if (isOlder && isGone(resourceId, entry) && entries.delete(resourceId)) unsaved.set(resourceId, null);
      }
    },
    save() {
      saving = saving.then(saveAll);
      return saving;
    },
  };
}
