import type { Obstacle } from "../clusters/blockers.js";
import { type Claim, claimantKeys } from "../clusters/claims.js";
import type { Fleet, Member } from "../clusters/fleet.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { isoTime } from "../runtime/clock.js";
import type { Census } from "../snapshot/census.js";
import { lacksVm } from "../snapshot/census.js";

export const VERDICTS = [
  "delete",
  "wait",
  "unowned",
  "live",
  "misconfigured",
  "protected",
  "foreign",
] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Judgement {
  verdict: Verdict;
  reason: string;
}

export interface RoutePolicy {
  now: number;
  graceMs: number;
  unowned: "report" | "delete";
}

export const FOREIGN_ROUTE: Judgement = {
  verdict: "foreign",
  reason: "not a Kubernetes node route, which has the description k8s-node-route and a next-hop VM",
};

/** Why a route must never be deleted, dead or not. */
export function protectionOf(route: NodeRoute, claim: Claim): string | undefined {
  if (route.name.startsWith("gke-")) return "belongs to GKE";
  if (!claim.protector) return undefined;
  const { key, spec, exemption } = claim.protector;
  return spec.network
    ? `claimed by ${key}, which is ${exemption}`
    : `may be claimed by ${key}, which is ${exemption} and whose network is not known`;
}

function ownership(claim: Claim): string {
  if (!claim.claimed) return "no cluster claims it";
  const [first, second, more] = claimantKeys(claim, 3);
  return `claimed by ${more ? `${first}, ${second} and others` : second ? `${first} and ${second}` : first}`;
}

/** `deadSince` is its first sighting as dead, and `vmTags` are those that its VM was last seen with. */
export function judgeRoute(
  route: NodeRoute,
  fleet: Fleet,
  deadSince: number,
  policy: RoutePolicy,
  vmTags?: string[],
): Judgement {
  const claim = fleet.claimOf(route, vmTags);
  const vm = `VM ${route.instance.name}`;
  const protection = protectionOf(route, claim);
  if (protection && (route.dead || route.name.startsWith("gke-")))
    return { verdict: "protected", reason: protection };
  if (!route.dead) {
    return route.otherWarning
      ? {
          verdict: "misconfigured",
          reason: `${vm} has the warning ${route.otherWarning}, which does not mean it is gone`,
        }
      : { verdict: "live", reason: `Compute has no warning about ${vm}` };
  }

  const facts = `${vm} is missing; ${ownership(claim)}`;
  if (!claim.claimed && (claim.doubted || fleet.unreadable.length > 0)) {
    return { verdict: "unowned", reason: `${facts}, but one whose network or record could not be read may` };
  }
  if (!claim.claimed && policy.unowned === "report") return { verdict: "unowned", reason: facts };
  if (claim.deleting && !claim.alive && !claim.doubted) {
    return { verdict: "delete", reason: `${facts}; no claimant is alive, so there is no grace period` };
  }
  // A VM rebuilt under its old name revives its route, so one sighting proves nothing.
  const dueAt = deadSince + policy.graceMs;
  if (policy.graceMs > 0 && policy.now < dueAt) {
    return {
      verdict: "wait",
      reason: `${facts}; the VM may be rebuilt, so it is kept until ${isoTime(dueAt)}`,
    };
  }
  const since = policy.graceMs > 0 ? `; seen dead since ${isoTime(deadSince)}` : "";
  return {
    verdict: "delete",
    reason: `${facts}${claim.claimed ? "" : ", and unowned routes are to be deleted"}${since}`,
  };
}

/** Why a teardown waits for a route that it answers for. Undefined when it may delete it. */
export function awaitedRouteObstacle(
  route: NodeRoute,
  census: Census,
  { verdict, reason: message }: Judgement,
): Obstacle | undefined {
  if (verdict === "delete") return undefined;
  if (route.dead) return { reason: verdict === "wait" ? "grace-period" : "network-unknown", message };
  const vm = `VM ${route.instance.name}`;
  return lacksVm(census, route)
    ? { reason: "warning-pending", message: `${vm} is gone, but Compute has not marked its route dead yet.` }
    : { reason: "vm-exists", message: `${vm} still exists. Its route is deleted once the VM is.` };
}

/** Why a teardown lists a route instead. A protector whose network is not known yet may turn out to be elsewhere. */
export function lastingProtectionOf(route: NodeRoute, claim: Claim, { spec }: Member): string | undefined {
  const mayPass = spec.mode !== "observe" && claim.protector && claim.protector.spec.network === undefined;
  return mayPass ? undefined : protectionOf(route, claim);
}

/** What `apply` and `cleanup` know of a dead route beside its claim. */
export interface Review {
  /** Why its whole cluster is not dead. Only `cleanup` judges that. */
  notDead: string | undefined;
  /** A live route on its network has its prefix. */
  hasLiveSibling: boolean;
  graceUntil: number;
}

/** A person has reviewed the route, so it needs no claimant, and a grace period only if its cluster may be alive. */
export function reviewedRouteObstacle(
  route: NodeRoute,
  claim: Claim,
  { notDead, hasLiveSibling, graceUntil }: Review,
  now: number,
): Obstacle | undefined {
  const protection = protectionOf(route, claim) ?? notDead;
  if (protection) return { reason: "protected", message: `Protected: ${protection}.` };
  return now < graceUntil && (claim.alive || hasLiveSibling)
    ? { reason: "grace-period", message: "Its cluster may be alive, and may rebuild the VM." }
    : undefined;
}
