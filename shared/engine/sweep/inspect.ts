// What a sweep finds out about clusters beside their rules: whether a live one has a network and VMs, matches its
// spec or has expired, and whether a finished one's leftovers have gone.
import pLimit from "p-limit";
import { isArchivable } from "../../clusters/archive.js";
import { expired, type VmLook, withVmLook } from "../../clusters/expiry.js";
import type { Member } from "../../clusters/fleet.js";
import { revise } from "../../clusters/intent.js";
import { type ClusterRecord, keyOf, type Leftover, liveSpec } from "../../clusters/record.js";
import { FORMAT_VERSION } from "../../clusters/record-schema.js";
import { withWarning } from "../../clusters/warnings.js";
import type { Footprints } from "../../footprints/footprints.js";
import { type Match, matcher } from "../../footprints/occupancy.js";
import { routePath } from "../../kinds/node-route.js";
import { canonicalNetwork, networkPath } from "../../names/links.js";
import { networks } from "../../ports/compute/api.js";
import { computeFailure, lacksAccess } from "../../ports/compute/errors.js";
import { isoTime } from "../../runtime/clock.js";
import { once } from "../../runtime/memo.js";
import { nameAll, vmsWith } from "../../snapshot/census.js";
import { isKnownGone, routesIn, type Snapshot } from "../../snapshot/snapshot.js";
import type { AuditEntry } from "../audit.js";
import { logChanges } from "../log-changes.js";
import { withoutOthersVms } from "../other-hosts.js";
import { clusterSlot, type StoredCluster } from "../repository.js";
import type { Round } from "../round.js";
import { rulesIn, type Survey } from "../survey.js";

/** A network that has a route or a rule exists, so networks are seldom listed. Undefined when that cannot be told. */
async function existingNetworks(
  survey: Survey,
  hostProject: string,
  wanted: (string | undefined)[],
): Promise<Set<string | undefined> | undefined> {
  try {
    const [routes, rules] = await Promise.all([routesIn(survey, hostProject), rulesIn(survey, hostProject)]);
    const used = [...rules.values(), ...routes.nodeRoutes, ...routes.others.map(({ resource }) => resource)];
    const links = new Set(used.map(({ network }) => network));
    const seen = new Set([undefined, ...[...links].map((link) => canonicalNetwork(link, hostProject))]);
    if (wanted.every((network) => seen.has(network))) return seen;
    const listed = await survey.compute.list(networks, hostProject, ({ name = "" }) =>
      networkPath({ project: hostProject, name }),
    );
    return new Set([...seen, ...listed]);
  } catch (error) {
    return void computeFailure(error);
  }
}

/** Any VM with any of its tags counts, on any network, and so does one astray: a wrong spec must not make it expire. */
function lookForVms({ census }: Snapshot, { project, spec }: Member, { stray }: Match): VmLook {
  // Another project that we have no access to is passed over.
  const gap = census.gaps.find(
    (each) => (each.project === project && each.collection === "instances") || !lacksAccess(each.error),
  );
  if (gap) return { failure: gap.error.message };
  const astray = stray ? vmsWith(census, { project, network: stray.network, tags: stray.nodeTags }) : [];
  const vms = [...new Set([...vmsWith(census, { tags: spec.nodeTags }), ...astray])];
  return vms.length > 0 ? { vms: nameAll(vms) } : {};
}

function withMatch(
  record: ClusterRecord,
  { name, project, spec }: Member,
  match: Match,
  now: number,
): ClusterRecord {
  const { stray, vmsSeen } = match;
  const update = `clusterwake update ${name} --project ${project}`;
  const remedy = stray?.network.startsWith(`projects/${spec.hostProject}/`)
    ? `run: ${update} --network ${stray.network}`
    : `abandon it, and publish its creation again with --network ${stray?.network}`;
  const finding =
    stray?.network === spec.network
      ? `the routes that it claims lead to VMs with the tags ${stray?.nodeTags.join(", ")}. If those are its own, run: ${update} --node-tags ${stray?.nodeTags.join()}`
      : `its tags are on VMs on ${stray?.network}. If those are its own, ${remedy}`;
  const message = `No VM matches its spec, and ${finding}`;
  const warned = withWarning(record, "spec-mismatch", stray && { message }, isoTime(now));
  const { current } = record;
  if (stray === current.stray && vmsSeen === current.vmsSeen) return warned;
  const noted = { ...warned, current: { ...current, stray, vmsSeen } };
  // Where it is astray changes what it claims, which other workers must hear of.
  return stray === current.stray ? noted : revise(noted, now);
}

