// Which archived clusters have a say in what a look has found.
import { routeKeys } from "../clusters/archive.js";
import { tagKey } from "../clusters/claims.js";
import type { Fleet } from "../clusters/fleet.js";
import { keyOf } from "../clusters/record.js";
import type { Footprints } from "../footprints/footprints.js";
import { isTagTie } from "../footprints/ties.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { markedOwner } from "../kinds/owner-mark.js";
import { canonicalNetwork } from "../names/links.js";
import type { Firewall } from "../ports/compute/api.js";
import type { Services } from "../ports/services.js";
import { HOUR_MS } from "../runtime/clock.js";
import type { Ledger } from "./ledger.js";
import type { Recall } from "./watch-fleet.js";

/** Every cluster that shared a tag with one in teardown, at some time in a resource's life, must agree to its deletion. */
export function sharersIn({ holdings }: Footprints): Recall[] {
  return holdings
    .filter(
      ({ owners, provisioned, sort }) =>
        (provisioned || sort === "rule") && owners.some(({ state }) => state === "deleting"),
    )
    .flatMap(({ proof, madeAt }) =>
      proof
        .filter(isTagTie)
        .flatMap((tie) =>
          tie.tags
            .flat()
            .map((tag) => ({ key: tagKey(tie.network, tag), since: tie.madeAt ?? (madeAt || 0) })),
        ),
    );
}

export function claimantsOf(routes: NodeRoute[], ledger: Ledger, fleet: Fleet): Recall[] {
  return routes.flatMap((route) => {
    const { vmTags } = ledger.get(route.id) ?? {};
    const isFound = ({ claimOf }: Fleet): boolean => claimOf(route, vmTags).claimed;
    return isFound(fleet) ? [] : routeKeys(route, vmTags).map((key) => ({ key, isFound }));
  });
}

/** For the rules that no open cluster accounts for: those with a mark, and those made after `since`. */
function ownersOf(rules: Firewall[], fleet: Fleet, since: number): Recall[] {
  return rules.flatMap((rule) => {
    const owner = markedOwner(rule);
    if (owner) return fleet.membersOf(keyOf(owner)).length > 0 ? [] : { key: keyOf(owner) };
    const network = canonicalNetwork(rule.network) ?? "";
    const madeAt = Date.parse(rule.creationTimestamp ?? "");
    return (madeAt > since ? (rule.targetTags ?? []) : [])
      .filter((tag) => fleet.useOf(network, tag).members.every(({ state }) => state === "deleted"))
      .map((tag) => ({ key: tagKey(network, tag), since: madeAt }));
  });
}

/** Asking after every old dead route at every sweep would cost more than the archive saves, so that is done hourly. */
export function archivedWanted(
  { clock, settings }: Pick<Services, "clock" | "settings">,
  completedAt: string | undefined,
  rules: Map<string, Firewall>,
  { nodeRoutes, ledger }: { nodeRoutes: NodeRoute[]; ledger: Ledger },
  fleet: Fleet,
): Recall[] {
  const lastAt = Date.parse(completedAt ?? "") || 0;
  const since = lastAt - settings.graceSeconds * 1000 - HOUR_MS;
  const isNewHour = Math.floor(lastAt / HOUR_MS) !== Math.floor(clock.now() / HOUR_MS);
  const dead = nodeRoutes.filter(
    ({ id, dead }) => dead && (isNewHour || (ledger.get(id)?.deadSince ?? 0) > since),
  );
  return [...ownersOf([...rules.values()], fleet, since), ...claimantsOf(dead, ledger, fleet)];
}
