// What a teardown answers for beside what is provably its cluster's. Older debris and a neighbour's things never count.

import { type Fleet, type Member, registeredAt, tagsEverOf } from "../clusters/fleet.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { projectOf } from "../names/links.js";
import { contains, parseRange } from "../names/ranges.js";
import { stemOf } from "../names/resource-names.js";
import { CLOCK_MARGIN_MS } from "../runtime/clock.js";
import { groupBy } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { lacksVm } from "../snapshot/census.js";
import type { Bundle } from "./bundles.js";
import { timesOf } from "./clusters.js";
import type { Footprint, Footprints, Holding } from "./footprints.js";
import { goneSinceOf } from "./ties.js";

/** Whether an earlier cluster of its name had it, and so listed it, before this one was registered. */
export function wasListedBefore(
  member: Member,
  madeAt: number,
  fleet: Fleet,
  earlier: (member: Member) => boolean,
): boolean {
  return fleet.membersOf(member.key).some((other) => {
    const cleanedAt = Date.parse(other.cleanedAt ?? "");
    const { passedOn, hadGaps } = other.incarnation;
    const hadListed = !passedOn && !hadGaps && madeAt < cleanedAt && cleanedAt <= registeredAt(member);
    return other !== member && hadListed && earlier(other);
  });
}

export interface Suspects {
  /** Dead routes that are in its footprint, or whose VM had one of its tags, though its spec does not claim them. */
  ownRoutes: NodeRoute[];
  /** Unattributed, and made in its project during its life. */
  holdings: Holding[];
  routes: NodeRoute[];
  /** Whether no other known cluster was alive in its project at that time. */
  wasAlone(time: number): boolean;
}

/** When a cluster was alive, as far as is known. */
interface Life {
  of: Member | Footprint | Holding;
  from: number;
  to: number;
  /** When a dead cluster last made something, if nothing says when it died. */
  lastSign?: number;
}

export function lifeOf(of: Member): Life {
  const cleanedAt = Date.parse(of.incarnation.cleanedAt ?? "") || Infinity;
  return { of, from: registeredAt(of) || 0, to: cleanedAt + CLOCK_MARGIN_MS };
}

function livesIn(
  { fleet, clusters, unattributed, remembered, snapshot }: Footprints,
  project: string,
): Life[] {
  const registered = fleet.members.filter((member) => member.project === project).map(lifeOf);
  const isInProject = ({ items: [item] }: Bundle): boolean =>
    item?.ref.project === project && !item.kind.hostOnly;
  // Rules and routers do not say which service project their cluster is in.
  const mayBeAnywhere = ({ vms, registered: members, bundles }: Footprint): boolean =>
    vms.length + members.length === 0 &&
    bundles.every(({ sort, items }) => sort === "router" || items[0]?.kind.hostOnly);
  /** A registered cluster may be older than its registration. An unregistered one lived until its routes died. */
  function lifeFound(of: Footprint): Life {
    const times = timesOf(of);
    // Under another host project it may have older rules, and still have routes.
    const isWhole = projectOf(of.network) === snapshot.hostProject;
    const life = { of, from: (isWhole && times[0]) || 0, to: Infinity };
    if (of.state !== "dead") return life;
    const ends = of.registered.map((member) => lifeOf(member).to);
    const deaths = of.routes.map(({ id }) => (goneSinceOf(remembered(id)) ?? Infinity) + CLOCK_MARGIN_MS);
    const to = (ends.length > 0 ? ends : deaths).reduce((latest, end) => Math.max(latest, end), 0);
    if (to > 0) return { ...life, to };
    return isWhole ? { ...life, lastSign: times.at(-1) } : life;
  }
  const found = clusters
    .filter(
      (cluster) => cluster.project === project || cluster.bundles.some(isInProject) || mayBeAnywhere(cluster),
    )
    .map(lifeFound);
  // What bears a cluster's name shows that cluster, even when its rules are in another host project.
  const named = unattributed
    .filter((holding) => isInProject(holding) && holding.ties.some((tie) => "stem" in tie))
    .map((of) => ({ of, from: 0, to: Infinity }));
  return [...registered, ...found, ...named];
}

export function suspectsOf(prints: Footprints): (member: Member) => Suspects {
  const holdings = groupBy(prints.unattributed, ({ items }) => [items[0]?.ref.project]);
  const lives = memoize((project: string) => livesIn(prints, project));
  const { routes, census } = prints.snapshot;
  const unclaimed = routes.filter(
    (route) => lacksVm(census, route) && !route.name.startsWith("gke-") && !prints.claimOf(route).claimed,
  );

  return (member) => {
    const { project, spec, cleanedAt = "" } = member;
    const since = registeredAt(member);
    const inLife = ({ madeAt }: { madeAt: number }): boolean =>
      madeAt >= since && !(madeAt > Date.parse(cleanedAt));
    const near = new Set(prints.ownedBy(member).map(({ footprint }) => footprint));
    const ledToItsVm = (route: NodeRoute): boolean =>
      member.places.some(({ network }) => network === route.network) &&
      tagsEverOf(member).some((tag) => prints.vmTagsOf(route)?.includes(tag));
    const isItself = (of: Life["of"]): boolean =>
      of === member ||
      ("ties" in of && of.ties.some((tie) => "stem" in tie && tie.stem === stemOf(member.name))) ||
      ("registered" in of && (near.has(of) || of.registered.includes(member) || of.routes.some(ledToItsVm)));
    const ranges = spec.podCidrs.map(parseRange);
    const own = prints.footprintOf(member);
    const isOver = own?.vms.length === 0 && !own.registered.some(({ state }) => state === "alive");
    const isOwn = (route: NodeRoute): boolean =>
      (isOver && prints.footprintOf(route) === own) || ledToItsVm(route);
    function mayBeOwn(route: NodeRoute): boolean {
      const cluster = prints.footprintOf(route);
      if (isOwn(route) || !inLife(route) || route.instance.project !== project) return false;
      if (cluster && isItself(cluster)) return true;
      // A cluster of which nothing is left but dead routes may be this one, under a prefix that its spec lacks.
      const isNobodys = !cluster?.bundles.length && !cluster?.vms.length && !prints.vmTagsOf(route)?.length;
      return (
        isNobodys &&
        route.network === spec.network &&
        (ranges.length > 0 ? ranges.some((range) => contains(range, route.destination)) : !cluster)
      );
    }
    const mayBeItself = (of: Life["of"]): boolean =>
      isItself(of) ||
      ("routes" in of && of.bundles.length + of.vms.length === 0 && of.routes.every(mayBeOwn));
    return {
      ownRoutes: unclaimed.filter(isOwn),
      holdings: (holdings.get(project) ?? []).filter((holding) => inLife(holding) && !holding.gke),
      routes: unclaimed.filter(mayBeOwn),
      wasAlone: (time) =>
        lives(project).every(
          ({ of, from, to, lastSign = Infinity }) =>
            time < from || time > to || lastSign < since || mayBeItself(of),
        ),
    };
  };
}
