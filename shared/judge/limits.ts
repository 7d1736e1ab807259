// What the deployed functions and `apply` never delete, whoever owns it.

import type { Sort } from "../footprints/bundles.js";
import type { Holding } from "../footprints/footprints.js";
import type { TagTie } from "../footprints/ties.js";
import { isTagTie } from "../footprints/ties.js";
import { scopeTypeOf } from "../ports/compute/refs.js";

/** What only `cleanup` deletes, if anything does. */
export const ONLY_LISTED: Partial<Record<Sort, string>> = {
  ingress: "only clusterwake cleanup deletes an Ingress's parts",
  endpoints: "a user chose its name, and may have built on it",
  "api-server": "only clusterwake cleanup deletes an API server's load balancer",
  rule: "clusterwake did not make it",
  disk: "Compute does not show whether it was to be retained",
  router: "other VMs may rely on it",
  machines: "clusterwake deletes no managed group or template",
};

export function rulesOf({ ties }: Holding): TagTie[] {
  return ties.filter(isTagTie).filter(({ by }) => by === "rule");
}

/** Why something is not provably a Service's part or rule, which is all that a teardown and `apply` delete. */
export function serviceLimit({ sort, items, ties, clusterIds }: Holding): string | undefined {
  const odd = items.find(({ kind, ref }) => !kind.deletedIn?.includes(scopeTypeOf(ref.scope)));
  if (ONLY_LISTED[sort] ?? odd)
    return ONLY_LISTED[sort] ?? `Kubernetes makes no such ${odd?.kind.noun} for a Service`;
  if (sort === "shared" && clusterIds.length === 0)
    return "its cluster ID is empty, so unrelated clusters may share it";
  return ties.some(({ by }) => by === "rule" || by === "vms")
    ? undefined
    : "no firewall rule proves whose it is";
}
