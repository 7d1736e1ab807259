// The evidence on each bundle. It names tags and names, not clusters, so it is the same whoever is registered.

import { keyOf } from "../clusters/record.js";
import type { Disk } from "../kinds/disks.js";
import { firewalls } from "../kinds/firewalls.js";
import { type Listed, madeAt, pathsOf } from "../kinds/kind.js";
import type { Template } from "../kinds/managed-groups.js";
import { labelled, type Naming, named } from "../kinds/managers.js";
import { markedOwner } from "../kinds/owner-mark.js";
import { canonicalNetwork } from "../names/links.js";
import type { Firewall } from "../ports/compute/api.js";
import { globalRef, pathOf } from "../ports/compute/refs.js";
import { components, groupBy, isSubset, sortedSet } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { type Census, existingVms, type Tagged, vmsWith } from "../snapshot/census.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Bundle } from "./bundles.js";

/** A bundle is a cluster's if each set of tags has one of the cluster's. */
export interface TagTie {
  /**
   * `rule`: a firewall rule targets the tags, one to a set. `vms`: it serves, or makes, VMs with those sets of tags.
   * `link`: it only uses, or is used by, something that has such a tie.
   */
  by: "rule" | "vms" | "link";
  network: string;
  tags: string[][];
  /** The name of that rule, and when it was made. */
  rule?: string;
  madeAt?: number;
}

export type NameTie = { by: "label" | "name" } & Naming;
export type Tie = { by: "mark"; key: string } | TagTie | NameTie;

/** Where ties point to different clusters, the first of these decides. */
export const STRENGTHS: readonly Tie["by"][] = ["mark", "rule", "vms", "link", "label", "name"];

/** What the ledger remembers of one resource. Times are epoch milliseconds. */
export interface Entry {
  /** When a route was first listed with its warning. The grace period runs from here. */
  deadSince?: number;
  /** When a route's VM was first found missing by a look that showed no warning. */
  goneSince?: number;
  /** When a route's deletion last failed, so that others go first next time. */
  triedAt?: number;
  /** The tags that a route's VM was last seen with. */
  vmTags?: string[];
  /** Set when the entry is for the name of a route that a teardown deletes. It is forgotten after this. */
  until?: number;
  /** The route that had the name then. Only a later one inherits from the entry. */
  routeId?: string;
  /** The ties of anything else, whose rules and VMs may go before it does. */
  ties?: TagTie[];
  /** What an anchor proves was seen. */
  proved?: true;
  /** The project of anything but a route. */
  project?: string;
  /** When the entry was made, unless it has another time. Only a listing that began later can show that its resource has gone. */
  notedAt?: number;
}

/** By resource ID. */
export type Remembered = (id: string | undefined) => Entry | undefined;

/** When a route's VM was first known to have gone. A slow worker may note that after another has noted the warning. */
export function goneSinceOf({ goneSince, deadSince }: Entry = {}): number | undefined {
  return goneSince === undefined ? deadSince : Math.min(goneSince, deadSince ?? goneSince);
}

export function isTagTie(tie: Tie): tie is TagTie {
  return "tags" in tie;
}

export function tagsIn(ties: Tie[]): string[] {
  return sortedSet(ties.filter(isTagTie).flatMap(({ tags }) => tags.flat()));
}

/** Whether a VM has one of its sets of tags. One tag of a set may be like `ssh`, and says nothing. */
export function servesVms({ network, tags: sets }: TagTie, census: Census, project?: string): boolean {
  return sets.some((tags) =>
    vmsWith(census, { project, network, tags }).some((vm) => isSubset(tags, vm.tags)),
  );
}

function distinct(ties: TagTie[], keyOfTie: (tie: TagTie) => unknown): TagTie[] {
  return [...groupBy(ties, (tie) => [JSON.stringify(keyOfTie(tie))]).values()].flatMap(
    (same) => same[0] ?? [],
  );
}

const byTags = ({ by, network, tags }: TagTie): unknown => [by, network, tags];

export function ruleTie(item: Listed<Firewall>): TagTie {
  const { network, targetTags = [] } = item.resource;
  return {
    by: "rule",
    network: canonicalNetwork(network, item.ref.project) ?? "",
    tags: sortedSet(targetTags).map((tag) => [tag]),
    rule: item.ref.name,
    madeAt: madeAt(item) || undefined,
  };
}

const MAX_TAG_SETS = 16;

