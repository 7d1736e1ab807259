// The clusters that a snapshot shows, registered or not: what each is called, and what is its own.

import { prefixOf, tagKey } from "../clusters/claims.js";
import type { Fleet, Member } from "../clusters/fleet.js";
import { routePrefixOf } from "../clusters/spec.js";
import { madeAt } from "../kinds/kind.js";
import {
  isGke,
  isSameName,
  type Manager,
  type Naming,
  ordinaryTagsOf,
  tagged,
  usualTagsOf,
} from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { canonicalNetwork, projectOf } from "../names/links.js";
import { stemOf } from "../names/resource-names.js";
import { groupBy, sortedSet } from "../runtime/collections.js";
import { type Vm, vmsWith } from "../snapshot/census.js";
import type { Group, Snapshot } from "../snapshot/snapshot.js";
import type { Bundle } from "./bundles.js";
import { namedPrefixOf, withRoutes } from "./route-signs.js";
import { joined, joinedSigns, nameKeys, type Sign } from "./signs.js";
import { isTagTie, type Remembered, type Tie } from "./ties.js";

export interface Cluster {
  name: string;
  project: string;
  /** Absent when only labels are left of it. */
  network: string | undefined;
  manager: Manager;
  /** The registered clusters that it is, or has been. */
  registered: Member[];
  nodeTags: string[];
  routePrefixes: string[];
  vms: Vm[];
  groups: Group[];
  routes: NodeRoute[];
  bundles: Bundle[];
}

/** Kubernetes puts a random ID in such a name. One with a word there, and nothing behind it, may be a person's. */
const HAND_MADE = /^k8s-(?![0-9a-f]{16}-)[a-z0-9]+-node(-http)?-hc$/;

/** GKE's comes first, since nothing of GKE's may be touched. The longest stem is the one that was cut least. */
function managersNaming({ namings }: Sign): Naming | undefined {
  return namings
    .filter(({ manager }) => manager !== "none")
    .sort(
      (one, other) =>
        Number(isGke(other)) - Number(isGke(one)) ||
        Number(Boolean(one.cut)) - Number(Boolean(other.cut)) ||
        other.stem.length - one.stem.length,
    )[0];
}

function nameOf(sign: Sign): string {
  const { members, namings, routes, tags } = sign;
  const member =
    members.find(({ state }) => state === "alive") ?? members.find(({ state }) => state !== "deleted");
  if (member) return member.name;
  const names = [
    managersNaming(sign)?.stem,
    members[0]?.name,
    ...namings.map(({ stem }) => stem),
    sortedSet(routes.filter(({ dead }) => !dead).flatMap((route) => namedPrefixOf(route) ?? []))[0],
    sortedSet(routes.flatMap((route) => namedPrefixOf(route) ?? []))[0],
    sortedSet(tags)[0],
  ];
  const name = names.find(Boolean) ?? "";
  // Compute spells a name without its dots.
  return members.find((each) => stemOf(each.name) === name)?.name ?? name;
}

function clusterFrom(sign: Sign, hostProject: string): Cluster {
  const { project = hostProject, network, members, tags, vms, groups, routes, bundles } = sign;
  return {
    name: nameOf(sign),
    project,
    network,
    manager: managersNaming(sign)?.manager ?? "none",
    registered: members,
    nodeTags: sortedSet(tags),
    routePrefixes: sortedSet(routes.flatMap(({ name }) => prefixOf(name) ?? [])),
    vms,
    groups,
    routes,
    bundles: [...bundles],
  };
}

/** Places what shows no cluster by itself, such as a disk with a VM or a rule of Terraform's. */
function ownersByTie(
  clusters: Map<Sign, Cluster>,
  ties: Map<Bundle, Tie[]>,
): (bundle: Bundle, tie: Tie) => Cluster | undefined {
  // One that was registered on the wrong network has rules on two.
  const networksOf = ({ network, bundles }: Sign): (string | undefined)[] => [
    ...new Set([network, ...bundles.map((bundle) => ties.get(bundle)?.find(isTagTie)?.network ?? network)]),
  ];
  const byKey = groupBy(clusters, ([sign, { name }]) => [
    ...new Set([
      ...nameKeys(sign.project, [...sign.namings, { manager: "none", stem: stemOf(name) }]),
      ...networksOf(sign).flatMap((network) => [
        ...[...sign.tags, ...sign.namings.flatMap(ordinaryTagsOf)].map((tag) => tagKey(network, tag)),
        ...nameKeys(network, sign.namings),
      ]),
    ]),
  ]);
  /** What could be either of two clusters' is neither's. */
  function clusterWith(keys: string[]): Cluster | undefined {
    const found = new Set(keys.flatMap((key) => byKey.get(key) ?? []).map(([, cluster]) => cluster));
    return found.size === 1 ? [...found][0] : undefined;
  }
  return ({ items: [item] }, tie) => {
    if (tie.by === "mark" || !item) return undefined;
    if (isTagTie(tie)) {
      const [first, ...others] = tie.tags.map((set) =>
        clusterWith(set.map((tag) => tagKey(tie.network, tag))),
      );
      return others.every((other) => other === first) ? first : undefined;
    }
    const { network }: { network?: string; id?: string } = item.resource;
    const cluster = item.kind.hostOnly
      ? clusterWith(nameKeys(canonicalNetwork(network, item.ref.project), [tie]))
      : (clusterWith(nameKeys(item.ref.project, [tie])) ?? clusterWith(nameKeys(undefined, [tie])));
    return !tie.ordinary || cluster?.manager === tie.manager ? cluster : undefined;
  };
}

