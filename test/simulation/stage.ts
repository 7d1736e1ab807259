import type { SimulatedCluster } from "../../local/compute/builders/clusters/cluster.js";
import { ComputeSimulator } from "../../local/compute/simulator.js";
import type { StoredRoute } from "../../local/compute/state.js";
import type { VmOptions } from "../../local/compute/world.js";
import { memoryStore } from "../../local/embedded/memory-store.js";
import type { ClusterRecord } from "../../shared/clusters/record.js";
import { readSettings } from "../../shared/runtime/settings.js";
import { VirtualClock } from "../support/virtual-clock.js";
import type { Counts, Violation } from "./checks.js";
import type { History } from "./history.js";
import { createModel, type Life } from "./model.js";
import { HIDDEN_PROJECT, NETWORKS, PROJECTS } from "./steps.js";

export interface Node extends VmOptions {
  life: Life;
  host: string;
  path: string;
  route: StoredRoute;
}

/** A controller's firewall rule, as it was made. */
export interface Anchor {
  path: string;
  network: string;
  tags: string[];
  madeAt: number;
  /** When another tool removed it. */
  removedAt?: number;
}

/** What was first made for one Service or Ingress. Parts and rules are shared when their names say so. */
export interface Service {
  life: Life;
  project: string;
  clusterId: string;
  isIngress: boolean;
  madeAt: number;
  /** Paths. */
  parts: string[];
  rules: Anchor[];
  /** The VMs that it sends traffic to. */
  members: Node[];
  /** Someone has done something to it that may be a reason to keep it. */
  disturbed?: boolean;
}

export interface Group {
  life: Life;
  tags: string[];
  size: number;
}

/** A whole cluster, as its manager made it. */
export interface Tenant {
  cluster: SimulatedCluster;
  /** Absent when nobody registered it. */
  life?: Life;
  /** What a right spec would say now. The workers' are last. */
  tags: string[];
  /** The paths of its Services' parts and rules. */
  services: string[];
  /** The paths of what has no label, name or rule to say whose it is, once the VMs have gone. */
  unmarked: string[];
  builtAt: number;
  /** It was there before any registration. */
  old: boolean;
  /** It has been scaled to zero. */
  isEmpty?: boolean;
  /** Its VMs got other tags after its deletion. That is how a VM is handed to another cluster. */
  hasLeft?: boolean;
}

export type Trace = (line: string) => void;

/** Everything that one history plays on. */
export function createStage(history: History, counts: Counts, trace: Trace | undefined) {
  const clock = new VirtualClock(history.chance);
  const startedAt = clock.now();
  const around = (ms: number) => () => ms * (0.5 + clock.random());
  const anyOf = <const T>(...ways: T[]) => ways[Math.floor(clock.random() * ways.length)];
  const cloud = new ComputeSimulator(clock, {
    operationMs: around(history.operationMs),
    warningLagMs: history.warningLagMs,
    pageSize: history.pageSize,
    earlyInsertChance: 0.2,
    logRequests: false,
    aggregatedListsIncludeGlobal: anyOf(true, false),
    gapsReportedBy: anyOf("unreachables", "scope-warning", "page-warning"),
    inUseReportedBy: anyOf("http", "operation"),
    poolsDropDeletedVms: anyOf(true, false),
  });
  for (const project of [...PROJECTS, HIDDEN_PROJECT]) cloud.addProject(project, []);
  cloud.shareVpc(PROJECTS[1], history.hasHiddenProject ? [PROJECTS[0], HIDDEN_PROJECT] : [PROJECTS[0]]);
  for (const network of NETWORKS) {
    const [, project, , , name] = network.split("/");
    cloud.addNetwork(project, name);
    cloud.addSubnetwork({ project, region: "europe-west1", name, network });
  }
  const violations: Violation[] = [];
  const noted = new Map<string, number>();
  const note =
    trace &&
    ((line: string) => trace(`${((clock.now() - startedAt) / 1000).toFixed(3).padStart(10)} ${line}`));
  const notedAt = (host: string, path: string) =>
    noted.get(`${host} ${cloud.resource(path)?.id}`) ?? Infinity;
  return {
    history,
    counts,
    clock,
    cloud,
    note,
    violations,
    store: memoryStore(),
    model: createModel(),
    settings: readSettings({
      GOOGLE_CLOUD_PROJECT: PROJECTS[0],
      CLUSTERWAKE_PROJECTS: PROJECTS.join(),
      CLUSTERWAKE_GRACE_SECONDS: String(history.graceSeconds),
      CLUSTERWAKE_UNOWNED_ROUTES: history.unownedRoutes,
      CLUSTERWAKE_LEASE_SECONDS: String(history.leaseSeconds),
      CLUSTERWAKE_MAX_DELETES: String(history.maxDeletes),
      CLUSTERWAKE_CONCURRENCY: String(history.concurrency),
    }),
    /** As last stored, by `project/name`. */
    records: new Map<string, ClusterRecord>(),
    /** When a change of intent that was held up on its way to the store last arrived, by `project/name`. */
    slowIntentAt: new Map<string, number>(),
    /** When each finalizer was last released, by `project/name finalizer`. */
    releasedAt: new Map<string, number>(),
    /** When each route was made, by ID. */
    routeMadeAt: new Map<string, number>(),
    nodes: [] as Node[],
    services: [] as Service[],
    tenants: [] as Tenant[],
    /** When each VM was last made, and first and last removed, by its path. */
    births: new Map<string, number>(),
    deaths: new Map<string, { first: number; last: number }>(),
    /** Every tag that a VM has had, by its path. */
    vmTags: new Map<string, string[]>(),
    /** The managed groups that exist, by their paths. */
    groups: new Map<string, Group>(),
    /** When a host project's ledger first held each resource's ties, or its VM's tags, by `host id`. */
    noted,
    notedAt,
    /** With `life`, it must have been noted before that cluster's teardown finished. */
    isNoted: (host: string, path: string, life?: Life) =>
      notedAt(host, path) < (life?.cleanedAt ?? Infinity) + history.skewMs,
    /** Where each cluster's VMs were found astray of its spec. */
    strays: [] as { key: string; network: string; tags: string[]; storedAt: number }[],
    /** Whatever has been a leftover of any cluster, or in conflict with one, by its path. */
    everListed: new Set<string>(),
    /** When someone else last made, changed or removed each rule or other resource, by its path. */
    touchedAt: new Map<string, number>(),
    /** The cluster that each disk is labelled with, by its path. */
    disks: new Map<string, string>(),
    /** Changes that a converged sweep would not make. */
    writes: 0,
    /** When each pause began, by its project or under `all`. */
    pauses: new Map<string, number>(),
    /** The records that cannot be read now, by `project/name`. `announced`: it was stored as a change of intent. */
    unreadable: new Map<string, { since: number; announced: boolean }>(),
    /** How many dry runs and outages of each name are in force. */
    troubles: new Map<string, number>(),
    fail(check: Violation["check"], detail: string) {
      note?.(`VIOLATION ${detail}`);
      violations.push({ check, detail });
    },
  };
}

export type Stage = ReturnType<typeof createStage>;
