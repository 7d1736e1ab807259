// Says who still uses each holder. Compute refuses to delete little of what a VM relies on, so while a VM is on the
// network, a holder counts as used unless it is plain that no VM can be using it.

import { subnets, vms } from "../../kinds/holders.js";
import { type Link, type Listed, pathsOf } from "../../kinds/kind.js";
import { instanceTemplates, type ManagedGroup, managedGroups } from "../../kinds/managed-groups.js";
import type { Instance } from "../../ports/compute/api.js";
import { groupBy } from "../../runtime/collections.js";
import { nameAll } from "../../snapshot/census.js";
import type { Held } from "./search.js";

export interface Surroundings {
  /** By path. A holder's traffic can pass through parts that hold no network. */
  items: Map<string, Listed>;
  /** Some project's VMs could not be listed. */
  vmsUnlisted: boolean;
  /** The cluster that owns a holder, in words, if that cluster may be alive. */
  livingOwnerOf(holder: Held): string | undefined;
}

/** In words that follow "used by". */
export interface Users {
  /** By path. */
  users: Map<string, string>;
  /** The users of what serves the whole network. */
  anyVm: string | undefined;
}

/** Each of `holders` must come before whatever it uses. */
export function usersOf(holders: Held[], { items, vmsUnlisted, livingOwnerOf }: Surroundings): Users {
  const byPath = new Map(holders.map((holder) => [holder.path, holder]));
  const onNetwork = holders.filter(({ kind }) => kind === vms);
  const byTag = groupBy(onNetwork, ({ resource }) => (resource as Instance).tags?.items ?? []);
  const byLink = groupBy(onNetwork, ({ uses }) => [...new Set(uses)]);
  const named = (found: Held[] = []): string | undefined =>
    found.length > 0 ? nameAll(found) : vmsUnlisted ? "any VM that could not be listed" : undefined;
  const anyVm = named(onNetwork);

  /** What cannot be followed may lead to any VM. */
  function vmsBehind(links: Link[]): string | undefined {
    const found = pathsOf(links).map((path) => byPath.get(path) ?? items.get(path));
    return found.map((item) => (item ? vmsUsing(item) : anyVm)).find(Boolean);
  }

  function vmsUsing({
    kind,
    ref,
    path,
    resource,
    nodeRoute,
  }: Listed & Pick<Held, "nodeRoute">): string | undefined {
    const { targetTags, tags = targetTags } = resource as { targetTags?: string[]; tags?: string[] };
    if (kind === vms) return nameAll([{ path }]);
    if (nodeRoute) return nodeRoute.dead ? undefined : `VM ${nodeRoute.instance.name}`;
    if (kind === subnets) return named(byLink.get(path));
    if (kind === managedGroups)
      return (resource as ManagedGroup).targetSize ? "its VMs" : vmsBehind(kind.uses(resource));
    if (kind === instanceTemplates) return undefined;
    if (kind.size) return kind.size(resource) > 0 ? "its VMs" : undefined;
    if (kind.users) return ref.scope === "global" ? anyVm : vmsBehind(kind.users(resource));
    if (kind.backends) return vmsBehind(kind.backends(resource));
    return tags?.length ? named([...new Set(tags.flatMap((tag) => byTag.get(tag) ?? []))]) : anyVm;
  }

  const users = new Map<string, string>();
  for (const holder of holders) {
    const user = vmsUsing(holder) ?? livingOwnerOf(holder) ?? users.get(holder.path);
    if (!user) continue;
    users.set(holder.path, user);
    // Compute would refuse to delete what this uses.
    for (const used of holder.uses) if (!users.has(used)) users.set(used, user);
  }
  return { users, anyVm };
}
