// The last check before a deletion: all that its verdict rests on, judged again on facts that have just been read.
// Compute protects neither a forwarding rule nor an address, so this is all that prevents an outage.

import { isDeepStrictEqual } from "node:util";
import type { Obstacle } from "../clusters/blockers.js";
import { obstacleOf } from "../clusters/blockers.js";
import type { TagTie } from "../footprints/ties.js";
import { isTagTie, reachedFrom, ruleTie } from "../footprints/ties.js";
import { firewalls } from "../kinds/firewalls.js";
import type { Listed } from "../kinds/kind.js";
import { listed, pathsOf } from "../kinds/kind.js";
import { lacksAccess } from "../ports/compute/errors.js";
import type { Ref, Resource } from "../ports/compute/refs.js";
import { globalRef, pathOf } from "../ports/compute/refs.js";
import { sameSet } from "../runtime/collections.js";
import type { Census } from "../snapshot/census.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Finding, Policy } from "./judge.js";
import { occupantOf, vmsInTheWay } from "./judge.js";

/** What a last check saw, why it forbids the change, or that the resource is no longer as it was judged. */
export type Confirmation = { evidence?: object } | Obstacle | "outdated";

export interface FreshFacts {
  /** By path: the resource and its evidence. What has gone is absent. */
  resources: Map<string, Resource | undefined>;
  census: Census;
}

/** The rules that show whose it is, each with the tie that it gave. */
function provingRules({ holding }: Finding, { hostProject }: Snapshot): [Ref, TagTie][] {
  return holding.ties
    .filter(isTagTie)
    .flatMap((tie): [Ref, TagTie][] =>
      tie.rule ? [[globalRef(firewalls, hostProject, tie.rule), tie]] : [],
    );
}

/** What must be read again beside the resource: those rules, and the parts that it sends traffic to. */
export function evidenceOn(finding: Finding, snapshot: Snapshot): Ref[] {
  return [
    ...provingRules(finding, snapshot).map(([ref]) => ref),
    ...reachedFrom([finding], snapshot).map(({ ref }) => ref),
  ].filter((ref) => pathOf(ref) !== finding.path);
}

function isAsJudged({ kind, resource }: Listed, fresh: Resource = resource): boolean {
  if (kind === firewalls) return isDeepStrictEqual(resource, fresh);
  // A pool's new member may be newer than the census, so it too calls for another look.
  const linksOf = (each: Resource): string[] =>
    pathsOf([...kind.uses(each), ...(kind.backends?.(each) ?? [])]);
  return fresh.description === resource.description && sameSet(linksOf(fresh), linksOf(resource));
}

export function lastCheck(
  finding: Finding,
  snapshot: Snapshot,
  policy: Policy,
  { resources, census }: FreshFacts,
): Confirmation {
  const rules = provingRules(finding, snapshot);
  const parts = reachedFrom([finding], snapshot);
  function stillProves([ref, tie]: [Ref, TagTie]): boolean {
    const rule = resources.get(pathOf(ref));
    const { network, tags } = rule ? ruleTie(listed(firewalls, ref.project, rule)) : tie;
    return network === tie.network && sameSet(tags.flat(), tie.tags.flat());
  }
  if (!rules.every(stillProves)) return "outdated";
  if (!parts.every((part) => isAsJudged(part, resources.get(part.path)))) return "outdated";

  const [user] = pathsOf(finding.kind.users?.(resources.get(finding.path) ?? {}));
  if (user) return { reason: "in-use", message: `It is still used by ${user}.` };
  const gap = census.gaps.find(policy.heeds);
  // Access to a service project is granted by someone else, so that has a reason of its own.
  const isRefusedElsewhere = gap && lacksAccess(gap.error) && gap.project !== snapshot.hostProject;
  if (gap) return { ...obstacleOf(gap.error), ...(isRefusedElsewhere && { reason: "vm-unreadable" }) };
  const search = policy.search(finding.holding);
  const occupant =
    vmsInTheWay(census, search) ??
    parts
      .map((part) => occupantOf({ ...part, resource: resources.get(part.path) ?? {} }, census))
      .find(Boolean);
  if (occupant) return { reason: "vm-exists", message: `It is in use: ${occupant}.` };
  return {
    evidence: {
      rules: rules.map(([{ name }]) => name),
      tags: search.tags,
      noVmIn: [...census.listings.keys()],
    },
  };
}
