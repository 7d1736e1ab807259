// How each deletion that a plan marks has ended.
import type { Obstacle } from "../../clusters/blockers.js";
import type { Outcome } from "../../engine/write/change.js";
import type { ResourceTarget, Target } from "./saved-plan.js";

type SkipReason =
  "gone" | "replaced" | "foreign" | "unreadable" | "limit-reached" | "changed" | "partly-reviewed";

export interface Ending {
  outcome: "deleted" | "skipped" | "failed";
  /** Both are absent from a deletion. */
  reason?: SkipReason | Obstacle["reason"];
  message?: string;
  /** The command that brings a deleted disk back. */
  restore?: string;
}

export type Result = (Target | ResourceTarget) & Ending;

/** Any other obstacle means that a check could not be made. */
const DELIBERATE: Obstacle["reason"][] = [
  "vm-exists",
  "grace-period",
  "in-use",
  "cap-reached",
  "paused",
  "dry-run",
  "protected",
  "interrupted",
];

export function skipped(reason: Ending["reason"], message: string): Ending {
  return { outcome: "skipped", reason, message };
}

export const GONE: Ending = skipped("gone", "Deleted before this run got there.");
export const REPLACED: Ending = skipped(
  "replaced",
  "What has this name has another id, so it is not the one that was reviewed.",
);

export function failed({ reason, message }: Obstacle): Ending {
  // Scripts that read `apply --json` know an unreadable record by this reason.
  return { outcome: "failed", reason: reason === "record-unreadable" ? "store-failed" : reason, message };
}

export function endingOf(outcome: Outcome): Ending {
  if (outcome.result === "done") return { outcome: "deleted" };
  if (!("obstacle" in outcome))
    return outcome.result === "gone"
      ? GONE
      : skipped("changed", "It was edited after this run had judged it.");
  const { reason, message } = outcome.obstacle;
  return outcome.result === "kept" && DELIBERATE.includes(reason)
    ? skipped(reason, message)
    : failed(outcome.obstacle);
}

/** A disk's deletion is not tried without its snapshot, so this is how it ends. */
export function withoutSnapshot(ofSnapshot: Outcome): Ending {
  const { reason, message }: Obstacle =
    "obstacle" in ofSnapshot ? ofSnapshot.obstacle : { reason: "not-ready", message: "Run this again." };
  return endingOf({
    result: ofSnapshot.result === "kept" ? "kept" : "failed",
    obstacle: { reason, message: `No snapshot was made. ${message}` },
    unsettled: false,
  });
}

export function isGone({ outcome, reason }: Ending): boolean {
  return outcome === "deleted" || reason === "gone";
}
