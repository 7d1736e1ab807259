import { type Obstacle, obstacleOf } from "../clusters/blockers.js";
import type { Member } from "../clusters/fleet.js";
import { type ClusterSpec, keyOf, liveSpec } from "../clusters/record.js";
import { takeCensus, vmsWith } from "../judge/census.js";
import { ownTags } from "../judge/policies.js";
import { rulePath } from "../kinds/firewalls.js";
import { canonicalNetwork } from "../names/links.js";
import { instances } from "../ports/compute/api.js";
import { incarnationFor, namesakeOf, type OwnRule } from "../rules/own-rules.js";
import { conflict } from "../rules/wanted-rule.js";
import type { Case, Step } from "./step.js";
import type { Teardown } from "./teardown/teardown.js";
import type { Change, Confirmation } from "./write/change.js";
import { ruleChange } from "./write/rule-change.js";

const STILL_SERVES: Obstacle = {
  reason: "vm-exists",
  message: "An earlier cluster of this name still has VMs behind this rule.",
};

/** For an observed or abandoned cluster that was replaced, and whose successor needs the name of its rule. */
async function confirmNoVms(
  { record: { project }, hostProject, survey }: Case,
  spec: ClusterSpec,
): Promise<Confirmation> {
  const { compute, clock } = survey;
  const [census, fleet] = await Promise.all([
    takeCensus({ compute, clock }, hostProject, [project]),
    survey.fleet(hostProject),
  ]);
  const gap = census.gaps.find((each) => each.project === project && each.collection === instances.name);
  if (gap) return obstacleOf(gap.error);
  const vms = vmsWith(census, { project, network: spec.network, tags: ownTags({ spec }, fleet) });
  return vms.length > 0 ? STILL_SERVES : {};
}

export function ownRuleStep(
  subject: Case,
  { name, finalizer, isWanted, edit, obstacle }: OwnRule,
  endings: (Teardown & { member: Member })[],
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
  const isUnplaced = record.current.unverified && liveSpec(record)?.hostProject === hostProject;
  if (edit.action === "delete" && isUnplaced) {
    const message =
      "The live cluster of this name may need this rule. Its subnetwork has not been looked up.";
    return { ...step, obstacle: { reason: "network-unknown", message } };
  }
  // A rule stays for as long as the cluster that it serves is occupied, unless a successor has taken over its network.
  const network = canonicalNetwork(edit.before?.network, hostProject);
  const isElsewhere = edit.action === "delete" && liveSpec(record)?.network !== network;
  const served = isElsewhere
    ? endings.filter(({ member }) => (member.spec.network ?? network) === network)
    : [];
  if (served.some(({ held }) => held)) return isWanted ? { ...step, obstacle: STILL_SERVES } : step;
  const earlier = isElsewhere ? incarnationFor(record, hostProject, network) : undefined;
  const hasNoTeardown = earlier?.spec.mode === "observe" && served.length === 0;
  const confirm: Change["confirm"] = async (fresh) => {
    const checks = await Promise.all([
      change.confirm?.(fresh) ?? {},
      ...served.map((each) => each.confirmVacant()),
      hasNoTeardown ? confirmNoVms(subject, earlier.spec) : {},
    ]);
    return checks.find((check) => check === "outdated" || "reason" in check) ?? {};
  };
  return { ...step, change: { ...change, confirm } };
}
