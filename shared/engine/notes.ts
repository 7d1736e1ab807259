// What the ledger learns from each look. Whoever acts on the look saves it first.

import { createHash } from "node:crypto";
import type { Footprints } from "../footprints/footprints.js";
import { isTagTie } from "../footprints/ties.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { instancePath } from "../names/links.js";
import { lacksAccess } from "../ports/compute/errors.js";
import { vmAt } from "../snapshot/census.js";
import type { RouteListing, Snapshot } from "../snapshot/snapshot.js";
import type { Ledger } from "./ledger.js";
import { VM_IS_BACK } from "./ledger.js";

const ROUTE_RETURNS_WITHIN_MS = 86_400_000;

function idOfName(routeName: string): string {
  return String(createHash("sha256").update(routeName).digest().readBigUInt64BE());
}

/** A controller that still runs makes a deleted route again, under its name. That one inherits these tags. */
export function noteName(route: NodeRoute, vmTags: string[], now: number, ledger: Ledger): void {
  const id = idOfName(route.name);
  if (!ledger.get(id)) ledger.amend(id, { vmTags, routeId: route.id, until: now + ROUTE_RETURNS_WITHIN_MS });
}

/** Starts and ends grace periods. Returns the routes that have died since the last listing. */
export function noteRoutes({ nodeRoutes, begunAt, listedAt }: RouteListing, ledger: Ledger): NodeRoute[] {
  const ids = new Set(nodeRoutes.map(({ id }) => id));
  ledger.forget(begunAt, (id, { project, until = 0 }) => !project && until < listedAt && !ids.has(id));
  // Another worker may have seen a route die since our listing began.
  const wasDead = ({ id }: NodeRoute): boolean => (ledger.get(id)?.deadSince ?? Infinity) <= begunAt;
  for (const { id } of nodeRoutes.filter((route) => !route.dead && wasDead(route)))
    ledger.amend(id, VM_IS_BACK);
  const newlyDead = nodeRoutes.filter(({ id, dead }) => dead && ledger.get(id)?.deadSince === undefined);
  for (const { id, name } of newlyDead) {
    const { vmTags, routeId } = ledger.get(id) ?? ledger.get(idOfName(name)) ?? {};
    ledger.amend(id, { deadSince: listedAt, vmTags: routeId === id ? undefined : vmTags });
  }
  return newlyDead;
}

/** A dead route's VM can no longer say whose it was, so its tags are noted while it lives. */
export function noteVms({ routes, census, begunAt }: Snapshot, ledger: Ledger): void {
  const refused = new Set(census.gaps.flatMap(({ project, error }) => (lacksAccess(error) ? project : [])));
  for (const { id, instance } of routes.filter(({ dead }) => !dead)) {
    const vm = vmAt(census, instancePath(instance));
    const { goneSince = begunAt, vmTags = [] } = ledger.get(id) ?? {};
    if (!vm) ledger.amend(id, { goneSince });
    else if (vm !== "unknown") ledger.amend(id, { vmTags: vm.tags, goneSince: undefined });
    // Looking again at every sweep would only be refused again.
    else if (refused.has(instance.project)) ledger.amend(id, { vmTags });
  }
}

/** Another tool may remove a rule, and VMs go before their load balancers, so each tie is noted while it shows. */
export function noteTies({ holdings, snapshot }: Footprints, ledger: Ledger): void {
  const { items, gaps, projects, hostProject, begunAt } = snapshot;
  for (const { sort, ties, items: own, footprint, owners, proved } of holdings) {
    // What has left its cluster is noted too, or the old tie would come back once the new VMs had gone.
    const matters = footprint || owners.length > 0 || own.some(({ resource }) => ledger.get(resource.id));
    if (!matters || sort === "rule" || sort === "machines") continue;
    const perishable = ties.filter(isTagTie).filter(({ by }) => sort !== "anchor" || by !== "rule");
    if (perishable.length === 0 && !proved) continue;
    for (const { ref, resource } of own)
      ledger.amend(resource.id ?? "", {
        project: ref.project,
        ties: perishable,
        proved: proved || undefined,
      });
  }
  const ids = new Set([...items.values()].map(({ resource }) => resource.id));
  const whole = projects.filter(
    (project) => !gaps.some((gap) => gap.project === project || gap.project === hostProject),
  );
  ledger.forget(begunAt, (id, { project = "" }) => whole.includes(project) && !ids.has(id));
}
