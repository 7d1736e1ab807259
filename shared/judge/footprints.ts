// Whose each resource is, and by what evidence. Every command and function asks here, and so gets the same answer.
import type { Claim } from "../clusters/claims.js";
import { type Fleet, type Member, registeredAt } from "../clusters/fleet.js";
import { type Listed, madeAt } from "../kinds/kind.js";
import { isGke, isTagOf, stemOf, tagged } from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { instancePath } from "../names/links.js";
import { groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { type Bundle, bundlesOf } from "./bundles.js";
import { vmAt } from "./census.js";
import { type Cluster, findClusters } from "./clusters.js";
import { formerTagKeysOf, tagKey } from "./signs.js";
import type { Snapshot } from "./snapshot.js";
import { type Standing, standingOf } from "./state.js";
import {
  isTagTie,
  type NameTie,
  type Remembered,
  STRENGTHS,
  type TagTie,
  type Tie,
  tagsIn,
  tiesOf,
} from "./ties.js";

/** A cluster, with all that is tied to it. */
export interface Footprint extends Cluster, Standing {
  holdings: Holding[];
}

/** A bundle, and whose it is. */
export interface Holding extends Bundle {
  ties: Tie[];
  /** Absent when it is unattributed, or has nothing to do with any cluster. */
  footprint: Footprint | undefined;
  /** The registered clusters whose it may be. There are several only where they share tags or a name. */
  owners: Member[];
  /** The ties that make it theirs. Empty when it is only near them: under former tags, say, or on another network. */
  proof: Tie[];
  network: string | undefined;
  madeAt: number;
  gke: boolean;
  /** For an anchor: what it proves was seen, now or earlier. */
  proved: boolean;
}

export interface Footprints {
  snapshot: Snapshot;
  fleet: Fleet;
  remembered: Remembered;
  clusters: Footprint[];
  holdings: Holding[];
  at(path: string): Holding | undefined;
  /** What a registered cluster is among the owners of. */
  ownedBy(member: Member): Holding[];
  /** What an anchor is there for. */
  provenBy(anchor: Listed): Holding[];
  /** The cluster of a node route, of a VM by its path, or of a registered cluster. */
  footprintOf(subject: NodeRoute | string | Member): Footprint | undefined;
  /** The tags that a route's VM has, or was last seen with. */
  vmTagsOf(route: NodeRoute): string[] | undefined;
  claimOf(route: NodeRoute): Claim;
  /** What Kubernetes or a manager made, and that nothing ties to a cluster. */
  unattributed: Holding[];
}

export function fitsTags({ tags }: TagTie, nodeTags: string[]): boolean {
  return tags.length > 0 && tags.every((set) => set.some((tag) => nodeTags.includes(tag)));
}

/** A cluster whose teardown had finished before something was made has no say over it. */
export function hasSay({ state, cleanedAt = "" }: Member, time: number = Number.NaN): boolean {
  return state !== "deleted" || !(Date.parse(cleanedAt) < time);
}

function ownership(
  fleet: Fleet,
): (holding: Omit<Holding, "owners" | "proof">) => Pick<Holding, "owners" | "proof"> {
  const allTags = ({ spec, former }: Member): string[] =>
    [spec, ...former].flatMap(({ nodeTags }) => nodeTags);
  const byAnyTag = groupBy(fleet.members, (member) => [...new Set(allTags(member))]);
  const byStem = groupBy(fleet.members, ({ name }) => [stemOf(name)]);
  const candidatesFor = ({ tags: [first = []] }: TagTie): Member[] =>
    first.flatMap((tag) => byAnyTag.get(tag) ?? []);

  const byFormerTag = groupBy(fleet.members, formerTagKeysOf);
  /** A cluster that nobody has registered may be a registered one, under tags that it had. */
  const membersBehind = ({ registered, network, nodeTags }: Footprint): Member[] =>
    registered.length > 0
      ? registered
      : nodeTags.flatMap((tag) => byFormerTag.get(tagKey(network, tag)) ?? []);

  const byTags = (tie: TagTie): Member[] =>
    candidatesFor(tie).filter(
      ({ spec }) => (spec.network ?? tie.network) === tie.network && fitsTags(tie, spec.nodeTags),
    );

  return ({ ties, footprint, items: [item], network, madeAt: time }) => {
    const isNear = ({ project, spec }: Member): boolean =>
      item?.kind.hostOnly ? spec.hostProject === item.ref.project : project === item?.ref.project;
    const byName = (tie: NameTie): Member[] =>
      (isGke(tie) ? [] : (byStem.get(tie.stem) ?? [])).filter(
        (member) =>
          isNear(member) &&
          (footprint?.registered.includes(member) ?? true) &&
          (!item?.kind.hostOnly || member.spec.network === network) &&
          (!tie.ordinary ||
            footprint ||
            (tie.manager === "cluster-api" && allTags(member).some((tag) => isTagOf(tie, tag)))),
      );
    const ownersBy = (tie: Tie): Member[] => {
      if (tie.by === "mark") return fleet.membersOf(tie.key);
      const fitting = isTagTie(tie) ? byTags(tie) : byName(tie);
      return fitting.filter((member) => hasSay(member, (isTagTie(tie) && tie.madeAt) || time));
    };
    // A rule with another cluster's mark is that cluster's, whatever it targets.
    const isMarked = ties[0]?.by === "mark";
    const [proof = []] = (isMarked ? ["mark"] : STRENGTHS)
      .map((strength) => ties.filter((tie) => tie.by === strength && ownersBy(tie).length > 0))
      .filter(({ length }) => length > 0);
    const proven = { owners: [...new Set(proof.flatMap(ownersBy))], proof };
    if (isMarked || proven.owners.some(({ state }) => state !== "deleted")) return proven;

    const wasItsPlace = (member: Member, tie: TagTie): boolean =>
      [member.spec, ...member.former].some(
        (place) => (place.network ?? member.spec.network) === tie.network,
      ) ||
      (time >= registeredAt(member) && byTags(tie).length === 0);
    const mayOwn = (member: Member): boolean => isNear(member) && hasSay(member, time);
    const near = [
      ...ties
        .filter(isTagTie)
        .flatMap((tie) =>
          candidatesFor(tie).filter((member) => fitsTags(tie, allTags(member)) && wasItsPlace(member, tie)),
        ),
      ...ties
        .flatMap((tie) => ("stem" in tie && !tie.ordinary && byStem.get(tie.stem)) || [])
        .filter(
          ({ spec, former }) =>
            network !== spec.network && former.some((place) => network && place.network === network),
        ),
    ].filter(mayOwn);
    // A finished cluster may have left it to one that had its tags then, and whose teardown must now list it.
    if (proof.length > 0 && !near.some(({ state }) => state === "deleting")) return proven;
    // A copied cluster ID joins two clusters' footprints, so a thing's own ties come first.
    const owners = near.length > 0 || !footprint ? near : membersBehind(footprint).filter(mayOwn);
    return { owners: [...new Set(owners)], proof: [] };
  };
}

function isManagers({ sort, items, ties }: Holding): boolean {
  const isWholeChain = sort === "api-server" && items.some(({ kind }) => kind.name === "targetTcpProxies");
  return ties.some(
    (tie) => tie.by === "label" || (isWholeChain && tie.by === "name" && tie.manager === "cluster-api"),
  );
}

export function footprintsOf(
  snapshot: Snapshot,
  fleet: Fleet,
  remembered: Remembered = () => undefined,
): Footprints {
  const ties = tiesOf(bundlesOf(snapshot), snapshot, remembered, fleet.proofs);
  const clusters = findClusters(snapshot, ties, fleet, remembered).map(
    (cluster): Footprint => Object.assign(cluster, standingOf(cluster, snapshot), { holdings: [] }),
  );
  const footprintOf = new Map<unknown, Footprint>();
  for (const footprint of clusters) {
    const { bundles, routes, vms, registered } = footprint;
    for (const each of [bundles, routes, vms.map(({ path }) => path), registered].flat())
      footprintOf.set(each, footprint);
  }
  const proving = groupBy(ties.keys(), ({ anchors }) => anchors.map(({ path }) => path));
  const provedBefore = new Set(fleet.proofs.flatMap(({ rule, seen }) => (seen ? rule : [])));
  const ownersOf = ownership(fleet);
  const holdings = [...ties].map(([bundle, own]): Holding => {
    const [{ path, resource, ref }] = bundle.items as [Listed];
    const holding = {
      ties: own,
      footprint: footprintOf.get(bundle),
      network: own.find(isTagTie)?.network,
      madeAt: Math.min(...bundle.items.map(madeAt)),
      gke: own.some((tie) => "stem" in tie && isGke(tie)) || tagsIn(own).map(tagged).some(isGke),
      proved: proving.has(path) || Boolean(remembered(resource.id)?.proved) || provedBefore.has(ref.name),
      // Last, because on Node 20 a field after a spread gives each object a shape of its own, which is slow.
      ...bundle,
    };
    const { owners, proof } = ownersOf(holding);
    return Object.assign(holding, {
      owners,
      proof,
      footprint: holding.footprint ?? footprintOf.get(owners[0]),
    });
  });
  for (const holding of holdings) holding.footprint?.holdings.push(holding);

  const byPath = new Map(
    holdings.flatMap((holding) => holding.items.map(({ path }) => [path, holding] as const)),
  );
  const byOwner = groupBy(holdings, ({ owners }) => owners);
  const byAnchor = groupBy(holdings, ({ anchors }) => anchors.map(({ path }) => path));
  function vmTagsOf({ id, instance, dead }: NodeRoute): string[] | undefined {
    const vm = dead ? undefined : vmAt(snapshot.census, instancePath(instance));
    return vm && vm !== "unknown" ? vm.tags : remembered(id)?.vmTags;
  }
  return {
    snapshot,
    fleet,
    remembered,
    clusters,
    holdings,
    at: (path) => byPath.get(path),
    ownedBy: (member) => byOwner.get(member) ?? [],
    provenBy: ({ path }) => byAnchor.get(path) ?? [],
    footprintOf: (subject) => footprintOf.get(subject),
    vmTagsOf,
    claimOf: memoize((route: NodeRoute) => fleet.claimOf(route, vmTagsOf(route))),
    unattributed: holdings.filter(
      (holding) =>
        !holding.footprint && holding.owners.length === 0 && (holding.provisioned || isManagers(holding)),
    ),
  };
}
