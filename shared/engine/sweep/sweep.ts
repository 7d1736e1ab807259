import { type ClusterRecord, inTeardown } from "../../clusters/record.js";
import { messageOf } from "../../errors.js";
import { outOfTime } from "../../ports/compute/caller.js";
import { type ComputeError, computeFailure } from "../../ports/compute/errors.js";
import { isoTime } from "../../runtime/clock.js";
import { allFinished, sortedSet } from "../../runtime/collections.js";
import { converge } from "../converge.js";
import { deleteDueRoutes } from "../dead-routes.js";
import { archivedWanted } from "../recall.js";
import type { StoredCluster } from "../repository.js";
import { beginRound, type Round } from "../round.js";
import type { Run } from "../run.js";
import { deepLook, ledgerOf, type NotedRoutes, notedRoutesIn, rulesIn, type Survey } from "../survey.js";
import { awaitingIn, awaitsTeardown, tearDownAll } from "../teardown/together.js";
import { inTurns, type TurnState } from "../turns.js";
import { digestOf, isConclusive, isDeepLookDue } from "./depth.js";
import { inspectClusters } from "./inspect.js";
import { nowCheckable, ownersOfReturnedRoutes, ownersOfReturnedRules, reopen } from "./reopen.js";
import { reportClusters, reportQuotas, reportWaste } from "./report.js";

/** A record is also listed under the host projects of its finished predecessors, where it has nothing to do. */
function hasBusinessIn(hostProject: string, record: ClusterRecord): boolean {
  const isHere = (record.current.spec?.hostProject ?? record.project) === hostProject;
  return isHere || inTeardown(record).some(({ spec }) => spec.hostProject === hostProject);
}

/** In the teardowns' own turn, so that a route which a deleted cluster claims is tried by one worker only. */
async function sweepTeardowns(
  round: Round,
  survey: Survey,
  hostProject: string,
  clusters: StoredCluster[],
  rest: () => Promise<void>,
): Promise<void> {
  let first = true;
  await inTurns(round, "teardowns", hostProject, async () => {
    const results = first
      ? await converge(round, clusters, survey, () => awaitingIn(round, hostProject))
      : (await tearDownAll(round, hostProject)).results;
    reportClusters(round, results);
    if (first) await rest();
    first = false;
    return {};
  });
}

async function sweepClustersAndRoutes(
  round: Round,
  survey: Survey,
  hostProject: string,
  all: StoredCluster[],
  listing: NotedRoutes | undefined,
): Promise<void> {
  const fleet = await survey.fleet(hostProject);
  const clusters = all.filter(({ value }) => hasBusinessIn(hostProject, value));
  const deleted = clusters.filter(({ value }) => awaitsTeardown(value));
  const others = clusters.filter(({ value }) => !awaitsTeardown(value));
  const deleteRoutes = async (afterTeardowns: boolean): Promise<void> =>
    listing &&
    deleteDueRoutes(
      round,
      survey,
      listing,
      fleet,
      ({ deleting }) => (deleting && deleted.length > 0) === afterTeardowns,
    );
  // Side by side, so that slow teardowns do not keep a new cluster waiting for its rules.
  await allFinished([
    converge(round, others, survey).then((results) => reportClusters(round, results)),
    deleteRoutes(false),
    ...(deleted.length > 0
      ? [sweepTeardowns(round, survey, hostProject, deleted, () => deleteRoutes(true))]
      : []),
    ...(listing ? [listing.ledger.save()] : []),
  ]);
}

/** One pass over a host project. It is complete when it has seen all of the project's rules, routes and clusters. */
async function sweepOnce(run: Run, hostProject: string, state: TurnState): Promise<Partial<TurnState>> {
  const { clock, log } = run;
  const startedAt = clock.now();
  const round = beginRound(run);
  const survey = round.survey();
  const failures: ComputeError[] = [];
  const noteFailure = (error: unknown): undefined => void failures.push(computeFailure(error));

  // The records are read before Compute is listed, as `converge` needs.
  const watch = await round.watch(hostProject);
  for (const detail of watch.known().unreadable)
    log("cluster-failed", { hostProject, reason: "record-unreadable", detail });
  const quotas = reportQuotas(run, hostProject);
  const [rules, routes] = await Promise.all([
    rulesIn(survey, hostProject).catch(noteFailure),
    notedRoutesIn(survey, hostProject).catch(noteFailure),
  ]);
  for (const { name, problem } of routes?.unreadable ?? [])
    log("route-unreadable", { hostProject, route: name, detail: problem });
  if (rules && routes)
    await watch.recall(archivedWanted(run, state.completedAt, rules, routes, watch.known()));
  const [stored, fleet] = [watch.clusters(), watch.known()];
  const records = stored.map(({ value }) => value);
  const digest = digestOf(records, rules);
  const allowedProjects = run.settings.projects;
  const projects = sortedSet(
    records.flatMap(({ project }) => (allowedProjects.includes(project) ? project : [])),
  );
  const isDeep =
    failures.length === 0 && isDeepLookDue(state, { digest, records, routes, allowedProjects }, startedAt);
  const prints = isDeep
    ? await deepLook(survey, hostProject, fleet, { projects, everywhere: true })
    : undefined;
  if (prints) await (await ledgerOf(survey, hostProject)).save();
  const returned = [
    ...(rules ? ownersOfReturnedRules(rules, hostProject, records, fleet, log) : []),
    ...(prints ? [...ownersOfReturnedRoutes(prints, allowedProjects), ...nowCheckable(prints, records)] : []),
  ];
  const clusters = await inspectClusters(
    round,
    survey,
    hostProject,
    await reopen(round, stored, returned),
    prints,
  );
  const unregistered =
    prints &&
    reportWaste(
      run,
      prints,
      clusters.map(({ value }) => value),
    );
  await allFinished([sweepClustersAndRoutes(round, survey, hostProject, clusters, routes), quotas]);
  round.reportCaps();

  const [failure] = clock.now() >= run.limit.lastStart ? [...failures, outOfTime()] : failures;
  const deleted = round.writer.tallies.reduce(
    (sum, tally) => sum + (tally.cap === "routes" ? tally.deleted : 0),
    0,
  );
  const learnt = {
    refused: run.compute.refused(),
    ...(prints && {
      vmsListedAt: isoTime(startedAt),
      digest: isConclusive(prints) ? digest : undefined,
      unregistered,
    }),
  };
  if (failure) {
    log("sweep-failed", { hostProject, reason: failure.reason, detail: failure.message, deleted });
    return learnt;
  }
  const durationMs = clock.now() - startedAt;
  log("sweep-completed", {
    hostProject,
    clusters: clusters.length,
    routes: routes && routes.nodeRoutes.length + routes.others.length,
    deleted,
    durationMs,
  });
  return { ...learnt, completed: state.started, completedAt: isoTime(clock.now()) };
}

export async function sweepProject(run: Run, hostProject: string): Promise<void> {
  const swept = await inTurns(run, "sweeps", hostProject, (state) =>
    sweepOnce(run, hostProject, state).catch((error: unknown) => {
      run.log("sweep-failed", { hostProject, reason: "store-failed", detail: messageOf(error) });
      throw error;
    }),
  );
  if (!swept) run.log("sweep-coalesced", { hostProject });
}
