// A registered cluster's spec against the VMs that are there.
import type { TagUse } from "../clusters/fleet.js";
import { type Member, registeredAt } from "../clusters/fleet.js";
import type { FormerSpec, Incarnation } from "../clusters/record.js";
import { isGke } from "../kinds/managers.js";
import { instancePath, projectOf } from "../names/links.js";
import { stemOf } from "../names/resource-names.js";
import { groupBy, sortedSet } from "../runtime/collections.js";
import { memoize, once } from "../runtime/memo.js";
import { type Census, groupsWanting, type Tagged, vmsWith } from "../snapshot/census.js";
import { timesOf } from "./clusters.js";
import type { Footprint, Footprints, Holding } from "./footprints.js";
import { poolMembersOf } from "./signs.js";
import { tagsIn } from "./ties.js";

function hasHad({ incarnation: { former = [] } }: Member, tags: string[]): boolean {
  return former.some(({ nodeTags }) => nodeTags.some((tag) => tags.includes(tag)));
}

/**
 * The VMs, running or stopped, that have one of the cluster's own tags or its manager's label for its name, and the
 * managed groups that want such VMs. One that was made after the cluster's teardown first finished is a successor's.
 */
export function occupantsOf(
  member: Member,
  { fleet, footprintOf, snapshot }: Footprints,
  census: Census,
): Tagged[] {
  const { project, name, spec, incarnation, cleanedAt = "" } = member;
  /** VMs with a tag that a live cluster of the same project shares may be that cluster's. */
  function withOwnTags({ network, nodeTags }: Pick<FormerSpec, "network" | "nodeTags">): Tagged[] {
    const isShared = ({ alive, members }: TagUse): boolean =>
      alive && members.some((other) => other.state === "alive" && other.project === project);
    const search = { project, network, tags: nodeTags.filter((tag) => !isShared(fleet.useOf(network, tag))) };
    return [...vmsWith(census, search), ...groupsWanting(snapshot.groups, search)];
  }
  // Strays that are older than its registration are more likely a neighbour's, unless its spec once had their tags.
  const isItsStray = ({ madeAt, tags }: Tagged): boolean =>
    madeAt >= registeredAt(member) || hasHad(member, tags);
  const { vms = [], registered = [] } = footprintOf(member) ?? {};
  const isLabelled = ({ path, label }: Tagged): boolean =>
    label?.stem === stemOf(name) && !isGke(label) && projectOf(path) === project;
  const all = new Map(
    [
      ...(registered.some(({ state }) => state === "alive") ? [] : vms.filter(isLabelled)),
      ...withOwnTags(spec),
      ...(incarnation.stray ? withOwnTags(incarnation.stray).filter(isItsStray) : []),
    ].map((occupant) => [occupant.path, occupant]),
  );
  return [...all.values()]
    .filter(({ madeAt }) => !(madeAt >= Date.parse(cleanedAt)))
    .sort((one, other) => (one.path < other.path ? -1 : 1));
}

export type Match = Pick<Incarnation, "vmsSeen" | "stray">;

