// Judges a reviewed plan again, since it may be stale or edited. The plan says only which ids were reviewed: what
// they are, what belongs together and whether it may go is read from Compute and the clusters.
import { obstacleOf } from "../../clusters/blockers.js";
import { doubtOf } from "../../clusters/fleet.js";
import { removalsOf } from "../../engine/write/removal.js";
import type { Finding, Policy } from "../../judge/judge.js";
import { cleanupPolicy, UNOWNED } from "../../judge/operator-policies.js";
import { disks } from "../../kinds/disks.js";
import { firewalls } from "../../kinds/firewalls.js";
import { parseLink, pathOf } from "../../ports/compute/refs.js";
import { groupBy, sortedSet } from "../../runtime/collections.js";
import { isKnownGone } from "../../snapshot/snapshot.js";
import type { Deletion } from "./delete-units.js";
import { afterSnapshot } from "./disk-snapshot.js";
import { type Judged, judgeHosts } from "./findings.js";
import { type Host, openHost, readKnown } from "./open-host.js";
import type { Reach } from "./reach.js";
import { type RouteDeletion, recheckRoutes } from "./recheck-routes.js";
import { type Ending, failed, GONE, REPLACED, type Result, skipped } from "./results.js";
import { groundsOf, type ResourceTarget, type ReviewedPlan } from "./saved-plan.js";

/** What has been reviewed, and has just been judged again. */
export interface Reviewed {
  routes: RouteDeletion[];
  /** Each is begun whole or not at all, and comes after those that it waits for. */
  units: Deletion[][];
  /** What needs no deletion, or may not have one. */
  settled: Result[];
}

const FOREIGN = skipped("foreign", "Neither Kubernetes nor a cluster's manager made it.");

/** The projects of the reviewed rules, and any other that is not a service project of one of those. */
async function openHosts(reach: Reach, plan: ReviewedPlan, registered: boolean): Promise<Host[]> {
  const open = async (project: string): Promise<Host> =>
    openHost(reach, await readKnown(reach, project, registered));
  const links = (plan.resources ?? []).flatMap(({ resource }) => parseLink(resource) ?? []);
  const ofRules = links.flatMap(({ collection, project }) => (collection === firewalls.name ? project : []));
  const hosts = await Promise.all(sortedSet(plan.cleanup?.projects ?? ofRules).map(open));
  const covered = new Set(hosts.flatMap(({ prints }) => prints.snapshot.projects));
  const others = sortedSet(links.map(({ project }) => project)).filter((project) => !covered.has(project));
  return [...hosts, ...(await Promise.all(others.map(open)))];
}

function doubtIn({ prints, fleet }: Host): Ending | undefined {
  const [gap] = prints.snapshot.gaps;
  const doubt = gap ? obstacleOf(gap.error) : doubtOf(fleet);
  return doubt && failed(doubt);
}

function objectionTo(
  { resource, id }: ResourceTarget,
  judged: Judged | undefined,
  hosts: Host[],
): Ending | undefined {
  if (!judged) {
    if (resource.includes("/routes/")) return FOREIGN;
    return hosts.some(({ prints }) => isKnownGone(prints.snapshot, resource))
      ? GONE
      : (hosts.map(doubtIn).find(Boolean) ?? FOREIGN);
  }
  const { verdict, reason, holding, resource: found } = judged.finding;
  if (found.id !== id) return REPLACED;
  if (verdict === "delete") return undefined;
  return (
    doubtIn(judged.host) ??
    (holding.provisioned || holding.footprint ? skipped("protected", `Protected: ${reason}.`) : FOREIGN)
  );
}

const serviceOf = ({ holding }: Finding): unknown => holding.service ?? holding;

/** Keeps what was not reviewed. Whoever spared one part or rule of a Service meant to spare the Service. */
function sparing(policy: Policy, judged: Map<string, Judged>, reviewed: Set<string>): Policy {
  const findings = [...judged.values()].map(({ finding }) => finding);
  const spared = groupBy(findings, (each) =>
    each.verdict === "delete" && !reviewed.has(each.path) ? [serviceOf(each)] : [],
  );
  function spares({ path }: Pick<Finding, "path">): string | undefined {
    const { finding } = judged.get(path) as Judged;
    const [staying] = spared.get(serviceOf(finding)) ?? [];
    return staying ? `it goes only with ${staying.path}, which stays` : finding.reason;
  }
  return { ...policy, spares };
}

async function unitsOf(going: Judged[], policy: Policy, why: string): Promise<Deletion[][]> {
  const grounds = ({ holding: { footprint } }: Finding): { why: string; clusters: string[] } => ({
    why,
    clusters: footprint ? [`${footprint.project}/${footprint.name}`] : [],
  });
  const changes = [...groupBy(going, ({ host }) => [host])].flatMap(([host, judged]) => {
    const findings = judged.map(({ finding }) => finding);
    return [...removalsOf(findings, { ...host, policy, grounds })].map(([finding, change]) => ({
      host,
      finding,
      change,
    }));
  });
  const byPath = new Map(changes.map(({ finding, change }) => [finding.path, change]));
  const deletions = await Promise.all(
    changes.map(async ({ host, finding, change }) => {
      // What two hosts see has one deletion, so that neither's can get round a snapshot.
      change.after = change.after?.map((first) => byPath.get(pathOf(first.ref)) ?? first);
      const restore = finding.kind === disks ? await afterSnapshot(host.reader, finding, change) : undefined;
      return { finding, change, restore, target: { resource: finding.path, id: change.id ?? "" } };
    }),
  );
  // One cluster at a time, so that a run which a cap cuts short finishes some.
  return [...groupBy(deletions, ({ finding }) => [finding.holding.footprint]).values()].flatMap(
    (ofCluster) => [
      ...groupBy(ofCluster, ({ finding }) => [
        policy.rulesLast ? finding.holding : serviceOf(finding),
      ]).values(),
    ],
  );
}

export async function recheck(reach: Reach, plan: ReviewedPlan, registered: boolean): Promise<Reviewed> {
  const hosts = await openHosts(reach, plan, registered);
  const { routes, settled } = await recheckRoutes(reach, plan, registered, hosts);
  const whole = plan.cleanup ? cleanupPolicy(plan.cleanup) : UNOWNED;
  const judged = judgeHosts(hosts, whole);
  const targets = (plan.resources ?? []).filter((target) => {
    const ending = objectionTo(target, judged.get(target.resource), hosts);
    if (ending) settled.push({ ...target, ...ending });
    return !ending;
  });
  const policy = sparing(whole, judged, new Set(targets.map(({ resource }) => resource)));
  const narrowed = judgeHosts(hosts, policy);
  for (const target of targets) {
    const { reason } = (narrowed.get(target.resource) as Judged).finding;
    if (reason) settled.push({ ...target, ...skipped("partly-reviewed", `Not now: ${reason}.`) });
  }
  return { routes, units: await unitsOf([...narrowed.values()], policy, groundsOf(plan)), settled };
}
