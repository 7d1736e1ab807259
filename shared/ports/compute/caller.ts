import pLimit, { type LimitFunction } from "p-limit";
import { sleep, withDeadline } from "../../runtime/clock.js";
import type { Services } from "../services.js";
import type { Operation, Project, Write } from "./api.js";
import {
  asComputeError,
  ComputeError,
  computeFailure,
  errorFromOperation,
  type FailureReason,
  failedWith,
  ListingError,
  lacksAccess,
  saysGone,
} from "./errors.js";
import { backoffMs, type Pacer } from "./pacer.js";
import { allPages, refuseGaps, resourcesOn } from "./pages.js";
import {
  type Collection,
  type Listing,
  listingPath,
  listingsOf,
  parseLink,
  type Ref,
  type Resource,
} from "./refs.js";
import { type Throttle, throttleByProject } from "./throttle.js";

const CALL_DEADLINE_MS = 20_000;
/** Compute holds a wait for about two minutes. */
const WAIT_DEADLINE_MS = 140_000;
/** Checks that took longer than this may be out of date, and are made again. */
const MAX_CHECK_AGE_MS = 10_000;
const MAX_REFUSALS = 20;
/** Fifty service projects have a thousand listings, and each page that is on its way holds a socket and its buffers. */
const MAX_PAGES_IN_FLIGHT = 48;
const OPERATION_DEADLINE_MS = 10 * 60_000;

/** Throttling gets enough attempts to outlast the minute over which rate quotas refill. */
const ATTEMPTS: Partial<Record<FailureReason, number>> = {
  "rate-limited": 9,
  "not-ready": 7,
  unavailable: 4,
};

export interface Mutation extends Write {
  /** Runs before every attempt. False calls the mutation off; an error other than Compute's is thrown on. */
  check(requestId: string): Promise<boolean>;
  /** The ID of an earlier attempt whose outcome is unknown. */
  unsettledRequestId?: string;
}

export type MutationResult =
  | { outcome: "done"; unsettled: false }
  /** `unsettled`: an attempt may have taken effect, or may yet. */
  | { outcome: "called-off"; unsettled: boolean }
  /** `sent`: at least one attempt left this process. */
  | { outcome: "failed"; unsettled: boolean; sent: boolean; error: ComputeError };

export interface ComputeReader {
  get<R extends Resource>(ref: Ref<R>): Promise<R>;
  /** Undefined only when Compute says that this very resource does not exist. */
  find<R extends Resource>(ref: Ref<R>): Promise<R | undefined>;
  /** All of a project's resources in every scope, or a `ListingError`: never a part of them. */
  list<R extends Resource, Kept = R>(
    collection: Collection<R>,
    project: string,
    keep?: (resource: R) => Kept,
  ): Promise<Kept[]>;
  /** The paths of all the VMs in an instance group, stopped ones too. */
  listMembers(group: Ref): Promise<string[]>;
  getProject(project: string): Promise<Project>;
  /** Fails for a project that is not the host of a Shared VPC. */
  listServiceProjects(hostProject: string): Promise<string[]>;
}

/** Compute with retries, pacing, deadlines and the project allow-list. Nothing else calls the API. */
export interface ComputeCaller extends ComputeReader {
  /** Sends a write and waits for its operation. */
  mutate(mutation: Mutation): Promise<MutationResult>;
  /** What has been refused so far for want of access: one message for each project and permission. */
  refused(): { project: string; message: string }[];
}

/** Epoch milliseconds: no mutation starts after `lastStart`, and no call outlasts `end`. */
export interface TimeLimit {
  lastStart: number;
  end: number;
}

const NO_TIME_LIMIT: TimeLimit = { lastStart: Infinity, end: Infinity };

export function outOfTime(): ComputeError {
  return new ComputeError(
    "out-of-time",
    "The run stopped before the function's time-out; the next sweep goes on.",
  );
}

