// What a teardown may delete. It differs from `apply` and `cleanup` only in this policy.

import type { Obstacle } from "../clusters/blockers.js";
import type { Member } from "../clusters/fleet.js";
import type { ClusterSpec } from "../clusters/record.js";
import type { Footprints, Holding } from "../footprints/footprints.js";
import { fitsTags, hasSay } from "../footprints/owners.js";
import { signOfSleep } from "../footprints/state.js";
import { isTagTie, tagsIn } from "../footprints/ties.js";
import { anchorNamed, partNamed } from "../kinds/controller-names.js";
import { forwardingRules } from "../kinds/forwarding-rules.js";
import { lacksAccess } from "../ports/compute/errors.js";
import { parseLink } from "../ports/compute/refs.js";
import { SERVICE_PROJECTS } from "../snapshot/census.js";
import type { Finding, Policy } from "./judge.js";
import { ONLY_LISTED, rulesOf, serviceLimit } from "./limits.js";

function isServiceRule({ sort, items }: Holding): boolean {
  return sort === "anchor" && anchorNamed(items[0]?.ref.name)?.ofServiceRules === true;
}

export interface Teardown {
  member: Member;
  /** Whether it is an unmarked rule that another tool made under one of the cluster's rule names. */
  isOwnRule(holding: Holding): boolean;
  /** Why Compute has refused to delete it in this run. */
  refusalOf(path: string): Obstacle | undefined;
}

export function teardownPolicy(
  { fleet, snapshot }: Footprints,
  { member, isOwnRule, refusalOf }: Teardown,
): Policy {
  const { everywhere } = snapshot.census;
  const { spec, project, incarnation } = member;
  // A tag that a live cluster shares proves nothing, so nothing waits for the VMs that carry it.
  const tags = spec.nodeTags.filter((tag) => !fleet.useOf(spec.network, tag).alive);

  /** Why this spec does not ask for the deletion. */
  function unasked(holding: Holding, { mode, cleanup, firewall }: ClusterSpec): string | undefined {
    if (holding.sort === "rule")
      return mode === "cleanup-only" && isOwnRule(holding) ? undefined : ONLY_LISTED.rule;
    if (cleanup?.loadBalancers) return undefined;
    if (!isServiceRule(holding)) return "cleanup.loadBalancers is off";
    return firewall.cleanLoadBalancerRules ? undefined : "cleanLoadBalancerRules is off";
  }

  function limit(holding: Holding): string | undefined {
    const { sort, proof, footprint, proved } = holding;
    if (spec.mode === "observe") return "the cluster was only observed";
    const refusal = (sort === "rule" ? undefined : serviceLimit(holding)) ?? unasked(holding, spec);
    if (refusal) return refusal;
    if (proof.length === 0)
      return "it is tied to tags or a network that the cluster's last spec does not have";
    const foreign = rulesOf(holding).find(
      (tie) => tie.network !== spec.network || !fitsTags(tie, spec.nodeTags),
    );
    if (foreign) return `its rule ${foreign.rule} targets other VMs`;
    const asleep = incarnation.inferred && sort !== "rule" && footprint && signOfSleep(footprint);
    if (asleep) return `nobody published the cluster's deletion, and it may be hibernated: ${asleep}`;
    const mayBeElsewhere = sort === "anchor" && !everywhere && !proved && spec.cleanup?.loadBalancers;
    return mayBeElsewhere ? "its load balancer may be in a service project that cannot be listed" : undefined;
  }

  return {
    limit,
    /** Every cluster that has had one of the tags must have ended, and have asked for this too. */
    veto(holding, latest) {
      if (limit(holding)) return undefined;
      for (const tie of holding.proof.filter(isTagTie)) {
        const sharers = tagsIn([tie]).flatMap((tag) => latest.useOf(spec.network, tag).members);
        for (const sharer of sharers.filter((each) => hasSay(each, tie.madeAt ?? holding.madeAt))) {
          const { key, state, exemption } = sharer;
          const standing = state === "alive" || state === "abandoned" ? state : exemption;
          if (standing) return `${key} uses the same node tag, and is ${standing}`;
          if (unasked(holding, sharer.spec))
            return `${key} uses the same node tag, and did not ask for its deletion`;
        }
      }
      return undefined;
    },
    search: () => ({ tags, network: spec.network }),
    // Another project that we have no access to is passed over.
    heeds: (gap) =>
      (gap.project === project && gap.collection !== SERVICE_PROJECTS) ||
      gap.collection === "firewalls" ||
      !lacksAccess(gap.error),
    outlives: (anchor, { kind }) =>
      kind === forwardingRules && !(isServiceRule(anchor) && spec.firewall.cleanLoadBalancerRules),
    // A user that no listing showed is named by Compute's refusal. A VM or a part of ours may be named just after it has gone.
    spares({ path, ref }) {
      const { reason, message = "" } = refusalOf(path) ?? {};
      const user = reason === "in-use" ? parseLink(/used by '([^']+)'/.exec(message)?.[1]) : undefined;
      return user && user.collection !== "instances" && !partNamed(user.name)
        ? `${user.path} uses ${ref.name}`
        : undefined;
    },
  };
}

/** What a live cluster may own too is left to that cluster. */
export function isInherited({ owners }: Holding): boolean {
  return owners.some(({ state }) => state === "alive");
}

/** A live cluster whose network is not known may turn out to be elsewhere, and then nobody would have the holding. */
export function doubtAboutHeir({ owners }: Holding): Obstacle | undefined {
  const heirs = owners.filter(({ state }) => state === "alive");
  if (!heirs[0] || heirs.some(({ spec }) => spec.network)) return undefined;
  const message = `What remains may belong to ${heirs[0].key}, whose network is not known yet.`;
  return { reason: "network-unknown", message };
}

/** Whether the teardown stays open for it. What turns up after a teardown may be an unregistered successor's. */
export function isDue({ verdict, obstacle }: Finding, { cleanedAt }: Member): boolean {
  return verdict === "delete" || (verdict === "wait" && !(cleanedAt && obstacle?.reason === "vm-exists"));
}