/** Says whether anything has ever matched a spec and, if no VM does now, where its cluster seems to be. */
export function matcher(prints: Footprints): (member: Member) => Match {
  const { snapshot, fleet } = prints;
  const byStake = once(() => {
    const routesByVm = groupBy(snapshot.routes, ({ instance }) => [instancePath(instance)]);
    return groupBy(prints.clusters, ({ routes, bundles }) => {
      // Once the VMs have gone, only its pools show which routes led to them.
      const toMembers = bundles.flatMap(poolMembersOf).flatMap((vm) => routesByVm.get(vm) ?? []);
      return [...new Set([...routes, ...toMembers].flatMap((route) => fleet.claimOf(route).stakes))];
    });
  });

  // A neighbour with no VM still shows a shared tag, like `ssh`, in its labelled templates and disks.
  const namedByTag = once(() =>
    groupBy(prints.holdings, ({ ties }) => (ties.some(({ by }) => by === "label") ? tagsIn(ties) : [])),
  );

  /** Once a spec has matched, only VMs that bear the cluster's name or its former tags can be astray. */
  function strayOf(member: Member, hasMatched: boolean): Match["stray"] {
    const { project, spec, cleanedAt = "" } = member;
    const isSuccessors = (madeAt: number): boolean => madeAt >= Date.parse(cleanedAt);
    const isFree = (network: string | undefined, tag: string): boolean =>
      fleet.useOf(network, tag).members.every((user) => user === member || user.state === "deleted");
    const [elsewhere] = (hasMatched ? [] : member.places).flatMap(({ nodeTags }) =>
      vmsWith(snapshot.census, { project, tags: nodeTags })
        .flatMap(({ networks, madeAt }) => (isSuccessors(madeAt) ? [] : networks))
        .flatMap((network) =>
          network && network !== spec.network && nodeTags.every((tag) => isFree(network, tag))
            ? { network, nodeTags }
            : [],
        ),
    );
    if (elsewhere) return elsewhere;
    const isNobodyElses = ({ registered, manager }: Footprint): boolean =>
      manager !== "gke" && registered.every((other) => other === member || other.state === "deleted");
    const otherTags = memoize((cluster: Footprint): string[] => {
      const isUnshared = (tag: string): boolean =>
        !(namedByTag().get(tag) ?? []).some(({ footprint }) => footprint !== cluster);
      const known = cluster.nodeTags.filter((tag) => !spec.nodeTags.includes(tag) && isUnshared(tag));
      // Where no rule or manager names a tag that they have, its tags are those that its spec had or only its VMs have.
      const isOnlyOnItsVms = (tag: string): boolean =>
        vmsWith(snapshot.census, { tags: [tag], network: cluster.network }).every(
          ({ path }) => prints.footprintOf(path) === cluster,
        );
      const isIts = (tag: string): boolean =>
        isUnshared(tag) && (hasHad(member, [tag]) || isOnlyOnItsVms(tag));
      const onVms = sortedSet(cluster.vms.flatMap(({ tags }) => tags));
      const isOnVms = known.some((tag) => onVms.includes(tag));
      const found = isOnVms ? known : sortedSet([...known, ...onVms.filter(isIts)]);
      // A tag like `ssh` may be its alone today and a neighbour's tomorrow, so tags with its name are preferred.
      const named = found.filter((tag) => tag.includes(stemOf(member.name)));
      return cluster.manager === "none" && named.length > 0 ? named : found;
    });
    const behindItsRoutes = [...byStake()]
      .flatMap(([stake, clusters]) => (stake.keys.has(member.key) ? clusters : []))
      .filter(({ vms }) => !hasMatched || vms.some(({ tags }) => hasHad(member, tags)));
    // Its own footprint has the VMs that bear its name, under any tags.
    const own = prints.footprintOf(member);
    const candidates = [...behindItsRoutes, ...(own?.vms.length ? [own] : [])]
      .filter(
        (cluster) => cluster.project === project && isNobodyElses(cluster) && otherTags(cluster).length > 0,
      )
      .map((cluster) => ({ cluster, since: timesOf(cluster)[0] ?? 0 }))
      // What died before it was registered is debris.
      .filter(({ cluster, since }) => cluster.vms.length > 0 || since >= registeredAt(member))
      .filter(
        ({ cluster, since }) =>
          !isSuccessors(since) && !cluster.vms.some(({ madeAt }) => isSuccessors(madeAt)),
      )
      .sort((one, other) => other.since - one.since);
    const [{ cluster } = {}] = candidates;
    return cluster?.network ? { network: cluster.network, nodeTags: otherTags(cluster) } : undefined;
  }

  const hasVms = (
    project: string,
    { network, nodeTags }: Pick<FormerSpec, "network" | "nodeTags">,
  ): boolean => vmsWith(snapshot.census, { project, network, tags: nodeTags }).length > 0;

  return (member) => {
    const { project, spec, incarnation } = member;
    if (hasVms(project, spec)) return { vmsSeen: true, stray: undefined };
    const isProven = ({ provisioned, proof }: Holding): boolean =>
      provisioned && proof.some(({ by }) => by === "rule" || by === "vms");
    const vmsSeen = incarnation.vmsSeen || prints.ownedBy(member).some(isProven) || undefined;
    // What was taken for its strays before its spec first matched was a neighbour's.
    const known = vmsSeen === incarnation.vmsSeen ? incarnation.stray : undefined;
    if (!spec.network || (known && hasVms(project, known))) return { vmsSeen, stray: known };
    const found = strayOf(member, vmsSeen === true);
    // Once its strays have gone, other VMs are a neighbour's, unless its spec has had their tags.
    const isItsOwn = found && hasHad(member, found.nodeTags) && hasVms(project, found);
    return { vmsSeen, stray: isItsOwn ? found : (known ?? found) };
  };
}
