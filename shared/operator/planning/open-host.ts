// Opens a host project for an operator: what Firestore knows of it, and what Compute shows. Nothing is written.

import pLimit from "p-limit";
import { type Fleet, fleetOf } from "../../clusters/fleet.js";
import type { ClusterRecord } from "../../clusters/record.js";
import { loadLedger } from "../../engine/ledger.js";
import { listClusters, listHost } from "../../engine/repository.js";
import { networkOfSubnetwork, placedOn } from "../../engine/subnetworks.js";
import { type Footprints, footprintsOf } from "../../footprints/footprints.js";
import type { Remembered } from "../../footprints/ties.js";
import { FRONT_END_USERS } from "../../kinds/holders.js";
import type { Kind } from "../../kinds/kind.js";
import { computeFailure } from "../../ports/compute/errors.js";
import { QUERIES } from "../../ports/store/queries.js";
import { memoize } from "../../runtime/memo.js";
import { serviceProjectsOf } from "../../snapshot/census.js";
import type { Reader } from "../../snapshot/reader.js";
import { observe } from "../../snapshot/snapshot.js";
import { type Reach, readerFor } from "./reach.js";

/** The clusters on a host project's networks, and what the sweeps remember of them. */
export interface Known {
  hostProject: string;
  records: ClusterRecord[];
  /** With the open clusters of other host projects too, whose disks and load balancers may be in a project that is listed. */
  fleet: Fleet;
  remembered: Remembered;
}

export interface Host extends Known {
  reader: Reader;
  prints: Footprints;
}

/** Without a registry, only the `given` clusters are known. A network that no function has looked up yet is looked up here. */
export async function readKnown(
  reach: Reach,
  hostProject: string,
  registered: boolean,
  given: ClusterRecord[] = [],
): Promise<Known> {
  const { store, settings } = reach.services;
  const [{ clusters = [], unreadable = [] } = {}, open, ledger] = registered
    ? await Promise.all([
        listHost(store, hostProject),
        listClusters(store, QUERIES.openClusters()),
        loadLedger(reach.services, hostProject),
      ])
    : [];
  const isHere = ({ hostProjects }: ClusterRecord): boolean => hostProjects.includes(hostProject);
  const elsewhere = [...(open?.clusters ?? []).map(({ value }) => value), ...given].filter(
    (each) => !isHere(each),
  );
  const { compute } = readerFor(reach, [hostProject]);
  const lookUp = memoize((subnetwork: string) =>
    networkOfSubnetwork(compute, subnetwork).catch(computeFailure),
  );
  const records = await pLimit(settings.concurrency).map(
    [...clusters.map(({ value }) => value), ...given.filter(isHere)],
    async (record) => {
      const { network, subnetwork } = record.current.spec ?? {};
      const found = !network && subnetwork ? await lookUp(subnetwork) : undefined;
      return !found || found instanceof Error
        ? record
        : { ...record, current: placedOn(record.current, found) };
    },
  );
  const fleet = fleetOf([...records, ...elsewhere], {
    unreadable,
    allowedProjects: reach.restricted ? settings.projects : undefined,
  });
  return { hostProject, records, fleet, remembered: (id) => ledger?.get(id) };
}

/** Lists the host and its service projects. A listing that fails is a gap in the snapshot, and is not thrown. */
export async function openHost(
  reach: Reach,
  known: Known,
  alsoKinds: readonly Kind[] = FRONT_END_USERS,
): Promise<Host> {
  const { hostProject, fleet, remembered } = known;
  const { shared = [] } = await serviceProjectsOf(readerFor(reach, [hostProject]), hostProject);
  const reader = readerFor(reach, [hostProject, ...shared]);
  const snapshot = await observe(reader, hostProject, { projects: [], everywhere: true, alsoKinds });
  return { ...known, reader, prints: footprintsOf(snapshot, fleet, remembered) };
}