async function expire(
  round: Round,
  { value: record, version }: StoredCluster,
): Promise<StoredCluster | undefined> {
  const { clock, audit } = round;
  const { expiresAt, nodeTags } = record.current.spec ?? {};
  const entry: AuditEntry = {
    time: isoTime(clock.now()),
    action: "expire",
    resource: keyOf(record),
    clusters: [keyOf(record)],
    reason: `expired at ${expiresAt}, and no VM has had its tags since ${record.noNodesSince}`,
    outcome: "attempted",
    evidence: { expiresAt, nodeTags, noNodesSince: record.noNodesSince },
  };
  const auditId = clock.uuid();
  await audit(auditId, entry);
  // This fails if the cluster has been published again since we read it.
  const ended = await clusterSlot(round.store, record).swap(expired(record, clock.now()), version);
  await audit(auditId, { ...entry, outcome: ended ? "done" : "called-off" }).catch(() => undefined);
  if (!ended) return undefined;
  round.log("cluster-expired", { project: record.project, cluster: record.name, expiresAt });
  logChanges(round.log, record, ended.value);
  await round.note(ended);
  return ended;
}

function withoutGone(record: ClusterRecord, isGone: (leftover: Leftover) => boolean): ClusterRecord {
  const leftovers = record.leftovers.filter((leftover) => !isGone(leftover));
  return leftovers.length < record.leftovers.length ? { ...record, leftovers } : record;
}

/** Returns the clusters as they now stand. `prints` is there after a deep look. */
export async function inspectClusters(
  round: Round,
  survey: Survey,
  hostProject: string,
  clusters: StoredCluster[],
  prints: Footprints | undefined,
): Promise<StoredCluster[]> {
  const { clock, settings, store } = round;
  const livesHere = (record: ClusterRecord): boolean =>
    liveSpec(record)?.hostProject === hostProject && settings.projects.includes(record.project);
  const wanted = clusters.map(({ value }) => (livesHere(value) ? liveSpec(value)?.network : undefined));
  const existing = await existingNetworks(survey, hostProject, wanted);
  const matchOf = prints && matcher(prints);
  const routePaths = once(() => new Set(prints?.snapshot.routes.map(routePath)));
  const isGone = ({ resource }: Leftover): boolean =>
    prints !== undefined && isKnownGone(prints.snapshot, resource) && !routePaths().has(resource);

  async function inspect(stored: StoredCluster): Promise<StoredCluster> {
    let record = withoutGone(stored.value, isGone);
    const spec = livesHere(record) ? liveSpec(record) : undefined;
    if (spec && existing) {
      const missing = { message: `Its network, ${spec.network}, does not exist.` };
      record = withWarning(
        record,
        "network-not-found",
        existing.has(spec.network) ? undefined : missing,
        isoTime(clock.now()),
      );
    }
    const [member] = prints?.fleet.membersOf(keyOf(record)) ?? [];
    if (spec && prints && matchOf && member?.spec === spec) {
      const match = await withoutOthersVms(survey, matchOf(member));
      const halt = spec.expiresAt ? (await round.halts())([record.project, hostProject]) : undefined;
      const policy = { now: clock.now(), graceMs: settings.graceSeconds * 1000, halt };
      const result = withVmLook(
        withMatch(record, member, match, clock.now()),
        lookForVms(prints.snapshot, member, match),
        policy,
      );
      if (result.due) return (await expire(round, { ...stored, value: result.record })) ?? stored;
      record = result.record;
    }
    // An earlier release left its finished records among the open ones. Writing one archives it.
    if (record === stored.value && (record.formatVersion === FORMAT_VERSION || !isArchivable(record)))
      return stored;
    // Losing this race is harmless: a later sweep finds the same.
    const written = await clusterSlot(store, record).swap(record, stored.version);
    if (written) await round.note(written);
    return written ?? stored;
  }
  return pLimit(settings.concurrency).map(clusters, inspect);
}