function vmTies(vms: Pick<Tagged, "tags" | "networks">[], network = vms[0]?.networks[0]): TagTie[] {
  const sets = sortedSet([...new Set(vms.map(({ tags }) => tags))].map((tags) => sortedSet(tags).join(" ")));
  const each = sets.map((set) => set.split(" ").filter(Boolean));
  // Where every VM has a tag of its own, only what they all have is kept. That proves less, never more.
  const tags =
    each.length > MAX_TAG_SETS
      ? [each.reduce((common, set) => common.filter((tag) => set.includes(tag)))]
      : each;
  return network && vms.length > 0 ? [{ by: "vms", network, tags }] : [];
}

function nameTies(items: Listed[]): NameTie[] {
  return items.flatMap((item): NameTie[] => {
    const { labels, properties }: Disk & Template = item.resource;
    const label = labelled(labels ?? properties?.labels);
    return [
      ...(label ? [{ by: "label", ...label } as const] : []),
      ...named(item).map((naming) => ({ by: "name", ...naming }) as const),
    ];
  });
}

/** The items that traffic from these reaches, themselves included. */
export function reachedFrom(items: Listed[], snapshot: Snapshot): Listed[] {
  const reached = new Set(items.map(({ path }) => path));
  const found: Listed[] = [];
  for (const path of reached) {
    const item = snapshot.items.get(path);
    if (!item) continue;
    found.push(item);
    for (const next of pathsOf(item.kind.backends?.(item.resource)))
      if (snapshot.items.has(next)) reached.add(next);
  }
  return found;
}

/** A group whose cluster ID was copied may hold another network's VMs, which no part on this network can serve. */
function vmsBehind(senders: Listed[], snapshot: Snapshot): Tagged[] {
  const parts = reachedFrom(senders, snapshot);
  const links = parts.flatMap(({ kind, resource }) => pathsOf(kind.uses(resource)));
  const networks = links.filter((link) => link.includes("/global/networks/"));
  const members = parts.flatMap(
    ({ kind, resource, path }) => snapshot.members.get(path) ?? pathsOf(kind.backends?.(resource)),
  );
  return existingVms(snapshot.census, members).filter((vm) =>
    networks.every((each) => vm.networks.includes(each)),
  );
}

