// While an ended cluster is occupied, or may be, nothing of it goes but its dead routes.

import type { Obstacle } from "../clusters/blockers.js";
import { obstacleOf } from "../clusters/blockers.js";
import type { Member } from "../clusters/fleet.js";
import type { Footprints } from "../footprints/footprints.js";
import { occupantsOf } from "../footprints/occupancy.js";
import { firewalls } from "../kinds/firewalls.js";
import { instanceTemplates, managedGroups } from "../kinds/managed-groups.js";
import { routes } from "../kinds/routes.js";
import { instances } from "../ports/compute/api.js";
import type { Census, Tagged } from "../snapshot/census.js";
import { nameAll, SERVICE_PROJECTS } from "../snapshot/census.js";
import type { Gap } from "../snapshot/reader.js";

const MACHINES = [instances, managedGroups, instanceTemplates].map(({ name }) => name);

export interface Hold {
  /** A VM, a managed group, or a listing that failed. */
  resource: string;
  obstacle: Obstacle;
}

/** The listings that matter to this cluster. When even its rules cannot be listed, that is all there is to say. */
export function gapsOf({ project }: Member, gaps: Gap[]): Gap[] {
  const ofHost = gaps.filter(({ collection }) => collection === routes.name || collection === firewalls.name);
  if (ofHost.some(({ collection }) => collection === firewalls.name)) return ofHost;
  return gaps.filter(
    (gap) => ofHost.includes(gap) || (gap.project === project && gap.collection !== SERVICE_PROJECTS),
  );
}

function occupiedBy(occupants: Tagged[]): Obstacle {
  const vms = occupants.filter(({ path }) => path.includes("/instances/"));
  const message =
    vms.length > 0
      ? `The cluster still has ${nameAll(vms)}, so only its dead routes are deleted. The rest goes once it has no VM.`
      : `The ${nameAll(occupants, "managed group")} would make VMs for the cluster, so only its dead routes are deleted.`;
  return { reason: "vm-exists", message };
}

/** A last check gives a `census` that is newer than the snapshot's. */
export function holdsOn(member: Member, prints: Footprints, census?: Census): Hold[] {
  const occupants = occupantsOf(member, prints, census ?? prints.snapshot.census);
  return [
    ...occupants.slice(0, 1).map(({ path }) => ({ resource: path, obstacle: occupiedBy(occupants) })),
    ...gapsOf(member, (census ?? prints.snapshot).gaps)
      .filter(({ collection }) => MACHINES.includes(collection) || collection === firewalls.name)
      .map(({ listing, error }) => ({ resource: listing, obstacle: obstacleOf(error) })),
  ];
}
