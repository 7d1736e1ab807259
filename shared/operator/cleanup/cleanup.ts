// Clears whole dead clusters: a plan of all that is tied to them, and its apply, in one step.
import type { ClusterRecord } from "../../clusters/record.js";
import { clusterSlot } from "../../engine/repository.js";
import { cleanupPolicy } from "../../judge/operator-policies.js";
import { KINDS } from "../../kinds/kinds.js";
import { deleteCommand } from "../../kinds/leftovers.js";
import { routePath } from "../../kinds/node-route.js";
import { routes as routeKind } from "../../kinds/routes.js";
import { parseLink } from "../../ports/compute/refs.js";
import { modify } from "../../ports/store/slot.js";
import { groupBy } from "../../runtime/collections.js";
import { type Deleting, deleteReviewed } from "../planning/apply.js";
import { judgeHosts } from "../planning/findings.js";
import { readClusters, type Sources } from "../planning/live.js";
import { type Host, openHost } from "../planning/open-host.js";
import { assemblePlan, type Plan, type PlannedResource, type PlannedRoute } from "../planning/plan.js";
import { plannedResources } from "../planning/plan-resources.js";
import type { Reach } from "../planning/reach.js";
import { recheck } from "../planning/recheck.js";
import { isGone, type Result } from "../planning/results.js";
import { routePlanner } from "../planning/route-entries.js";
import { reviewedPlan } from "../planning/saved-plan.js";
import { type Candidate, type Choice, candidatesIn, chooseClusters } from "./choose.js";

export interface CleanupRequest extends Sources, Choice {
  /** Deletes each disk too, after a snapshot of it. */
  disks?: boolean;
}

/** One cluster's share of the plan. Its routes are among its resources. */
export interface PlannedCluster extends Pick<Candidate, "name" | "project" | "network" | "manager"> {
  resources: PlannedResource[];
}

export interface CleanupPlan {
  /** As `apply` takes it. */
  plan: Plan;
  clusters: PlannedCluster[];
}

export interface Left
  extends Pick<PlannedResource, "resource" | "kind" | "reason" | "monthlyUsd" | "priceUnknown"> {
  /** Absent from what is in use, or was to be deleted. */
  remedy?: string;
}

export interface CleanupReport extends CleanupPlan {
  results: Result[];
  /** In an order in which their remedies work. */
  left: Left[];
  /** All that was marked `delete` is gone. */
  complete: boolean;
}

async function openHosts(
  reach: Reach,
  sources: Sources,
): Promise<{ hosts: Host[] } & Pick<Awaited<ReturnType<typeof readClusters>>, "header">> {
  const { hosts: known, header } = await readClusters(reach, sources);
  const hosts = await Promise.all(known.map((each) => openHost(reach, each)));
  const doubts = hosts.flatMap(({ fleet, prints }) => [
    ...prints.snapshot.gaps.map(({ listing, error }) => `${listing} could not be listed: ${error.message}`),
    ...fleet.unreadable,
  ]);
  const more = doubts.length > 1 ? ` (and ${doubts.length - 1} more; clusterwake discover names them)` : "";
  if (doubts.length > 0) throw new Error(`no cluster is known to be dead, because ${doubts[0]}${more}`);
  return { hosts, header };
}

function asResource({ project = "", name, id = "", verdict, reason }: PlannedRoute): PlannedResource {
  const resource = routePath({ hostProject: project, name });
  return {
    resource,
    kind: routeKind.name,
    id,
    verdict: verdict === "delete" ? verdict : "protected",
    reason,
    group: "Routes",
  };
}

