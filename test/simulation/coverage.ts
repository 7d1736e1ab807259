// Invariant 3. A rule must have its finalizer at every moment, unless its request was held up on the way or
// only adopts it: that one may land after its cluster has moved on, and the next sweep must then deal with it.
import type { Firewall } from "../../shared/ports/compute/api.js";
import type { Knowledge } from "./knowledge.js";
import { kindOf, markOf } from "./rules.js";
import type { Stage } from "./stage.js";
import { PROJECTS } from "./steps.js";

/** An observed or abandoned cluster is never written to, so what it has when it ends stays behind. */
export function mayBeLeftOver({ model }: Stage, key: string, host: string) {
  return (
    model.lives.some(({ abandoned, last }) => abandoned && last.key === key) ||
    model.endedSpecs().some((asked) => asked.key === key && asked.host === host && asked.mode === "observe")
  );
}

export function watchCoverage(stage: Stage) {
  const { cloud, records, counts, fail } = stage;
  /** By rule ID. */
  const ours = new Map<string | undefined, { heldUp: boolean; counted?: boolean }>();

  const finalizerOf = (key: string, rule: Firewall) => `cleanup-gcp-firewall-${kindOf(rule, key)}`;
  const isCovered = (key: string, rule: Firewall) =>
    records.get(key)?.finalizers.includes(finalizerOf(key, rule));

  function check({ afterSweep = false } = {}) {
    for (const host of PROJECTS) {
      for (const rule of cloud.firewalls(host)) {
        const origin = ours.get(rule.id);
        const key = origin && markOf(rule);
        if (!key || isCovered(key, rule) || mayBeLeftOver(stage, key, host)) continue;
        if (afterSweep || !origin.heldUp) {
          fail(
            "finalizer",
            `${host}/${rule.name} of ${key} has no finalizer${afterSweep ? ", and a sweep has left it" : ""}`,
          );
        } else if (!origin.counted) {
          origin.counted = true;
          counts["rules landed without a finalizer"]++;
        }
      }
    }
  }
  cloud.behaviour.onApplied = () => check();

  return {
    check,
    made: (rule: Firewall, heldUp: boolean) => ours.set(rule.id, { heldUp }),
    sendsInsert(key: string, rule: Firewall, knowledge: Knowledge) {
      // A process can stall between its last read and its insert. If that makes a rule, `check` still fails.
      if (knowledge.missedRelease(key, finalizerOf(key, rule))) return;
      // Abandoning drops the finalizers at once. How soon that stops an insert is checked with the pauses.
      if (!isCovered(key, rule) && !stage.records.get(key)?.abandoned)
        fail("finalizer", `the insert of ${rule.name} was sent before its finalizer was stored`);
    },
  };
}

export type Coverage = ReturnType<typeof watchCoverage>;
