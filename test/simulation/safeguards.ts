import type { Violation } from "./checks.js";

/** A piece of the product's source, what it becomes when the safeguard is removed, and the check that must notice. */
export interface Safeguard {
  name: string;
  file: string;
  text: string;
  replacement: string;
  caughtBy: Violation["check"];
  /** Where to start, when few histories show the fault. */
  seed?: number;
}

export const SAFEGUARDS: Safeguard[] = [
  {
    name: "heeding the VM read before a route's deletion",
    file: "shared/engine/write/route-deletion.ts",
    text: "if (vm)",
    replacement: "if (false)",
    caughtBy: "foreign",
    seed: 64,
  },
  {
    name: "the check that a 404 names this very VM",
    file: "shared/ports/compute/errors.ts",
    text: "word.endsWith(path)",
    replacement: "true",
    caughtBy: "foreign",
    seed: 180,
  },
  {
    name: "the grace period of a route that an unplaced cluster may claim",
    file: "shared/judge/route-verdict.ts",
    text: "!claim.alive && !claim.doubted",
    replacement: "!claim.alive",
    caughtBy: "foreign",
    seed: 151,
  },
  {
    name: "sparing a rule whose tag another cluster shares",
    file: "shared/judge/teardown.ts",
    text: "if (standing) return",
    replacement: "if (false) return",
    caughtBy: "foreign",
    seed: 117,
  },
  {
    name: "failing a listing whose page token repeats",
    file: "shared/ports/compute/pages.ts",
    text: "if (tokens.has(token)) throw",
    replacement: "if (tokens.has(token)) return items; if (false) throw",
    caughtBy: "leftovers",
    seed: 3901,
  },
  {
    name: "looking for VMs with a cluster's tags",
    file: "shared/snapshot/census.ts",
    text: "byTag.get(tag) ?? []",
    replacement: "[]",
    caughtBy: "in use",
  },
  {
    name: "holding a teardown while a VM has the cluster's tags",
    file: "shared/footprints/occupancy.ts",
    text: "...vmsWith(census, search), ",
    replacement: "",
    caughtBy: "occupied",
    seed: 75,
  },
  {
    name: "holding a teardown while a managed group wants a VM",
    file: "shared/snapshot/census.ts",
    text: "group.size > 0",
    replacement: "false",
    caughtBy: "occupied",
    seed: 169,
  },
  {
    name: "reading a part's anchor again in its last check",
    file: "shared/judge/last-check.ts",
    text: "!rules.every(stillProves)",
    replacement: "false",
    caughtBy: "foreign",
    seed: 294,
  },
  {
    name: "the operator's veto on a cluster that is stopped",
    file: "shared/judge/operator-policies.ts",
    text: 'state === "dead" || isAssumed',
    replacement: 'state === "dead" || state === "stopped"',
    caughtBy: "alive",
    seed: 260,
  },
  {
    name: "the owner-mark check before a rule's repair",
    file: "shared/rules/wanted-rule.ts",
    text: "if (isMarkedFor(before, cluster)) return",
    replacement: "return",
    caughtBy: "foreign",
  },
  {
    name: "the guard against a rule with no source",
    file: "shared/rules/wanted.ts",
    text: "!access.sourceTags?.length && !access.sourceRanges?.length",
    replacement: "false",
    caughtBy: "width",
  },
  {
    name: "storing the finalizer before the insert",
    file: "shared/engine/converge.ts",
    text: "...assessment.finalizers",
    replacement: "",
    caughtBy: "finalizer",
  },
  {
    name: "noting an insert before it is sent",
    file: "shared/engine/write/guarded-write.ts",
    text: "pending && { ...pending, requestId, since: entry.time }",
    replacement: "undefined",
    caughtBy: "finalizer",
    seed: 580,
  },
  {
    name: "waiting for a warning that lags behind its VM",
    file: "shared/footprints/route-ownership.ts",
    text: "lacksVm(snapshot.census, route)",
    replacement: "route.dead",
    caughtBy: "convergence",
    seed: 291,
  },
  {
    name: "remembering the tags that a spec had before",
    file: "shared/clusters/incarnation.ts",
    text: "spec, ...earlier,",
    replacement: "spec,",
    caughtBy: "convergence",
    seed: 214,
  },
  {
    name: "listing an API server's load balancer",
    file: "shared/footprints/bundles.ts",
    text: "...apiServerBundles(unnamed, snapshot),",
    replacement: "",
    caughtBy: "closing",
  },
  {
    name: "asking whether a neighbour may have made what is unattributed",
    file: "shared/judge/leftovers.ts",
    text: "suspects.wasAlone(holding.madeAt)",
    replacement: "true",
    caughtBy: "neighbours",
    seed: 392,
  },
  {
    name: "reading every page of a listing",
    file: "shared/ports/compute/pages.ts",
    text: "token = page.nextPageToken;",
    replacement: "",
    caughtBy: "convergence",
  },
  {
    name: "the audit entry before a route's deletion",
    file: "shared/engine/write/guarded-write.ts",
    text: "audit(auditId, entry),",
    replacement: "",
    caughtBy: "audit",
  },
];
