import { HOLDER_KINDS, type HolderKind, subnets, vms } from "../../kinds/holders.js";
import { type Listed, listed, pathsOf } from "../../kinds/kind.js";
import { KINDS } from "../../kinds/kinds.js";
import type { NodeRoute } from "../../kinds/node-route.js";
import { isStatic, routes } from "../../kinds/routes.js";
import { type NetworkRef, networkPath } from "../../names/links.js";
import { type Network, networks } from "../../ports/compute/api.js";
import { computeFailure } from "../../ports/compute/errors.js";
import { globalRef } from "../../ports/compute/refs.js";
import { groupBy } from "../../runtime/collections.js";
import { SERVICE_PROJECTS } from "../../snapshot/census.js";
import { type Gap, intoGaps, sortedGaps } from "../../snapshot/reader.js";
import { listKind } from "../../snapshot/snapshot.js";
import { type Host, type Known, openHost } from "../planning/open-host.js";
import { type Reach, readerFor } from "../planning/reach.js";

interface Candidate extends Listed {
  /** The paths that it keeps from being deleted. */
  uses: string[];
  nodeRoute?: NodeRoute;
}

export interface Held extends Candidate {
  /** The network, or a holder of it, that this uses. */
  held: string;
}

export interface Peering {
  name?: string;
  network?: string;
  /** What this side asks for. The one in `connectionStatus` is in force. */
  updateStrategy?: string;
  connectionStatus?: { updateStrategy?: string };
}

interface PeeredNetwork extends Network {
  peerings?: Peering[];
}

export interface Search {
  /** Empty when it could not be read. */
  network: PeeredNetwork;
  /** Each comes before whatever it uses. */
  found: Held[];
  /** The listings that may hide a holder. */
  gaps: Gap[];
  host: Host;
}

const GENERATED_ROUTE = /^default-route-(r-)?[0-9a-f]{16}$/;

/** Compute deletes these with the network, and most of them in no other way. */
function goesWithNetwork({ kind, ref, resource }: Candidate, network: Network): boolean {
  if (kind.name === routes.name) return !isStatic(resource) || GENERATED_ROUTE.test(ref.name);
  return kind === subnets && network.autoCreateSubnetworks === true && ref.name === network.name;
}

function candidateOf(item: Listed): Candidate {
  return { ...item, uses: pathsOf(item.kind.uses(item.resource)) };
}

/** Whatever uses one of the roots, or uses something that does. */
function holdersOf(roots: string[], candidates: Candidate[]): Held[] {
  const users = groupBy(candidates, ({ uses }) => uses);
  const found = new Map<string, Held>();
  // A set's iteration takes in what is added meanwhile, so the nearest reason is found first.
  const held = new Set(roots);
  for (const path of held) {
    for (const user of users.get(path) ?? []) {
      if (!found.has(user.path)) found.set(user.path, { ...user, held: path });
      held.add(user.path);
    }
  }
  const ordered: Held[] = [];
  function take({ path }: Candidate): void {
    const holder = found.get(path);
    if (!holder) return;
    found.delete(path);
    users.get(path)?.forEach(take);
    ordered.push(holder);
  }
  const byKind = groupBy(candidates, ({ kind }) => [kind.name]);
  for (const kind of HOLDER_KINDS) byKind.get(kind.name)?.forEach(take);
  return ordered;
}

/** A listing that fails hides only its own resources. Throws if the network does not exist. */
export async function searchHolders(reach: Reach, known: Known, ref: NetworkRef): Promise<Search> {
  const path = networkPath(ref);
  const gaps: Gap[] = [];
  const network: PeeredNetwork = await readerFor(reach, [ref.project])
    .compute.get(globalRef(networks, ref.project, ref.name))
    .catch((thrown: unknown) => {
      const error = computeFailure(thrown);
      if (error.reason.endsWith("not-found"))
        throw new Error(`${path} does not exist; check the network's name and --project`);
      gaps.push({ listing: path, project: ref.project, collection: networks.name, error });
      return {};
    });
  const beyondClusters = HOLDER_KINDS.filter((kind) => !KINDS.some(({ name }) => name === kind.name));
  const host = await openHost(
    reach,
    known,
    beyondClusters.filter((kind) => kind !== vms && !kind.through),
  );
  const { snapshot } = host.prints;
  async function listAll(kinds: HolderKind[]): Promise<Candidate[]> {
    const listings = kinds.flatMap((kind) =>
      (kind.hostOnly ? [ref.project] : snapshot.projects).map((project) =>
        listKind(host.reader, kind, project).catch(intoGaps(gaps, project, kind.name)),
      ),
    );
    return (await Promise.all(listings)).flatMap((items = []) => items.map(candidateOf));
  }

  const roots = [path, ...pathsOf(network.subnetworks)];
  const candidates = [
    ...snapshot.routes.map((nodeRoute) => ({
      ...candidateOf(listed(routes, ref.project, nodeRoute)),
      nodeRoute,
    })),
    ...[...snapshot.items.values()]
      .filter(({ kind }) => HOLDER_KINDS.some(({ name }) => name === kind.name))
      .map(candidateOf),
    // The snapshot does not keep a VM's subnetworks.
    ...(await listAll([vms])),
  ];
  const present = new Set(holdersOf(roots, candidates).map(({ kind }) => kind.name));
  const canHold = ({ through }: HolderKind): boolean => through?.some((name) => present.has(name)) ?? true;
  const more = await listAll(beyondClusters.filter((kind) => kind.through && canHold(kind)));
  const hiding = [
    SERVICE_PROJECTS,
    ...HOLDER_KINDS.filter((kind) => kind !== vms && canHold(kind)).map(({ name }) => name),
  ];
  return {
    network,
    found: holdersOf(roots, [...candidates, ...more]).filter((each) => !goesWithNetwork(each, network)),
    gaps: sortedGaps([...gaps, ...snapshot.gaps.filter(({ collection }) => hiding.includes(collection))]),
    host,
  };
}
