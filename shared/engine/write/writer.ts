import pLimit from "p-limit";
import type { Obstacle } from "../../clusters/blockers.js";
import { doubtOf, type Fleet } from "../../clusters/fleet.js";
import type { Write } from "../../ports/compute/api.js";
import { pathOf } from "../../ports/compute/refs.js";
import { allFinished } from "../../runtime/collections.js";
import { memoize } from "../../runtime/memo.js";
import type { Settings } from "../../runtime/settings.js";
import type { Change, Outcome } from "./change.js";
import { type Guards, guardedWrite, haltOf, type Owner } from "./guarded-write.js";

export interface Request {
  change: Change;
  owner?: Owner;
}

/** Hears how each change that was tried has ended. Whatever comes after that change waits for this too. */
export type Conclude = (change: Change, outcome: Outcome) => Promise<void>;

/** What one cap has allowed and refused in one host project. */
export interface Tally {
  hostProject: string;
  cap: Change["cap"];
  reserved: number;
  deleted: number;
  overCap: number;
}

/** One run's changes. Each is tried once, however many clusters want it, in order and under the caps. */
export interface Writer {
  /** Starts them, those tried least recently first. Gives the end of each. */
  start(requests: Request[]): Map<Change, Promise<unknown>>;
  makeAll(requests: Request[]): Promise<void>;
  /** Says, without trying, why each of these changes cannot be made now. */
  foresee(
    changes: Change[],
    owner?: Pick<Owner, "project">,
  ): Promise<(change: Change) => Obstacle | undefined>;
  refusalOf(verb: Write["verb"], path: string): Obstacle | undefined;
  /** Lets an owner's changes be tried again, after its intent has changed. */
  forget(owner: Owner): void;
  tallies: Tally[];
  /** The first failure of the store during a check. */
  storeFailure(): unknown;
}

interface Tried extends Request {
  outcome: Promise<Outcome | undefined>;
  refusal?: Obstacle;
}

const STILL_LISTED: Obstacle = {
  reason: "not-converged",
  message: "It is still listed; the next sweep tries again.",
};

function keyOf({ verb, ref }: Change): string {
  return `${verb} ${pathOf(ref)}`;
}

export function createWriter(
  guards: Guards & { knownFleet(hostProject: string): Promise<Fleet> },
  { concurrency, maxDeletes }: Settings,
  conclude: Conclude,
): Writer {
  // A queue of their own keeps a long backlog of deletions from standing ahead of a new cluster's rules.
  // It admits twice as many as can run, so that no operation waits for the last one's audit entry.
  const backlog = pLimit(concurrency * 2);
  const tried = new Map<string, Tried>();
  const tallies: Tally[] = [];
  const capReached: Obstacle = {
    reason: "cap-reached",
    message: `This run has used the ${maxDeletes} deletions that CLUSTERWAKE_MAX_DELETES allows; the next one goes on.`,
  };
  let storeFailure: unknown;

  const tallyOf = memoize((cap: Change["cap"]) =>
    memoize((hostProject: string): Tally => {
      const tally = { hostProject, cap, reserved: 0, deleted: 0, overCap: 0 };
      tallies.push(tally);
      return tally;
    }),
  );

  function earlierTry(change: Change): Tried | undefined {
    const earlier = tried.get(keyOf(change));
    return earlier?.change.id === change.id ? earlier : undefined;
  }

  async function write({ change, owner }: Request): Promise<Outcome> {
    const tally = tallyOf(change.cap)(change.hostProject);
    const overCap = (): Obstacle | undefined =>
      change.cap && tally.reserved >= maxDeletes ? capReached : undefined;
    const reserve = (): Obstacle | undefined => overCap() ?? void tally.reserved++;
    const onStoreFailure = (error: unknown): void => {
      storeFailure ??= error;
    };
    const outcome: Outcome = overCap()
      ? { result: "kept", obstacle: capReached, unsettled: change.unsettledRequestId !== undefined }
      : await guardedWrite(guards, { change, owner, reserve, onStoreFailure });
    if (outcome.result === "done") tally.deleted++;
    if (outcome.result === "kept" && outcome.obstacle === capReached) tally.overCap++;
    return outcome;
  }

  /** Undefined when a deletion that must come first did not happen. */
  async function makeInOrder(request: Request): Promise<Outcome | undefined> {
    const { change, owner } = request;
    const earlier = await Promise.all((change.after ?? []).map((first) => make({ change: first, owner })));
    if (earlier.some((outcome) => outcome?.result !== "done" && outcome?.result !== "gone")) return undefined;
    const outcome = await (change.cap ? backlog(write, request) : write(request));
    if (change.verb === "insert" && !outcome.unsettled) owner?.settle(change);
    await conclude(change, outcome);
    return outcome;
  }

  function make(request: Request): Promise<Outcome | undefined> {
    const { change } = request;
    const earlier = earlierTry(change);
    if (earlier) return earlier.outcome;
    const attempt: Tried = {
      ...request,
      outcome: makeInOrder(request).then((outcome) => {
        const removed =
          change.verb === "delete" && (outcome?.result === "done" || outcome?.result === "gone");
        attempt.refusal =
          outcome && "obstacle" in outcome ? outcome.obstacle : removed ? STILL_LISTED : undefined;
        // Any other change may be wanted again after the next look.
        if (!attempt.refusal && tried.get(keyOf(change)) === attempt) tried.delete(keyOf(change));
        return outcome;
      }),
    };
    tried.set(keyOf(change), attempt);
    return attempt.outcome;
  }

  function start(requests: Request[]): Map<Change, Promise<unknown>> {
    const inOrder = requests.toSorted(
      (one, other) => (one.change.lastTriedAt ?? 0) - (other.change.lastTriedAt ?? 0),
    );
    return new Map(inOrder.map((request) => [request.change, make(request)]));
  }

  return {
    start,
    makeAll: (requests) => allFinished([...start(requests).values()]),
    async foresee(changes, owner) {
      const halts = await guards.halts();
      const doubts = new Map<string, Obstacle | undefined>();
      for (const { grounds, hostProject } of changes) {
        if (typeof grounds === "function" && !doubts.has(hostProject))
          doubts.set(hostProject, doubtOf(await guards.knownFleet(hostProject)));
      }
      return function obstacleTo(change: Change): Obstacle | undefined {
        const doubt = typeof change.grounds === "function" ? doubts.get(change.hostProject) : undefined;
        const withheld = haltOf(halts, change, owner) ?? doubt;
        if (withheld) return { ...withheld, message: `Would ${change.summary}. ${withheld.message}` };
        for (const first of change.after ?? []) {
          const reason = obstacleTo(first)?.reason;
          if (reason) return { reason, message: `It goes after ${pathOf(first.ref)}.` };
        }
        return earlierTry(change)?.refusal;
      };
    },
    refusalOf: (verb, path) => tried.get(`${verb} ${path}`)?.refusal,
    forget(owner) {
      for (const [key, attempt] of tried) if (attempt.owner === owner) tried.delete(key);
    },
    tallies,
    storeFailure: () => storeFailure,
  };
}
