import type { Obstacle } from "../../clusters/blockers.js";
import { type NodeRoute, VM_MISSING } from "../../kinds/node-route.js";
import { routes } from "../../kinds/routes.js";
import { instancePath } from "../../names/links.js";
import { instances } from "../../ports/compute/api.js";
import { ComputeError, computeFailure } from "../../ports/compute/errors.js";
import { globalRef, zonalRef } from "../../ports/compute/refs.js";
import { isoTime } from "../../runtime/clock.js";
import type { Reader } from "../../snapshot/reader.js";
import type { Change } from "./change.js";

function unreadableVm({ instance }: NodeRoute, { reason, message }: ComputeError): Obstacle {
  // These two say nothing about the VM, and pass by themselves.
  if (reason === "rate-limited" || reason === "out-of-time") return { reason, message };
  return {
    reason: "vm-unreadable",
    message: `VM ${instance.name} could not be read (${reason}): ${message}`,
  };
}

/** Deletes a dead route, if its VM is found missing just before. */
export function routeDeletion(
  { compute, clock }: Reader,
  route: NodeRoute,
  particulars: Pick<Change, "summary" | "grounds" | "lastTriedAt">,
): Change {
  const { id, name, hostProject, instance, destRange } = route;
  return {
    ...particulars,
    verb: "delete",
    action: "delete-route",
    ref: globalRef(routes, hostProject, name),
    id,
    hostProject,
    vmProject: instance.project,
    cap: "routes",
    logged: { route: name, routeId: id, destRange },
    // A route cannot be edited, so the same ID means the same VM. Only listings are known to carry warnings.
    async confirm() {
      const vm = await compute.find(zonalRef(instances, instance)).catch(computeFailure);
      if (vm instanceof ComputeError) return unreadableVm(route, vm);
      if (vm)
        return { reason: "vm-exists", message: `VM ${instance.name} has come back, so its route is kept.` };
      const checkedAt = isoTime(clock.now());
      return {
        evidence: { warning: VM_MISSING, instance: instancePath(instance), instanceStatus: 404, checkedAt },
      };
    },
  };
}
