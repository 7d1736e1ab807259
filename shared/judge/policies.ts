// What a teardown may delete. It differs from `apply` and `cleanup` only in this policy.
import type { Fleet, Member } from "../clusters/fleet.js";
import type { ClusterSpec } from "../clusters/record.js";
import { anchorNamed } from "../kinds/controller-names.js";
import { forwardingRules } from "../kinds/forwarding-rules.js";
import { lacksAccess } from "../ports/compute/errors.js";
import { scopeTypeOf } from "../ports/compute/refs.js";
import type { Sort } from "./bundles.js";
import { fitsTags, type Holding, hasSay } from "./footprints.js";
import type { Policy } from "./judge.js";
import { signOfSleep } from "./state.js";
import { isTagTie, type TagTie, tagsIn } from "./ties.js";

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

function isServiceRule({ sort, items }: Holding): boolean {
  return sort === "anchor" && anchorNamed(items[0]?.ref.name)?.ofServiceRules === true;
}

/** A tag that a live cluster shares proves nothing, so nothing waits for the VMs that carry it. */
export function ownTags({ spec }: Pick<Member, "spec">, fleet: Fleet): string[] {
  return spec.nodeTags.filter((tag) => !fleet.useOf(spec.network, tag).alive);
}

export interface Teardown {
  member: Member;
  fleet: Fleet;
  /** Whether the census has every project that can use the network. */
  everywhere: boolean;
  /** Whether it is an unmarked rule that another tool made under one of the cluster's rule names. */
  isOwnRule(holding: Holding): boolean;
}

export function teardownPolicy({ member, fleet, everywhere, isOwnRule }: Teardown): Policy {
  const { spec, project, incarnation } = member;
  const tags = ownTags(member, fleet);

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
      (gap.project === project && gap.collection !== "serviceProjects") ||
      gap.collection === "firewalls" ||
      !lacksAccess(gap.error),
    outlives: (anchor, { kind }) =>
      kind === forwardingRules && !(isServiceRule(anchor) && spec.firewall.cleanLoadBalancerRules),
  };
}
