// A history is plain data, so that fast-check can shrink it and a failure can print it.
// The choices are few on purpose: clusters must collide on names, networks, tags, prefixes and ranges.
import fc from "fast-check";

export const PROJECTS = ["acme-dev", "acme-host"];
export const CLUSTERS = ["acme-dev/shop", "acme-dev/blog", "acme-host/shop"];
export const NETWORKS = [
  "projects/acme-host/global/networks/shared",
  "projects/acme-dev/global/networks/vpc-a",
  "projects/acme-dev/global/networks/vpc-a2",
];

type Value<Arbitrary> = Arbitrary extends fc.Arbitrary<infer T> ? T : never;

const oneOf = fc.constantFrom;
const plain = { noNullPrototype: true };
const record = <T>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) => fc.record(fields, plain);
const sometimes = oneOf(false, false, false, true);
const cluster = oneOf(...CLUSTERS, CLUSTERS[0]);
const network = oneOf(...NETWORKS, NETWORKS[0]);
/** Picks among whatever exists when the step is played. */
const pick = fc.nat(11);

const spec = record({
  network,
  bySubnetwork: sometimes,
  mode: oneOf("manage", "manage", "manage", "manage", "cleanup-only", "observe"),
  podCidrs: oneOf(["172.25.0.0/16"], ["172.25.0.0/17"], ["172.25.0.0/16", "fd00:25::/48"], ["10.8.0.0/16"]),
  nodeTags: oneOf(undefined, undefined, ["nodes"], ["nodes", "gpu"]),
  routePrefixes: oneOf(undefined, undefined, ["shop"], ["kubernetes"]),
  icmpSourceRanges: oneOf([], undefined, ["10.0.0.0/8"]),
  nodePortSourceRanges: oneOf([], [], ["10.0.0.0/8"], ["192.0.2.0/24", "2001:db8::/32"]),
  nodePortRange: oneOf("30000-32767", "31000-31010"),
  allowPodRanges: sometimes,
  cleanLoadBalancerRules: fc.boolean(),
});

/** Strikes a worker's `nth` call of one kind. */
const anyMishap = record({
  at: oneOf("any call", "store write", "Compute write", "Compute write", "Compute read"),
  nth: fc.oneof(fc.nat(1), fc.nat(3), fc.nat(12), fc.nat(40)).map((index) => index + 1),
  what: oneOf("crash", "crash", "stall", "stall", "lost", "slow", "throttled", "operation fails"),
  afterEffect: fc.boolean(),
  seconds: oneOf(8, 25, 100, 1500, 4000),
});

/** A write that lands when its worker is long gone is the hardest to account for, so it gets extra chances. */
const orphanedWrite = oneOf<Mishap[]>(
  { at: "Compute write", nth: 1, what: "crash", afterEffect: true, seconds: 8 },
  { at: "Compute write", nth: 1, what: "stall", afterEffect: false, seconds: 4000 },
);
const mishap = fc.oneof({ weight: 5, arbitrary: anyMishap }, { weight: 1, arbitrary: orphanedWrite });

/** Each copy of a message goes to a process of its own. */
const copy = record({
  lateMs: oneOf(0, 0, 0, 40, 3000, 90_000, 900_000),
  mishaps: fc.array(mishap, { maxLength: 2 }),
});
const copies = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(copy) },
  { weight: 1, arbitrary: fc.tuple(copy, copy) },
);

function step<const Name extends string, T>(
  weight: number,
  name: Name,
  fields: { [K in keyof T]: fc.Arbitrary<T[K]> },
) {
  const afterMs = oneOf(1, 1, 50, 2000, 8000, 70_000, 700_000);
  const arbitrary = record({ do: fc.constant(name), afterMs, ...fields } as never);
  return { weight, arbitrary: arbitrary as fc.Arbitrary<{ do: Name; afterMs: number } & T> };
}

/** Updates a live cluster, unless `newUid` replaces it. Its nodes start at once. */
const create = step(4, "create", {
  cluster,
  spec,
  newUid: sometimes,
  nodes: fc.nat(2),
  copies,
  /** A deletion that comes while the rules are still being made is the hardest, so it gets extra chances. */
  deletedAfterMs: oneOf(undefined, undefined, undefined, undefined, 300, 17_000),
});

const anyStep = fc.oneof(
  create,
  step(4, "delete", {
    pick,
    withUid: fc.boolean(),
    withSpec: sometimes,
    vmsGo: oneOf(true, true, false),
    copies,
  }),
  step(4, "sweep", { project: oneOf(...PROJECTS, undefined), copies }),
  step(3, "vm", {
    pick,
    what: oneOf(
      "dies",
      "dies",
      "blinks",
      "blinks",
      "returns",
      "stops",
      "gets its route back",
      "gets its route back",
    ),
  }),
  step(1, "foreign route", {
    network,
    what: oneOf("by hand", "gke", "other range", "other prefix", "gateway", "takes a name"),
    pick,
  }),
  step(2, "foreign rule", {
    pick,
    what: oneOf(
      "squatter",
      "twin",
      "twin",
      "load balancer",
      "load balancer",
      "wider load balancer",
      "copy",
      "orphan",
    ),
  }),
  step(1, "drift", { pick, what: oneOf("removed", "opened", "disabled", "opened and disabled", "egress") }),
  step(1, "trouble", {
    what: oneOf(
      "pause",
      "pause",
      "throttled",
      "unavailable",
      "project-missing",
      "writes denied",
      "VMs unreadable",
    ),
    seconds: oneOf(20, 200, 2000),
  }),
);

const anyHistory = record({
  /** Seeds latencies, jitter and IDs. */
  chance: fc.noShrink(fc.integer()),
  /** These never give a uid, and so stay on their first network: only a uid makes a move safe to reorder. */
  withoutUid: fc.subarray(CLUSTERS, { maxLength: 2 }),
  graceSeconds: oneOf(0, 60, 600),
  unownedRoutes: oneOf("report", "report", "delete"),
  leaseSeconds: oneOf(60, 15),
  maxDeletes: oneOf(500, 500, 1),
  concurrency: oneOf(100, 100, 2),
  pageSize: oneOf(500, 500, 2),
  operationMs: oneOf(1000, 5000, 45_000),
  warningLagMs: oneOf(0, 5000, 120_000),
  first: create.arbitrary,
  steps: fc.array(anyStep, { maxLength: 12, size: "max" }),
});

/** Independent choices seldom collide often enough, so some histories force every creation into one mould. */
const crowdings = oneOf<((creation: StepOf<"create">) => StepOf<"create">)[]>(
  (creation) => creation,
  (creation) => ({ ...creation, cluster: CLUSTERS[0] }),
  (creation) => ({
    ...creation,
    spec: { ...creation.spec, network: NETWORKS[0], nodeTags: ["nodes"], podCidrs: ["172.25.0.0/16"] },
  }),
);

export const histories = fc.tuple(anyHistory, crowdings).map(([history, crowd]) => ({
  ...history,
  first: crowd(history.first),
  steps: history.steps.map((next) => (next.do === "create" ? crowd(next) : next)),
}));

export type History = Value<typeof histories>;
export type Step = Value<typeof anyStep>;
export type StepOf<Name> = Extract<Step, { do: Name }>;
export type Spec = Value<typeof spec>;
export type Mishap = Value<typeof anyMishap>;
export type Copy = Value<typeof copy>;

export function describeHistory({ first, steps, ...settings }: History) {
  return [settings, first, ...steps].map((line) => `  ${JSON.stringify(line)}`).join("\n");
}
