// May it go, why, and after what. The checks here hold for everyone; a policy adds who is asking, and for what.
import { type Obstacle, obstacleOf } from "../clusters/blockers.js";
import type { Fleet } from "../clusters/fleet.js";
import { serviceNameOf } from "../footprints/bundles.js";
import type { Footprints, Holding } from "../footprints/footprints.js";
import { reachedFrom } from "../footprints/ties.js";
import { described, partNamed } from "../kinds/controller-names.js";
import { firewalls } from "../kinds/firewalls.js";
import { type Listed, pathsOf } from "../kinds/kind.js";
import { projectOf } from "../names/links.js";
import { parseLink } from "../ports/compute/refs.js";
import { groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { type Census, groupsWanting, nameAll, type VmSearch, vmAt, vmsWith } from "../snapshot/census.js";
import type { Gap } from "../snapshot/reader.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import { type Price, pricesOf } from "./price.js";

export interface Policy {
  /** Why it may be someone else's. This is asked again, with the latest fleet, before each deletion. */
  veto(holding: Holding, fleet: Fleet): string | undefined;
  /** Why the asker does not delete such a thing, even when it is unused. */
  limit(holding: Holding): string | undefined;
  /** The VMs that keep it. So does a managed group that wants such VMs. */
  search(holding: Holding): VmSearch;
  /** Whether a listing that failed could hide a reason to keep something. */
  heeds(gap: Gap): boolean;
  /** Whether an anchor must stay because this part, which it proves, does. */
  outlives(anchor: Holding, part: Listed): boolean;
  /** Rules are how a cluster is found again, so they wait for everything else. */
  rulesLast?: true;
  /** Why one resource stays although the rest of its holding might go. It keeps them too. */
  spares?(item: Listed): string | undefined;
}

export interface Finding extends Listed, Price {
  holding: Holding;
  /** `list`: it is unused, but not the asker's to delete. `wait`: it may go once `obstacle` has passed. */
  verdict: "delete" | "list" | "wait" | "keep";
  /** Why it is not deleted. Absent when it is. */
  reason?: string;
  obstacle?: Obstacle;
  /** The deletions that must succeed first. */
  after: Finding[];
}

type Verdict = Pick<Finding, "verdict" | "reason" | "obstacle">;

export function vmsInTheWay(census: Census, search: VmSearch): string | undefined {
  const vms = vmsWith(census, search);
  const tag = vms[0]?.tags.find((each) => search.tags.includes(each));
  return tag && `the tag ${tag} is on ${nameAll(vms)}`;
}

/** What would lose its traffic if this part were deleted, apart from the parts behind it. */
export function occupantOf({ kind, resource, ref }: Listed, census: Census): string | undefined {
  const size = kind.size?.(resource) ?? 0;
  if (size > 0) return `${ref.name} still has ${size === 1 ? "a member" : `${size} members`}`;
  for (const path of pathsOf(kind.backends?.(resource)).filter((each) => each.includes("/instances/"))) {
    const vm = vmAt(census, path);
    if (vm === "unknown") return `it sends traffic to ${path}, which could not be checked`;
    if (vm) return `its member ${nameAll([vm])} still exists`;
  }
  return undefined;
}

/** Follows the traffic from a part to its end. Someone else's group may be on the way, as long as it is empty. */
function trafficObjection(item: Listed, holding: Holding, snapshot: Snapshot): string | undefined {
  for (const part of reachedFrom([item], snapshot)) {
    const { kind, resource, path, ref } = part;
    const isOurs = kind.size || partNamed(ref.name) || holding.items.some((own) => own.path === path);
    if (!isOurs) return `it sends traffic to ${path}, which Kubernetes did not make`;
    const unlisted = pathsOf(kind.backends?.(resource)).find(
      (next) => !next.includes("/instances/") && !snapshot.items.has(next),
    );
    const objection = unlisted
      ? `it sends traffic to ${unlisted}, which could not be checked`
      : occupantOf(part, snapshot.census);
    if (objection) return objection;
  }
  return undefined;
}

/** A Service's own legacy health check is described by its name. Every other part is described by the Service's. */
function descriptionObjection({ kind, ref, resource }: Listed, holding: Holding): string | undefined {
  const { service } = holding.sort === "service" ? described(resource.description) : { service: ref.name };
  const agrees = service !== undefined && (service === ref.name || service === serviceNameOf(holding));
  return agrees ? undefined : `the description of ${kind.noun} ${ref.name} does not agree`;
}

function usersOf({ kind, ref, path, resource }: Listed, { users, items }: Snapshot): string[] {
  // An address may go on naming its own forwarding rule for a moment after that has been deleted.
  const isOwnAndGone = (user: string): boolean => !items.has(user) && parseLink(user)?.name === ref.name;
  return [
    ...(users.get(path) ?? []).map((user) => user.path),
    ...pathsOf(kind.users?.(resource)).filter((user) => !isOwnAndGone(user)),
  ];
}

/** A shared part's rule is there for the Services that use the part, too. */
function withUsers(parts: Listed[], { users }: Snapshot): Listed[] {
  // A map's iteration takes in what is added meanwhile.
  const found = new Map(parts.map((part) => [part.path, part]));
  for (const path of found.keys())
    for (const user of users.get(path) ?? []) if (partNamed(user.ref.name)) found.set(user.path, user);
  return [...found.values()];
}

/** The project of the network that it is tied to, unless the snapshot has that project's rules. */
export function otherHostOf({ network }: Holding, { hostProject }: Snapshot): string | undefined {
  return network && projectOf(network) !== hostProject ? projectOf(network) : undefined;
}

function verdictsOn(prints: Footprints, policy: Policy): (holding: Holding) => Verdict {
  const { snapshot, fleet } = prints;
  const gap = snapshot.gaps.find(policy.heeds);
  const occupancy = memoize((text: string): string | undefined => {
    const search: VmSearch = JSON.parse(text);
    const groups = groupsWanting(snapshot.groups, search);
    return (
      vmsInTheWay(snapshot.census, search) ??
      (groups[0] && `the ${nameAll(groups, "managed group")} would make VMs with its tags`)
    );
  });
  return (holding) => {
    const limit = policy.limit(holding);
    const host = otherHostOf(holding, snapshot);
    const unseen = host && !limit ? `its cluster's rules are in ${host}, which was not listed` : undefined;
    const veto = holding.gke ? "it is GKE's" : (policy.veto(holding, fleet) ?? unseen);
    if (veto) return { verdict: "keep", reason: veto };
    const busy = occupancy(JSON.stringify(policy.search(holding)));
    const reason = busy ?? (gap && "a listing could not be read in full, so nothing is known to be unused");
    if (!reason) return limit ? { verdict: "list", reason: limit } : { verdict: "delete" };
    if (limit) return { verdict: "keep", reason: busy ?? limit };
    const obstacle: Obstacle =
      gap && !busy ? obstacleOf(gap.error) : { reason: "vm-exists", message: `It is in use: ${busy}.` };
    return { verdict: "wait", reason, obstacle };
  };
}

type Findings = Map<string, Finding>;

function isUnused(finding?: Finding): boolean {
  return finding?.verdict === "delete" || finding?.verdict === "list";
}

/** Keeps each part that has an objection of its own, and then whatever a kept thing uses, and so on down. */
function keepWhatIsUsed(findings: Findings, snapshot: Snapshot, policy: Policy): void {
  /** A holding goes whole or not at all. An address holds up nothing else, since a user may have kept it for reuse. */
  function keepFor(objection: (finding: Finding) => string | undefined): boolean {
    let keptMore = false;
    for (const finding of findings.values()) {
      const reason = isUnused(finding) && objection(finding);
      if (!reason) continue;
      for (const { path } of finding.kind.users ? [finding] : finding.holding.items) {
        const part = findings.get(path);
        if (part && isUnused(part)) Object.assign(part, { verdict: "keep", reason });
      }
      keptMore = true;
    }
    return keptMore;
  }

  function userObjection(finding: Finding): string | undefined {
    const goes = (user?: Finding): boolean =>
      finding.verdict === "list" ? isUnused(user) : user?.verdict === "delete";
    const user = usersOf(finding, snapshot).find((path) => !goes(findings.get(path)));
    return user && `${user} uses ${finding.ref.name}`;
  }

  keepFor(
    (finding) =>
      policy.spares?.(finding) ??
      descriptionObjection(finding, finding.holding) ??
      trafficObjection(finding, finding.holding, snapshot),
  );
  while (keepFor(userObjection));
}

function provenParts(anchor: Finding, prints: Footprints): Listed[] {
  return prints.provenBy(anchor).flatMap(({ items }) => items);
}

/** An anchor shares the fate of a part that it proves, and that the policy does not let it leave behind. */
function keepAnchors(findings: Findings, prints: Footprints, policy: Policy): void {
  for (const anchor of going(findings)) {
    const staying = withUsers(provenParts(anchor, prints), prints.snapshot).find(
      (part) => findings.get(part.path)?.verdict !== "delete" && policy.outlives(anchor.holding, part),
    );
    if (!staying) continue;
    const { verdict = "keep", obstacle } = findings.get(staying.path) ?? {};
    const reason = `${staying.kind.noun} ${staying.ref.name} stays, and this rule shows whose it is`;
    Object.assign(anchor, { verdict, reason, obstacle });
  }
}

function going(findings: Findings): Finding[] {
  return [...findings.values()].filter(({ verdict }) => verdict === "delete");
}

/** A thing goes after its users, and an anchor after what it proves. */
function putInOrder(findings: Findings, prints: Footprints, policy: Policy): void {
  const together = groupBy(going(findings), ({ holding }) => [holding.footprint]);
  /** A manager's rules carry the cluster's name, so they go even after the anchors. */
  const beforeRule = ({ holding: { footprint, sort } }: Finding): Finding[] =>
    (together.get(footprint) ?? []).filter(
      (each) => each.kind !== firewalls || (each.holding.sort === "anchor" && sort === "rule"),
    );
  const beforePart = (finding: Finding): Finding[] =>
    [...usersOf(finding, prints.snapshot), ...provenParts(finding, prints).map(({ path }) => path)]
      .flatMap((path) => findings.get(path) ?? [])
      .filter(({ verdict }) => verdict === "delete");
  for (const finding of going(findings))
    finding.after =
      policy.rulesLast && finding.kind === firewalls ? beforeRule(finding) : beforePart(finding);
}

/**
 * One finding for each resource of the holdings, in an order of deletion within each holding. Each step can only
 * turn a deletion down, and the first to do so gives the reason.
 */
export function judge(prints: Footprints, holdings: Holding[], policy: Policy): Finding[] {
  const verdictOn = verdictsOn(prints, policy);
  const findings: Findings = new Map();
  for (const holding of holdings) {
    const verdict = verdictOn(holding);
    for (const { kind, ref, path, resource } of holding.items)
      findings.set(path, { kind, ref, path, resource, holding, ...verdict, after: [] });
  }
  keepWhatIsUsed(findings, prints.snapshot, policy);
  keepAnchors(findings, prints, policy);
  putInOrder(findings, prints, policy);
  for (const same of groupBy(findings.values(), ({ verdict }) => [verdict === "delete"]).values()) {
    const priceOf = pricesOf(same, prints.snapshot);
    for (const finding of same) Object.assign(finding, priceOf(finding));
  }
  return [...findings.values()];
}
