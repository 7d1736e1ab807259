import type { Obstacle } from "../../clusters/blockers.js";
import { type Fleet, fleetOf } from "../../clusters/fleet.js";
import type { AuditTrail } from "../../engine/audit.js";
import { type Halts, watchHalts } from "../../engine/controls.js";
import { listClusters } from "../../engine/repository.js";
import { watchFleet } from "../../engine/watch-fleet.js";
import { haltOf } from "../../engine/write/guarded-write.js";
import { type Conclude, createWriter, type Writer } from "../../engine/write/writer.js";
import { QUERIES } from "../../ports/store/queries.js";
import type { Clock } from "../../runtime/clock.js";
import { sortedSet } from "../../runtime/collections.js";
import { memoize } from "../../runtime/memo.js";
import { type Deletion, unitDeleter } from "./delete-units.js";
import { type Reach, reaching, readerFor } from "./reach.js";
import type { Reviewed } from "./recheck.js";
import type { Result } from "./results.js";

export interface Deleting {
  /** Whether there is a Firestore to ask about pauses and observed clusters. */
  registered: boolean;
  audit: AuditTrail;
  /** For the audit entries. */
  by?: string;
  /** How many deletions may be made. */
  limit?: number;
  /** Once it aborts, no deletion is started, and those under way are seen to their end. */
  signal?: AbortSignal;
  /** `due` is how many results there will be. */
  onResult?(result: Result, due: number): void;
  /** Everything else is done, and this many routes have `ms` of their grace period left. */
  onWait?(routes: number, ms: number): void;
}

const INTERRUPTED: Obstacle = { reason: "interrupted", message: "The run was interrupted first." };

/** The clusters on each host project, kept up to date. */
function watchHosts(reach: Reach): (hostProject: string) => Promise<Fleet> {
  const watchOf = memoize(async (hostProject: string) => {
    // Without an allow-list, a cluster in a service project must not pass for a forbidden one.
    const { clusters } = await listClusters(reach.services.store, QUERIES.clustersOnHost(hostProject));
    return watchFleet(
      reaching(
        reach,
        clusters.map(({ value }) => value.project),
      ),
      hostProject,
      { hearsOfEveryHost: true },
    );
  });
  return async (hostProject) => (await watchOf(hostProject)).latest();
}

function sleepUnlessAborted(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, resolve);
    signal?.addEventListener("abort", () => resolve(cancel()), { once: true });
  });
}

/** Deletes the routes, then the rest, and last the routes that had a grace period to wait for. Returns every result. */
export async function deleteReviewed(
  reach: Reach,
  { routes, units, settled }: Reviewed,
  deleting: Deleting,
): Promise<Result[]> {
  const { registered, audit, by, limit = Number.POSITIVE_INFINITY, signal } = deleting;
  const { services } = reach;
  const { clock, settings } = services;
  const due: Deletion[] = [...routes, ...units.flat()];
  const { compute } = readerFor(reach, sortedSet(due.map(({ change }) => change.ref.project)));
  // A dry run is decided before Firestore is asked.
  const pauses =
    registered || settings.dryRun ? watchHalts(services) : async (): Promise<Halts> => () => undefined;
  const halts = async (): Promise<Halts> => (signal?.aborted ? () => INTERRUPTED : pauses());
  const noClusters = fleetOf([]);
  const latestFleet = registered ? watchHosts(reach) : async (): Promise<Fleet> => noClusters;
  const guards = { compute, clock, audit, halts, latestFleet, knownFleet: latestFleet, by };
  // The cap is kept below, by whole units.
  const writerWith = (conclude: Conclude): Writer =>
    createWriter(guards, { ...settings, maxDeletes: Number.POSITIVE_INFINITY }, conclude);
  const results = [...settled];
  const deleter = unitDeleter(guards, writerWith, { limit, maxDeletes: settings.maxDeletes }, (result) => {
    results.push(result);
    deleting.onResult?.(result, due.length);
  });

  const inGrace = routes.filter(({ notBefore }) => notBefore !== undefined);
  await deleter.deleteAll(routes.flatMap((route) => (route.notBefore === undefined ? [[route]] : [])));
  await deleter.deleteAll(units);
  if (inGrace.length === 0) return results;
  const halted = await halts();
  const awaited = inGrace.filter(
    (route) => deleter.hasRoomFor(route) && !haltOf(halted, route.change, undefined),
  );
  const ms = awaited.reduce((latest, { notBefore = 0 }) => Math.max(latest, notBefore), 0) - clock.now();
  if (ms > 0 && !signal?.aborted) {
    deleting.onWait?.(awaited.length, ms);
    // A timer can fire a moment early.
    await sleepUnlessAborted(clock, ms + 10, signal);
  }
  await deleter.deleteAll(inGrace.map((route) => [route]));
  return results;
}