/** What Compute shows now beats what is remembered. */
export function tiesOf(bundles: Bundle[], snapshot: Snapshot, remembered: Remembered): Map<Bundle, Tie[]> {
  const { census, items, users, groups, hostProject } = snapshot;
  const bundleAt = new Map(
    bundles.flatMap((bundle) => bundle.items.map(({ path }) => [path, bundle] as const)),
  );
  const anchorsWithId = groupBy(bundles, ({ sort, clusterIds }) => (sort === "anchor" ? clusterIds : []));
  const ruleTiesWithId = memoize((id: string) =>
    // ingress-gce puts the ID in every Service's rules. The oldest stands for all that target the same.
    distinct(
      (anchorsWithId.get(id) ?? [])
        .flatMap((anchor) => anchor.items.map(ruleTie))
        .sort((one, other) => (one.madeAt ?? 0) - (other.madeAt ?? 0)),
      byTags,
    ),
  );
  const groupAt = new Map(groups.map((group) => [group.path, group]));
  const carriersOf = memoize((search: string): TagTie[] => {
    const [network, ...tags] = search.split(" ");
    return vmTies(vmsWith(census, { tags, network }), network);
  });

  function recalled(bundle: Bundle, by: TagTie["by"]): TagTie[] {
    const ties = bundle.items.flatMap(({ resource }) => remembered(resource.id)?.ties ?? []);
    return ties.flatMap((tie) => {
      const rule = tie.rule && items.get(pathOf(globalRef(firewalls, hostProject, tie.rule)));
      return tie.by === by ? [rule ? { ...ruleTie(rule), by } : tie] : [];
    });
  }

  function ruleTiesOf(bundle: Bundle): TagTie[] {
    const { sort, anchors, clusterIds } = bundle;
    if (sort === "anchor") return bundle.items.map(ruleTie);
    const own = [...anchors.map(ruleTie), ...recalled(bundle, "rule")];
    if (sort === "service") return distinct(own, ({ rule }) => rule);
    // A cluster ID may have been copied, so an Ingress's own rule says more than the Services' rules with that ID.
    const byId = sort === "ingress" && own.length > 0 ? [] : clusterIds.flatMap(ruleTiesWithId);
    return distinct([...byId, ...own], byTags);
  }

  /** The VMs that its rules are for or, if it never had a rule, those that it sends traffic to. */
  function servedVms(bundle: Bundle, rules: TagTie[]): TagTie[] {
    const [first] = rules;
    const tags = tagsIn(rules);
    const senders = bundle.items.flatMap((item) => [
      item,
      ...(bundle.sort === "shared" ? (users.get(item.path) ?? []) : []),
    ]);
    const now = first ? carriersOf([first.network, ...tags].join(" ")) : vmTies(vmsBehind(senders, snapshot));
    const agrees = (tie: TagTie): boolean =>
      !first || tie.tags.every((set) => set.some((tag) => tags.includes(tag)));
    return now.length > 0 ? now : recalled(bundle, "vms").filter(agrees).slice(0, 1);
  }

  const directTies = memoize((bundle: Bundle): Tie[] => {
    const [item] = bundle.items as [Listed];
    switch (bundle.sort) {
      case "rule": {
        const owner = markedOwner(item.resource);
        return owner
          ? [{ by: "mark", key: keyOf(owner) }, ruleTie(item)]
          : [ruleTie(item), ...nameTies([item])];
      }
      case "api-server":
      case "router":
        return nameTies(bundle.items);
      case "machines": {
        const { properties: { tags, networkInterfaces = [] } = {} }: Template = item.resource;
        const networks = networkInterfaces.map(({ network }) => canonicalNetwork(network, item.ref.project));
        const group = groupAt.get(item.path);
        const label: Tie[] = group?.label
          ? [{ by: "label", ...group.label }]
          : nameTies([item]).filter(({ by }) => by === "label");
        return [...vmTies([group ?? { tags: tags?.items ?? [], networks }]), ...label];
      }
      case "disk": {
        const vms = existingVms(census, pathsOf((item.resource as Disk).users));
        if (vms.length === 0) return [...recalled(bundle, "vms"), ...nameTies([item])];
        // A disk is its VM's, whichever cluster first made it.
        const label = vms[0]?.label;
        return [...vmTies(vms), ...(label ? [{ by: "label", ...label } as const] : [])];
      }
      default: {
        const rules = ruleTiesOf(bundle);
        return [...rules, ...servedVms(bundle, rules)];
      }
    }
  });

  /** Unrelated clusters share the parts that have no ID, so those say nothing of their users. */
  const isTelling = ({ provisioned, sort, clusterIds }: Bundle): boolean =>
    provisioned && (sort !== "shared" || clusterIds.length > 0);
  const neighboursOf = memoize((bundle: Bundle): Bundle[] => {
    const linked = bundle.items.flatMap(({ kind, resource, path }) => [
      ...pathsOf(kind.uses(resource)),
      ...(users.get(path) ?? []).map((user) => user.path),
    ]);
    return [...new Set(linked.flatMap((path) => bundleAt.get(path) ?? []))].filter(isTelling);
  });

  /** A Service's shared parts, a shared part's Services, and what has an ID that some rule has. */
  const linkTies = memoize((bundle: Bundle): TagTie[] => {
    const near = neighboursOf(bundle).flatMap(directTies).filter(isTagTie);
    const ties = [...bundle.clusterIds.flatMap(ruleTiesWithId), ...near];
    return distinct(
      ties.map(({ network, tags }): TagTie => ({ by: "link", network, tags })),
      byTags,
    );
  });

  const ties = new Map(bundles.map((bundle) => [bundle, directTies(bundle)]));
  const untied = new Set(
    bundles.filter(
      (bundle) => bundle.provisioned && bundle.sort !== "disk" && directTies(bundle).length === 0,
    ),
  );
  // A Service may be tied only through a shared part that is itself tied only through another Service.
  const pathsInChain = (bundle: Bundle): string[] =>
    [bundle, ...(isTelling(bundle) ? neighboursOf(bundle) : [])]
      .filter((each) => untied.has(each))
      .flatMap(({ items: [item] }) => item?.path ?? []);
  for (const chain of components([...untied], pathsInChain)) {
    const ofChain = distinct(chain.flatMap(linkTies), byTags);
    for (const bundle of chain) {
      const links = [linkTies(bundle), ofChain].find(({ length }) => length > 0);
      ties.set(bundle, links ?? distinct(recalled(bundle, "link"), byTags));
    }
  }
  return ties;
}
