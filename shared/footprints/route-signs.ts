// Gives each node route to its cluster. Routes that fit none show a cluster themselves.

import { prefixOf, tagKey } from "../clusters/claims.js";
import { DEFAULT_ROUTE_PREFIX, ROUTE_PREFIX_LENGTH, routePrefixOf } from "../clusters/spec.js";
import type { ManagedGroup } from "../kinds/managed-groups.js";
import { usualTagsOf } from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { instancePath, projectOf } from "../names/links.js";
import { components, groupBy, sortedSet } from "../runtime/collections.js";
import type { Tagged, Vm } from "../snapshot/census.js";
import { allVms, existingVms } from "../snapshot/census.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import { joined, poolMembersOf, type Sign, signOf } from "./signs.js";
import type { Remembered } from "./ties.js";

/** The prefix of a route whose cluster was given a name. */
export function namedPrefixOf({ name }: NodeRoute): string | undefined {
  const prefix = prefixOf(name);
  return prefix === DEFAULT_ROUTE_PREFIX ? undefined : prefix;
}

function prefixKey(network: string | undefined, prefix: string | undefined): string {
  return `prefix ${network} ${prefix}`;
}

function prefixKeyOf(route: NodeRoute): string {
  return prefixKey(route.network, namedPrefixOf(route));
}

function vmsOf(snapshot: Snapshot, routes: NodeRoute[]): Vm[] {
  return existingVms(snapshot.census, sortedSet(routes.map(({ instance }) => instancePath(instance))));
}

function only<Item>(items: Item[] = []): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

function tagKeysOf({ network, tags }: Sign): string[] {
  return tags.map((tag) => tagKey(network, tag));
}

/** The prefixes that its names give it, and those that it was registered with. */
function declaredPrefixKeys({ network, namings, members }: Sign): string[] {
  return sortedSet([
    ...namings.map(({ stem }) => routePrefixOf(stem)),
    ...members.flatMap(({ spec }) => spec.routePrefixes),
  ])
    .filter((prefix) => prefix !== DEFAULT_ROUTE_PREFIX)
    .map((prefix) => prefixKey(network, prefix));
}

/** By its VM as it is or was last seen, or else by a prefix that is one cluster's name, or else by a pool that names its VM. */
function routeOwners(signs: Sign[], remembered: Remembered): (route: NodeRoute) => Sign | undefined {
  const byVm = groupBy(signs, ({ vms }) => vms.map(({ path }) => path));
  const byTag = groupBy(signs, tagKeysOf);
  const byPrefix = groupBy(signs, declaredPrefixKeys);
  const byPool = groupBy(signs, ({ network, bundles }) =>
    [...new Set(bundles.flatMap(poolMembersOf))].map((path) => `${network} ${path}`),
  );
  return (route) => {
    const { id, network, instance } = route;
    const vm = instancePath(instance);
    return (
      only(byVm.get(vm)) ??
      remembered(id)?.vmTags?.flatMap((tag) => byTag.get(tagKey(network, tag)) ?? [])[0] ??
      only(byPrefix.get(prefixKeyOf(route))) ??
      only(byPool.get(`${network} ${vm}`))
    );
  };
}