async function planCleanup(
  reach: Reach,
  request: CleanupRequest,
): Promise<CleanupPlan & Pick<Candidate, "records">> {
  const { hosts, header } = await openHosts(reach, request);
  const now = reach.services.clock.now();
  const { chosen, spared } = chooseClusters(hosts, request, now);
  const cleanup = {
    projects: request.projects,
    assumeDead: chosen.flatMap(({ project, name, footprints }) =>
      footprints.some(({ state }) => state !== "dead") ? `${project}/${name}` : [],
    ),
    disks: request.disks ?? false,
  };
  // A teardown also holds against a cluster what nothing but its age ties to it.
  const clusterOf = new Map<unknown, Candidate>(
    chosen.flatMap((each) =>
      [
        ...each.footprints,
        ...each.records.flatMap(({ leftovers }) => leftovers).map(({ resource }) => resource),
      ].map((key) => [key, each] as const),
    ),
  );
  const owners = new Map<string, Candidate | undefined>();
  const isChosen = (path: string, footprint: unknown): boolean =>
    Boolean(owners.set(path, clusterOf.get(footprint ?? path)).get(path));
  const routes = hosts.flatMap((host) =>
    host.prints.snapshot.routes
      .filter((route) => isChosen(routePath(route), host.prints.footprintOf(route)))
      .map(routePlanner(host, "delete")),
  );
  const findings = judgeHosts(hosts, cleanupPolicy(cleanup));
  const judged = [...findings.values()].filter(({ finding }) =>
    isChosen(finding.path, finding.holding.footprint),
  );
  const unused = [...findings.values()].filter(
    ({ finding: { verdict, holding } }) => verdict === "list" && holding.provisioned,
  );
  const strays = [
    ...hosts
      .flatMap(({ prints }) =>
        prints.snapshot.routes.filter((route) => route.dead && !prints.footprintOf(route)),
      )
      .map(routePath),
    ...unused.flatMap(({ finding }) => (finding.holding.footprint ? [] : finding.path)),
  ].filter((path) => !owners.get(path));
  const unattributed =
    strays.length > 0
      ? [
          `What nothing ties to a cluster stays, though it is unused (${strays.length} in all). clusterwake discover lists it.`,
        ]
      : [];
  const planned = plannedResources(judged, true);
  const byCluster = groupBy([...routes.map(asResource), ...planned.resources], ({ resource }) => [
    owners.get(resource),
  ]);
  const contents = {
    ...header,
    ...planned,
    cleanup,
    routes,
    unowned: "delete" as const,
    unreadable: [],
    quotas: [],
  };
  return {
    plan: assemblePlan(
      { ...contents, warnings: [...header.warnings, ...spared, ...unattributed] },
      now,
      chosen.length > 0 ? [`cluster ${chosen.map(({ name }) => name).join(" or ")}`] : [],
    ),
    records: chosen.flatMap(({ records }) => records),
    clusters: chosen.map((each) => {
      const { name, project, network, manager } = each;
      return { name, project, network, manager, resources: byCluster.get(each) ?? [] };
    }),
  };
}

function resourceOf(result: Result): string {
  return "resource" in result
    ? result.resource
    : routePath({ hostProject: result.project, name: result.name });
}

/** So that a `wait` straight afterwards succeeds. If this fails, the next deep look does the same. */
async function forgetLeftovers(
  { services }: Reach,
  records: ClusterRecord[],
  results: Result[],
): Promise<void> {
  const gone = new Set(results.filter(isGone).map(resourceOf));
  await Promise.allSettled(
    records.map((cluster) =>
      modify(clusterSlot(services.store, cluster), (record) => {
        const leftovers = record.leftovers.filter(({ resource }) => !gone.has(resource));
        return leftovers.length < record.leftovers.length ? { ...record, leftovers } : undefined;
      }),
    ),
  );
}

function leftOf({ clusters }: CleanupPlan, results: Result[]): Left[] {
  const endings = new Map(results.map((result) => [resourceOf(result), result]));
  const byKind = groupBy(
    clusters.flatMap(({ resources }) => resources),
    ({ kind }) => [kind],
  );
  return KINDS.flatMap((kind) =>
    (byKind.get(kind.name) ?? []).flatMap(
      ({ resource, verdict, reason, monthlyUsd, priceUnknown }): Left[] => {
        const [ending, link] = [endings.get(resource), parseLink(resource)];
        if (ending && isGone(ending)) return [];
        const remedy =
          link && verdict === "unowned" ? deleteCommand(kind, { ...link, collection: kind }) : undefined;
        return [
          { resource, kind: kind.name, reason: ending?.message ?? reason, monthlyUsd, priceUnknown, remedy },
        ];
      },
    ),
  );
}

/** `approve` sees the plan, and says how to delete it, or that nothing is to be. Everything is judged again after that. */
export async function cleanUp(
  reach: Reach,
  request: CleanupRequest,
  approve: (planned: CleanupPlan) => Promise<Deleting | undefined>,
): Promise<CleanupReport> {
  const { records, ...planned } = await planCleanup(reach, request);
  const marked = reviewedPlan(planned.plan, "the plan");
  const deleting = await approve(planned);
  const results = deleting
    ? await deleteReviewed(reach, await recheck(reach, marked, deleting.registered), deleting)
    : [];
  if (deleting?.registered) await forgetLeftovers(reach, records, results);
  const due = marked.targets.length + (marked.resources?.length ?? 0);
  return {
    ...planned,
    results,
    left: leftOf(planned, results),
    complete: results.filter(isGone).length === due,
  };
}

/** What the clusters that a run did not finish are called now. One with no manager is named after its routes, which go first. */
export async function unfinishedClusters(
  reach: Reach,
  sources: Sources,
  { results }: CleanupReport,
): Promise<string[]> {
  const ids = new Set(results.flatMap((result) => (isGone(result) ? [] : result.id)));
  return candidatesIn((await openHosts(reach, sources)).hosts)
    .filter(({ footprints }) =>
      footprints
        .flatMap(({ routes, holdings }) => [
          ...routes,
          ...holdings.flatMap(({ items }) => items.map(({ resource }) => resource)),
        ])
        .some(({ id = "" }) => ids.has(id)),
    )
    .map(({ name }) => name);
}
