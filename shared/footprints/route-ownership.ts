// Many clusters may claim one route. This says which of a cluster's claimed routes are provably its own,
// and which might be. The rest are neighbours', and it neither waits for them nor works on them.

import { type Claim, prefixOf, stakeIdsOf } from "../clusters/claims.js";
import type { Member } from "../clusters/fleet.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { lacksVm } from "../snapshot/census.js";
import type { Footprints } from "./footprints.js";
import { goneSinceOf } from "./ties.js";

export interface RouteOwnership {
  /** By its VM's tag, or by a prefix that no other cluster has. */
  own(member: Member): NodeRoute[];
  /**
   * What a teardown waits for: its own, and those whose VM has gone and whose tags point to nobody in particular.
   * The second kind counts only if its VM went no later than `vmsGoneAt`, the time of the cluster's last.
   */
  awaited(member: Member, vmsGoneAt: number | undefined): { routes: NodeRoute[]; vmsGoneAt?: number };
}

/** The routes with one claim are indexed once, however many clusters share it. */
export function routeOwnership(prints: Footprints, allowedProjects: string[]): RouteOwnership {
  const { snapshot, fleet, remembered } = prints;
  const byClaim = groupBy(snapshot.routes, (route) => [prints.claimOf(route)]);
  const claimsByStake = groupBy(byClaim.keys(), ({ stakes }) => stakes.map(({ id }) => id));
  const isGone = (route: NodeRoute): boolean => lacksVm(snapshot.census, route);
  const registeredTags = (route: NodeRoute): string[] =>
    (prints.vmTagsOf(route) ?? []).filter((tag) => fleet.useOf(route.network, tag).members.length > 0);
  const indexOf = memoize((claim: Claim) => ({
    byTag: groupBy(byClaim.get(claim) ?? [], registeredTags),
    untagged: (byClaim.get(claim) ?? []).filter(
      (route) => isGone(route) && registeredTags(route).length === 0,
    ),
  }));

  function among(member: Member, pick: (claim: Claim) => NodeRoute[]): NodeRoute[] {
    const claims = new Set(stakeIdsOf(member).flatMap((id) => claimsByStake.get(id) ?? []));
    // On a Shared VPC a route can name only a VM of the host project, so a dead one in another project may still be
    // the cluster's to clear. That needs a project in which we may check the VM.
    return [...new Set([...claims].flatMap(pick))].filter(
      ({ instance, dead }) =>
        instance.project === member.project || (dead && allowedProjects.includes(instance.project)),
    );
  }

  /** `proving`: the tags that no live or abandoned cluster on the route's network shares, or else the others. */
  const withTags = ({ spec }: Member, claim: Claim, proving: boolean): NodeRoute[] =>
    spec.nodeTags.flatMap((tag) =>
      (indexOf(claim).byTag.get(tag) ?? []).filter(({ network }) => {
        const { alive, abandoned } = fleet.useOf(network, tag);
        return proving !== (alive || abandoned);
      }),
    );
  const lacksOthersTags = ({ spec }: Member, route: NodeRoute): boolean =>
    registeredTags(route).every((tag) => spec.nodeTags.includes(tag));

  function own(member: Member): NodeRoute[] {
    // A prefix that the spec no longer has may have been a mistake, so it is not worth waiting for a VM.
    const hasPrefix = (route: NodeRoute): boolean =>
      (route.dead || member.spec.routePrefixes.includes(prefixOf(route.name) ?? "")) &&
      lacksOthersTags(member, route);
    return among(member, (claim) => [
      ...withTags(member, claim, true),
      ...(claim.prefixOwner === member.key ? (byClaim.get(claim) ?? []).filter(hasPrefix) : []),
    ]);
  }

  function awaited(member: Member, vmsGoneAt: number | undefined): ReturnType<RouteOwnership["awaited"]> {
    const proven = own(member);
    const doubtful = among(member, (claim) => [
      ...indexOf(claim).untagged,
      ...withTags(member, claim, false).filter((route) => isGone(route) && lacksOthersTags(member, route)),
    ]);
    const routes = [...new Set([...proven, ...doubtful])];
    if (!routes.every(isGone)) return { routes };
    const goneSince = ({ id }: NodeRoute): number => goneSinceOf(remembered(id)) ?? snapshot.begunAt;
    // Another instance's clock may be ahead of ours, so the time is no earlier than any that is already noted.
    const cutOff =
      vmsGoneAt ?? routes.reduce((latest, route) => Math.max(latest, goneSince(route)), snapshot.begunAt);
    const inTime = doubtful.filter((route) => goneSince(route) <= cutOff);
    return { routes: [...new Set([...proven, ...inTime])], vmsGoneAt: cutOff };
  }

  return { own, awaited };
}