/** The clusters that some routes of one network and prefix show, when nothing else does. */
function clustersBehind(snapshot: Snapshot, signs: Sign[]): (routes: NodeRoute[]) => Sign[] {
  const { census, groups, items } = snapshot;
  const keysOf = ({ networks, tags }: Tagged): string[] =>
    networks.flatMap((network) => tags.map((tag) => tagKey(network, tag)));
  const vmsByTag = groupBy(allVms(census), keysOf);
  const groupsByTag = groupBy(groups, keysOf);
  const knownTags = new Set(signs.flatMap(tagKeysOf));
  // A managed group names its VMs `BASE-xxxx`. kOps gives all its clusters the same bases, but labels them.
  const groupsByBase = groupBy(groups, ({ path, label, networks }) => {
    const { baseInstanceName }: ManagedGroup = items.get(path)?.resource ?? {};
    return label ? [] : networks.map((network) => `${network} ${projectOf(path)} ${baseInstanceName}`);
  });

  return (routes) => {
    const [{ network }] = routes as [NodeRoute];
    const prefix = namedPrefixOf(routes[0] as NodeRoute);
    const nodes = groupBy(vmsOf(snapshot, routes), ({ tags }) => tags);
    // These nodes have no label, or they would have shown their cluster. So a group that has one is another's.
    const isOnlyOnNodes = (tag: string): boolean =>
      nodes.get(tag)?.length === vmsByTag.get(tagKey(network, tag))?.length &&
      !groupsByTag.get(tagKey(network, tag))?.some(({ label }) => label);
    const isInUse = (tag: string): boolean =>
      [vmsByTag, groupsByTag, knownTags].some((index) => index.has(tagKey(network, tag)));
    const signFor = (own: NodeRoute[], tags: string[]): Sign =>
      signOf({
        project: own[0]?.instance.project,
        network,
        tags,
        routes: own,
        namings: prefix?.startsWith("gke-") ? [{ manager: "gke", stem: "" }] : [],
        vms: [
          ...new Set([
            ...vmsOf(snapshot, own),
            ...tags.flatMap((tag) => vmsByTag.get(tagKey(network, tag)) ?? []),
          ]),
        ],
        groups: [
          ...new Set([
            ...tags.flatMap((tag) => groupsByTag.get(tagKey(network, tag)) ?? []),
            ...own.flatMap(
              ({ instance: { project, name } }) =>
                groupsByBase.get(`${network} ${project} ${name.replace(/-[^-]+$/, "")}`) ?? [],
            ),
          ]),
        ],
      });
    if (prefix) {
      const usual = usualTagsOf(prefix).filter((tag) => (nodes.size > 0 ? nodes.has(tag) : isInUse(tag)));
      return [signFor(routes, usual.length > 0 ? usual : [...nodes.keys()].filter(isOnlyOnNodes))];
    }
    // Any number of clusters may have the prefix `kubernetes`, so only their VMs' tags tell them apart.
    const tagsOf = (some: NodeRoute[]): string[] =>
      sortedSet(vmsOf(snapshot, some).flatMap(({ tags }) => tags.filter(isOnlyOnNodes)));
    return components(routes, (route) => tagsOf([route]))
      .map((own) => ({ own, tags: tagsOf(own) }))
      .flatMap(({ own, tags }) => (tags.length > 0 ? signFor(own, tags) : []));
  };
}

/** A Service's rules keep the usual tag when its nodes are given others. So the tag stays with the VMs that have its routes. */
function retiredTagKeys(signs: Sign[]): (sign: Sign) => string[] {
  const isBare = ({ namings, vms, groups }: Sign): boolean =>
    namings.length + vms.length + groups.length === 0;
  const retired = new Set(signs.filter(isBare).flatMap(tagKeysOf));
  return ({ network, vms, routes }) =>
    sortedSet(vms.length > 0 ? routes.flatMap((route) => namedPrefixOf(route) ?? []) : [])
      .flatMap(usualTagsOf)
      .map((tag) => tagKey(network, tag))
      .filter((key) => retired.has(key));
}

/** Signs whose routes have one prefix are one cluster's, unless the prefix was cut or they have different names. */
export function withRoutes(given: Sign[], snapshot: Snapshot, remembered: Remembered): Sign[] {
  const ownerOf = routeOwners(given, remembered);
  const owned = groupBy(snapshot.routes, (route) => [ownerOf(route)]);
  const signs = given.map((sign) => {
    const routes = owned.get(sign) ?? [];
    return { ...sign, routes, vms: [...new Set([...sign.vms, ...vmsOf(snapshot, routes)])] };
  });
  const prefixKeysOf = (sign: Sign): string[] =>
    sortedSet([...declaredPrefixKeys(sign), ...sign.routes.filter(namedPrefixOf).map(prefixKeyOf)]);
  const inDoubt = new Set(
    [...groupBy(signs, prefixKeysOf)]
      .filter(([key, same]) => {
        const mayBeCut = key.length - key.lastIndexOf(" ") > ROUTE_PREFIX_LENGTH;
        return (mayBeCut ? same : same.filter(({ namings }) => namings.length > 0)).length > 1;
      })
      .map(([key]) => key),
  );
  const rest = groupBy(owned.get(undefined) ?? [], (route) => [prefixKeyOf(route)]);
  const more = [...rest].filter(([key]) => !inDoubt.has(key)).map(([, routes]) => routes);
  const retiredKeysOf = retiredTagKeys(signs);
  return joined(
    [...signs, ...(more.length > 0 ? more.flatMap(clustersBehind(snapshot, signs)) : [])],
    (sign) => [
      ...prefixKeysOf(sign).filter((key) => !inDoubt.has(key)),
      ...tagKeysOf(sign),
      ...retiredKeysOf(sign),
      ...[...sign.vms, ...sign.groups].map(({ path }) => path),
    ],
  );
}
