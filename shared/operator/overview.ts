// Everything in the store that bears on "is anything wrong?". Compute is not asked.

import type { ClusterKey } from "../clusters/record.js";
import { type ClusterRecord, isAlive, keyOf } from "../clusters/record.js";
import { type Pause, readPauses } from "../engine/controls.js";
import { listRejected, type RejectedMessage } from "../engine/events/rejected.js";
import { getCluster, listClusters } from "../engine/repository.js";
import { type TurnState, turnSlot } from "../engine/turns.js";
import { stemOf } from "../names/resource-names.js";
import type { Services } from "../ports/services.js";
import type { DocumentStore } from "../ports/store/document-store.js";
import { QUERIES } from "../ports/store/queries.js";
import { isoTime } from "../runtime/clock.js";
import { sortedSet } from "../runtime/collections.js";

const RECENT_MS = 86_400_000;
const MAX_REJECTED = 100;

type Reader = Pick<Services, "store" | "clock" | "log" | "settings">;

export interface LastSweep {
  project: string;
  /** Absent when no sweep has seen the whole project. */
  completedAt?: string;
  /** What Compute refused the last sweep for want of access. */
  refused: string[];
}

export type UnregisteredCluster = NonNullable<TurnState["unregistered"]>[number] & {
  hostProject: string;
};

export interface Overview {
  records: ClusterRecord[];
  /** Whether `records` has the finished clusters that left nothing, too. */
  complete: boolean;
  /** One message for each record that could not be read. */
  unreadable: string[];
  pauses: Pause[];
  sweeps: LastSweep[];
  /** As the last deep look found them: the dead ones first, by cost. */
  unregistered: UnregisteredCluster[];
  /** Those of the last day that no later event has made good, newest first. */
  rejected: RejectedMessage[];
}

export interface OverviewQuestion {
  /** Only this project's clusters, and their hosts. */
  project?: string;
  /** `CLUSTERWAKE_PROJECTS`, if the caller knows it. */
  allowed?: string[];
  /** Read the finished clusters that left nothing, too. There can be thousands. */
  all?: boolean;
}

export function isFinished({ phase }: ClusterRecord): boolean {
  return phase === "deleted" || phase === "abandoned";
}

/** The projects whose pause holds the cluster. */
export function projectsOf({ project, hostProjects }: ClusterRecord): string[] {
  return [project, ...hostProjects];
}

export function pausesOf(pauses: Pause[], projects: string[]): Pause[] {
  return pauses.filter(({ project }) => project === undefined || projects.includes(project));
}

/** The projects that the functions last had in their `CLUSTERWAKE_PROJECTS`. */
async function deployedProjects(store: DocumentStore): Promise<string[]> {
  const { projects } = ((await store.get("sweeps", "all_projects"))?.data ?? {}) as { projects?: unknown };
  return Array.isArray(projects) ? projects : [];
}

async function standingRejections(
  { store, clock, settings }: Reader,
  project: string | undefined,
): Promise<RejectedMessage[]> {
  const since = isoTime(clock.now() - RECENT_MS);
  // Most days have none, which one document can tell.
  const [newest] = await listRejected(store, 1);
  const recent = newest && newest.time >= since ? await listRejected(store, MAX_REJECTED) : [];
  const asked = recent.filter((each) => each.time >= since && (project ?? each.project) === each.project);
  async function isMadeGood({ project, name, topic, time }: RejectedMessage): Promise<boolean> {
    // A record that cannot be read is reported as that, and makes nothing good.
    const record =
      project && name ? await getCluster(store, { project, name }).catch(() => undefined) : undefined;
    const created = topic === settings.topics.created ? record?.current.publishedAt : undefined;
    return (record?.deletedAt ?? created ?? "") > time;
  }
  const madeGood = await Promise.all(asked.map(isMadeGood));
  return asked.filter((_, index) => !madeGood[index]);
}

function unregisteredIn(sweeps: Map<string, TurnState>, records: ClusterRecord[]): UnregisteredCluster[] {
  // One of them may have been registered since.
  const spelt = ({ project, name }: ClusterKey): string => keyOf({ project, name: stemOf(name) });
  const registered = new Set(records.filter(isAlive).map(spelt));
  const rank = ({ state, monthlyUsd }: UnregisteredCluster): number => (state === "dead" ? monthlyUsd : -1);
  return [...sweeps]
    .flatMap(([hostProject, { unregistered = [] }]) => unregistered.map((each) => ({ ...each, hostProject })))
    .filter((cluster) => !registered.has(spelt(cluster)))
    .sort((one, other) => rank(other) - rank(one));
}

export async function readOverview(
  services: Reader,
  { project, allowed, all = false }: OverviewQuestion,
): Promise<Overview> {
  const { store } = services;
  const [{ clusters, unreadable }, anyCluster, pauses, rejected, projects] = await Promise.all([
    listClusters(store, all ? QUERIES.allClusters() : QUERIES.openClusters()),
    store.query({ ...QUERIES.allClusters(), limit: 1 }),
    readPauses(store),
    standingRejections(services, project),
    allowed ?? deployedProjects(store),
  ]);
  const isAsked = (candidate: string): boolean => (project ?? candidate) === candidate;
  const records = clusters.map(({ value }) => value).filter((record) => isAsked(record.project));
  const hosts = records
    .filter((record) => !isFinished(record))
    .map((record) => record.current.spec?.hostProject ?? record.project);
  // Every project is read, since an unregistered cluster is found by the sweep of its network's project.
  const sweeps = new Map(
    await Promise.all(
      sortedSet([...projects, ...hosts]).map(
        async (host) => [host, (await turnSlot(services, "sweeps", host).read()).value] as const,
      ),
    ),
  );
  return {
    records,
    complete: all || anyCluster.length === 0,
    unreadable,
    pauses: project === undefined ? pauses : pausesOf(pauses, [project, ...hosts]),
    sweeps: [...sweeps]
      .filter(([host]) => isAsked(host) || hosts.includes(host))
      .map(([host, { completedAt, refused = [] }]) => ({
        project: host,
        completedAt,
        refused: refused.map(({ message }) => message),
      })),
    unregistered: unregisteredIn(sweeps, records).filter((cluster) => isAsked(cluster.project)),
    rejected,
  };
}
