// What `apply` and `cleanup` may delete. No record says that these clusters have ended, so they ask for more than a teardown.
import type { Fleet } from "../clusters/fleet.js";
import type { Footprint, Holding } from "../footprints/footprints.js";
import { ownership } from "../footprints/owners.js";
import { tagsIn } from "../footprints/ties.js";
import type { Disk } from "../kinds/disks.js";
import { sortedSet } from "../runtime/collections.js";
import type { Policy } from "./judge.js";
import { ONLY_LISTED, rulesOf, serviceLimit } from "./limits.js";

export interface Cleanup {
  /** The clusters, as `project/name`, that the operator knows to be dead although they are `stopped`. */
  assumeDead: string[];
  /** Disks are deleted too, each after its snapshot. */
  disks: boolean;
}

/** An operator's word cannot outweigh a VM, a managed group or the registry. */
export function canBeAssumedDead({ state, vms, groups, registered }: Footprint): boolean {
  return state === "stopped" && vms.length + groups.length + registered.length === 0;
}

export function whyNotDead(
  footprint: Footprint,
  { assumeDead }: Pick<Cleanup, "assumeDead">,
): string | undefined {
  const { state, why, project, name, manager } = footprint;
  if (manager === "gke") return "it is GKE's";
  const isAssumed = assumeDead.includes(`${project}/${name}`) && canBeAssumedDead(footprint);
  return state === "dead" || isAssumed ? undefined : `it belongs to ${name}, and ${why}`;
}

/** Empty for anything but a disk. */
export function diskOf({ sort, items }: Holding): Disk {
  return (sort === "disk" && items[0]?.resource) || {};
}

/** Every sign that a cluster may not have ended counts. */
function operatorVeto(holding: Holding, fleet: Fleet, assumeDead: string[]): string | undefined {
  const { footprint, ties, network, items } = holding;
  if (fleet.unreadable.length > 0)
    return "a cluster's record could not be read, and it may be that cluster's";
  const untargeted = holding.provisioned && rulesOf(holding).find(({ tags }) => tags.length === 0);
  if (untargeted) return `its rule ${untargeted.rule} targets no tag, so nothing shows whose it is`;
  const tags = sortedSet([...tagsIn(ties), ...(footprint?.nodeTags ?? [])]);
  for (const tag of tags) {
    const owner = fleet
      .useOf(network ?? footprint?.network, tag)
      .members.find(({ state }) => state !== "deleted");
    if (owner) return `the tag ${tag} belongs to ${owner.key}, which is ${owner.exemption ?? owner.state}`;
  }
  const namesakes = (footprint ? fleet.named(footprint.name) : []).filter(
    ({ project }) => project === items[0]?.ref.project,
  );
  // The fleet may be later than the holding's, and know of more owners.
  const { owners } = ownership(fleet)(holding);
  const owner = [...holding.owners, ...owners, ...namesakes].find(({ state }) => state !== "deleted");
  if (owner) return `it belongs to ${owner.key}, which is ${owner.exemption ?? owner.state}`;
  if (diskOf(holding).users?.length) return "it is attached to a VM";
  return footprint && whyNotDead(footprint, { assumeDead });
}

/** For `plan` and `apply`: the Services that no cluster answers for. */
export const UNOWNED: Policy = {
  veto: (holding, fleet) => operatorVeto(holding, fleet, []),
  limit: serviceLimit,
  // On any network: a VM that has its tags anywhere may mean that it lives.
  search: (holding) => ({
    tags: sortedSet([...tagsIn(rulesOf(holding)), ...(holding.footprint?.nodeTags ?? [])]),
    anySize: true,
  }),
  heeds: () => true,
  // No ledger will remember the rule. An address holds up nothing else.
  outlives: (_anchor, { kind }) => !kind.users,
};

function diskLimit(holding: Holding, isManagers: boolean, asked: boolean): string | undefined {
  if (!holding.provisioned && !isManagers) return "neither Kubernetes nor its manager made it";
  const { sha256, kmsKeyName } = diskOf(holding).diskEncryptionKey ?? {};
  if (sha256 && !kmsKeyName) return "it cannot be snapshotted without its customer-supplied key";
  return asked ? undefined : "disks are deleted only with --disks snapshot";
}

/** For `cleanup`: all that Kubernetes, its manager or clusterwake made for a dead cluster. */
export function cleanupPolicy({ assumeDead, disks }: Cleanup): Policy {
  return {
    ...UNOWNED,
    rulesLast: true,
    veto: (holding, fleet) => operatorVeto(holding, fleet, assumeDead),
    limit(holding) {
      const { sort, ties, footprint, clusterIds } = holding;
      if (!footprint) return "nothing in Compute shows whose it is";
      const isManagers = ties.some(
        (tie) =>
          tie.by === "mark" || tie.by === "label" || (tie.by === "name" && tie.manager === footprint.manager),
      );
      if (sort === "rule")
        return isManagers
          ? undefined
          : "its name is neither Kubernetes' nor its manager's, so it may be Terraform's";
      if (sort === "disk") return diskLimit(holding, isManagers, disks);
      if (sort === "shared" && clusterIds.length === 0)
        return "its cluster ID is empty, so unrelated clusters may share it";
      return sort === "machines" || sort === "router" ? ONLY_LISTED[sort] : undefined;
    },
  };
}