/** A storage driver can be told to put any manager's label on its disks. So a cluster that has no manager may be theirs. */
function withLabelsJoined(signs: Sign[], { census }: Snapshot): Sign[] {
  const stemsOf = ({ network, namings }: Sign): string[] => (network ? [] : namings.map(({ stem }) => stem));
  const keysOf = (sign: Sign, prefixes: string[]): string[] =>
    prefixes.map((each) => `${sign.project} ${each}`);
  const ofLabels = (sign: Sign): string[] => keysOf(sign, stemsOf(sign).map(routePrefixOf));
  const labelled = new Set(signs.flatMap(ofLabels));
  if (labelled.size === 0) return signs;
  const withVms = signs.map((sign) => {
    const tags = stemsOf(sign).flatMap(usualTagsOf);
    return { ...sign, vms: [...new Set([...sign.vms, ...vmsWith(census, { project: sign.project, tags })])] };
  });
  const prefixesOf = ({ namings, routes }: Sign): string[] =>
    namings.length > 0 ? [] : sortedSet(routes.flatMap((route) => namedPrefixOf(route) ?? []));
  const unmanaged = new Set(withVms.flatMap((sign) => keysOf(sign, prefixesOf(sign))));
  return joined(withVms, (sign) => [
    ...ofLabels(sign).filter((key) => unmanaged.has(key)),
    ...keysOf(sign, prefixesOf(sign)).filter((key) => labelled.has(key)),
    ...sign.vms.map(({ path }) => path),
  ]);
}

function isEvident({ vms, groups, routes, bundles, members }: Sign): boolean {
  return (
    vms.length + groups.length + routes.length + members.length > 0 ||
    bundles.some(({ sort, items: [item] }) => sort !== "anchor" || !HAND_MADE.test(item?.ref.name ?? ""))
  );
}

export function findClusters(
  snapshot: Snapshot,
  ties: Map<Bundle, Tie[]>,
  fleet: Fleet,
  remembered: Remembered,
): Cluster[] {
  const { hostProject, projects } = snapshot;
  const members = fleet.members.filter(
    ({ project, spec }) => spec.hostProject === hostProject || projects.includes(project),
  );
  const found = withRoutes(joinedSigns(snapshot, ties, members), snapshot, remembered);
  const signs = withLabelsJoined(found, snapshot).filter(isEvident);
  const clusters = new Map(signs.map((sign) => [sign, clusterFrom(sign, hostProject)]));

  const placed = new Set(signs.flatMap(({ bundles }) => bundles));
  const ownerBy = ownersByTie(clusters, ties);
  for (const [bundle, own] of ties) {
    const owner = placed.has(bundle) ? undefined : own.map((tie) => ownerBy(bundle, tie)).find(Boolean);
    owner?.bundles.push(bundle);
  }

  // A service project's VMs on its own networks are another host's business.
  const isHere = ({ network }: Cluster): boolean => !network || projectOf(network) === hostProject;
  const isThere = ({ vms, groups, routes, registered }: Cluster): boolean =>
    vms.length + groups.length + routes.length > 0 || registered.some(({ state }) => state === "alive");
  return [...clusters.values()].filter(
    (cluster) => cluster.bundles.length > 0 || (isHere(cluster) && isThere(cluster)),
  );
}

/**
 * Whether someone who gives this name means that cluster. What it is listed as can change while it is cleared:
 * its routes may have named it, or a label may have had the whole of a name that kOps cut everywhere else.
 */
export function answersTo({ name, nodeTags, registered, manager }: Cluster, given: string): boolean {
  const naming: Naming = { manager, stem: stemOf(given) };
  return (
    [name, ...registered.map((member) => member.name)].some((each) => stemOf(each) === naming.stem) ||
    (manager === "none"
      ? usualTagsOf(given).includes(name) && nodeTags.includes(name)
      : nodeTags.flatMap((tag) => tagged(tag) ?? []).some((own) => isSameName(own, naming)))
  );
}

/** When each of its resources was made, oldest first. */
export function timesOf({ vms, routes, bundles }: Cluster): number[] {
  return [
    ...[...vms, ...routes].map((each) => each.madeAt),
    ...bundles.flatMap(({ items }) => items.map(madeAt)),
  ]
    .filter(Number.isFinite)
    .sort((one, other) => one - other);
}
