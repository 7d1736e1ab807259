// What shows that a cluster exists, and which of those signs are one cluster's. When in doubt two are joined,
// since that errs towards alive.

import { tagKey } from "../clusters/claims.js";
import type { Member } from "../clusters/fleet.js";
import { type Listed, pathsOf } from "../kinds/kind.js";
import { isGke, type Naming, ordinaryTagsOf, spellingsOf, tagged } from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { targetPools } from "../kinds/target-pools.js";
import { projectOf } from "../names/links.js";
import { stemOf } from "../names/resource-names.js";
import { components, groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { allVms, existingVms, type Vm } from "../snapshot/census.js";
import type { Group, Snapshot } from "../snapshot/snapshot.js";
import type { Bundle } from "./bundles.js";
import { isTagTie, type Tie, tagsIn } from "./ties.js";

/** Some things that are all one cluster's. Signs are joined into larger ones, until each is a whole cluster. */
export interface Sign {
  /** A firewall rule has none, since it is in the host project wherever its VMs are. */
  project?: string;
  /** A label has none. */
  network?: string;
  tags: string[];
  /** A registered name, or one in an owner mark, has the manager `none`. */
  namings: Naming[];
  /** Of the cluster and its Services, as Kubernetes' controllers put them in names. */
  ids: string[];
  members: Member[];
  vms: Vm[];
  groups: Group[];
  routes: NodeRoute[];
  bundles: Bundle[];
}

export function signOf(some: Partial<Sign>): Sign {
  const { project, network, tags = [], namings = [], ids = [] } = some;
  const { members = [], vms = [], groups = [], routes = [], bundles = [] } = some;
  return { project, network, tags, namings, ids, members, vms, groups, routes, bundles };
}

/** `place` is a project or a network. */
export function nameKeys(place: string | undefined, namings: Naming[]): string[] {
  return namings.flatMap((naming) =>
    spellingsOf(naming).map((spelling) => `${isGke(naming) ? "gke" : "name"} ${place} ${spelling}`),
  );
}

/** Makes one sign of those that share a key. The first that has a project or a network says where it is. */
export function joined(signs: Sign[], keysOf: (sign: Sign) => string[]): Sign[] {
  return components(signs, keysOf).map((same): Sign => {
    if (same.length === 1) return same[0] as Sign;
    function all<Item>(pick: (sign: Sign) => Item[]): Item[] {
      const items = new Set<Item>();
      for (const sign of same) for (const item of pick(sign)) items.add(item);
      return [...items];
    }
    const byName = groupBy(
      all(({ namings }) => namings),
      ({ manager, stem }) => [`${manager} ${stem}`],
    );
    return {
      project: same.find(({ project }) => project)?.project,
      network: same.find(({ network }) => network)?.network,
      tags: all(({ tags }) => tags),
      namings: [...byName.values()].map(([naming]) => naming as Naming),
      ids: all(({ ids }) => ids),
      members: all(({ members }) => members),
      vms: all(({ vms }) => vms),
      groups: all(({ groups }) => groups),
      routes: all(({ routes }) => routes),
      bundles: all(({ bundles }) => bundles),
    };
  });
}

/** The VMs that its target pools name. Those that have been deleted usually stay named. */
export function poolMembersOf({ items }: Bundle): string[] {
  return items
    .filter(({ kind }) => kind === targetPools)
    .flatMap(({ kind, resource }) => pathsOf(kind.backends?.(resource)))
    .filter((path) => path.includes("/instances/"));
}

function givenName(name: string): Naming {
  return { manager: "none", stem: stemOf(name) };
}

function memberSign(member: Member): Sign {
  const { project, name, spec } = member;
  const { network, nodeTags: tags } = spec;
  return signOf({ project, network, tags, namings: [givenName(name)], members: [member] });
}

function bundleSigns(snapshot: Snapshot, ties: Map<Bundle, Tie[]>): Sign[] {
  const idsAt = new Map<string, string[]>();
  for (const { items, clusterIds } of ties.keys()) for (const { path } of items) idsAt.set(path, clusterIds);
  /** A Service's own names have no cluster ID, but those of the parts that it shares do. */
  function idsOf({ clusterIds, items, service }: Bundle): string[] {
    const used = service ? items.flatMap(({ kind, resource }) => pathsOf(kind.uses(resource))) : [];
    const ids = [...clusterIds, ...used.flatMap((path) => idsAt.get(path) ?? [])].map(
      (id) => `cluster ${id}`,
    );
    return service ? [...ids, `service ${service}`] : ids;
  }
  function bundleSign(bundle: Bundle, own: Tie[]): Sign | undefined {
    const [{ kind, ref }] = bundle.items as [Listed];
    const rules = own.filter(isTagTie).filter(({ by, tags }) => by === "rule" && tags.length > 0);
    const project = kind.hostOnly ? undefined : ref.project;
    const network = (rules[0] ?? own.find(isTagTie))?.network;
    const [tags, bundles] = [tagsIn(rules), [bundle]];
    const [owner, name] = own.find((tie) => tie.by === "mark")?.key.split("/") ?? [];
    if (name) return signOf({ project: owner, network, tags, bundles, namings: [givenName(name)] });
    if (bundle.provisioned && rules.length > 0) {
      // A Service's rules keep their old tags when its nodes get new ones, so its members count too.
      const vms = existingVms(snapshot.census, poolMembersOf(bundle));
      return signOf({ project, network, tags, bundles, vms, ids: idsOf(bundle) });
    }
    const namings = own
      .filter((tie) => "stem" in tie)
      .filter(({ stem, ordinary, manager }) => stem && !ordinary && manager !== "none");
    return namings.length > 0 ? signOf({ project, network, tags, bundles, namings }) : undefined;
  }
  return [...ties].flatMap(([bundle, own]) => bundleSign(bundle, own) ?? []);
}

/** The tags that it shows, and those that its manager gives to a cluster of that name. */
function tagKeysOf({ network, tags, namings }: Sign): string[] {
  return network ? [...tags, ...namings.flatMap(ordinaryTagsOf)].map((tag) => tagKey(network, tag)) : [];
}

/** An instance group has the ID of the cluster whose VMs it held. So it joins the Services that kept older tags. */
function groupSigns(ties: Map<Bundle, Tie[]>, known: Set<string>): Sign[] {
  return [...ties].flatMap(([{ sort, clusterIds, items }, [tie]]) => {
    if (sort !== "shared" || tie?.by !== "vms") return [];
    const tags = tagsIn([tie]).filter((tag) => known.has(tagKey(tie.network, tag)));
    const ids = clusterIds.map((id) => `cluster ${id}`);
    return signOf({ project: items[0]?.ref.project, network: tie.network, tags, ids });
  });
}

/** One for each set of machines that are alike. Only tags that are `known` to be a cluster's count. */
function machineSigns({ census, groups }: Snapshot, known: Set<string>): Sign[] {
  const alike = groupBy([...allVms(census), ...groups], ({ path, tags, networks, label }) => [
    `${projectOf(path)} ${networks} ${tags} ${label?.manager} ${label?.stem}`,
  ]);
  return [...alike.values()].flatMap((same) => {
    const [{ path, tags, networks, label }] = same as [Vm | Group];
    const namings = [label, ...tags.map(tagged)].filter((naming): naming is Naming => Boolean(naming?.stem));
    const ordinary = namings.flatMap(ordinaryTagsOf);
    return networks.map((network) =>
      signOf({
        project: projectOf(path),
        network,
        tags: tags.filter(
          (tag) => tagged(tag)?.stem || ordinary.includes(tag) || known.has(tagKey(network, tag)),
        ),
        namings,
        vms: same.filter((machine) => "running" in machine),
        groups: same.filter((machine) => "size" in machine),
      }),
    );
  });
}

/** Whether signs that all have one tag are plainly of several clusters. */
function areOfSeveralClusters(signs: Sign[]): boolean {
  const differ = (names: (string | undefined)[]): boolean => new Set(names.filter(Boolean)).size > 1;
  /** Where tags are all there is to go by, each must also have one that the others lack. */
  function differInTags(nameOf: (sign: Sign) => string | undefined): boolean {
    const named = signs.filter(nameOf);
    const common = named[0]?.tags.filter((tag) => named.every(({ tags }) => tags.includes(tag))) ?? [];
    return differ(named.filter(({ tags }) => tags.length > common.length).map(nameOf));
  }
  return (
    differ(signs.map(({ namings: [first] }) => (first?.manager === "none" ? undefined : first?.stem))) ||
    differInTags(({ project, namings: [first] }) =>
      first?.manager === "none" ? `${project}/${first.stem}` : "",
    ) ||
    differInTags(({ ids }) => ids.find((id) => id.startsWith("cluster ")))
  );
}

/** A tag that several clusters have, like `ssh`, is none's. */
function withoutSharedTags(signs: Sign[]): Sign[] {
  const byTag = groupBy(signs, ({ network, tags }) => tags.map((tag) => tagKey(network, tag)));
  const isOwn = memoize((key: string) => !areOfSeveralClusters(byTag.get(key) ?? []));
  const namingOf = memoize(tagged);
  return signs.map((sign) => {
    const tags = sign.tags.filter((tag) => namingOf(tag)?.stem || isOwn(tagKey(sign.network, tag)));
    return { ...sign, tags, namings: [...sign.namings, ...tags.flatMap((tag) => namingOf(tag) ?? [])] };
  });
}

/** Joins by name once more, now that rules may have learnt their project. Those that have not may be any project's. */
function joinedByName(signs: Sign[]): Sign[] {
  const keysOf = ({ project, network, namings }: Sign): string[] => [
    ...nameKeys(network, namings),
    ...(project ? [] : nameKeys(undefined, namings)),
  ];
  const ofRules = new Set(signs.filter(({ project }) => !project).flatMap(keysOf));
  return joined(signs, (sign) => [
    ...keysOf(sign).filter((key) => ofRules.has(key)),
    ...(sign.project ? nameKeys(sign.project, sign.namings) : []),
  ]);
}

/** One sign for each cluster that has a name or a tag of its own. */
export function joinedSigns(snapshot: Snapshot, ties: Map<Bundle, Tie[]>, members: Member[]): Sign[] {
  const declared = [...members.map(memberSign), ...bundleSigns(snapshot, ties)];
  const known = new Set(declared.flatMap(tagKeysOf));
  const everKnown = members
    .flatMap(({ places }) => places)
    .flatMap(({ network, nodeTags }) => nodeTags.map((tag) => tagKey(network, tag)));
  const isTelling = ({ tags, namings }: Sign): boolean => tags.length + namings.length > 0;
  // Machines come first, so that a cluster is said to be where they are.
  const signs = withoutSharedTags([
    ...machineSigns(snapshot, known).filter(isTelling),
    ...declared,
    ...groupSigns(ties, new Set([...known, ...everKnown])),
  ]).filter((sign) => isTelling(sign) || sign.bundles.length > 0);
  const clusters = joined(signs, (sign) => [
    ...tagKeysOf(sign),
    ...(sign.project ? nameKeys(sign.project, sign.namings) : []),
    ...(sign.network
      ? nameKeys(
          sign.network,
          sign.namings.filter(({ manager }) => manager !== "none"),
        )
      : []),
    ...sign.ids,
    ...[...sign.vms, ...sign.groups].map(({ path }) => path),
  ]);
  return joinedByName(clusters.filter(isTelling));
}
