import pLimit from "p-limit";
import { type Fleet, fleetOf } from "../clusters/fleet.js";
import { keyOf } from "../clusters/record.js";
import type { Services } from "../ports/services.js";
import type { Document } from "../ports/store/document-store.js";
import { QUERIES, scan } from "../ports/store/queries.js";
import { isoTime } from "../runtime/clock.js";
import { groupBy } from "../runtime/collections.js";
import { recently } from "../runtime/memo.js";
import { type ClusterListing, listClusters, listingOf, type StoredCluster } from "./repository.js";

/** Covers a slow write, and a writer whose clock is behind ours. */
const LOOK_BACK_MS = 60_000;
/** How many archived records are read at a time. A host project with fewer needs nothing recalled. */
const NEWEST = 10;
/** Bounds the search for a claimant that may not exist. */
const MAX_SEARCHED = 100;

/** Asks for archived clusters: the newest that are filed under the key, and all that finished after `since`. */
export interface Recall {
  key: string;
  since?: number;
  /** The newest may not be the ones that are sought. Until this holds, older ones are read too. */
  isFound?(fleet: Fleet): boolean;
}

/** The clusters on one host project's networks: the open ones, the last few to finish, and those recalled. */
export interface FleetWatch {
  /** As they were when read, with the changes noted since. */
  clusters(): StoredCluster[];
  known(): Fleet;
  /** With any intent recorded since, so that a long run honours a switch to `observe`. */
  latest(): Promise<Fleet>;
  note(changed: StoredCluster): void;
  recall(wanted: Recall[]): Promise<void>;
  /** Reads the open records again, and returns them. */
  reread(): Promise<StoredCluster[]>;
}

/** With `hearsOfEveryHost`, `latest` also has what has since been registered on other projects' networks. */
export async function watchFleet(
  { store, clock, settings }: Pick<Services, "store" | "clock" | "settings">,
  hostProject: string,
  { hearsOfEveryHost = false }: { hearsOfEveryHost?: boolean } = {},
): Promise<FleetWatch> {
  let readAt = clock.now();
  const byKey = new Map<string, StoredCluster>();
  const problems = new Set<string>();
  const recalls = new Map<string, { since: number; done: Promise<unknown> }>();
  const limit = pLimit(settings.concurrency);
  let fleet: Fleet | undefined;

  function known(): Fleet {
    const options = { unreadable: [...problems], allowedProjects: settings.projects };
    fleet ??= fleetOf(
      [...byKey.values()].map(({ value }) => value),
      options,
    );
    return fleet;
  }

  function note(changed: StoredCluster): void {
    const key = keyOf(changed.value);
    if (changed.value.revision <= (byKey.get(key)?.value.revision ?? -1)) return;
    byKey.set(key, changed);
    fleet = undefined;
  }

  function noteAll({ clusters, unreadable }: ClusterListing): StoredCluster[] {
    clusters.forEach(note);
    for (const problem of unreadable.filter((each) => !problems.has(each))) {
      problems.add(problem);
      fleet = undefined;
    }
    return clusters;
  }

  async function readArchived(key: string, since: number, sought: Recall[] = []): Promise<number> {
    const documents: Document[] = [];
    let count = 0;
    for await (const document of scan(store, QUERIES.archivedUnder(key), NEWEST)) {
      const { finishedAt = "" }: { finishedAt?: string } = document.data;
      documents.push(document);
      if (++count % NEWEST !== 0 || !(Date.parse(finishedAt) < since)) continue;
      noteAll(listingOf(documents.splice(0)));
      if (count >= MAX_SEARCHED || sought.every(({ isFound }) => isFound?.(known()) ?? true)) break;
    }
    noteAll(listingOf(documents));
    return count;
  }

  const reread = (): Promise<StoredCluster[]> =>
    listClusters(store, QUERIES.clustersOnHost(hostProject)).then(noteAll);
  const [, archived] = await Promise.all([reread(), readArchived(hostProject, Number.POSITIVE_INFINITY)]);

  const catchUp = recently(clock, async () => {
    const startedAt = clock.now();
    const documents: Document[] = [];
    for await (const document of scan(store, QUERIES.clustersChangedSince(isoTime(readAt - LOOK_BACK_MS)))) {
      const { hostProjects }: { hostProjects?: unknown } = document.data;
      if (hearsOfEveryHost || !Array.isArray(hostProjects) || hostProjects.includes(hostProject))
        documents.push(document);
    }
    noteAll(listingOf(documents));
    readAt = startedAt;
  });

  return {
    clusters: () => [...byKey.values()],
    known,
    note,
    reread,
    latest: () => catchUp().then(known),
    async recall(wanted) {
      const byItsKey = groupBy(archived < NEWEST ? [] : wanted, ({ key }) => [key]);
      const reads = [...byItsKey].map(([key, same]) => {
        const since = same.reduce(
          (oldest, each) => Math.min(oldest, each.since ?? oldest),
          Number.POSITIVE_INFINITY,
        );
        const earlier = recalls.get(key);
        if (!earlier || since < earlier.since)
          recalls.set(key, { since, done: limit(readArchived, key, since, same) });
        return recalls.get(key)?.done;
      });
      await Promise.all(reads);
    },
  };
}
