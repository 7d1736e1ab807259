import { type ClusterRecord, keyOf } from "../../clusters/record.js";
import { checkAllowed } from "../../engine/events/record-event.js";
import { isStatic, routes as routeKind } from "../../kinds/routes.js";
import { canonicalNetwork } from "../../names/links.js";
import type { ComputeReader } from "../../ports/compute/caller.js";
import { computeFailure } from "../../ports/compute/errors.js";
import { unplacedWarning } from "./given-clusters.js";
import { type Known, openHost, readKnown } from "./open-host.js";
import type { Plan, PlanContents, RouteQuota } from "./plan.js";
import { gapWarnings, planResources, type ResourceRequest } from "./plan-resources.js";
import { type Reach, reaching, readerFor } from "./reach.js";
import { findRegistry } from "./registry.js";
import { judgeRoutes } from "./route-entries.js";

export interface Sources {
  /** The host projects. */
  projects: string[];
  /** Clusters that claim routes beside the registered ones. */
  given?: ClusterRecord[];
  withoutFirestore: boolean;
}

export interface LiveRequest extends Sources {
  unowned: Plan["unowned"];
  /** What to judge beside routes. */
  resources?: ResourceRequest;
}

type Header = Pick<PlanContents, "source" | "registry" | "withoutFirestore" | "clusterCount" | "warnings">;

/** Reads the clusters of each project, and says what a plan's reader must know about them. */
export async function readClusters(
  reach: Reach,
  { projects, given, withoutFirestore }: Sources,
): Promise<{ hosts: Known[]; header: Header }> {
  for (const project of projects) checkAllowed(reaching(reach, projects).settings, "--project", project);
  const state = withoutFirestore ? { absent: "Firestore was not read" } : await findRegistry(reach.services);
  const registry = "registry" in state ? state.registry : undefined;
  const hosts = await Promise.all(
    projects.map((project) => readKnown(reach, project, registry !== undefined, given)),
  );
  const records = hosts.flatMap((host) => host.records);
  const warnings = [
    ...("absent" in state
      ? [`${state.absent}, so no registered cluster claims or protects anything.`]
      : state.pauses.map(
          ({ project, reason }) =>
            `clusterwake is paused, so nothing can be deleted${project ? ` in ${project}` : ""}: ${reason}`,
        )),
    ...hosts.flatMap(({ fleet }) =>
      fleet.unreadable.map((problem) => `${problem}. Until it can be, nothing can be deleted.`),
    ),
    ...unplacedWarning(records, "could not be placed, as its subnetwork could not be read"),
  ];
  const clusterCount = new Set(records.map(keyOf)).size;
  return {
    hosts,
    header: {
      source: "live",
      registry,
      withoutFirestore: withoutFirestore || undefined,
      clusterCount,
      warnings,
    },
  };
}

async function routeQuota(compute: ComputeReader, project: string): Promise<RouteQuota[]> {
  const found = await compute.getProject(project).catch(computeFailure);
  return ((!(found instanceof Error) && found.quotas) || []).flatMap(({ metric, usage = 0, limit = 0 }) =>
    metric === "ROUTES" && limit > 0 ? { project, usage, limit } : [],
  );
}

/** Reads Compute and Firestore, and writes to neither. */
export async function findLive(reach: Reach, request: LiveRequest): Promise<PlanContents> {
  const { projects, unowned, resources } = request;
  const { hosts, header } = await readClusters(reach, request);
  const { compute } = readerFor(reach, projects);
  const judged: Pick<PlanContents, "routes" | "unreadable" | "quotas" | "madeAt">[] = [];
  const staticRoutes: PlanContents["staticRoutes"] = new Map();
  for (const known of hosts) {
    const project = known.hostProject;
    const listed = await compute.list(routeKind, project, (value) => ({
      value,
      where: `project ${project}`,
    }));
    for (const { value } of listed.filter(({ value }) => isStatic(value))) {
      const network = canonicalNetwork(value.network, project);
      staticRoutes.set(network, (staticRoutes.get(network) ?? 0) + 1);
    }
    judged.push({ ...judgeRoutes(listed, known, unowned), quotas: await routeQuota(compute, project) });
  }
  const opened = resources ? await Promise.all(hosts.map((known) => openHost(reach, known))) : [];
  return {
    ...header,
    unowned,
    warnings: [...header.warnings, ...opened.flatMap(gapWarnings)],
    routes: judged.flatMap(({ routes }) => routes),
    unreadable: judged.flatMap(({ unreadable }) => unreadable),
    quotas: judged.flatMap(({ quotas }) => quotas),
    madeAt: new Map(judged.flatMap(({ madeAt }) => [...madeAt])),
    staticRoutes,
    ...(resources && planResources(opened, resources)),
  };
}
