// Whether a cluster is dead. A hibernated one is not, and nor is one that is being built.
import { type Listed, madeAt } from "../kinds/kind.js";
import { named } from "../kinds/managers.js";
import { markedOwner } from "../kinds/owner-mark.js";
import { instancePath, projectOf } from "../names/links.js";
import { nameAll, vmAt } from "../snapshot/census.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Cluster } from "./clusters.js";
import { poolMembersOf } from "./signs.js";

const BUILDING_MS = 3_600_000;

export interface Standing {
  state: "live" | "stopped" | "dead" | "unknown";
  /** The evidence, in words. */
  why: string;
}

/** Such a cluster can be alive with no VM in its own project. */
function runsElsewhere({ manager }: Cluster): boolean {
  return manager === "gardener" || manager === "kubermatic";
}

/** Why a cluster with no VM may only be asleep. */
export function signOfSleep(cluster: Cluster): string | undefined {
  const { groups, manager, bundles } = cluster;
  if (groups.length > 0) return `it still has the ${nameAll(groups, "managed group")}`;
  const isManagers = (rule: Listed): boolean =>
    !markedOwner(rule.resource) && named(rule).some((naming) => naming.manager === manager);
  const rules = bundles.flatMap(({ sort, items }) =>
    sort === "rule" && runsElsewhere(cluster) ? items.filter(isManagers) : [],
  );
  return rules.length > 0
    ? `its control plane runs elsewhere, and its manager keeps the ${nameAll(rules, "rule")}`
    : undefined;
}

/** What its manager, or clusterwake, made for it and that no teardown of it has had to answer for. */
function madeSinceItEnded({ registered, manager, bundles }: Cluster): Listed[] {
  const endedAt = registered.reduce(
    (latest, { cleanedAt = "" }) => Math.max(latest, Date.parse(cleanedAt) || Infinity),
    -Infinity,
  );
  return bundles
    .flatMap(({ provisioned, items }) => (provisioned ? [] : items))
    .filter((item) => (manager !== "none" || markedOwner(item.resource)) && madeAt(item) > endedAt);
}

function whyStopped(cluster: Cluster, now: number): string | undefined {
  const { vms, groups, registered } = cluster;
  if (vms.length > 0) return `it has the stopped ${nameAll(vms)}`;
  const kept = registered.find(({ state }) => state === "alive" || state === "abandoned");
  if (kept) return `it is registered as ${kept.key}, which is ${kept.exemption ?? kept.state}`;
  // A published deletion says that it has ended, whatever rules its manager left.
  const hasEnded = registered.length > 0 && registered.every(({ incarnation }) => !incarnation.inferred);
  const made = madeSinceItEnded(cluster);
  const asleep = !hasEnded || groups.length > 0 || made.length > 0 ? signOfSleep(cluster) : undefined;
  const fresh = made.find((item) => now - madeAt(item) < BUILDING_MS);
  return (
    asleep ??
    (fresh && `its ${fresh.kind.noun} ${fresh.ref.name} is less than an hour old, so it may be being built`)
  );
}

/** Only labels show it, in a project that may be a service project. Nothing in such a project names its host. */
function maySleepUnseen(cluster: Cluster, { census }: Snapshot): string | undefined {
  const isOnlyLabels = !cluster.network && cluster.registered.length === 0;
  return runsElsewhere(cluster) && isOnlyLabels && census.listings.size === 1
    ? "its control plane runs elsewhere, and its manager's rules may be in a Shared VPC host that was not listed"
    : undefined;
}

/** What could hide a VM or a sign of sleep. */
function whyUnknown(cluster: Cluster, { gaps: [gap], census, hostProject }: Snapshot): string | undefined {
  const { routes, bundles, network, project } = cluster;
  if (gap) return `${gap.listing} could not be listed in full`;
  const host = network ? projectOf(network) : project;
  if (runsElsewhere(cluster) && host !== hostProject)
    return `its manager's rules would be in ${host}, whose rules were not listed`;
  const ofKubernetes = bundles.filter(({ provisioned }) => provisioned);
  const unchecked = [
    ...routes.filter(({ dead }) => !dead).map(({ instance }) => instancePath(instance)),
    ...ofKubernetes.flatMap(poolMembersOf),
  ].find((path) => vmAt(census, path) === "unknown");
  if (unchecked) return `it sends traffic to ${unchecked}, which could not be checked`;
  const group = ofKubernetes
    .flatMap(({ items }) => items)
    .find(({ kind, resource }) => kind.size?.(resource));
  return group && `its ${group.kind.noun} ${group.ref.name} has members that do not have its tags`;
}

export function standingOf(cluster: Cluster, snapshot: Snapshot): Standing {
  const running = cluster.vms.filter((vm) => vm.running);
  if (running.length > 0) return { state: "live", why: `it runs ${nameAll(running)}` };
  const stopped = whyStopped(cluster, snapshot.begunAt) ?? maySleepUnseen(cluster, snapshot);
  if (stopped) return { state: "stopped", why: stopped };
  const unknown = whyUnknown(cluster, snapshot);
  return unknown
    ? { state: "unknown", why: unknown }
    : { state: "dead", why: "it has no VM and no managed group" };
}
