// Invariant 12, which is what "deleted" promises: run the leftovers' commands, and nothing of the cluster's remains.
import type { Life } from "./model.js";
import { markOf } from "./rules.js";
import type { Stage, Tenant } from "./stage.js";
import { nameOf, overlap, pathOf, projectOf } from "./words.js";

const COMMAND =
  /^gcloud compute ([a-z -]+) delete (\S+) --project=(\S+)(?: --(zone|region)=(\S+)| --global)? --quiet$/;

/** The other command groups are their collections' names, with dashes. */
const COLLECTIONS: Record<string, string> = {
  "firewall-rules": "firewalls",
  "instance-groups managed": "instanceGroupManagers",
  "instance-groups unmanaged": "instanceGroups",
};

function run({ cloud }: Stage, command: string) {
  const [, group, name, project, scopeType, location] = COMMAND.exec(command) ?? [];
  if (!group) throw new Error("it is no command that deletes a resource");
  const collection = COLLECTIONS[group] ?? group.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const scope = location ? `${scopeType}s/${location}` : "global";
  cloud.deleteResource(`projects/${project}/${scope}/${collection}/${name}`);
}

function hasNetworkToItself({ tenants, model }: Stage, { cluster, life }: Tenant) {
  return (
    tenants.every((other) => other.cluster === cluster || other.cluster.network !== cluster.network) &&
    model.lives.every((other) => other === life || other.last.network !== cluster.network)
  );
}

function neverNamed({ life, cluster }: Tenant, tags: string[]) {
  return life?.specs.every((asked) => asked.network !== cluster.network || !overlap(asked.tags, tags));
}

/** A spec that no VM has ever matched must be warned of while the cluster runs. */
function checkWarned({ records, fail }: Stage, tenant: Tenant) {
  const { life, cluster } = tenant;
  const key = life?.last.key ?? "";
  const isWarned = records.get(key)?.warnings?.some(({ reason }) => reason === "spec-mismatch");
  if (
    neverNamed(tenant, [...tenant.tags, ...cluster.tags]) &&
    !isWarned &&
    cluster.left("instances").length > 0
  )
    fail("closing", `no VM has ever matched the spec of ${key}, and nothing warns of that`);
}

/** Whether nothing in Compute, now or when a sweep looked, tells the resource from older debris or a neighbour's. */
function cannotBeTold(
  { isNoted, strays, records, tenants, touchedAt, deaths, history }: Stage,
  tenant: Tenant,
  path: string,
) {
  const { life, cluster, unmarked, old } = tenant;
  const { key, host } = (life as Life).last;
  const isWarned = records.get(key)?.warnings?.some(({ reason }) => reason === "unattributed");
  const wasFound = strays.some(
    (stray) => stray.key === key && stray.network === cluster.network && overlap(stray.tags, cluster.tags),
  );
  // By a slow clock, it was made after the teardown.
  const seemsNewer = (touchedAt.get(path) ?? 0) > (life?.cleanedAt ?? Infinity);
  // Unlabelled VMs that are older than the registration, and outlive the teardown, look like a neighbour's.
  const finishedAt = (life?.cleanedAt ?? Infinity) - history.skewMs;
  const outlived = cluster.made.some((vm) => (deaths.get(vm)?.last ?? 0) > finishedAt);
  const seemsForeign = old && outlived && cluster.manager === "kubeadm";
  // VMs that lost the spec's tags before anyone looked never had them, as far as Compute shows.
  const tags = records.get(key)?.current.vmsSeen ? cluster.tags : tenant.tags;
  return (
    seemsNewer ||
    (unmarked.includes(path) && !isNoted(host, path, life) && (old || (isWarned && tenants.length > 1))) ||
    ([cluster.tags, tags].some((each) => neverNamed(tenant, each)) && (!wasFound || seemsForeign))
  );
}

/** `done` has the commands that have run. Two clusters may list one thing. */
function checkClosed(stage: Stage, tenant: Tenant, done: Set<string>) {
  const { cloud, records, counts } = stage;
  const { cluster, life } = tenant;
  const key = life?.last.key ?? "";
  const { phase, leftovers = [], unchecked } = records.get(key) ?? {};
  if (phase !== "deleted") return;
  const fail = (detail: string) => stage.fail("closing", `${key} is deleted, but ${detail}`);
  for (const { remedy = "" } of leftovers) {
    try {
      if (!done.has(remedy)) run(stage, remedy);
      done.add(remedy);
      counts["leftovers' commands run"]++;
    } catch (error) {
      return fail(`${remedy} fails: ${(error as Error).message}`);
    }
  }
  // The record then says that it is not the whole story.
  if (unchecked) return;
  const marked = cloud.firewalls(life?.last.host ?? "").filter((rule) => markOf(rule) === key);
  const left = [...cluster.left(), ...marked.map(({ selfLink }) => pathOf(selfLink))];
  const missed = left.find((path) => !cannotBeTold(stage, tenant, path));
  if (missed) return fail(`its commands leave ${missed} (${cluster.manager})`);
  if (left.length > 0 || !hasNetworkToItself(stage, tenant)) return;
  try {
    cloud.deleteNetwork(projectOf(cluster.network), nameOf(cluster.network));
    counts["networks deleted after a teardown"]++;
  } catch (error) {
    fail(`its network cannot be deleted: ${(error as Error).message}`);
  }
}

/** It changes the cloud, so it is the last check of a history. */
export function checkClosing(stage: Stage) {
  const done = new Set<string>();
  for (const tenant of stage.tenants) {
    if (tenant.hasLeft) continue;
    if (tenant.life?.ended) checkClosed(stage, tenant, done);
    else checkWarned(stage, tenant);
  }
}
