// Which registered clusters a bundle may be the property of.

import { type Fleet, type Member, registeredAt, tagsEverOf } from "../clusters/fleet.js";
import { isGke, isTagOf } from "../kinds/managers.js";
import type { Bundle } from "./bundles.js";
import type { Cluster } from "./clusters.js";
import type { NameTie, TagTie, Tie } from "./ties.js";
import { isTagTie, STRENGTHS } from "./ties.js";

export interface Ownership {
  /** There are several only where they share tags or a name. */
  owners: Member[];
  /** The ties that make it theirs. Empty when it is only near them: under former tags, say, or on another network. */
  proof: Tie[];
}

/** A bundle, with what is known of it before any record is read. */
export interface Tied extends Bundle {
  ties: Tie[];
  footprint: Cluster | undefined;
  network: string | undefined;
  madeAt: number;
}

export function fitsTags({ tags }: TagTie, nodeTags: string[]): boolean {
  return tags.length > 0 && tags.every((set) => set.some((tag) => nodeTags.includes(tag)));
}

/** A cluster whose teardown had finished before something was made has no say over it. */
export function hasSay({ state, cleanedAt = "" }: Member, time: number = Number.NaN): boolean {
  return state !== "deleted" || !(Date.parse(cleanedAt) < time);
}

function isInReach({ items: [item] }: Bundle, { project, spec }: Member): boolean {
  return item?.ref.project === (item?.kind.hostOnly ? spec.hostProject : project);
}

function fitsSpec(tie: TagTie, { spec }: Member): boolean {
  return (spec.network ?? tie.network) === tie.network && fitsTags(tie, spec.nodeTags);
}

/** A name that anyone might have chosen counts only where something else shows that manager. */
function fitsName(tie: NameTie, tied: Tied, member: Member): boolean {
  const { footprint, network, items } = tied;
  if (isGke(tie) || !isInReach(tied, member)) return false;
  if (items[0]?.kind.hostOnly && member.spec.network !== network) return false;
  if (footprint) return footprint.registered.includes(member);
  return (
    !tie.ordinary || (tie.manager === "cluster-api" && tagsEverOf(member).some((tag) => isTagOf(tie, tag)))
  );
}

export function ownership(fleet: Fleet): (tied: Tied) => Ownership {
  const withTagOf = ({ tags: [first = []] }: TagTie): Member[] => first.flatMap(fleet.everWith);

  function provenBy(tie: Tie, tied: Tied): Member[] {
    if (tie.by === "mark") return fleet.membersOf(tie.key);
    return isTagTie(tie)
      ? withTagOf(tie).filter((member) => fitsSpec(tie, member) && hasSay(member, tie.madeAt || tied.madeAt))
      : fleet.named(tie.stem).filter((member) => fitsName(tie, tied, member) && hasSay(member, tied.madeAt));
  }

  /** By the strongest ties that fit a spec as it is now. */
  function proven(tied: Tied): Ownership {
    for (const strength of STRENGTHS) {
      const proof = tied.ties.filter((tie) => tie.by === strength && provenBy(tie, tied).length > 0);
      if (proof.length > 0 || isMarked(tied))
        return { owners: [...new Set(proof.flatMap((tie) => provenBy(tie, tied)))], proof };
    }
    return { owners: [], proof: [] };
  }

  /** By tags or a network that a spec has had, or by its tags on a network where nobody has had them. */
  function nearTo(tie: Tie, { network, madeAt }: Tied): Member[] {
    const hasBeenOn = ({ places }: Member, on: string): boolean =>
      places.some((place) => place.network === on);
    if (tie.by === "mark") return [];
    if (!isTagTie(tie))
      return network && !tie.ordinary
        ? fleet
            .named(tie.stem)
            .filter((member) => member.spec.network !== network && hasBeenOn(member, network))
        : [];
    const fitting = withTagOf(tie).filter((member) => fitsTags(tie, tagsEverOf(member)));
    const there = fitting.filter((member) => hasBeenOn(member, tie.network) && hasSay(member, madeAt));
    if (there.length > 0 || fitting.some((member) => fitsSpec(tie, member))) return there;
    return fitting.filter((member) => madeAt >= registeredAt(member));
  }

  /** A cluster that nobody has registered may be a registered one, under tags that it had. */
  function behind({ registered, network, nodeTags }: Cluster): Member[] {
    if (registered.length > 0) return registered;
    return nodeTags.flatMap((tag) =>
      fleet
        .everWith(tag)
        .filter(({ places }) =>
          places.some((place) => place.network === network && place.nodeTags.includes(tag)),
        ),
    );
  }

  return (tied) => {
    const sure = proven(tied);
    const mayYetClear = (member: Member): boolean => !member.incarnation.cleanedAt && isInReach(tied, member);
    if (isMarked(tied) || sure.owners.some(mayYetClear)) return sure;
    const mayOwn = (member: Member): boolean => isInReach(tied, member) && hasSay(member, tied.madeAt);
    const near = tied.ties.flatMap((tie) => nearTo(tie, tied)).filter(mayOwn);
    // What its owners have finished with, or have in no project of theirs, is listed by a teardown that had its tags.
    if (sure.proof.length > 0 && !near.some(({ state }) => state === "deleting")) return sure;
    // A copied cluster ID joins two clusters' footprints, so a thing's own ties come first.
    const owners = near.length > 0 || !tied.footprint ? near : behind(tied.footprint).filter(mayOwn);
    return { owners: [...new Set(owners)], proof: [] };
  };
}

/** A rule with a cluster's mark is that cluster's, whatever it targets. */
export function isMarked({ ties }: Tied): boolean {
  return ties[0]?.by === "mark";
}
