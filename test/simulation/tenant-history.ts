// Histories of tenants: whole clusters as their managers make them, of which the simulation knows every resource.
import fc from "fast-check";
import type { ClusterOptions } from "../../local/compute/builders/clusters/cluster.js";
import {
  copies,
  mishaps,
  network,
  oneOf,
  PROJECTS,
  pick,
  record,
  STEPS,
  settings,
  sometimes,
  step,
  type Value,
} from "./steps.js";

/** Some of the names start alike on purpose. */
const CAST: Pick<ClusterOptions, "manager" | "name">[] = [
  { manager: "kops", name: "etl.k8s.local" },
  { manager: "kops", name: "etl.k8s.local.2" },
  { manager: "cluster-api", name: "ml" },
  { manager: "cluster-api", name: "ml-2" },
  { manager: "gardener", name: "shoot--dev--a" },
  { manager: "gardener", name: "shoot--dev--a2" },
  { manager: "kubeadm", name: "web" },
  { manager: "kubeadm", name: "web-2" },
];

const registered = oneOf(
  ...["right", "right", "right", "no ranges", "workers' tags only"],
  ...["wrong tag", "wrong prefix", "wrong network"],
);
const service = record({
  flavour: oneOf("external", "external", "internal", "l4-internal", "l4-external", "ingress"),
  local: sometimes,
  withAddress: fc.boolean(),
  withoutRules: sometimes,
});

const building = {
  tenant: oneOf(...CAST),
  network,
  /** It was built three days ago. */
  old: sometimes,
  /** Its routes have the prefix that any cluster gets by default. */
  unnamedRoutes: sometimes,
  services: fc.array(service, { maxLength: 2 }),
  volumes: fc.subarray(["attached", "detached"]),
};

const TENANT_STEPS = {
  register: step("register", {
    ...building,
    spec: registered,
    mode: oneOf("manage", "manage", "cleanup-only", "observe"),
    cleanLoadBalancers: oneOf(true, true, false),
    copies,
  }),
  /** Nobody registers it. If it is old and dead, it is debris. */
  neighbour: step("neighbour", { ...building, old: fc.boolean(), dead: fc.boolean() }),
  tenant: step("tenant", {
    pick,
    what: oneOf(
      ...["gains a Service", "gains a volume", "loses its Services' rules"],
      ...["dies", "stops", "scales to zero", "scales to zero"],
      ...["has its spec corrected", "has its spec spoilt", "moves to another tag"],
    ),
    service,
    copies,
  }),
  /** It may name any tenant, whatever its state. */
  cleanup: step("cleanup", {
    pick,
    how: oneOf("--all-dead", "--all-dead", "by name", "--assume-dead"),
    /** An operator may name only one of a Shared VPC's projects. */
    projects: oneOf(PROJECTS, PROJECTS, ...PROJECTS.map((project) => [project])),
    disks: fc.boolean(),
    reviewMs: oneOf(1, 8000, 200_000),
    mishaps,
  }),
};

export type TenantSteps = typeof TENANT_STEPS;

const { register, neighbour, tenant, cleanup } = TENANT_STEPS;
const { sweep, outage, operator, apply } = STEPS;
type TenantStep = Value<TenantSteps[keyof TenantSteps] | (typeof STEPS)[keyof typeof STEPS]>;
const weighted = (weight: number, arbitrary: fc.Arbitrary<TenantStep>) => ({ weight, arbitrary });
const anyStep = fc.oneof(
  ...[weighted(1, register), weighted(2, neighbour), weighted(6, tenant), weighted(5, sweep)],
  ...[weighted(3, STEPS.delete), weighted(1, outage), weighted(1, operator)],
  ...[weighted(2, apply), weighted(2, cleanup)],
);

export const tenantHistories = fc
  .tuple(
    record(settings),
    fc.array(neighbour, { maxLength: 1 }),
    register,
    fc.array(anyStep, { maxLength: 6, size: "max" }),
    STEPS.delete,
    fc.array(anyStep, { maxLength: 2 }),
  )
  .map(([chosen, ...steps]) => ({ ...chosen, steps: steps.flat() as TenantStep[] }));
