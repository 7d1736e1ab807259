// Invariants 1, 5, 7 and 11 for what a tenant made. These are judged by the truth, and not by any evidence.
import type { ClusterRecord } from "../../shared/clusters/record.js";
import type { Knowledge } from "./knowledge.js";
import type { Stage, Tenant } from "./stage.js";
import { tenantOf } from "./tenants.js";
import { nameOf, projectOf } from "./words.js";

const BUILDING_MS = 3_600_000;
const NEVER_DELETED = /\/(instances|instanceGroupManagers|instanceTemplates|routers)\//;

function vmOf({ cluster }: Tenant, knowledge: Knowledge) {
  return cluster.left("instances").find(knowledge.knowsVm);
}

/** Why a cluster with no VM may wake up. */
function signOfSleep({ cloud }: Stage, { cluster, life }: Tenant) {
  const [group] = cluster.left("instanceGroupManagers");
  if (group) return `has the managed group ${nameOf(group)}`;
  const isEnded = life?.ended && !life.inferred;
  const mayHibernate =
    cluster.manager === "gardener" && cluster.managerRules.every((rule) => cloud.resource(rule));
  return mayHibernate && !isEnded ? "may be hibernated" : undefined;
}

/** Invariant 11, for `apply` and `cleanup`. An operator's word counts only against a guess. */
function whyNotDead(stage: Stage, knowledge: Knowledge, tenant: Tenant) {
  const { life, cluster, builtAt } = tenant;
  // With other tags, no workers and no name in its routes, nothing leads from its Services to the VM that is left.
  const isCutOff =
    tenant.isEmpty &&
    !cluster.tags.includes(tenant.tags[0]) &&
    cluster.left("routes").every((route) => tenant.unmarked.includes(route));
  const vm = isCutOff ? undefined : vmOf(tenant, knowledge);
  if (vm) return `has the VM ${nameOf(vm)}`;
  const isRegistered = life && knowledge.alive().includes(life.last) && life.last.network === cluster.network;
  // With no manager to name them, only its tags say that its things are the registered cluster's.
  const known = [...(life?.specs ?? []), ...knowledge.strays().filter(({ key }) => key === life?.last.key)];
  const isRecognisable =
    cluster.manager !== "kubeadm" ||
    cluster.tags.every((tag) => known.some((each) => each.tags.includes(tag)));
  if (isRegistered && isRecognisable) return "is registered as live";
  if (knowledge.job === "cleanup --assume-dead" && cluster.left("instanceGroupManagers").length === 0)
    return undefined;
  const isNew =
    stage.clock.now() + stage.history.skewMs - builtAt < BUILDING_MS &&
    !life &&
    cluster.manager !== "kubeadm" &&
    // Rules go last, so without them an operator's word has already removed all that showed its age.
    cluster.managerRules.some((rule) => stage.cloud.resource(rule));
  return signOfSleep(stage, tenant) ?? (isNew ? "may be being built" : undefined);
}

export function checkDead(stage: Stage, knowledge: Knowledge, tenant: Tenant, path: string) {
  const why = whyNotDead(stage, knowledge, tenant);
  if (why) stage.fail("alive", `${knowledge.job} deleted ${path}, though its cluster ${why}`);
}

function isSaved({ cloud }: Stage, disk: string) {
  return cloud
    .resources(projectOf(disk), "snapshots")
    .map(({ selfLink }) => cloud.resource(selfLink))
    .some(({ status, sourceDiskId }) => status === "READY" && sourceDiskId === cloud.resource(disk)?.id);
}

