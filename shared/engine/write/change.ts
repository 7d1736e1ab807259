import type { Obstacle } from "../../clusters/blockers.js";
import type { Fleet } from "../../clusters/fleet.js";
import type { ClusterRecord, PendingInsert } from "../../clusters/record.js";
import type { Confirmation } from "../../judge/last-check.js";
import type { Write } from "../../ports/compute/api.js";
import type { Resource } from "../../ports/compute/refs.js";
import type { LogFields } from "../../runtime/logger.js";

/** Something that a cluster's record is to remember. It is applied to whatever the record has become by then. */
export type Memory = (record: ClusterRecord) => ClusterRecord;

/** On whose behalf a change is made, and why, for the audit entry. */
export interface Grounds {
  clusters: string[];
  why: string;
}

export type Outcome = { unsettled: boolean } & (
  | { result: "done"; grounds: Grounds }
  /** Someone else deleted the resource first, or its name now belongs to another. */
  | { result: "gone" }
  /** The resource or the cluster's intent has changed, and another look will tell what to do. */
  | { result: "outdated" }
  /** `kept`: a check forbade it. `failed`: a check or the write itself did not work. */
  | { result: "kept" | "failed"; obstacle: Obstacle }
);

/** A write that a judge wants. It is data, but for the two halves of its last check: `grounds` and `confirm`. */
export interface Change<R extends Resource = Resource> extends Write {
  action:
    | "delete-route"
    | "insert-rule"
    | "update-rule"
    | "adopt-rule"
    | "restore-rule"
    | "delete-rule"
    | "delete-resource"
    | "snapshot-disk";
  /** Completes "Would …". */
  summary: string;
  /** The `id` of the resource that was judged. An insert has none. */
  id?: string;
  hostProject: string;
  /** The project of the VMs concerned, whose pause stops this too. */
  vmProject?: string;
  /** What a deletion saves, for its audit entry. */
  monthlyUsd?: number;
  /** The deletions that must succeed first. */
  after?: Change[];
  /** The count that it adds to under `CLUSTERWAKE_MAX_DELETES`. */
  cap?: "routes" | "load-balancers";
  /** When it last failed. Under a cap, those tried least recently go first. */
  lastTriedAt?: number;
  /**
   * Fixed for a rule that carries the cluster's mark. Anything else might be another cluster's, so it is
   * judged again against the latest fleet, and waits while any record of the host project is unreadable.
   */
  grounds: Grounds | ((fleet: Fleet) => Grounds | Obstacle);
  /** Runs just before each attempt, with the resource as Compute has just given it. */
  confirm?(fresh: R): Promise<Confirmation>;
  /** The request ID of an earlier attempt whose outcome is unknown. */
  unsettledRequestId?: string;
  /** An insert is noted in its cluster's record before each attempt, so that a crash cannot lose track of it. */
  pending?: Omit<PendingInsert, "requestId" | "since">;
  /** The command for an administrator, should Compute deny us the permission. */
  remedy?: string;
  /** What its log line says, beside the host project and the grounds. */
  logged?: LogFields;
}
