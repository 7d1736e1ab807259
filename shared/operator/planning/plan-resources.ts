// Puts findings in the words of a plan.
import type { Holding } from "../../footprints/footprints.js";
import { tagsIn } from "../../footprints/ties.js";
import type { Finding } from "../../judge/judge.js";
import { diskOf, UNOWNED } from "../../judge/operator-policies.js";
import { type Price, pricesOf, totalUsd } from "../../judge/price.js";
import { type Disk, disks } from "../../kinds/disks.js";
import { canonicalNetwork } from "../../names/links.js";
import { formatDuration } from "../../runtime/clock.js";
import { groupBy } from "../../runtime/collections.js";
import { type Judged, judgeHosts, ownerOf } from "./findings.js";
import type { Narrowable } from "./narrow.js";
import type { Host } from "./open-host.js";
import { type INCLUDABLE, type Plan, type PlannedResource, RESOURCE_VERDICTS } from "./plan.js";

export interface ResourceRequest {
  include: (typeof INCLUDABLE)[number][];
  /** Marks the unowned load balancers `delete`. */
  mark: boolean;
  keeps(resource: Narrowable): boolean;
}

function verdictOf({ verdict, holding, kind }: Finding, mark: boolean): PlannedResource["verdict"] {
  if (verdict === "delete") return mark ? "delete" : "unowned";
  // A part that nothing ties to a cluster may be in use in a way that we cannot see.
  return verdict === "list" && (kind === disks || holding.footprint) ? "unowned" : "protected";
}

function reasonOf({ finding: { reason, holding, kind, resource }, host }: Judged): string {
  const tags = holding.provisioned && kind !== disks ? tagsIn(holding.ties) : [];
  const why =
    reason ??
    (tags.length > 0
      ? `no cluster owns it, and no VM has the ${tags.length > 1 ? "tags" : "tag"} ${tags.join(", ")}`
      : `it belongs to ${holding.footprint?.name}, which is dead`);
  // Compute gives no time of detachment for a disk that was never attached.
  const { users, lastDetachTimestamp, creationTimestamp }: Disk = resource;
  const idleMs = host.prints.snapshot.begunAt - Date.parse(lastDetachTimestamp ?? creationTimestamp ?? "");
  return kind !== disks || users || Number.isNaN(idleMs)
    ? why
    : `unattached for ${formatDuration(idleMs)}; ${why}`;
}

/** What each of these saves if they all go. */
function pricesTogether(going: Judged[]): Map<Finding, Price> {
  const byHost = [...groupBy(going, ({ host }) => [host])].flatMap(([{ prints }, judged]) => {
    const findings = judged.map(({ finding }) => finding);
    const priceOf = pricesOf(findings, prints.snapshot);
    return findings.map((finding) => [finding, priceOf(finding)] as const);
  });
  return new Map(byHost);
}

/** By verdict, and then by group, the dearest first. Within a group, they are in an order of deletion. */
export function plannedResources(
  judged: Judged[],
  mark: boolean,
): Required<Pick<Plan, "resources" | "savesUsd">> {
  const having = (...verdicts: string[]): Judged[] =>
    judged.filter(({ finding }) => verdicts.includes(verdictOf(finding, mark)));
  const prices = new Map([...pricesTogether(judged), ...pricesTogether(having("delete", "unowned"))]);
  const planned = judged.map((each): PlannedResource => {
    const { finding } = each;
    const { path: resource, kind, holding } = finding;
    return {
      resource,
      kind: kind.name,
      id: finding.resource.id ?? "",
      verdict: verdictOf(finding, mark),
      reason: reasonOf(each),
      ...prices.get(finding),
      group: holding.title,
      ...ownerOf(holding),
    };
  });
  const groups = groupBy(planned, ({ verdict, group }) => [`${RESOURCE_VERDICTS.indexOf(verdict)} ${group}`]);
  return {
    resources: [...groups]
      .map(([key, members]) => ({ key, members, rank: Number(key[0]), usd: totalUsd(members) }))
      .sort((one, other) => one.rank - other.rank || other.usd - one.usd || (one.key < other.key ? -1 : 1))
      .flatMap(({ members }) => members),
    savesUsd: totalUsd([...pricesTogether(having("delete")).values()]),
  };
}

export function gapWarnings({ hostProject, prints }: Host): string[] {
  const messages = new Set(prints.snapshot.gaps.map(({ error }) => error.message));
  return [...messages].map(
    (message) => `Nothing on the networks of ${hostProject} is known to be unused: ${message}`,
  );
}

function isIncluded(holding: Holding, { include }: ResourceRequest): boolean {
  const { sort, provisioned, footprint } = holding;
  if (["rule", "machines", "router"].includes(sort) || !(provisioned || footprint)) return false;
  return include.includes(sort === "disk" ? "disks" : "load-balancers") && !diskOf(holding).users?.length;
}

/** A disk is on its cluster's network. */
function networkOf({ finding: { holding, kind, resource }, host }: Judged): string | undefined {
  const linked = kind.uses(resource).map((link) => canonicalNetwork(link, host.hostProject));
  return holding.network ?? holding.footprint?.network ?? linked.find(Boolean);
}

export function planResources(hosts: Host[], request: ResourceRequest): ReturnType<typeof plannedResources> {
  const { mark, keeps } = request;
  const judged = [...judgeHosts(hosts, UNOWNED).values()].filter(
    (each) =>
      isIncluded(each.finding.holding, request) &&
      keeps({ verdict: verdictOf(each.finding, mark), network: networkOf(each) }),
  );
  return plannedResources(judged, mark);
}
