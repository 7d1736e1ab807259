// Whose each resource is, and by what evidence. Every command and function asks here, and so gets the same answer.

import type { Claim } from "../clusters/claims.js";
import type { Fleet, Member } from "../clusters/fleet.js";
import { type Listed, madeAt } from "../kinds/kind.js";
import { isGke, tagged } from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { instancePath } from "../names/links.js";
import { groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { existingVms } from "../snapshot/census.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import { bundlesOf } from "./bundles.js";
import { type Cluster, findClusters } from "./clusters.js";
import type { Ownership, Tied } from "./owners.js";
import { ownership } from "./owners.js";
import { withProofs } from "./proofs.js";
import { type Standing, standingOf } from "./state.js";
import { isTagTie, type Remembered, tagsIn, tiesOf } from "./ties.js";

/** A cluster, with all that is tied to it. */
export interface Footprint extends Cluster, Standing {
  holdings: Holding[];
}

/** A bundle, and whose it is. */
export interface Holding extends Tied, Ownership {
  /** Absent when it is unattributed, or has nothing to do with any cluster. */
  footprint: Footprint | undefined;
  gke: boolean;
  /** For an anchor: what it proves was seen, now or earlier. */
  proved: boolean;
}

export interface Footprints {
  snapshot: Snapshot;
  fleet: Fleet;
  remembered: Remembered;
  clusters: Footprint[];
  holdings: Holding[];
  at(path: string): Holding | undefined;
  /** What a registered cluster is among the owners of. */
  ownedBy(member: Member): Holding[];
  /** What an anchor is there for. */
  provenBy(anchor: Listed): Holding[];
  /** The cluster of a node route, of a VM by its path, or of a registered cluster. */
  footprintOf(subject: NodeRoute | string | Member): Footprint | undefined;
  /** The tags that a route's VM has, or was last seen with. */
  vmTagsOf(route: NodeRoute): string[] | undefined;
  claimOf(route: NodeRoute): Claim;
  /** What Kubernetes or a manager made, and that nothing ties to a cluster. */
  unattributed: Holding[];
}

function isManagers({ sort, items, ties }: Holding): boolean {
  const isWholeChain = sort === "api-server" && items.some(({ kind }) => kind.name === "targetTcpProxies");
  return ties.some(
    (tie) => tie.by === "label" || (isWholeChain && tie.by === "name" && tie.manager === "cluster-api"),
  );
}

export function footprintsOf(
  snapshot: Snapshot,
  fleet: Fleet,
  ledger: Remembered = () => undefined,
): Footprints {
  const remembered = withProofs(ledger, fleet.proofs, snapshot);
  const ties = tiesOf(bundlesOf(snapshot), snapshot, remembered);
  const clusters = findClusters(snapshot, ties, fleet, remembered).map(
    (cluster): Footprint => Object.assign(cluster, standingOf(cluster, snapshot), { holdings: [] }),
  );
  const footprintOf = new Map<unknown, Footprint>();
  for (const footprint of clusters) {
    const { bundles, routes, vms, registered } = footprint;
    for (const each of [bundles, routes, vms.map(({ path }) => path), registered].flat())
      footprintOf.set(each, footprint);
  }
  const proving = groupBy(ties.keys(), ({ anchors }) => anchors.map(({ path }) => path));
  const ownersOf = ownership(fleet);
  const holdings = [...ties].map(([bundle, own]): Holding => {
    const [{ path, resource }] = bundle.items as [Listed];
    const holding = {
      ties: own,
      footprint: footprintOf.get(bundle),
      network: own.find(isTagTie)?.network,
      madeAt: Math.min(...bundle.items.map(madeAt)),
      gke: own.some((tie) => "stem" in tie && isGke(tie)) || tagsIn(own).map(tagged).some(isGke),
      proved: proving.has(path) || Boolean(remembered(resource.id)?.proved),
      // Last, because on Node 20 a field after a spread gives each object a shape of its own, which is slow.
      ...bundle,
    };
    const { owners, proof } = ownersOf(holding);
    return Object.assign(holding, {
      owners,
      proof,
      footprint: holding.footprint ?? footprintOf.get(owners[0]),
    });
  });
  for (const holding of holdings) holding.footprint?.holdings.push(holding);

  const byPath = new Map(
    holdings.flatMap((holding) => holding.items.map(({ path }) => [path, holding] as const)),
  );
  const byOwner = groupBy(holdings, ({ owners }) => owners);
  const byAnchor = groupBy(holdings, ({ anchors }) => anchors.map(({ path }) => path));
  function vmTagsOf({ id, instance, dead }: NodeRoute): string[] | undefined {
    const [vm] = dead ? [] : existingVms(snapshot.census, [instancePath(instance)]);
    return vm?.tags ?? remembered(id)?.vmTags;
  }
  return {
    snapshot,
    fleet,
    remembered,
    clusters,
    holdings,
    at: (path) => byPath.get(path),
    ownedBy: (member) => byOwner.get(member) ?? [],
    provenBy: ({ path }) => byAnchor.get(path) ?? [],
    footprintOf: (subject) => footprintOf.get(subject),
    vmTagsOf,
    claimOf: memoize((route: NodeRoute) => fleet.claimOf(route, vmTagsOf(route))),
    unattributed: holdings.filter(
      (holding) =>
        !holding.footprint && holding.owners.length === 0 && (holding.provisioned || isManagers(holding)),
    ),
  };
}
