// What the functions log and remember of each change that they have tried.
import { firewalls } from "../kinds/firewalls.js";
import { pathOf } from "../ports/compute/refs.js";
import type { Services } from "../ports/services.js";
import type { Logger } from "../runtime/logger.js";
import { type Ledger, VM_IS_BACK } from "./ledger.js";
import type { Change, Grounds } from "./write/change.js";
import type { Conclude } from "./write/writer.js";

function logDone(log: Logger, change: Change, { clusters, why: reason }: Grounds): void {
  const { action, ref, id: resourceId, hostProject, monthlyUsd, logged } = change;
  const [project, cluster] = clusters[0]?.split("/") ?? [];
  if (action === "delete-route") log("route-deleted", { hostProject, ...logged, clusters, reason });
  else if (ref.collection === firewalls)
    log("firewall-changed", {
      hostProject,
      rule: ref.name,
      action: "delete",
      ...logged,
      project,
      cluster,
      reason,
    });
  else
    log("resource-deleted", { hostProject, reason, resource: pathOf(ref), resourceId, clusters, monthlyUsd });
}

export function concluding(
  { log, clock }: Pick<Services, "log" | "clock">,
  ledgerOf: (hostProject: string) => Promise<Ledger>,
): Conclude {
  return async (change, outcome) => {
    const { action, id = "", hostProject, logged } = change;
    if (outcome.result === "done") logDone(log, change, outcome.grounds);
    if (action !== "delete-route" || !("obstacle" in outcome)) return;
    const { reason, message } = outcome.obstacle;
    if (reason === "cap-reached" || reason === "out-of-time") return;
    log("route-kept", { hostProject, ...logged, reason, detail: message });
    const ledger = await ledgerOf(hostProject);
    ledger.amend(id, reason === "vm-exists" ? VM_IS_BACK : { triedAt: clock.now() });
    await ledger.save();
  };
}
