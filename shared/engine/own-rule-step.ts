import type { Obstacle } from "../clusters/blockers.js";
import type { Member } from "../clusters/fleet.js";
import { isAlive, keyOf, liveSpec } from "../clusters/record.js";
import type { Footprints } from "../footprints/footprints.js";
import type { Hold } from "../judge/holds.js";
import { holdsOn } from "../judge/holds.js";
import { rulePath } from "../kinds/firewalls.js";
import { canonicalNetwork } from "../names/links.js";
import type { RuleEdit } from "../rules/edit.js";
import { namesakeOf, type OwnRule } from "../rules/own-rules.js";
import { conflict } from "../rules/wanted-rule.js";
import type { Census } from "../snapshot/census.js";
import type { Case, Step } from "./step.js";
import type { Change } from "./write/change.js";
import { freshCensus } from "./write/removal.js";
import { ruleChange } from "./write/rule-change.js";

const STILL_SERVES: Obstacle = {
  reason: "vm-exists",
  message: "An earlier cluster of this name still has VMs behind this rule.",
};

/** The network of a rule that is to be deleted, unless a live cluster of its name is on it and has taken the rule over. */
export function networkLeftBy({ record, hostProject }: Case, edit: RuleEdit | undefined): string | undefined {
  const network = edit?.action === "delete" ? canonicalNetwork(edit.before?.network, hostProject) : undefined;
  return network === liveSpec(record)?.network ? undefined : network;
}

/** The earlier clusters of the name that a rule on that network may still serve. */
function servedOn(network: string, { record, hostProject }: Case, { fleet }: Footprints): Member[] {
  return fleet
    .membersOf(keyOf(record))
    .filter(({ spec }) => spec.hostProject === hostProject && (spec.network ?? network) === network)
    .flatMap((member, index) => {
      if (member.state === "deleting") return member;
      // An observed or abandoned one was replaced without a teardown, and may go on making VMs.
      return index === 0 && member.spec.mode === "observe" ? { ...member, cleanedAt: undefined } : [];
    });
}

/** `prints` must be given if the rule's deletion leaves a network. */
export function ownRuleStep(
  subject: Case,
  { name, finalizer, isWanted, edit, obstacle }: OwnRule,
  prints: Footprints | undefined,
): Step {
  const { record, hostProject } = subject;
  const step = { resource: rulePath(hostProject, name), finalizer, building: isWanted, obstacle };
  if (!edit) return step;
  const change = ruleChange(subject, edit);
  if (edit.action === "adopt") {
    const grounds: Change["grounds"] = (fleet) => {
      const namesake = namesakeOf(record, fleet);
      return namesake
        ? conflict(`may belong to cluster ${namesake}`)
        : { clusters: [keyOf(record)], why: edit.reason };
    };
    return { ...step, change: { ...change, grounds } };
  }
  // An update that is still held after a deletion is a successor's creation.
  const living = isAlive(record) ? record.current : record.heldUpdate;
  const isUnplaced = living?.unverified && living.spec?.hostProject === hostProject;
  if (edit.action === "delete" && isUnplaced) {
    const message =
      "The live cluster of this name may need this rule. Its subnetwork has not been looked up.";
    return { ...step, obstacle: { reason: "network-unknown", message } };
  }
  const network = networkLeftBy(subject, edit);
  if (!network || !prints) return { ...step, change };
  const served = servedOn(network, subject, prints);
  const holdsIn = (census?: Census): Hold[] => served.flatMap((member) => holdsOn(member, prints, census));
  if (holdsIn().length > 0) return isWanted ? { ...step, obstacle: STILL_SERVES } : step;
  const confirm: Change["confirm"] = async (fresh) => {
    const [hold] = served.length > 0 ? holdsIn(await freshCensus(subject.survey, prints.snapshot)) : [];
    return hold?.obstacle ?? change.confirm?.(fresh) ?? {};
  };
  return { ...step, change: { ...change, confirm } };
}