export function createCaller(
  services: Pick<Services, "compute" | "clock" | "settings" | "log">,
  limit: TimeLimit = NO_TIME_LIMIT,
  throttleOf: (project: string) => Throttle = throttleByProject(services),
): ComputeCaller {
  const { compute, clock, settings, log } = services;
  const refusals = new Map<string, { project: string; message: string }>();

  const pageSlots = pLimit(MAX_PAGES_IN_FLIGHT);

  async function takeTurn(project: string, pacer: Pacer, notAfter: number): Promise<void> {
    if (!settings.projects.includes(project)) {
      throw new ComputeError("project-not-allowed", `Project ${project} is not in CLUSTERWAKE_PROJECTS.`);
    }
    if (!(await pacer.turn(notAfter))) throw outOfTime();
  }

  function slowDown(project: string, pacer: Pacer, error: ComputeError, turnAt: number): void {
    const pauseMs = error.reason === "rate-limited" ? pacer.throttled(turnAt) : undefined;
    if (pauseMs !== undefined)
      log("compute-throttled", { hostProject: project, pauseMs: Math.round(pauseMs) });
  }

  /** `turnAt` is when the pacer let it go. */
  async function request<T>(
    project: string,
    pacer: Pacer,
    turnAt: number,
    ms: number,
    call: () => Promise<T>,
  ): Promise<T> {
    const leftMs = limit.end - clock.now();
    const late = (): ComputeError =>
      leftMs < ms
        ? outOfTime()
        : new ComputeError("unavailable", `Compute did not answer within ${ms / 1000} s.`);
    try {
      const answer = await withDeadline(clock, Math.min(ms, leftMs), call(), late);
      pacer.admitted(turnAt);
      return answer;
    } catch (thrown) {
      const error = asComputeError(thrown);
      if (error.reason !== "rate-limited" && error.status !== undefined) pacer.admitted(turnAt);
      slowDown(project, pacer, error, turnAt);
      const permission = /Required '([\w.]+)'/.exec(error.message)?.[1] ?? error.reason;
      if (lacksAccess(error) && refusals.size < MAX_REFUSALS)
        refusals.set(`${project} ${permission}`, { project, message: error.message });
      throw error;
    }
  }

  /** Waits, then says whether to try again. */
  async function backOff(error: ComputeError, failures: number, notAfter: number): Promise<boolean> {
    const waitMs = backoffMs(clock, failures);
    if (failures >= (ATTEMPTS[error.reason] ?? 1) || clock.now() + waitMs >= notAfter) return false;
    await sleep(clock, waitMs);
    return true;
  }

  /** The wait for one of the `slots` does not count towards the deadline. */
  async function read<T>(
    project: string,
    call: () => Promise<T>,
    { ms = CALL_DEADLINE_MS, slots }: { ms?: number; slots?: LimitFunction } = {},
  ): Promise<T> {
    const { reads } = throttleOf(project);
    const send = (): Promise<T> => request(project, reads, clock.now(), ms, call);
    for (let failures = 1; ; failures++) {
      await takeTurn(project, reads, limit.end);
      try {
        return await (slots ? slots(send) : send());
      } catch (error) {
        if (!(await backOff(asComputeError(error), failures, limit.end))) throw error;
      }
    }
  }

  async function finished(ref: Ref, started: Operation): Promise<Operation> {
    const since = clock.now();
    let operation = started;
    for (let waits = 0; operation.status !== "DONE"; waits++) {
      const runningMs = clock.now() - since;
      if (runningMs > OPERATION_DEADLINE_MS)
        throw new ComputeError("unavailable", "The operation has not finished.");
      // A wait may return at once, so polls are spaced by a tenth of the time taken so far.
      if (waits > 0) await sleep(clock, Math.min(5000, Math.max(250, runningMs / 10)));
      try {
        operation = await read(ref.project, () => compute.waitOperation(ref, started.name ?? ""), {
          ms: WAIT_DEADLINE_MS,
        });
      } catch (error) {
        // The missing thing is the operation, which says nothing about the resource.
        throw failedWith(error, "not-found")
          ? new ComputeError("unavailable", "Compute lost the operation.")
          : error;
      }
    }
    return operation;
  }

  async function mutate({ check, unsettledRequestId, ...write }: Mutation): Promise<MutationResult> {
    const { project } = write.ref;
    const { writes } = throttleOf(project);
    // An ID is repeated only while its outcome is unknown, since a repeat also repeats a failure.
    let unsettledId = unsettledRequestId;
    let sent = false;

    async function attempt(): Promise<MutationResult> {
      await takeTurn(project, writes, limit.lastStart);
      const requestId = unsettledId ?? clock.uuid();
      const checkedAt = clock.now();
      if (!(await check(requestId))) return { outcome: "called-off", unsettled: unsettledId !== undefined };
      if (clock.now() >= limit.end) throw outOfTime();
      if (clock.now() - checkedAt > MAX_CHECK_AGE_MS) {
        throw new ComputeError("unavailable", "The safety checks took too long to be trusted.");
      }
      sent = true;
      const started = await request(project, writes, checkedAt, CALL_DEADLINE_MS, () =>
        compute.write(write, requestId),
      ).catch((error: ComputeError) => {
        if (error.reason === "unavailable" || error.reason === "out-of-time") unsettledId = requestId;
        throw error;
      });
      unsettledId = requestId;
      const error = errorFromOperation(await finished(write.ref, started));
      unsettledId = undefined;
      if (!error) return { outcome: "done", unsettled: false };
      slowDown(project, writes, error, checkedAt);
      throw error;
    }

    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ComputeError)) throw error;
        if (!(await backOff(error, failures, limit.lastStart))) {
          return { outcome: "failed", unsettled: unsettledId !== undefined, sent, error };
        }
      }
    }
  }

  function get<R extends Resource>(ref: Ref<R>): Promise<R> {
    return read(ref.project, () => compute.get(ref));
  }

  function listAll<R extends Resource, Kept>(
    listing: Listing<R>,
    keep: (resources: R[]) => Kept[],
  ): Promise<Kept[]> {
    async function pageAt(token: string | undefined): Promise<{ items: R[]; nextPageToken?: string }> {
      const page = await compute.list(listing, token);
      return { items: resourcesOn(page, listing), nextPageToken: page.nextPageToken };
    }
    return allPages((token) =>
      read(listing.project, () => pageAt(token), { slots: pageSlots }).then(({ items, nextPageToken }) => ({
        items: keep(items),
        nextPageToken,
      })),
    ).catch((error: unknown) => {
      throw new ListingError(listingPath(listing), computeFailure(error));
    });
  }

  return {
    get,
    find: (ref) =>
      get(ref).catch((error: unknown) => {
        if (saysGone(error, ref)) return undefined;
        throw error;
      }),
    async list<R extends Resource, Kept>(
      collection: Collection<R>,
      project: string,
      keep: (resource: R) => Kept = (resource) => resource as unknown as Kept,
    ) {
      const listings = listingsOf(collection, project);
      const lists = listings.map((listing) => listAll(listing, (resources) => resources.map(keep)));
      // If both fail it is always the first that is reported, or a blocker would change at every sweep.
      await Promise.allSettled(lists);
      return (await Promise.all(lists)).flat();
    },
    listMembers: (group) =>
      allPages((token) =>
        read(group.project, async () => {
          const page = await compute.listMembers(group, token);
          refuseGaps(page);
          const { items = [], nextPageToken } = page;
          return {
            items: items.map(({ instance = "" }) => parseLink(instance)?.path ?? instance),
            nextPageToken,
          };
        }),
      ),
    getProject: (project) => read(project, () => compute.getProject(project)),
    listServiceProjects: (hostProject) =>
      allPages(async (token) => {
        const page = await read(hostProject, () => compute.listServiceProjects(hostProject, token));
        const projects = (page.resources ?? []).filter(({ type }) => type === "PROJECT");
        return { items: projects.flatMap(({ id }) => id ?? []), nextPageToken: page.nextPageToken };
      }),
    refused: () => [...refusals.values()],
    mutate: (mutation) => throttleOf(mutation.ref.project).operations(() => mutate(mutation)),
  };
}
