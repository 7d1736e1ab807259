// What happens to tenants, and the truth about them.
import type { ClusterService } from "../../local/compute/builders/clusters/cluster.js";
import type { StepOf } from "./history.js";
import type { Life } from "./model.js";
import type { Stage, Tenant } from "./stage.js";
import { type Copy, NETWORKS, PROJECTS, type Spec } from "./steps.js";
import { nameOf, picked } from "./words.js";

const THREE_DAYS_MS = 3 * 86_400_000;
const [PROJECT] = PROJECTS;

type Building = Omit<StepOf<"neighbour">, "do" | "dead">;

export function tenantOf({ tenants }: Stage, path: string) {
  return tenants.find(({ cluster }) => cluster.made.includes(path));
}

function specOf({ cluster, tags }: Tenant, fault: StepOf<"register">["spec"], options: Partial<Spec>): Spec {
  const { network, podCidr, routePrefix = "", name } = cluster;
  const faults: Record<typeof fault, Partial<Spec>> = {
    right: {},
    "no ranges": { podCidrs: [] },
    "workers' tags only": { nodeTags: tags.slice(-1) },
    "wrong tag": { nodeTags: [`${name}-misspelt`] },
    "wrong prefix": { routePrefixes: [`not-${name}`] },
    "wrong network": { network: NETWORKS[network === NETWORKS[1] ? 2 : 1] },
  };
  return {
    ...{ network, bySubnetwork: false, podCidrs: [podCidr], nodeTags: tags, routePrefixes: [routePrefix] },
    ...{
      icmpSourceRanges: [],
      nodePortSourceRanges: [],
      nodePortRange: "30000-32767",
      allowPodRanges: false,
    },
    ...{ cleanLoadBalancerRules: false, logging: undefined, customRules: undefined, expiresInMs: undefined },
    mode: options.mode ?? "manage",
    cleanLoadBalancers: options.cleanLoadBalancers ?? false,
    ...faults[fault],
  };
}

/** Makes a change, and tells the checks of what it made and removed. */
function change(stage: Stage, { cluster }: Tenant, make: () => void) {
  const { cloud, clock, births, deaths, touchedAt, vmTags } = stage;
  const vmsBefore = cluster.left("instances");
  make();
  for (const path of vmsBefore.filter((vm) => !cloud.resource(vm)))
    deaths.set(path, { first: clock.now(), last: clock.now() });
  for (const path of cluster.left().filter((each) => !touchedAt.has(each))) touchedAt.set(path, clock.now());
  for (const path of cluster.left("instances")) {
    const { tags } = cloud.resource(path) as { tags?: { items: string[] } };
    if (!births.has(path)) births.set(path, clock.now());
    vmTags.set(path, [...new Set([...(vmTags.get(path) ?? []), ...(tags?.items ?? [])])]);
  }
}

export const killTenant = (stage: Stage, tenant: Tenant) => change(stage, tenant, () => tenant.cluster.die());

export function tenantSteps(stage: Stage, publish: (key: string, spec: Spec, copies: Copy[]) => Life) {
  const { cloud, clock, counts, tenants } = stage;

  function addService(tenant: Tenant, options: Omit<ClusterService, "name">) {
    const { cluster, services, tags } = tenant;
    const moved = !cluster.tags.includes(tags[0]) && { tags };
    const made = cluster.addService({ ...options, ...moved, name: `apps/web-${cluster.made.length}` });
    if (options.flavour !== "ingress") services.push(...made);
    if (options.withoutRules) tenant.unmarked.push(...made);
  }

  function addVolume({ cluster, unmarked }: Tenant, attached: boolean) {
    const path = cluster.addVolume({ attached });
    if (!cloud.resource(path)?.labels) unmarked.push(path);
  }

  function build({ tenant: cast, network, old, unnamedRoutes, services, volumes }: Building, dead = false) {
    if (tenants.some(({ cluster }) => cluster.name === cast.name.replaceAll(".", "-"))) return undefined;
    counts[`tenants made by ${cast.manager as "kops"}`]++;
    const agoMs = old ? THREE_DAYS_MS : 0;
    return cloud.earlier(agoMs, () => {
      const routePrefix = unnamedRoutes ? "kubernetes" : undefined;
      const cluster = cloud.addCluster({
        ...cast,
        project: PROJECT,
        network,
        routePrefix,
        sharedTags: ["ssh"],
        workers: 1,
      });
      const tenant: Tenant = {
        cluster,
        tags: cluster.tags,
        services: [],
        unmarked: [],
        old,
        builtAt: clock.now() - agoMs,
      };
      tenants.push(tenant);
      if (unnamedRoutes) tenant.unmarked.push(...cluster.left("routes"));
      change(stage, tenant, () => {
        for (const service of services) addService(tenant, service);
        for (const volume of volumes) addVolume(tenant, volume === "attached");
      });
      if (dead) killTenant(stage, tenant);
      return tenant;
    });
  }

  /** Only for a cluster with no manager, whose tags a person chooses. */
  function moveToAnotherTag(tenant: Tenant) {
    const { cluster } = tenant;
    tenant.tags = [`${cluster.name}-v2`];
    tenant.hasLeft ||= tenant.life?.ended;
    for (const path of cluster.left("instances"))
      cloud.setTags({ project: PROJECT, name: nameOf(path) }, [...tenant.tags, "ssh"]);
  }

  function respecify(tenant: Tenant, fault: StepOf<"register">["spec"], copies: Copy[]) {
    const { life } = tenant;
    if (life && !life.ended) publish(life.last.key, specOf(tenant, fault, life.last), copies);
  }

  return {
    async register({ spec, copies, ...step }: StepOf<"register">) {
      const tenant = build(step);
      if (!tenant) return;
      if (spec.startsWith("wrong")) counts["wrong specs"]++;
      tenant.life = publish(`${PROJECT}/${tenant.cluster.name}`, specOf(tenant, spec, step), copies);
    },

    async neighbour({ dead, ...step }: StepOf<"neighbour">) {
      if (build(step, dead)) counts[dead && step.old ? "older debris" : "unregistered neighbours"]++;
    },

    async tenant({ pick, what, service, copies }: StepOf<"tenant">) {
      const canMove = ({ cluster }: Tenant) => cluster.manager === "kubeadm";
      const tenant = picked(what === "moves to another tag" ? tenants.filter(canMove) : tenants, pick);
      // Nothing makes or changes anything for a cluster that has lost its workers.
      if (!tenant || tenant.isEmpty || tenant.cluster.left("instances").length === 0) return;
      const { cluster } = tenant;
      change(stage, tenant, () => {
        if (what === "gains a Service") addService(tenant, service);
        else if (what === "gains a volume") addVolume(tenant, pick % 2 === 0);
        else if (what === "dies") cluster.die();
        else if (what === "stops") cluster.stop();
        else if (what === "has its spec corrected") respecify(tenant, "right", copies);
        else if (what === "has its spec spoilt") respecify(tenant, "wrong tag", copies);
        else if (what === "scales to zero") {
          cluster.scaleToZero();
          tenant.isEmpty = true;
        } else if (what === "loses its Services' rules") {
          tenant.unmarked.push(...cluster.left().filter((path) => /\/(k8s[^/]*|a[0-9a-f]{31})$/.test(path)));
          for (const path of cluster.left("firewalls"))
            if (!cluster.managerRules.includes(path)) cloud.removeResource(path);
        } else {
          counts["tenants moved to another tag"]++;
          moveToAnotherTag(tenant);
          respecify(tenant, "right", copies);
        }
      });
    },
  };
}
