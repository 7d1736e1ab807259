// Alerts fire on these log lines, so they are repeated at every sweep.

import { teardownDueAt } from "../../clusters/expiry.js";
import type { ClusterRecord } from "../../clusters/record.js";
import { messageOf } from "../../errors.js";
import type { Footprint, Footprints } from "../../footprints/footprints.js";
import { pricesOf, totalUsd } from "../../judge/price.js";
import { projectOf } from "../../names/links.js";
import type { Converged } from "../converge.js";
import type { Run } from "../run.js";
import type { TurnState } from "../turns.js";

/** Keeps the sweep's document small. `discover` lists them all. */
const MAX_UNREGISTERED = 200;

export async function reportQuotas({ compute, log }: Run, hostProject: string): Promise<void> {
  try {
    for (const { metric, usage = 0, limit = 0 } of (await compute.getProject(hostProject)).quotas ?? []) {
      if ((metric === "ROUTES" || metric === "FIREWALLS") && limit > 0)
        log("quota-usage", { hostProject, metric, usage, limit, ratio: usage / limit });
    }
  } catch (error) {
    log("quota-unreadable", { hostProject, detail: messageOf(error) });
  }
}

export function reportClusters({ log, clock, settings }: Run, results: Converged[]): void {
  const now = clock.now();
  const graceMs = settings.graceSeconds * 1000;
  for (const { record, failure } of results) {
    const { project, name: cluster, phase, blockers, warnings = [] } = record;
    if (failure) log("cluster-failed", { project, cluster, detail: messageOf(failure) });
    for (const { reason, message } of warnings) {
      // Every cancelled job's cluster passes through its grace period, and needs nobody meanwhile.
      const isWaiting = reason === "expired" && now < teardownDueAt(record, { now, graceMs });
      const waitsFor = isWaiting ? "grace-period" : undefined;
      log("cluster-warning", { project, cluster, reason, waitsFor, detail: message });
    }
    const [oldest] = blockers.toSorted((one, other) => one.since.localeCompare(other.since));
    if (!oldest) continue;
    const { reason, resource, since } = oldest;
    const blockedSeconds = Math.floor((now - Date.parse(since)) / 1000);
    log("cluster-blocked", { project, cluster, phase, reason, resource, blockedSeconds });
  }
}

/** Logs what dead clusters and leftovers cost, and returns the clusters that nobody has registered. */
export function reportWaste(
  { log, settings }: Run,
  { clusters, snapshot }: Footprints,
  records: ClusterRecord[],
): TurnState["unregistered"] {
  const { hostProject } = snapshot;
  const leftovers = new Map(
    records.flatMap(({ current, leftovers: own }) =>
      current.spec?.hostProject === hostProject
        ? own.map((leftover) => [leftover.resource, leftover] as const)
        : [],
    ),
  );
  const priceOf = pricesOf([...snapshot.items.values()], snapshot);
  // A Shared VPC's host and its service projects see each other's clusters, but have the records only of their own.
  const isAnothersToReport = ({ network, project }: Footprint): boolean => {
    const home = network ? projectOf(network) : project;
    return home !== hostProject && settings.projects.includes(home);
  };
  const unregistered = clusters
    .filter((cluster) => !isAnothersToReport(cluster))
    .filter(
      ({ manager, registered, state }) =>
        manager !== "gke" && registered.every((member) => member.state === "deleted" && state !== "dead"),
    )
    .map(({ name, project, manager, state, holdings }) => {
      const items = holdings.flatMap((holding) => holding.items).filter(({ path }) => !leftovers.has(path));
      const prices = items.map(priceOf);
      const priceUnknown = prices.some((price) => price.priceUnknown) || undefined;
      return { name, project, manager, state, monthlyUsd: totalUsd(prices), priceUnknown };
    });
  const dead = unregistered.filter(({ state }) => state === "dead");
  log("waste", {
    hostProject,
    monthlyUsd: totalUsd([...dead, ...leftovers.values()]),
    deadClusters: dead.length,
  });
  const rank = (cluster: (typeof unregistered)[number]): number =>
    cluster.state === "dead" ? cluster.monthlyUsd : -1;
  return unregistered.sort((one, other) => rank(other) - rank(one)).slice(0, MAX_UNREGISTERED);
}
