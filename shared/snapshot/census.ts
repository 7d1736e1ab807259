// The VMs that can use a host project's networks.

import { labelled, type Naming } from "../kinds/managers.js";
import type { NodeRoute } from "../kinds/node-route.js";
import { canonicalNetwork, instancePath, projectOf } from "../names/links.js";
import { lastComponent } from "../names/resource-names.js";
import { type Instance, instances } from "../ports/compute/api.js";
import { failedWith } from "../ports/compute/errors.js";
import { parseLink } from "../ports/compute/refs.js";
import { groupBy, sortedSet } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { type Gap, intoGaps, perReader, type Reader, sortedGaps } from "./reader.js";

const MAX_NAMED = 5;
const NOT_RUNNING = ["STOPPED", "SUSPENDED", "TERMINATED"];
export const SERVICE_PROJECTS = "serviceProjects";

/** A VM, or a managed group as the maker of such VMs. */
export interface Tagged {
  path: string;
  tags: string[];
  networks: (string | undefined)[];
  label: Naming | undefined;
  madeAt: number;
}

export interface Vm extends Tagged {
  running: boolean;
}

interface VmListing {
  byPath: Map<string, Vm>;
  byTag: Map<string, Vm[]>;
}

export interface Census {
  /** By project. Stopped VMs are there too. */
  listings: Map<string, VmListing>;
  gaps: Gap[];
  /** These are all of the projects that can use the host's networks. */
  everywhere: boolean;
}

const vmsIn = perReader(async ({ compute }, project: string): Promise<VmListing> => {
  // The VMs of a cluster are alike, so they share these values. That matters at 100,000 VMs.
  const listOf = memoize((joined: string) => (joined === "" ? [] : joined.split(" ")));
  const networksOf = memoize((links: string) => listOf(links).map((link) => canonicalNetwork(link, project)));
  const labelOf = memoize((labels: string) => labelled(JSON.parse(labels)));
  const vms = await compute.list(instances, project, (vm: Instance): Vm => {
    const { selfLink, name, tags, labels, networkInterfaces = [], creationTimestamp = "", status = "" } = vm;
    return {
      path: ["projects", project, parseLink(selfLink)?.scope, "instances", name].join("/"),
      tags: listOf(tags?.items?.join(" ") ?? ""),
      networks: networksOf(networkInterfaces.map(({ network }) => network).join(" ")),
      label: labels && labelOf(JSON.stringify(labels)),
      madeAt: Date.parse(creationTimestamp),
      running: !NOT_RUNNING.includes(status),
    };
  });
  return { byPath: new Map(vms.map((vm) => [vm.path, vm])), byTag: groupBy(vms, ({ tags }) => tags) };
});

/** `shared` is absent for a project that is not the host of a Shared VPC, or when that is not known. */
export const serviceProjectsOf = perReader(
  async ({ compute }, hostProject: string): Promise<{ shared?: string[]; gaps: Gap[] }> => {
    const gaps: Gap[] = [];
    const shared = await compute.listServiceProjects(hostProject).catch((error: unknown) =>
      // Compute refuses the question as `invalid` for a project that is no host.
      failedWith(error, "invalid") ? undefined : intoGaps(gaps, hostProject, SERVICE_PROJECTS)(error),
    );
    return { shared, gaps };
  },
);

/** Lists the host project, its service projects and `others`. A failure is a gap, and is not thrown. */
export async function takeCensus(reader: Reader, hostProject: string, others: string[]): Promise<Census> {
  const { shared, gaps: unknown } = await serviceProjectsOf(reader, hostProject);
  const projects = sortedSet([hostProject, ...others, ...(shared ?? [])]);
  const gaps = [...unknown];
  const found = await Promise.all(
    projects.map((project) => vmsIn(reader, project).catch(intoGaps(gaps, project, instances.name))),
  );
  return {
    listings: new Map(projects.flatMap((project, index) => (found[index] ? [[project, found[index]]] : []))),
    gaps: sortedGaps(gaps),
    everywhere: gaps.length === 0 && (shared !== undefined || projects.length === 1),
  };
}

/** Undefined when the VM does not exist, and `unknown` when its project was not listed. */
export function vmAt({ listings }: Census, path: string): Vm | "unknown" | undefined {
  const listing = listings.get(projectOf(path));
  return listing ? listing.byPath.get(path) : "unknown";
}

/** Only Compute's warning makes a route dead, and that lags behind its VM. */
export function lacksVm(census: Census, { dead, instance }: NodeRoute): boolean {
  return dead || !vmAt(census, instancePath(instance));
}

export function existingVms(census: Census, paths: string[]): Vm[] {
  return paths.map((path) => vmAt(census, path)).filter((vm) => typeof vm === "object");
}

export function allVms({ listings }: Census): Vm[] {
  return [...listings.values()].flatMap(({ byPath }) => [...byPath.values()]);
}

export interface VmSearch {
  tags: string[];
  /** Default: any. */
  network?: string;
  /** Default: any. */
  project?: string;
  /** A managed group counts even when it is scaled to zero. */
  anySize?: true;
}

function fits({ tags, network, project }: VmSearch, candidate: Tagged): boolean {
  return (
    (network === undefined || candidate.networks.includes(network)) &&
    (project === undefined || projectOf(candidate.path) === project) &&
    candidate.tags.some((tag) => tags.includes(tag))
  );
}

/** The VMs that have any of the tags. */
export function vmsWith({ listings }: Census, search: VmSearch): Vm[] {
  const tagged = [...listings.values()].flatMap(({ byTag }) =>
    search.tags.flatMap((tag) => byTag.get(tag) ?? []),
  );
  return [...new Set(tagged)].filter((vm) => fits(search, vm));
}

/** Like `VM a` or `VMs a, b and 3 more`. */
export function nameAll(things: { path: string }[], noun: string = "VM"): string {
  const names = things.map(({ path }) => lastComponent(path)).sort();
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return `${noun}${names.length === 1 ? "" : "s"} ${names.slice(0, MAX_NAMED).join(", ")}${more}`;
}

/** The managed groups that would make such VMs. */
export function groupsWanting(groups: (Tagged & { size: number })[], search: VmSearch): Tagged[] {
  return groups.filter((group) => (group.size > 0 || search.anySize) && fits(search, group));
}
