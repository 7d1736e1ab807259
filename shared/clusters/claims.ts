// Thousands of clusters may share one network, prefix and pod range. They are therefore grouped into
// stakes, and a route is matched to a few stakes, never to each cluster.

import { type Family, parseRange, type Range, widen } from "../names/ranges.js";
import type { ClusterSpec, FormerSpec } from "./record.js";
import { DEFAULT_ROUTE_PREFIX } from "./spec.js";

export interface Claimant {
  /** `project/name`. */
  key: string;
  project: string;
  spec: ClusterSpec;
  state: "alive" | "deleting" | "deleted";
  /** When its teardown first finished. */
  cleanedAt?: string;
  /** Why nothing of it may be deleted, in words that follow "is". */
  exemption: string | undefined;
  /** Its spec, its earlier ones, and where its VMs were found astray. */
  places: FormerSpec[];
}

/** What claims are matched against. */
export interface ClaimedRoute {
  name: string;
  hostProject: string;
  network: string;
  destination: Range;
}

/** The clusters that claim, on one network, one pod range under one prefix or the routes to VMs with one tag. */
export interface Stake {
  id: string;
  prefix: string;
  /** Their network is not known yet, so they may protect a route but cannot condemn one. */
  unplaced: boolean;
  alive: Claimant[];
  deleting: Claimant[];
  deleted: Claimant[];
  protector: Claimant | undefined;
  claimants: Set<Claimant>;
  keys: Set<string>;
}

/** Who claims a route. Routes with the same stakes share one object. */
export interface Claim {
  stakes: Stake[];
  claimed: boolean;
  alive: boolean;
  deleting: boolean;
  /** A claimant of which nothing may be deleted. */
  protector: Claimant | undefined;
  /** A cluster whose network is not known yet might claim it. */
  doubted: boolean;
  /** The one cluster, no longer alive, that claims it by a prefix other than the default. */
  prefixOwner: string | undefined;
}

/** Keeps an audit entry small when a whole fleet shares one pod range. */
const MAX_CLAIMANTS_RECORDED = 200;
const ENDS_IN_UUID = /^(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

function stakeId(place: string, prefix: string, { family, first, prefixLength }: Range): string {
  return `${place} ${prefix} ${family} ${first.toString(16)}/${prefixLength}`;
}

/** The key of a tag on one network, in every index. */
export function tagKey(place: string | undefined, tag: string): string {
  return `${place} tag ${tag}`;
}

type Claiming = Pick<Claimant, "spec" | "places">;

type Wanted = Pick<Stake, "id" | "prefix" | "unplaced"> & { range?: Range };

function stakesWanted({ spec, places }: Claiming): Wanted[] {
  return places.flatMap(({ network, podCidrs, routePrefixes, nodeTags }) => {
    const place = network ?? spec.hostProject;
    const unplaced = network === undefined;
    return [
      ...podCidrs
        .map(parseRange)
        .flatMap((range) =>
          routePrefixes.map((prefix) => ({ id: stakeId(place, prefix, range), prefix, unplaced, range })),
        ),
      ...nodeTags.map((tag) => ({ id: tagKey(place, tag), prefix: DEFAULT_ROUTE_PREFIX, unplaced })),
    ];
  });
}

export function stakeIdsOf(claimant: Claiming): string[] {
  return stakesWanted(claimant).map(({ id }) => id);
}

/** What the controller that made a route called its cluster. */
export function prefixOf(routeName: string): string | undefined {
  return ENDS_IN_UUID.exec(routeName)?.[1];
}

function prefixesOf(routeName: string): Set<string> {
  const own = prefixOf(routeName);
  const prefixes = new Set(own === undefined ? [] : [own]);
  return routeName.startsWith(`${DEFAULT_ROUTE_PREFIX}-`) ? prefixes.add(DEFAULT_ROUTE_PREFIX) : prefixes;
}

function prefixOwnerOf(stakes: Stake[]): string | undefined {
  const named = stakes.filter(({ prefix }) => prefix !== DEFAULT_ROUTE_PREFIX);
  const [key] = named[0]?.keys ?? [];
  const alone = named.every(
    ({ keys, alive }) => keys.size === 1 && keys.has(key ?? "") && alive.length === 0,
  );
  return alone ? key : undefined;
}

function summarise(stakes: Stake[]): Claim {
  const placed = stakes.filter((stake) => !stake.unplaced);
  return {
    stakes,
    claimed: placed.length > 0,
    alive: stakes.some((stake) => stake.alive.length > 0),
    deleting: placed.some((stake) => stake.deleting.length > 0),
    protector: [...placed, ...stakes].find((stake) => stake.protector)?.protector,
    doubted: placed.length < stakes.length,
    prefixOwner: prefixOwnerOf(stakes),
  };
}

/** Up to `most` of the claimants, as `project/name`, those being deleted first. */
export function claimantKeys({ stakes }: Claim, most: number = MAX_CLAIMANTS_RECORDED): string[] {
  const keys = new Set<string>();
  for (const state of ["deleting", "alive", "deleted"] as const) {
    for (const stake of stakes) {
      for (const { key } of stake[state]) {
        if (keys.add(key).size >= most) return [...keys];
      }
    }
  }
  return [...keys];
}

function addsClaimant(stake: Stake, others: Stake[]): boolean {
  return [...stake.claimants].some((claimant) => !others.some(({ claimants }) => claimants.has(claimant)));
}

/** `vmTags` are those that the route's VM was seen with. */
export type ClaimOf = (route: ClaimedRoute, vmTags?: string[]) => Claim;

export function indexClaims(claimants: Claimant[]): ClaimOf {
  const stakes = new Map<string, Stake>();
  const lengths: Record<Family, Set<number>> = { ipv4: new Set(), ipv6: new Set() };
  let anyUnplaced = false;
  for (const claimant of claimants) {
    for (const { id, prefix, unplaced, range } of stakesWanted(claimant)) {
      anyUnplaced ||= unplaced;
      const stake: Stake = stakes.get(id) ?? {
        id,
        prefix,
        unplaced,
        alive: [],
        deleting: [],
        deleted: [],
        protector: undefined,
        claimants: new Set(),
        keys: new Set(),
      };
      stakes.set(id, stake);
      if (stake.claimants.has(claimant)) continue;
      stake.claimants.add(claimant);
      stake[claimant.state].push(claimant);
      stake.keys.add(claimant.key);
      if (claimant.exemption) stake.protector ??= claimant;
      if (range) lengths[range.family].add(range.prefixLength);
    }
  }

  const claims = new Map<string, Claim>();
  return ({ name, network, hostProject, destination }, vmTags = []) => {
    const found: Stake[] = [];
    const places = anyUnplaced ? [network, hostProject] : [network];
    for (const prefix of prefixesOf(name)) {
      for (const length of lengths[destination.family]) {
        if (length > destination.prefixLength) continue;
        const range = widen(destination, length);
        found.push(...places.flatMap((place) => stakes.get(stakeId(place, prefix, range)) ?? []));
      }
    }
    for (const stake of vmTags.flatMap((tag) =>
      places.flatMap((place) => stakes.get(tagKey(place, tag)) ?? []),
    )) {
      // A tag that adds no claimant is left out, so that a fleet's routes still share a few claims.
      if (addsClaimant(stake, found)) found.push(stake);
    }
    const signature = found.map(({ id }) => id).join();
    const claim = claims.get(signature) ?? summarise(found);
    claims.set(signature, claim);
    return claim;
  };
}
