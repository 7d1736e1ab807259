// Turns findings into deletions. The last check of each reads again everything that its verdict rests on.

import type { Footprints } from "../../footprints/footprints.js";
import type { Finding, Policy } from "../../judge/judge.js";
import type { Confirmation, FreshFacts } from "../../judge/last-check.js";
import { evidenceOn, lastCheck } from "../../judge/last-check.js";
import { firewalls } from "../../kinds/firewalls.js";
import { deleteCommand } from "../../kinds/leftovers.js";
import { pathOf, type Ref, type Resource } from "../../ports/compute/refs.js";
import { memoize, recently } from "../../runtime/memo.js";
import { type Census, takeCensus } from "../../snapshot/census.js";
import { perReader, type Reader } from "../../snapshot/reader.js";
import type { Snapshot } from "../../snapshot/snapshot.js";
import type { Change, Grounds } from "./change.js";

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

export interface Removal {
  reader: Reader;
  prints: Footprints;
  policy: Policy;
  grounds(finding: Finding): Grounds;
}

async function confirm(
  { reader, prints, policy }: Removal,
  finding: Finding,
  fresh: Resource,
): Promise<Confirmation> {
  const { snapshot } = prints;
  const resources: FreshFacts["resources"] = new Map([[finding.path, fresh]]);
  const [census] = await Promise.all([
    freshCensus(reader, snapshot),
    ...evidenceOn(finding, snapshot).map(async (ref) =>
      resources.set(pathOf(ref), await readAgain(reader, ref)),
    ),
  ]);
  return lastCheck(finding, snapshot, policy, { resources, census });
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
      confirm: (fresh) => confirm(removal, finding, fresh),
    };
  });
  return new Map(
    findings.filter(({ verdict }) => verdict === "delete").map((finding) => [finding, changeOf(finding)]),
  );
}
