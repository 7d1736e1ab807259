// Invariants 1 and 2: whether the model allows a write. Each function returns why not.
import type { Firewall, Route } from "../../shared/compute/api.js";
import {
  type Asked,
  claims,
  isAsWanted,
  isNodeRoute,
  isSameSet,
  isSubset,
  isWithin,
  kindOf,
  markOf,
  pathOf,
} from "./model.js";
import type { Stage } from "./stage.js";

/** A write may leave its process this long after the read that justifies it. */
export const CHECK_AGE_MS = 10_000;
/** A pause, or an event that has been handled, binds every write that leaves this much later. */
export const NOTICE_MS = 12_000;

const endedSpecs = ({ model }: Stage) => model.lives.flatMap(({ ended, specs }) => (ended ? specs : []));
const surelyAlive = ({ model, clock }: Stage) => model.aliveBy(clock.now() - NOTICE_MS);

export function routeObjection(stage: Stage, route: Route) {
  const { model, history, clock, deaths } = stage;
  const claimsIt = (asked: Asked) => claims(asked, route);
  if (!isNodeRoute(route)) return "which is foreign";
  if (!route.warnings?.some(({ code }) => code === "NEXT_HOP_INSTANCE_NOT_FOUND"))
    return "which has no warning";
  if (
    history.unownedRoutes === "report" &&
    !model.specs().some((asked) => asked.mode !== "observe" && claimsIt(asked))
  )
    return "which no cluster has claimed";
  const observer = surelyAlive(stage).find((asked) => asked.mode === "observe" && claimsIt(asked));
  if (observer) return `which the observed cluster ${observer.key} claims`;
  const deadMs = clock.now() - (deaths.get(route.nextHopInstance ?? "")?.first ?? 0);
  if (deadMs < history.graceSeconds * 1000 && !endedSpecs(stage).some(claimsIt))
    return "within its grace period";
  return undefined;
}

function unmarkedDeletionObjection(stage: Stage, actor: string, rule: Firewall) {
  const { targetTags = [] } = rule;
  const isHere = ({ network }: Asked) => network === pathOf(rule.network);
  const covers = (asked: Asked) =>
    kindOf(rule, actor)
      ? asked.mode === "cleanup-only" && isSameSet(targetTags, asked.tags)
      : rule.name?.startsWith("k8s-fw-") &&
        asked.mode !== "observe" &&
        asked.cleanLoadBalancerRules &&
        isSubset(targetTags, asked.tags);
  if (!endedSpecs(stage).some((asked) => asked.key === actor && isHere(asked) && covers(asked)))
    return "which is foreign";
  const user = surelyAlive(stage).find(
    (asked) => isHere(asked) && asked.tags.some((tag) => targetTags.includes(tag)),
  );
  return user && `which targets a tag of the live cluster ${user.key}`;
}

const wantedBy = ({ model }: Stage, key: string) =>
  model.specs().flatMap((asked) => (asked.key === key && asked.mode === "manage" ? asked.rules : []));

/** `seen` is the rule as the process last read it. An insert has none. */
export function ruleObjection(
  stage: Stage,
  method: string,
  actor: string,
  seen: Firewall | undefined,
  body: Firewall,
) {
  const rule = seen ?? body;
  const owner = markOf(rule);
  if (owner === undefined && method === "deleteFirewall")
    return unmarkedDeletionObjection(stage, actor, rule);
  const living = surelyAlive(stage).find(
    ({ key, network }) => key === actor && network === pathOf(rule.network),
  );
  if (living && living.mode !== "manage") return `though the cluster is in ${living.mode} mode`;
  if (owner !== undefined) return owner === actor && kindOf(rule, actor) ? undefined : "which is another's";
  const adopts = method === "patchFirewall" && Object.keys(body).join() === "description";
  return adopts && wantedBy(stage, actor).some((wanted) => isAsWanted(rule, wanted))
    ? undefined
    : "which is foreign";
}

export function widthObjection(stage: Stage, actor: string, rule: Firewall) {
  if (rule.disabled || wantedBy(stage, actor).some((wanted) => isWithin(rule, wanted))) return undefined;
  const { name, sourceRanges, sourceTags, targetTags, allowed } = rule;
  return `${actor} never asked for ${JSON.stringify({ name, sourceRanges, sourceTags, targetTags, allowed })}`;
}
