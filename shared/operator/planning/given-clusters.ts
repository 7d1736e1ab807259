import { validateClusterCreated } from "../../clusters/events/validate.js";
import { asGiven } from "../../clusters/incarnation.js";
import { blankRecord } from "../../clusters/intent.js";
import { applyCreation } from "../../clusters/order.js";
import { type ClusterRecord, keyOf } from "../../clusters/record.js";
import { specOf } from "../../clusters/spec.js";
import { eventTime } from "../../engine/events/record-event.js";
import { InputError } from "../../errors.js";
import type { Located } from "../../input/read-documents.js";
import { isoTime } from "../../runtime/clock.js";

const MAX_NAMED = 5;

/**
 * The records that publishing these `cluster-created` events in order would leave.
 * One bad event stops the plan, since skipping it could drop the protection of an observed cluster.
 */
export function recordsOf(events: Located[], now: number): ClusterRecord[] {
  const records = new Map<string, ClusterRecord>();
  const publishedAt = isoTime(now);
  for (const { value, where } of events) {
    try {
      const event = validateClusterCreated(value);
      const creation = {
        uid: event.uid,
        ...asGiven(specOf(event)),
        createdAt: eventTime(event, now),
        publishedAt,
      };
      const decision = applyCreation(records.get(keyOf(event)) ?? blankRecord(event), creation, now);
      if ("record" in decision) records.set(keyOf(event), decision.record);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const exported = (value as { apiVersion?: unknown } | null)?.apiVersion !== undefined;
      const problem = exported
        ? "is a Kubernetes object, not an event; convert it with clusterwake import -f FILE --dry-run --json"
        : error.message;
      throw new InputError(`${where}: ${problem}`);
    }
  }
  return [...records.values()];
}

/** A warning about the clusters whose network is not known, if there are any. */
export function unplacedWarning(records: ClusterRecord[], why: string): string[] {
  const keys = records.filter(({ current }) => current.spec && !current.spec.network).map(keyOf);
  if (keys.length === 0) return [];
  const more = keys.length > MAX_NAMED ? ` and ${keys.length - MAX_NAMED} more` : "";
  return [
    `A cluster given only by subnetwork ${why}, so no route is deleted on its claim: ` +
      `${keys.slice(0, MAX_NAMED).join(", ")}${more}. Add its network.`,
  ];
}