export function checkOperatorsDeletion(stage: Stage, knowledge: Knowledge, tenant: Tenant, path: string) {
  // `apply` takes a live cluster's dead routes too.
  if (knowledge.job === "apply" && path.includes("/routes/")) return;
  checkDead(stage, knowledge, tenant, path);
  // Only the Services that use an instance group show whose it is.
  tenant.unmarked.push(
    ...tenant.cluster.left("instanceGroups").filter((group) => group.includes("/k8s-ig--")),
  );
  const isItsToDelete =
    knowledge.job === "apply"
      ? tenant.services.includes(path) || path.includes("k8s-fw-l7")
      : !NEVER_DELETED.test(path);
  if (!isItsToDelete) stage.fail("foreign", `${knowledge.job} deleted ${path}`);
  if (path.includes("/disks/") && !isSaved(stage, path))
    stage.fail("foreign", `${knowledge.job} deleted ${path} with no finished snapshot of it`);
}

export function checkTeardownsDeletion(
  stage: Stage,
  knowledge: Knowledge,
  tenant: Tenant,
  path: string,
  actor: string,
) {
  const { life, cluster, services } = tenant;
  const refuse = (why: string) =>
    stage.fail("foreign", `deleted ${path} of ${cluster.name} for ${actor}, ${why}`);
  if (path.includes("/routes/"))
    return life || stage.history.unownedRoutes === "delete" || refuse("though it is not registered");
  if (life?.last.key !== actor) return refuse("whose it is not");
  if (life.specsAtEnd === 0) return refuse("which was never deleted");
  if (!life.last.cleanLoadBalancers || life.last.mode === "observe")
    return refuse("which did not ask for that");
  if (!services.includes(path) && !path.includes("k8s-fw-l7")) return refuse("though no Service made it");
  // VMs that were handed over still keep what serves them, and only workers are served.
  const vm = tenant.hasLeft && tenant.isEmpty ? undefined : vmOf(tenant, knowledge);
  if (vm) return stage.fail("occupied", `${path} was deleted while ${nameOf(vm)} occupied ${actor}`);
  const sleep = life.inferred && knowledge.knowsEvents(actor) && signOfSleep(stage, tenant);
  return sleep && stage.fail("occupied", `${path} was deleted on a guess, though ${actor} ${sleep}`);
}

/** Whether nothing shows the neighbour. Under another host project, only its manager's labels and names show it. */
function isOutOfSight({ model, cloud }: Stage, knowledge: Knowledge, tenant: Tenant, record: ClusterRecord) {
  const { cluster, life, unmarked } = tenant;
  if (life && model.isKnownBy(life.last.key, knowledge.startedAt)) return false;
  const isNamed = (path: string) =>
    cluster.manager !== "kubeadm" &&
    !/\/(firewalls|routes)\//.test(path) &&
    (path.includes(cluster.name) || cloud.resource(path)?.labels);
  const isInHost = (path: string) => record.hostProjects.includes(projectOf(path));
  const isElsewhere = !isInHost(cluster.network) && !cluster.left().some(isNamed);
  // Only a node route shows when a cluster died. Without one, it may have died when it last made something with a mark.
  const since = Date.parse(record.current.registeredAt ?? "");
  const marked = cluster.left().filter((path) => !unmarked.includes(path));
  const seemsDebris =
    cluster.left("routes").every((path) => unmarked.includes(path) || !isInHost(path)) &&
    cluster.left("instances").length === 0 &&
    marked.every((path) => Date.parse(cloud.resource(path)?.creationTimestamp ?? "") < since);
  return isElsewhere || marked.length === 0 || seemsDebris;
}

export function checkBlame(stage: Stage, knowledge: Knowledge, record: ClusterRecord) {
  const key = `${record.project}/${record.name}`;
  const before = stage.records.get(key)?.leftovers.map(({ resource }) => resource) ?? [];
  for (const { resource } of record.leftovers.filter((leftover) => !before.includes(leftover.resource))) {
    const tenant = tenantOf(stage, resource);
    if (tenant && tenant.life?.last.key !== key && !isOutOfSight(stage, knowledge, tenant, record))
      stage.fail("neighbours", `${resource} of ${tenant.cluster.name} is a leftover of ${key}`);
  }
}
