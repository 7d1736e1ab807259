import { isDeepStrictEqual } from "node:util";
import { type ClusterRecord, keyOf } from "../../clusters/record.js";
import { firewalls } from "../../kinds/firewalls.js";
import type { Firewall } from "../../ports/compute/api.js";
import { globalRef } from "../../ports/compute/refs.js";
import type { RuleEdit } from "../../rules/edit.js";
import { remedyFor } from "../../rules/remedy.js";
import type { Change } from "./change.js";

const WRITES: Record<RuleEdit["action"], Pick<Change, "verb" | "action">> = {
  insert: { verb: "insert", action: "insert-rule" },
  "confirm-insert": { verb: "insert", action: "insert-rule" },
  patch: { verb: "patch", action: "update-rule" },
  adopt: { verb: "patch", action: "adopt-rule" },
  delete: { verb: "delete", action: "delete-rule" },
};

/** The change that makes an edit for a cluster. Its grounds are those of a rule with the cluster's mark. */
export function ruleChange(
  { record, hostProject }: { record: ClusterRecord; hostProject: string },
  edit: RuleEdit,
): Change<Firewall> {
  const { action, name, before, body, pending } = edit;
  // A ready cluster had every rule that it wants, so whatever differs now is someone else's doing.
  const restores = record.phase === "ready" && edit.wanted && (action === "insert" || action === "patch");
  const reason = restores
    ? `${edit.reason}, as someone else ${before ? "changed" : "deleted"} it`
    : edit.reason;
  const { network = "", targetTags: nodeTags = [] } = body ?? {};
  return {
    ...WRITES[action],
    ...(restores && { action: "restore-rule" }),
    ref: globalRef(firewalls, hostProject, name),
    body,
    id: before?.id,
    hostProject,
    summary: `${action} this rule, which ${reason}`,
    grounds: { clusters: [keyOf(record)], why: reason },
    // Compute has no conditional write, so the nearest thing is to look again just before.
    confirm: async (fresh) => (isDeepStrictEqual(before, fresh) ? {} : "outdated"),
    unsettledRequestId: pending?.requestId,
    pending: action === "insert" ? { hostProject, network, name, nodeTags } : undefined,
    remedy: remedyFor(hostProject, edit),
    logged: { action },
  };
}
