import { LOAD_BALANCER_RULES_FINALIZER, LOAD_BALANCERS_FINALIZER } from "../../clusters/finalizers.js";
import type { Member } from "../../clusters/fleet.js";
import type { Footprints, Holding } from "../../judge/footprints.js";
import { type Finding, judge, type Policy } from "../../judge/judge.js";
import { teardownPolicy } from "../../judge/policies.js";
import { partNamed } from "../../kinds/controller-names.js";
import { markedOwner } from "../../kinds/owner-mark.js";
import { parseLink } from "../../ports/compute/refs.js";
import { ownNames, wantedRule } from "../../rules/wanted.js";
import { sameSet } from "../../runtime/collections.js";
import type { Case, Step } from "../step.js";
import { removalsOf } from "../write/removal.js";
import { whatIs } from "./report.js";

/** The finalizer of an unmarked rule that another tool made under one of the cluster's names, with exactly its tags. */
function ownRuleFinalizer(
  { record }: Case,
  { spec }: Member,
  { items: [rule] }: Holding,
): string | undefined {
  const own = ownNames(record).find(({ name }) => name === rule?.ref.name);
  if (!own || !rule || markedOwner(rule.resource)) return undefined;
  const isCustom = record.customRuleNames?.includes(own.shortName);
  const { targetTags }: { targetTags?: string[]; id?: string } = rule.resource;
  return sameSet(targetTags, isCustom ? wantedRule(record, spec, own)?.targetTags : spec.nodeTags)
    ? own.finalizer
    : undefined;
}

function policyFor(subject: Case, { fleet, snapshot }: Footprints, member: Member): Policy {
  return {
    ...teardownPolicy({
      member,
      fleet,
      everywhere: snapshot.census.everywhere,
      isOwnRule: (holding) => ownRuleFinalizer(subject, member, holding) !== undefined,
    }),
    // A user that no listing showed is named by Compute's refusal. A VM or a part of ours may be named just after it has gone.
    spares({ path, ref }) {
      const refusal = subject.refusalOf("delete", path);
      const user =
        refusal?.reason === "in-use" ? parseLink(/used by '([^']+)'/.exec(refusal.message)?.[1]) : undefined;
      return user && user.collection !== "instances" && !partNamed(user.name)
        ? `${user.path} uses ${ref.name}`
        : undefined;
    },
  };
}

/** Judges what the cluster owns. `staying` is what it neither deletes nor waits for. */
export function partSteps(
  subject: Case,
  prints: Footprints,
  member: Member,
  owned: Holding[],
): { steps: Step[]; staying: Finding[] } {
  const { key, spec, cleanedAt } = member;
  const policy = policyFor(subject, prints, member);
  const findings = judge(prints, owned, policy);
  // What turns up after the teardown may be an unregistered successor's, which nobody waits for.
  const isDue = ({ verdict, obstacle }: Finding): boolean =>
    verdict === "delete" || (verdict === "wait" && !(cleanedAt && obstacle?.reason === "vm-exists"));
  const changes = removalsOf(findings, {
    reader: subject.survey,
    prints,
    policy,
    grounds: ({ holding }) => ({
      clusters: [key],
      why: `${whatIs(holding)}, and its deleted cluster has no VM`,
    }),
  });
  const standing = spec.cleanup?.loadBalancers ? LOAD_BALANCERS_FINALIZER : LOAD_BALANCER_RULES_FINALIZER;
  const gap = prints.snapshot.gaps.find(policy.heeds);
  const steps = findings.filter(isDue).map((finding): Step => {
    const { path, holding, obstacle } = finding;
    const finalizer = ownRuleFinalizer(subject, member, holding) ?? standing;
    // One blocker is enough for all that waits on the same listing or VMs.
    if (obstacle)
      return { resource: (obstacle.reason !== "vm-exists" && gap?.listing) || key, finalizer, obstacle };
    return { resource: path, finalizer, change: changes.get(finding) };
  });
  return { steps, staying: findings.filter((finding) => !isDue(finding)) };
}
