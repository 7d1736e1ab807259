import type { Change } from "../../engine/write/change.js";
import type { Conclude, Writer } from "../../engine/write/writer.js";
import { pathOf } from "../../ports/compute/refs.js";
import type { Reader } from "../../snapshot/reader.js";
import { awaitSnapshot } from "./disk-snapshot.js";
import { type Ending, endingOf, isGone, type Result, skipped, withoutSnapshot } from "./results.js";
import type { ResourceTarget, Target } from "./saved-plan.js";

export interface Deletion {
  target: Target | ResourceTarget;
  change: Change;
  /** The command that undoes it, if one does. */
  restore?: string;
}

export interface Bounds {
  /** How many deletions may be made. One that is skipped, or that Compute refuses, does not count. */
  limit: number;
  /** The same for each host project, for its routes and for the rest. */
  maxDeletes: number;
}

export interface UnitDeleter {
  deleteAll(units: Deletion[][]): Promise<void>;
  hasRoomFor(deletion: Deletion): boolean;
}

const capOf = ({ action, hostProject }: Change): string => `${action === "delete-route"} ${hostProject}`;

/**
 * Hands the writer only whole units, so that neither `--limit` nor the cap stops halfway through a Service.
 * One that is skipped makes way for the next.
 */
export function unitDeleter(
  reader: Reader,
  writerWith: (conclude: Conclude) => Writer,
  { limit, maxDeletes }: Bounds,
  report: (result: Result) => void,
): UnitDeleter {
  const handedOver = new Map<Change, Deletion>();
  const endings = new Map<string, Ending>();
  /** Under `--limit`, and under each cap. A deletion counts from when it is handed over, until it is known not to have happened. */
  const spent = new Map<string, number>();
  const room = (bound: string): number => (bound === "limit" ? limit : maxDeletes) - (spent.get(bound) ?? 0);
  function spend(change: Change, amount: number): void {
    for (const bound of ["limit", capOf(change)]) spent.set(bound, (spent.get(bound) ?? 0) + amount);
  }
  const fits = (unit: Deletion[]): boolean =>
    unit.every(({ change }) => Math.min(room("limit"), room(capOf(change))) >= unit.length);

  function end({ target, change, restore }: Deletion, ending: Ending): void {
    endings.set(pathOf(change.ref), ending);
    report({ ...target, ...ending, ...(restore && ending.outcome === "deleted" && { restore }) });
  }

  /** The writer has no outcome for a deletion that it did not try because an earlier one did not happen. */
  function heldUp({ after = [] }: Change, seen: Set<Change> = new Set()): Ending | undefined {
    for (const first of after.filter((each) => !seen.has(each) && seen.add(each))) {
      const ending = endings.get(pathOf(first.ref)) ?? heldUp(first, seen);
      if (ending && !isGone(ending)) return skipped(ending.reason, `It goes after ${pathOf(first.ref)}.`);
    }
    return undefined;
  }

  const writer = writerWith(async (change, outcome) => {
    const deletion = handedOver.get(change) as Deletion;
    const isSnapshot = change !== deletion.change;
    if (isSnapshot && outcome.result === "done") return void (await awaitSnapshot(reader, change.ref));
    if (isSnapshot || (outcome.result !== "done" && !outcome.unsettled)) spend(deletion.change, -1);
    end(deletion, isSnapshot ? withoutSnapshot(outcome) : endingOf(outcome));
  });

  async function make(batch: Deletion[]): Promise<void> {
    for (const deletion of batch) {
      const snapshots = deletion.change.after?.filter(({ action }) => action === "snapshot-disk") ?? [];
      for (const change of [deletion.change, ...snapshots]) handedOver.set(change, deletion);
    }
    await writer.makeAll(batch.map(({ change }) => ({ change })));
    for (const deletion of batch.filter(({ change }) => !endings.has(pathOf(change.ref)))) {
      spend(deletion.change, -1);
      end(deletion, heldUp(deletion.change) as Ending);
    }
  }

  /** Takes from `waiting` what fits. The writer would make whatever a change comes after, so that must be taken first. */
  function nextBatch(waiting: Set<Deletion[]>): Deletion[] {
    const batch = new Map<string, Deletion>();
    for (let size = -1; batch.size > size; ) {
      size = batch.size;
      for (const unit of waiting) {
        if (room("limit") <= 0) break;
        const isTaken = (first: Change): boolean =>
          first.verb === "insert" ||
          [batch, endings].some((paths) => paths.has(pathOf(first.ref))) ||
          unit.some(({ change }) => change === first);
        const isDue = ({ change }: Deletion): boolean =>
          (change.after ?? []).every(isTaken) && !heldUp(change);
        if (!fits(unit) || !unit.every(isDue)) continue;
        waiting.delete(unit);
        for (const deletion of unit) {
          batch.set(pathOf(deletion.change.ref), deletion);
          spend(deletion.change, 1);
        }
      }
    }
    return [...batch.values()];
  }

  return {
    hasRoomFor: (deletion) => fits([deletion]),
    async deleteAll(units) {
      const waiting = new Set(units);
      for (let batch = nextBatch(waiting); batch.length > 0; batch = nextBatch(waiting)) await make(batch);
      for (const unit of waiting) {
        const [reason, bound] =
          unit.length > room("limit")
            ? (["limit-reached", "--limit"] as const)
            : (["cap-reached", "CLUSTERWAKE_MAX_DELETES"] as const);
        const what =
          unit.length > 1
            ? `all ${unit.length} deletions of a load balancer, which go together`
            : "more deletions";
        const ending = unit.map(({ change }) => heldUp(change)).find(Boolean);
        for (const deletion of unit)
          end(deletion, ending ?? skipped(reason, `In this run, ${bound} leaves no room for ${what}.`));
      }
    },
  };
}
