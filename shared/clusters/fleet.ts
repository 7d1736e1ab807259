import { stemOf } from "../names/resource-names.js";
import { groupBy } from "../runtime/collections.js";
import { memoize, once } from "../runtime/memo.js";
import type { Obstacle } from "./blockers.js";
import { type Claimant, type ClaimOf, indexClaims } from "./claims.js";
import { placesOf } from "./incarnation.js";
import {
  type ClusterRecord,
  type DescribedIncarnation,
  incarnationsOf,
  keyOf,
  type Proof,
  stateOf,
} from "./record.js";

/** One incarnation of a registered cluster. An abandoned one claims no route, but its tags still count. */
export interface Member extends Omit<Claimant, "state"> {
  state: Claimant["state"] | "abandoned";
  name: string;
  incarnation: DescribedIncarnation;
}

/** The clusters that use one tag on one network. */
export interface TagUse {
  members: Member[];
  /** Whether any of them is in that state. */
  alive: boolean;
  deleting: boolean;
  abandoned: boolean;
}

/** The registered clusters, indexed to say whose a route or a tag is. */
export interface Fleet {
  members: Member[];
  claimants: (Member & Claimant)[];
  /** Why each record that could not be read could not. Anything may belong to such a cluster. */
  unreadable: string[];
  /** The anchors that records of format 2 remember. */
  proofs: Proof[];
  claimOf: ClaimOf;
  /** A record's incarnations, newest first. */
  membersOf(key: string): Member[];
  /** In any project, those whose names Compute would spell like this one. */
  named(name: string): Member[];
  useOf(network: string | undefined, tag: string): TagUse;
  /** On any network, those that have had the tag in a spec, or on VMs found astray. */
  everWith(tag: string): Member[];
}

export interface FleetOptions {
  unreadable?: string[];
  /** Nothing of a cluster in any other project may be deleted. Default: every project. */
  allowedProjects?: string[];
}

/** A record that cannot be read may be that of a cluster which owns, shares or protects anything without a mark. */
export function doubtOf({ unreadable: [problem] }: Fleet): Obstacle | undefined {
  return problem === undefined
    ? undefined
    : { reason: "record-unreadable", message: `This may be another cluster's, because ${problem}` };
}

/** When it was registered, in epoch milliseconds. NaN when only its deletion is known. */
export function registeredAt({ incarnation }: Member): number {
  return Date.parse(incarnation.registeredAt ?? incarnation.createdAt ?? "");
}

export function tagsEverOf({ places }: Member): string[] {
  return [...new Set(places.flatMap(({ nodeTags }) => nodeTags))];
}

function membersOf(record: ClusterRecord, allowed: boolean): Member[] {
  const { project, name, heldUpdate, abandoned } = record;
  function member(incarnation: DescribedIncarnation, state: Member["state"]): Member {
    const { spec, cleanedAt, firstCleanedAt = cleanedAt } = incarnation;
    const observed = spec.mode === "observe" ? "only observed" : undefined;
    return {
      key: keyOf(record),
      project,
      name,
      incarnation,
      spec,
      state,
      cleanedAt: firstCleanedAt,
      places: placesOf(incarnation),
      exemption: allowed ? observed : "in a project that is not in CLUSTERWAKE_PROJECTS",
    };
  }
  return [
    ...incarnationsOf(record).map((each) => member(each, abandoned ? "abandoned" : stateOf(record, each))),
    // A held update counts as a cluster on an unknown network: it may protect a route, but cannot condemn one.
    ...(heldUpdate
      ? [member({ ...heldUpdate, spec: { ...heldUpdate.spec, network: undefined } }, "alive")]
      : []),
  ];
}

function isClaimant(member: Member): member is Member & Claimant {
  const { state, exemption, spec } = member;
  return state === "deleted" ? !exemption && spec.network !== undefined : state !== "abandoned";
}

export function fleetOf(
  records: ClusterRecord[],
  { unreadable = [], allowedProjects }: FleetOptions = {},
): Fleet {
  const members = records.flatMap((record) =>
    membersOf(record, allowedProjects?.includes(record.project) ?? true),
  );
  const byTag = groupBy(members, ({ spec }) => spec.nodeTags.map((tag) => `${spec.network ?? ""} ${tag}`));
  const useOf = memoize((id: string): TagUse => {
    // A cluster whose network is not known yet may be on any of them.
    const users = [...new Set([id, id.slice(id.indexOf(" "))])].flatMap((each) => byTag.get(each) ?? []);
    const any = (state: Member["state"]): boolean => users.some((user) => user.state === state);
    return { members: users, alive: any("alive"), deleting: any("deleting"), abandoned: any("abandoned") };
  });
  const claimants = members.filter(isClaimant);
  const byKey = groupBy(members, ({ key }) => [key]);
  const byStem = groupBy(members, ({ name }) => [stemOf(name)]);
  const byTagEver = once(() => groupBy(members, tagsEverOf));
  return {
    members,
    named: (name) => byStem.get(stemOf(name)) ?? [],
    proofs: records.flatMap(({ proofs = [] }) => proofs),
    membersOf: (key) => byKey.get(key) ?? [],
    claimants,
    unreadable,
    claimOf: indexClaims(claimants),
    useOf: (network, tag) => useOf(`${network ?? ""} ${tag}`),
    everWith: (tag) => byTagEver().get(tag) ?? [],
  };
}
