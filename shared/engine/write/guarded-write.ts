// The only way in which clusterwake changes Compute. The sweep, a teardown and `apply` all come through here.
import { type Obstacle, obstacleOf } from "../../clusters/blockers.js";
import { doubtOf, type Fleet } from "../../clusters/fleet.js";
import type { PendingInsert } from "../../clusters/record.js";
import { messageOf } from "../../errors.js";
import type { ComputeCaller, MutationResult } from "../../ports/compute/caller.js";
import { ComputeError, saysGone } from "../../ports/compute/errors.js";
import { pathOf } from "../../ports/compute/refs.js";
import { type Clock, isoTime } from "../../runtime/clock.js";
import type { AuditEntry, AuditTrail } from "../audit.js";
import type { Halts } from "../controls.js";
import type { Change, Grounds, Outcome } from "./change.js";

export interface Guards {
  compute: ComputeCaller;
  clock: Clock;
  audit: AuditTrail;
  halts(): Promise<Halts>;
  /** With every change of intent up to about a second ago. */
  latestFleet(hostProject: string): Promise<Fleet>;
  /** The operator who asked, if one did. */
  by?: string;
}

/** The cluster for which a change is made. `begin` and `confirm` answer whether its intent is still the one that was judged. */
export interface Owner {
  project: string;
  /** Who asked for its latest event. */
  by(): string | undefined;
  /** Takes its lease, and stores what must be stored before any change. */
  begin(): Promise<boolean>;
  /** Stores the insert that is about to be sent, if that is what this change is. */
  confirm(pending: PendingInsert | undefined): Promise<boolean>;
  /** The outcome of this change is known, so its insert is no longer pending. */
  settle(change: Change): void;
}

export interface Attempt {
  change: Change;
  owner: Owner | undefined;
  /** Takes one from the cap, or says that none is left. */
  reserve(): Obstacle | undefined;
  onStoreFailure(error: unknown): void;
}

type Ending = Outcome extends infer Each ? (Each extends Outcome ? Omit<Each, "unsettled"> : never) : never;

export function haltOf(
  halts: Halts,
  change: Change,
  owner: Pick<Owner, "project"> | undefined,
): Obstacle | undefined {
  return halts([change.hostProject, change.ref.project, change.vmProject, owner?.project]);
}

async function groundsOf(
  { latestFleet }: Guards,
  { grounds, hostProject }: Change,
): Promise<Grounds | Obstacle> {
  if (typeof grounds !== "function") return grounds;
  const fleet = await latestFleet(hostProject);
  return doubtOf(fleet) ?? grounds(fleet);
}

function endingOf(
  change: Change,
  result: MutationResult,
  stopped: Ending | undefined,
  grounds: Grounds | undefined,
): Ending {
  if (result.outcome === "failed") {
    const { error } = result;
    if (error.reason === "already-exists") return { result: "outdated" };
    if (saysGone(error, change.ref)) return { result: "gone" };
    const remedy = error.reason === "permission-denied" ? change.remedy : undefined;
    return { result: "failed", obstacle: { ...obstacleOf(error), remedy } };
  }
  // A deletion whose reply was lost finds its resource gone when it is tried again.
  const replyWasLost = stopped?.result === "gone" && result.unsettled && change.verb === "delete";
  return grounds && (!stopped || replyWasLost)
    ? { result: "done", grounds }
    : (stopped ?? { result: "outdated" });
}

function closing(result: MutationResult, ending: Ending): Pick<AuditEntry, "outcome" | "detail"> {
  if (ending.result === "done") return { outcome: "done" };
  const detail =
    "obstacle" in ending
      ? ending.obstacle.message
      : ending.result === "gone"
        ? "It was already gone."
        : "It, or its cluster, had changed.";
  if (result.unsettled) return { outcome: "attempted", detail };
  const refused = ending.result === "failed" && result.outcome === "failed" && result.sent;
  return { outcome: refused ? "failed" : "called-off", detail };
}

/** Every check is made again before each attempt, since a pause or a change of mode must stop queued work too. */
export async function guardedWrite(
  guards: Guards,
  { change, owner, reserve, onStoreFailure }: Attempt,
): Promise<Outcome> {
  const { compute, clock, audit, by } = guards;
  const { verb, ref, body, action, pending, unsettledRequestId } = change;
  const auditId = clock.uuid();
  let approved: { grounds: Grounds; entry: AuditEntry } | undefined;
  let stopped: Ending | undefined;

  async function objection(requestId: string): Promise<Ending | undefined> {
    const [halts, grounds] = await Promise.all([guards.halts(), groundsOf(guards, change)]);
    const halt = haltOf(halts, change, owner);
    if (halt) return { result: "kept", obstacle: halt };
    if ("reason" in grounds) return { result: "kept", obstacle: grounds };

    const [begun, fresh] = await Promise.all([
      owner?.begin() ?? true,
      verb === "insert" ? undefined : compute.find(ref),
    ]);
    if (!begun) return { result: "outdated" };
    if (verb !== "insert" && (!fresh || fresh.id !== change.id)) return { result: "gone" };
    const confirmation = (fresh && (await change.confirm?.(fresh))) ?? {};
    if (confirmation === "outdated") return { result: "outdated" };
    if ("reason" in confirmation) return { result: "kept", obstacle: confirmation };
    const overCap = approved ? undefined : reserve();
    if (overCap) return { result: "kept", obstacle: overCap };

    const entry: AuditEntry = {
      time: isoTime(clock.now()),
      action,
      resource: pathOf(ref),
      clusters: grounds.clusters,
      reason: grounds.why,
      // Nobody asked for a rule to need restoring.
      by: action === "restore-rule" ? undefined : (by ?? owner?.by()),
      monthlyUsd: change.monthlyUsd,
      outcome: "attempted",
      before: fresh,
      after: body,
      evidence: confirmation.evidence,
    };
    approved = { grounds, entry };
    const [current] = await Promise.all([
      owner?.confirm(pending && { ...pending, requestId, since: entry.time }) ?? true,
      audit(auditId, entry),
    ]);
    return current ? undefined : { result: "outdated" };
  }

  async function check(requestId: string): Promise<boolean> {
    stopped = await objection(requestId).catch((error: unknown): Ending => {
      if (error instanceof ComputeError) return { result: "failed", obstacle: obstacleOf(error) };
      onStoreFailure(error);
      return { result: "failed", obstacle: { reason: "store-failed", message: messageOf(error) } };
    });
    return stopped === undefined;
  }

  const result = await compute.mutate({ verb, ref, body, unsettledRequestId, check });
  const ending = endingOf(change, result, stopped, approved?.grounds);
  // If this write fails the entry stays "attempted", which is still true.
  if (approved)
    await audit(auditId, { ...approved.entry, ...closing(result, ending) }).catch(() => undefined);
  return { ...ending, unsettled: result.unsettled && ending.result !== "done" };
}
