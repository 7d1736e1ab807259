// How events change one incarnation of a name. `order.ts` decides which events may.
import { isDeepStrictEqual } from "node:util";
import { sameSet } from "../runtime/collections.js";
import type { ClusterSpec, Creation, DescribedIncarnation, FormerSpec, Incarnation } from "./record.js";

/** The fields of a spec that a deletion names itself, as against those that take their defaults. */
export interface Corrections extends Partial<Pick<ClusterSpec, "nodeTags" | "podCidrs" | "routePrefixes">> {
  place?: Place;
}

export type Place = Pick<ClusterSpec, "hostProject" | "network" | "subnetwork">;

const MAX_FORMER_SPECS = 8;

export function otherUid(one: Pick<Incarnation, "uid">, other: Pick<Incarnation, "uid">): boolean {
  return one.uid !== undefined && other.uid !== undefined && one.uid !== other.uid;
}

/** For a spec whose subnetwork nobody has looked up: it is unverified unless it names its network. */
export function asGiven(spec: ClusterSpec): Pick<DescribedIncarnation, "spec" | "unverified"> {
  return { spec, unverified: spec.network === undefined || undefined };
}

function formerSpecOf({ network, nodeTags, podCidrs, routePrefixes }: ClusterSpec): FormerSpec {
  return { ...(network && { network }), nodeTags, podCidrs, routePrefixes };
}

function strayAsFormer(stray: NonNullable<Incarnation["stray"]>): FormerSpec {
  return { ...stray, podCidrs: [], routePrefixes: [] };
}

/** Its spec, its earlier ones, and where its VMs were found astray. */
export function placesOf({ spec, former = [], stray }: DescribedIncarnation): FormerSpec[] {
  const earlier = former.map((place) => ({ network: spec.network, ...place }));
  return [spec, ...earlier, ...(stray ? [strayAsFormer(stray)] : [])];
}

/** The lookup of a subnetwork fills in the network, which is no change. */
function same(one: FormerSpec, other: FormerSpec): boolean {
  return isDeepStrictEqual({ network: other.network, ...one }, { network: one.network, ...other });
}

/** Where its VMs were found astray is remembered too, since they may have made something there. */
function formerSpecsUnder(from: Incarnation, to: ClusterSpec): FormerSpec[] {
  const { spec, stray, former = [] } = from;
  const found = stray && !strayUnder(from, to) ? [strayAsFormer(stray)] : [];
  const left = spec ? [...found, formerSpecOf(spec)] : [];
  return [...former.filter((one) => !left.some((other) => same(one, other))), ...left]
    .filter((one) => !same(one, formerSpecOf(to)))
    .slice(-MAX_FORMER_SPECS);
}

/** VMs that were found astray of one spec say nothing about other tags, or another network. */
export function strayUnder({ spec: from, stray }: Incarnation, to: ClusterSpec): Incarnation["stray"] {
  return from && from.network === to.network && sameSet(from.nodeTags, to.nodeTags) ? stray : undefined;
}

/** The incarnation under the spec of a later creation, with what is known of its life so far. */
export function updated(current: Incarnation, creation: Creation): Creation {
  const former = formerSpecsUnder(current, creation.spec);
  return {
    ...creation,
    uid: creation.uid ?? current.uid,
    registeredAt: current.registeredAt ?? current.createdAt ?? creation.createdAt,
    former: former.length > 0 ? former : undefined,
    vmsSeen: current.vmsSeen,
    stray: strayUnder(current, creation.spec),
  };
}

/**
 * Notes a creation that was updated before we heard of it: its spec, and its time. A teardown that did not know of
 * them runs again, and looks for its VMs anew. Undefined if that adds nothing.
 */
export function withLateCreation(current: Incarnation, late: Creation): Incarnation | undefined {
  const { spec, former = [], createdAt = "", registeredAt = createdAt } = current;
  if (!spec || isElsewhere(late.spec, spec)) return undefined;
  const isKnown = [...former, formerSpecOf(spec)].some((one) => same(one, formerSpecOf(late.spec)));
  const news = {
    ...(!isKnown && former.length < MAX_FORMER_SPECS && { former: [formerSpecOf(late.spec), ...former] }),
    ...(late.createdAt < registeredAt && { registeredAt: late.createdAt }),
  };
  return Object.keys(news).length > 0 ? reopened({ ...current, ...news, vmsGoneAt: undefined }) : undefined;
}

/** Sends an incarnation back to teardown, if that has finished. */
export function reopened<T extends Incarnation>(incarnation: T): T {
  const { cleanedAt, firstCleanedAt = cleanedAt } = incarnation;
  return { ...incarnation, cleanedAt: undefined, firstCleanedAt };
}

export function isElsewhere(named: Place, stored: Place): boolean {
  if (named.network && stored.network) return named.network !== stored.network;
  if (named.subnetwork && stored.subnetwork) return named.subnetwork !== stored.subnetwork;
  return named.hostProject !== stored.hostProject;
}

/** A rule can target only node tags. One that is left with none of its own falls back to all of them. */
function retargeted(spec: ClusterSpec): ClusterSpec {
  const rules = spec.firewall.rules?.map(({ targetTags = [], ...rule }) => {
    const kept = targetTags.filter((tag) => spec.nodeTags.includes(tag));
    return kept.length > 0 ? { ...rule, targetTags: kept } : rule;
  });
  return rules ? { ...spec, firewall: { ...spec.firewall, rules } } : spec;
}

/** A spec that was registered becomes a former one, as after an update. One that a deletion gave was only a guess. */
export function corrected(
  current: DescribedIncarnation,
  { place, ...named }: Corrections,
): DescribedIncarnation {
  const moves = place !== undefined && isElsewhere(place, current.spec);
  // A registered cluster has its rules on the network of its creation. Tags from another are not its tags.
  if (moves && current.createdAt !== undefined) return current;
  const { network: _network, subnetwork: _subnetwork, ...rest } = current.spec;
  const spec = retargeted({ ...(moves ? { ...rest, ...place } : current.spec), ...named });
  if (isDeepStrictEqual(spec, current.spec)) return current;
  return {
    ...current,
    spec,
    ...(moves && asGiven(spec)),
    ...(current.createdAt !== undefined && { former: formerSpecsUnder(current, spec) }),
    stray: strayUnder(current, spec),
    // The VMs that were found gone were looked for under the wrong spec.
    vmsGoneAt: undefined,
  };
}
