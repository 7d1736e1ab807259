// Invariant 1 for routes.
import type { Route } from "../../shared/ports/compute/api.js";
import type { Knowledge } from "./knowledge.js";
import { claims, isNodeRoute, type Life } from "./model.js";
import type { Stage } from "./stage.js";
import { pathOf, projectOf } from "./words.js";

/** Whether the cluster may claim it: under any spec that it has had, or by where its VMs were found astray. */
export function mayClaim({ model, vmTags, strays }: Stage, life: Life, route: Route) {
  const tags = vmTags.get(pathOf(route.nextHopInstance));
  const astray = strays.filter(({ key }) => key === life.last.key);
  return [
    ...model.kinOf(life).flatMap(({ specs }) => specs),
    ...astray.map((stray) => ({ ...stray, prefixes: [], podCidrs: [] })),
  ].some((asked) => claims(asked, route, tags));
}

/** Why a dead route may not be deleted now. */
export function routeObjection(stage: Stage, knowledge: Knowledge, route: Route) {
  const { model, history, clock, deaths } = stage;
  const alive = knowledge.alive().filter((asked) => claims(asked, route));
  if (!isNodeRoute(route)) return "which is foreign";
  const observer = alive.find(({ mode }) => mode === "observe");
  if (observer) return `which the observed cluster ${observer.key} claims`;
  if (knowledge.isOperator && alive.length === 0) return undefined;
  const claimants = model.lives.filter(
    (life) => life.specs.some(({ mode }) => mode !== "observe") && mayClaim(stage, life, route),
  );
  if (!knowledge.isOperator && history.unownedRoutes === "report" && claimants.length === 0)
    return "which no cluster has claimed";

  // With no sweep's note, `apply` takes the plan's word that the route was dead when it was made.
  const plannedAt = knowledge.job === "apply" ? knowledge.startedAt : Infinity;
  const deadMs = clock.now() - Math.min(plannedAt, deaths.get(pathOf(route.nextHopInstance))?.first ?? 0);
  if (deadMs >= history.graceSeconds * 1000 - 2 * history.skewMs) return undefined;
  if (alive.length > 0 || !claimants.some(({ specsAtEnd }) => specsAtEnd > 0))
    return "within its grace period";
  const [unplaced] = knowledge.stored(
    ({ spec, cleanedAt }, { abandoned }) =>
      spec &&
      !(spec.network || cleanedAt || abandoned) &&
      spec.hostProject === projectOf(route.network) &&
      claims(
        { network: pathOf(route.network), prefixes: spec.routePrefixes, podCidrs: spec.podCidrs, tags: [] },
        route,
      ),
  );
  return unplaced && `within its grace period, though ${unplaced}, whose network is not known, may claim it`;
}
