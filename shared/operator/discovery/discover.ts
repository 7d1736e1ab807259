// Lists the clusters of some projects, and what each has. It only reads, and needs no deployment.
import { join } from "shlex";
import type { Footprint } from "../../footprints/footprints.js";
import { totalUsd } from "../../judge/price.js";
import { pathsOf } from "../../kinds/kind.js";
import { projectOf } from "../../names/links.js";
import { lastComponent } from "../../names/resource-names.js";
import { groupBy, sortedSet } from "../../runtime/collections.js";
import { memoize } from "../../runtime/memo.js";
import { type Host, openHost, readKnown } from "../planning/open-host.js";
import type { Reach } from "../planning/reach.js";
import { type FoundResource, foundRoute, listerOf } from "./resources.js";

/** In the order in which clusters are listed. */
const STATES: readonly Footprint["state"][] = ["dead", "unknown", "stopped", "live"];

export interface DiscoveredCluster
  extends Pick<Footprint, "name" | "project" | "manager" | "state" | "why" | "nodeTags" | "routePrefixes"> {
  /** Null when only labels are left of it. */
  network: string | null;
  registered: boolean;
  vms: number;
  /** What its resources cost. Its VMs are not among them. */
  monthlyUsd: number;
  /** The command that takes it further, if there is one. */
  next?: string;
  resources: FoundResource[];
}

export interface Discovery {
  clusters: DiscoveredCluster[];
  unattributed: FoundResource[];
  /** What could not be read in full. */
  unchecked: string[];
}

export interface Search {
  projects: string[];
  /** Whether there is a registry to read. */
  registered: boolean;
  /** Hears which host projects are still being read. */
  onProgress?(reading: string[]): void;
}

/** One cluster, as the host project that knows most about it sees it. */
export interface Sighting {
  footprint: Footprint;
  host: Host;
}

/** The projects whose networks its VMs and resources are on. */
function hostsUsedBy({ prints: { snapshot }, hostProject }: Host): string[] {
  const vms = [...(snapshot.census.listings.get(hostProject)?.byPath.values() ?? [])];
  const items = [...snapshot.items.values()].filter(({ ref }) => ref.project === hostProject);
  return [
    ...new Set(vms.flatMap(({ networks }) => networks)),
    ...items.flatMap(({ kind, resource }) => pathsOf(kind.uses(resource))),
  ].flatMap((path) => (path?.includes("/global/networks/") ? projectOf(path) : []));
}

/** A service project's rules and routes are in its host project, so that is opened too. */
export async function openHosts(reach: Reach, { projects, registered, onProgress }: Search): Promise<Host[]> {
  const reading = new Set<string>();
  const open = memoize(async (project: string): Promise<Host> => {
    onProgress?.([...reading.add(project)]);
    const host = await openHost(reach, await readKnown(reach, project, registered), []);
    reading.delete(project);
    onProgress?.([...reading]);
    return host;
  });
  const asked = await Promise.all(projects.map(open));
  return Promise.all(sortedSet([...projects, ...asked.flatMap(hostsUsedBy)]).map(open));
}

/**
 * The clusters in these projects or on their networks. Several hosts can see one cluster's load balancers and
 * disks. The host of its network decides, and otherwise the one that finds it most alive.
 */
export function sightingsIn(hosts: Host[], projects: string[]): Sighting[] {
  const isHome = ({ footprint: { network = "" }, host }: Sighting): boolean =>
    projectOf(network) === host.hostProject;
  const pathsIn = ({ footprint }: Sighting): string[] =>
    footprint.holdings.flatMap(({ items }) => items.map(({ path }) => path));
  const all = hosts.flatMap((host) => host.prints.clusters.map((footprint) => ({ footprint, host })));
  const sightings = all.filter(isHome);
  const taken = new Set(sightings.flatMap(pathsIn));
  const life = ({ footprint }: Sighting): number => STATES.indexOf(footprint.state);
  for (const away of all.filter((each) => !isHome(each)).sort((one, other) => life(other) - life(one))) {
    const paths = pathsIn(away);
    if (!paths.some((path) => taken.has(path))) sightings.push(away);
    for (const path of paths) taken.add(path);
  }
  return sightings.filter(({ footprint, host }) =>
    [footprint.project, host.hostProject].some((project) => projects.includes(project)),
  );
}

export function uncheckedIn(hosts: Host[]): string[] {
  return sortedSet(
    hosts.flatMap(({ prints, fleet }) => [
      ...prints.snapshot.gaps.map(({ listing, error }) => `${listing}: ${error.message}`),
      ...fleet.unreadable,
    ]),
  );
}

function isRegistered({ registered }: Footprint): boolean {
  return registered.some(({ state }) => state !== "deleted");
}

function nextCommand({ footprint, host }: Sighting, hasNamesake: boolean): string | undefined {
  const { name, manager, state, network, project } = footprint;
  if (manager === "gke" || state === "unknown") return undefined;
  if (isRegistered(footprint)) return join(["clusterwake", "status", name, "--project", project]);
  if (state !== "dead") return `clusterwake import --discover --project ${host.hostProject}`;
  const which = hasNamesake
    ? [`${project}/${name}`, ...(network ? ["--network", lastComponent(network)] : [])]
    : [name];
  return join(["clusterwake", "cleanup", ...which, "--project", host.hostProject]);
}

function unattributedIn(hosts: Host[], projects: string[], lister: typeof listerOf): FoundResource[] {
  const isTied = (path: string): boolean => hosts.some(({ prints }) => prints.at(path)?.footprint);
  const found = hosts.flatMap(({ prints, hostProject }) =>
    [
      ...lister(prints).unattributed(prints.unattributed),
      ...prints.snapshot.routes.filter((route) => !prints.footprintOf(route)).map(foundRoute),
    ].filter(({ resource }) => projects.includes(hostProject) && !isTied(resource)),
  );
  return [...new Map(found.map((each) => [each.resource, each])).values()];
}

export async function discover(reach: Reach, search: Search): Promise<Discovery> {
  const hosts = await openHosts(reach, search);
  const sightings = sightingsIn(hosts, search.projects);
  const lister = memoize(listerOf);
  const namesakes = groupBy(sightings, ({ footprint, host }) => [`${host.hostProject} ${footprint.name}`]);
  const clusters = [...namesakes.values()].flatMap((same) =>
    same.map((sighting): DiscoveredCluster => {
      const { footprint, host } = sighting;
      const { name, project, network = null, manager, state, why, nodeTags, routePrefixes } = footprint;
      const resources = [
        ...footprint.routes.map(foundRoute),
        ...lister(host.prints).tied(footprint.holdings),
      ];
      return {
        name,
        project,
        network,
        manager,
        state,
        why,
        registered: isRegistered(footprint),
        nodeTags,
        routePrefixes,
        vms: footprint.vms.length,
        monthlyUsd: totalUsd(resources),
        next: nextCommand(sighting, same.length > 1),
        resources,
      };
    }),
  );
  return {
    clusters: clusters.sort(
      (one, other) =>
        STATES.indexOf(one.state) - STATES.indexOf(other.state) ||
        other.monthlyUsd - one.monthlyUsd ||
        (one.name < other.name ? -1 : 1),
    ),
    unattributed: unattributedIn(hosts, search.projects, lister),
    unchecked: uncheckedIn(hosts),
  };
}
