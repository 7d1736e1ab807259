// What a teardown lists as left behind, what it only warns of, and what it could not check.
import type { Member } from "../clusters/fleet.js";
import type { Leftover } from "../clusters/record.js";
import { type Sort, serviceNameOf } from "../footprints/bundles.js";
import type { Footprints, Holding } from "../footprints/footprints.js";
import { isTagTie, servesVms } from "../footprints/ties.js";
import { type Suspects, wasListedBefore } from "../footprints/unattributed.js";
import { type Listed, listed, pathsOf } from "../kinds/kind.js";
import { deleteCommand } from "../kinds/leftovers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { routes } from "../kinds/routes.js";
import { projectOf } from "../names/links.js";
import { lastComponent } from "../names/resource-names.js";
import type { Gap } from "../snapshot/reader.js";
import { type Finding, judge } from "./judge.js";
import { UNOWNED } from "./operator-policies.js";
import { type Price, pricesOf, totalUsd } from "./price.js";

export interface Report {
  leftovers: Leftover[];
  /** What may hide more leftovers. */
  unchecked: string[];
  /** The warning about what may be the cluster's, but is not held against it. */
  unattributed: string | undefined;
}

const WHAT: Record<Sort, string> = {
  service: "belongs to the load balancer of a Service",
  shared: "is shared by the cluster's load balancers",
  ingress: "belongs to an Ingress of the cluster",
  endpoints: "holds the endpoints of a Service",
  "api-server": "belongs to the load balancer of the cluster's API server",
  anchor: "was left by a LoadBalancer Service",
  rule: "is a rule for the cluster's VMs",
  disk: "is a disk of the cluster",
  router: "was made by the cluster's manager",
  machines: "makes the cluster's VMs",
};

/** In words that follow "it". */
export function whatIs(holding: Holding): string {
  if (holding.title.startsWith("Ingress") || holding.items[0]?.ref.name.startsWith("k8s-fw-l7--"))
    return WHAT.ingress;
  const service = holding.sort === "service" && serviceNameOf(holding);
  return service ? `belongs to the load balancer of Service ${service}` : WHAT[holding.sort];
}

function leftoverOf({ kind, ref, path, resource }: Listed, reason: string, price: Price = {}): Leftover {
  const holdsNetwork = pathsOf(kind.uses(resource)).some((link) => /\/(sub)?networks\/[^/]+$/.test(link));
  return { resource: path, reason, holdsNetwork, remedy: deleteCommand(kind, ref), ...price };
}

export function routeLeftover(route: NodeRoute, reason: string): Leftover {
  return leftoverOf(listed(routes, route.hostProject, route), reason);
}

/** A deletion that names a cluster which was never registered, and that matches nothing, may have a misspelt name. */
function doubtsAbout({ clusters }: Footprints, member: Member, owned: Holding[]): string[] {
  const { incarnation, spec, places } = member;
  const { createdAt, vmsSeen } = incarnation;
  const afar = places.findLast(({ network }) => network && projectOf(network) !== spec.hostProject);
  if (afar) return [`the rules and routes on ${afar.network}, where its VMs were found`];
  if (createdAt !== undefined || vmsSeen || owned.length > 0) return [];
  return clusters
    .filter(
      ({ network, manager, registered }) =>
        network === spec.network && manager !== "gke" && registered.length === 0,
    )
    .map(
      ({ name, network = "" }) =>
        `unregistered cluster ${name} on ${lastComponent(network)} (this deletion matched nothing)`,
    );
}

function warningAbout(count: number, prices: Price[], { project }: Member): string {
  const usd = totalUsd(prices);
  const known = usd > 0 ? `, at $${usd.toFixed(2)} a month,` : "";
  const unknown = prices.some(({ priceUnknown }) => priceUnknown) ? " Not every price is known." : "";
  return (
    `${count} unused resource${count === 1 ? "" : "s"}${known} may be this cluster's, a neighbour's or an earlier one's.` +
    `${unknown} To see whose, run: clusterwake discover --project ${project}`
  );
}

/** `staying` are the findings on what the cluster is among the owners of. Without `suspects`, it has not been judged. */
export function reportOn(
  prints: Footprints,
  member: Member,
  staying: Finding[],
  suspects: Suspects | undefined,
  gaps: Gap[],
): Report {
  const { snapshot, fleet } = prints;
  const unchecked = gaps.map(({ listing, error }) => `${listing} (${error.reason})`);
  if (!suspects) return { leftovers: [], unchecked, unattributed: undefined };
  // What is only near the cluster, and serves a VM, is that VM's. Only a rule serves other projects' VMs.
  function servesOthers({ proof, ties, items: [item] }: Holding): boolean {
    const project = item?.kind.hostOnly ? undefined : item?.ref.project;
    return (
      proof.length === 0 && ties.filter(isTagTie).some((tie) => servesVms(tie, snapshot.census, project))
    );
  }
  const isAttached = ({ holding, resource }: Finding): boolean =>
    holding.sort === "disk" && "users" in resource && holding.proof.length === 0;
  const isOld = ({ holding }: Finding): boolean =>
    wasListedBefore(member, holding.madeAt, fleet, (earlier) => holding.owners.includes(earlier));
  const own = staying.filter((finding) => !servesOthers(finding.holding) && !isAttached(finding));
  const unused = judge(prints, suspects.holdings, {
    ...UNOWNED,
    limit: () => "unattributed",
    heeds: () => false,
  }).filter(({ verdict }) => verdict === "list");
  // What may be a neighbour's takes along whatever it uses, whose command would otherwise fail.
  const inDoubt = new Set(
    unused.flatMap(({ holding }) => (suspects.wasAlone(holding.madeAt) ? [] : holding)),
  );
  for (const { items } of inDoubt)
    for (const used of items.flatMap(({ kind, resource }) => pathsOf(kind.uses(resource)).map(prints.at)))
      if (used) inDoubt.add(used);
  const isBlamed = ({ holding }: Finding): boolean => !inDoubt.has(holding);
  const [ours, blamed] = [own.filter((finding) => !isOld(finding)), unused.filter(isBlamed)];
  const blamedRoutes = suspects.routes.filter(({ madeAt }) => suspects.wasAlone(madeAt));
  const doubtful = [...own.filter(isOld), ...unused.filter((finding) => !isBlamed(finding))];
  const count = doubtful.length + suspects.routes.length - blamedRoutes.length;
  const priceOf = pricesOf([...ours, ...blamed], snapshot);
  const circumstance =
    "was made during the cluster's life, when its project had no other cluster, and is unused";
  return {
    leftovers: [
      ...ours.map((finding) =>
        leftoverOf(finding, `${whatIs(finding.holding)}, but ${finding.reason}`, priceOf(finding)),
      ),
      ...blamed.map((finding) => leftoverOf(finding, circumstance, priceOf(finding))),
      ...suspects.ownRoutes.map((route) =>
        routeLeftover(route, "leads to a VM that the cluster had, but its spec does not claim it"),
      ),
      ...blamedRoutes.map((route) => routeLeftover(route, circumstance)),
    ],
    unchecked: [...unchecked, ...doubtsAbout(prints, member, prints.ownedBy(member))],
    unattributed:
      count > 0 ? warningAbout(count, doubtful.map(pricesOf(doubtful, snapshot)), member) : undefined,
  };
}
