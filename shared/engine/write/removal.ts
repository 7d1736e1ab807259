// Turns findings into deletions. The last check of each reads again everything that its verdict rests on.
import { isDeepStrictEqual } from "node:util";
import { obstacleOf } from "../../clusters/blockers.js";
import { type Census, takeCensus } from "../../judge/census.js";
import type { Footprints } from "../../judge/footprints.js";
import { type Finding, occupantOf, type Policy, vmsInTheWay } from "../../judge/judge.js";
import { perReader, type Reader } from "../../judge/reader.js";
import type { Snapshot } from "../../judge/snapshot.js";
import { isTagTie, reachedFrom, ruleTie, type TagTie } from "../../judge/ties.js";
import { firewalls } from "../../kinds/firewalls.js";
import { type Listed, listed, pathsOf } from "../../kinds/kind.js";
import { deleteCommand } from "../../kinds/leftovers.js";
import { lacksAccess } from "../../ports/compute/errors.js";
import { globalRef, pathOf, type Ref, type Resource } from "../../ports/compute/refs.js";
import { sameSet } from "../../runtime/collections.js";
import { memoize, recently } from "../../runtime/memo.js";
import type { Change, Confirmation, Grounds } from "./change.js";

/** A deletion that has queued for longer than this rests on a new listing. */
const MAX_CENSUS_AGE_MS = 30_000;

/** One listing, begun after the judgement, serves every last check for a while. */
const censusTaker = perReader(({ compute, clock }, { hostProject, projects }: Snapshot) => {
  let census: Promise<Census> | undefined;
  let staleAt = 0;
  return (): Promise<Census> => {
    if (census && clock.now() < staleAt) return census;
    staleAt = Number.POSITIVE_INFINITY;
    census = takeCensus({ compute, clock }, hostProject, projects).finally(() => {
      staleAt = clock.now() + MAX_CENSUS_AGE_MS;
    });
    return census;
  };
});

export function freshCensus(reader: Reader, snapshot: Snapshot): Promise<Census> {
  return censusTaker(reader, snapshot)();
}

/** Many parts have the same rules and groups, so a read is shared by the checks that are made at the same moment. */
const sharedReads = perReader(({ compute, clock }, collection: Ref["collection"]) =>
  memoize((json: string) => recently(clock, () => compute.find({ ...JSON.parse(json), collection }))),
);

function readAgain(reader: Reader, { collection, ...place }: Ref): Promise<Resource | undefined> {
  return sharedReads(reader, collection)(JSON.stringify(place))();
}

function isAsJudged({ kind, resource }: Listed, fresh: Resource): boolean {
  if (kind === firewalls) return isDeepStrictEqual(resource, fresh);
  // A pool's new member may be newer than the census, so it too calls for another look.
  const linksOf = (each: Resource): string[] =>
    pathsOf([...kind.uses(each), ...(kind.backends?.(each) ?? [])]);
  return fresh.description === resource.description && sameSet(linksOf(fresh), linksOf(resource));
}

export interface Removal {
  reader: Reader;
  prints: Footprints;
  policy: Policy;
  grounds(finding: Finding): Grounds;
}

/** Compute protects neither a forwarding rule nor an address, so this check is all that prevents an outage. */
async function lastCheck(
  { reader, prints, policy }: Removal,
  finding: Finding,
  fresh: Resource,
): Promise<Confirmation> {
  const { snapshot } = prints;
  const { holding, kind, path } = finding;
  if (!isAsJudged(finding, fresh)) return "outdated";
  const [user] = pathsOf(kind.users?.(fresh));
  if (user) return { reason: "in-use", message: `It is still used by ${user}.` };

  const ties = holding.ties.filter(isTagTie).filter(({ rule }) => rule !== undefined);
  async function stillProves(tie: TagTie): Promise<boolean> {
    const ref = globalRef(firewalls, snapshot.hostProject, tie.rule ?? "");
    const rule = pathOf(ref) === path ? undefined : await readAgain(reader, ref);
    const { network, tags } = rule ? ruleTie(listed(firewalls, ref.project, rule)) : tie;
    return network === tie.network && sameSet(tags.flat(), tie.tags.flat());
  }
  const behind = reachedFrom([finding], snapshot).slice(1);
  const [census, proofs, parts] = await Promise.all([
    freshCensus(reader, snapshot),
    Promise.all(ties.map(stillProves)),
    Promise.all(behind.map(({ ref }) => readAgain(reader, ref))),
  ]);
  if (
    proofs.includes(false) ||
    behind.some((part, index) => !isAsJudged(part, parts[index] ?? part.resource))
  )
    return "outdated";
  const gap = census.gaps.find(policy.heeds);
  // Access to a service project is granted by someone else, so that has a reason of its own.
  const isRefusedElsewhere = gap && lacksAccess(gap.error) && gap.project !== snapshot.hostProject;
  if (gap) return { ...obstacleOf(gap.error), ...(isRefusedElsewhere && { reason: "vm-unreadable" }) };
  const search = policy.search(holding);
  const asTheyAre = [
    { ...finding, resource: fresh },
    ...behind.map((part, index) => ({ ...part, resource: parts[index] ?? {} })),
  ];
  const occupant =
    vmsInTheWay(census, search) ?? asTheyAre.map((part) => occupantOf(part, census)).find(Boolean);
  if (occupant) return { reason: "vm-exists", message: `It is in use: ${occupant}.` };
  return {
    evidence: { rules: ties.map(({ rule }) => rule), tags: search.tags, noVmIn: [...census.listings.keys()] },
  };
}

/** The deletion of each finding whose verdict is `delete`. */
export function removalsOf(findings: Finding[], removal: Removal): Map<Finding, Change> {
  const { prints, policy } = removal;
  const changeOf = memoize((finding: Finding): Change => {
    const { kind, ref, resource, holding, monthlyUsd, after } = finding;
    return {
      verb: "delete",
      action: kind === firewalls ? "delete-rule" : "delete-resource",
      ref,
      id: resource.id,
      hostProject: prints.snapshot.hostProject,
      vmProject: holding.footprint?.project,
      summary: `delete this ${kind.noun}`,
      cap: holding.sort === "rule" ? undefined : "load-balancers",
      monthlyUsd,
      remedy: kind === firewalls ? deleteCommand(kind, ref) : undefined,
      after: after.map(changeOf),
      grounds(fleet) {
        const veto = policy.veto(holding, fleet);
        return veto ? { reason: "protected", message: `Protected: ${veto}.` } : removal.grounds(finding);
      },
      confirm: (fresh) => lastCheck(removal, finding, fresh),
    };
  });
  return new Map(
    findings.filter(({ verdict }) => verdict === "delete").map((finding) => [finding, changeOf(finding)]),
  );
}
