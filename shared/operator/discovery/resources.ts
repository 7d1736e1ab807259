// A footprint's resources as `discover` lists them: each with the evidence for it, and its price.
import type { Footprints, Holding } from "../../footprints/footprints.js";
import { isTagTie, type Tie, tagsIn } from "../../footprints/ties.js";
import { judge } from "../../judge/judge.js";
import { UNOWNED } from "../../judge/operator-policies.js";
import { type Price, pricesOf } from "../../judge/price.js";
import { type NodeRoute, routePath } from "../../kinds/node-route.js";
import { routes } from "../../kinds/routes.js";

export const DEAD_ROUTES = "Dead routes";

export interface FoundResource extends Price {
  resource: string;
  /** Its collection, like `forwardingRules`. */
  kind: string;
  /** What it is part of, for people. */
  group: string;
  /** What ties it to its cluster or, when nothing does, whether it is in use. */
  reason: string;
}

function evidenceOf(tie: Tie, { sort }: Holding): string {
  if (tie.by === "mark") return `it has clusterwake's mark for ${tie.key}`;
  if (!isTagTie(tie)) {
    const maker = tie.manager === "none" ? "a" : `the ${tie.manager}`;
    return `${sort === "api-server" ? "its load balancer" : "it"} has ${maker} ${tie.by} for ${tie.stem}`;
  }
  const tags = tagsIn([tie]).join(", ");
  if (tie.by === "vms") return `it ${sort === "machines" ? "makes" : "serves"} VMs with the tags ${tags}`;
  if (tie.by === "link") return `it is linked to a load balancer of ${tags}`;
  return `${sort === "anchor" || sort === "rule" ? "it" : `its rule ${tie.rule}`} targets ${tags}`;
}

/** A rule may target no tag, and two managers may give a load balancer the same name. */
function reasonFor(holding: Holding): string {
  const counts = (tie: Tie): boolean =>
    isTagTie(tie)
      ? tie.tags.length > 0
      : tie.by === "mark" || !tie.ordinary || tie.manager === holding.footprint?.manager;
  const tie = holding.ties.find(counts);
  return tie ? evidenceOf(tie, holding) : "it is a registered cluster's";
}

export function foundRoute(route: NodeRoute): FoundResource {
  const { dead, instance } = route;
  return {
    resource: routePath(route),
    kind: routes.name,
    group: dead ? DEAD_ROUTES : "Routes",
    reason: `it leads to VM ${instance.name}${dead ? ", which is missing" : ""}`,
  };
}

export interface Lister {
  tied(holdings: Holding[]): FoundResource[];
  unattributed(holdings: Holding[]): FoundResource[];
}

export function listerOf(prints: Footprints): Lister {
  // As if all of them went, so that a shared charge is spread over every forwarding rule that it covers.
  const priceOf = pricesOf([...prints.snapshot.items.values()], prints.snapshot);
  return {
    tied: (holdings) =>
      holdings.flatMap((holding) => {
        const about = { group: holding.title, reason: reasonFor(holding) };
        return holding.items.map((item) => ({
          resource: item.path,
          kind: item.kind.name,
          ...about,
          ...priceOf(item),
        }));
      }),
    unattributed: (holdings) =>
      judge(prints, holdings, { ...UNOWNED, limit: () => "nothing shows whose it is" }).map((finding) => ({
        resource: finding.path,
        kind: finding.kind.name,
        group: finding.holding.title,
        reason: finding.verdict === "list" ? `it is unused, and ${finding.reason}` : (finding.reason ?? ""),
        ...priceOf(finding),
      })),
  };
}
