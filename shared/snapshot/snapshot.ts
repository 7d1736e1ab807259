// All the reading that a judgement needs. What comes of it is plain data, with its gaps.
import { anchorNamed, partNamed } from "../kinds/controller-names.js";
import { firewalls } from "../kinds/firewalls.js";
import { instanceGroups } from "../kinds/groups.js";
import { type Kind, type Listed, listed, madeAt, pathsOf } from "../kinds/kind.js";
import { KINDS } from "../kinds/kinds.js";
import { type ManagedGroup, managedGroups, type Template } from "../kinds/managed-groups.js";
import { labelled } from "../kinds/managers.js";
import { type NodeRoute, type ParsedRoute, parseRoute } from "../kinds/node-route.js";
import { routes } from "../kinds/routes.js";
import { canonicalNetwork } from "../names/links.js";
import type { Route } from "../ports/compute/api.js";
import { failedWith } from "../ports/compute/errors.js";
import { groupBy, sortedSet } from "../runtime/collections.js";
import { memoize } from "../runtime/memo.js";
import { type Census, serviceProjectsOf, type Tagged, takeCensus } from "./census.js";
import { type Gap, intoGaps, perReader, type Reader, sortedGaps } from "./reader.js";

/** A managed group, with the tags and networks of its templates. */
export interface Group extends Tagged {
  /** How many VMs it wants. */
  size: number;
}

export interface Snapshot {
  hostProject: string;
  /** Those whose resources were listed. The census may have the VMs of more. */
  projects: string[];
  begunAt: number;
  /** Everything but VMs and node routes, by path, in the order of the kinds. */
  items: Map<string, Listed>;
  /** The items that use each path. */
  users: Map<string, Listed[]>;
  routes: NodeRoute[];
  census: Census;
  groups: Group[];
  /** The VMs in the instance groups that only they can tie to a cluster. */
  members: Map<string, string[]>;
  gaps: Gap[];
}

export interface Extent {
  /** The projects to list. Rules and routes are always the host's. */
  projects: string[];
  /** Adds the host and all of its service projects. */
  everywhere?: boolean;
  /** Kinds to list beside those that a cluster leaves. */
  alsoKinds?: readonly Kind[];
}

export interface RouteListing {
  begunAt: number;
  listedAt: number;
  nodeRoutes: NodeRoute[];
  others: Listed<Route>[];
  unreadable: Extract<ParsedRoute, { kind: "unreadable" }>[];
}

export const routesIn = perReader(async ({ compute, clock }, hostProject: string): Promise<RouteListing> => {
  const begunAt = clock.now();
  const others: Listed<Route>[] = [];
  const parsed = await compute.list(routes, hostProject, (route) => {
    const node = parseRoute(route, hostProject);
    if (node.kind !== "node") others.push(listed(routes, hostProject, route));
    return node;
  });
  return {
    begunAt,
    listedAt: clock.now(),
    nodeRoutes: parsed.filter((route) => route.kind === "node"),
    others,
    unreadable: parsed.filter((route) => route.kind === "unreadable"),
  };
});

const listingsOf = perReader(({ compute }, kind: Kind) =>
  memoize((project: string) => compute.list(kind, project, (resource) => listed(kind, project, resource))),
);

export function listKind<R extends object>(
  reader: Reader,
  kind: Kind<R>,
  project: string,
): Promise<Listed<R>[]> {
  return listingsOf(reader, kind)(project) as Promise<Listed<R>[]>;
}

function groupsIn(items: Snapshot["items"]): Group[] {
  return [...items.values()]
    .filter(({ kind }) => kind === managedGroups)
    .map((item): Group => {
      const { targetSize = 0 }: ManagedGroup = item.resource;
      const made = pathsOf(item.kind.uses(item.resource)).flatMap(
        (path) => (items.get(path)?.resource as Template | undefined)?.properties ?? [],
      );
      return {
        path: item.path,
        tags: sortedSet(made.flatMap(({ tags }) => tags?.items ?? [])),
        networks: made
          .flatMap(({ networkInterfaces = [] }) => networkInterfaces)
          .map(({ network }) => canonicalNetwork(network, item.ref.project)),
        label: made.map(({ labels }) => labelled(labels)).find(Boolean),
        madeAt: madeAt(item),
        size: targetSize,
      };
    });
}

/** Asking for members costs a call a group, so a group is passed over when rules prove it and its Services. */
function unprovenGroups(all: Listed[], users: Snapshot["users"]): Listed[] {
  const anchors = all.flatMap(({ kind, ref }) => (kind === firewalls && anchorNamed(ref.name)) || []);
  const proven = new Set(anchors.map(({ service, clusterId }) => service ?? clusterId));
  const lacksRule = ({ ref }: Listed): boolean => {
    const name = partNamed(ref.name);
    return name !== undefined && !name.ingress && !proven.has(name.service ?? name.clusterId);
  };
  return all.filter(
    (item) =>
      item.kind === instanceGroups &&
      item.kind.size?.(item.resource) &&
      partNamed(item.ref.name) &&
      [item, ...(users.get(item.path) ?? [])].some(lacksRule),
  );
}

/** A listing that fails is a gap, and is not thrown. */
export async function observe(reader: Reader, hostProject: string, extent: Extent): Promise<Snapshot> {
  const begunAt = reader.clock.now();
  const asking = serviceProjectsOf(reader, hostProject);
  const more = extent.everywhere ? [hostProject, ...((await asking).shared ?? [])] : [];
  const projects = sortedSet([...extent.projects, ...more]);
  const gaps: Gap[] = [];
  const kinds = [...new Set([...(extent.alsoKinds ?? []), ...KINDS])].filter((kind) => kind !== routes);
  const [routeListing, ...lists] = await Promise.all([
    routesIn(reader, hostProject).catch(intoGaps(gaps, hostProject, routes.name)),
    ...kinds.flatMap((kind) =>
      (kind.hostOnly ? [hostProject] : projects).map((project) =>
        listKind(reader, kind, project).catch(intoGaps(gaps, project, kind.name)),
      ),
    ),
  ]);
  const all = [...lists, routeListing?.others].flatMap((list): Listed[] => list ?? []);
  const items = new Map(all.map((item) => [item.path, item]));
  const users = groupBy(all, ({ kind, resource }) => [...new Set(pathsOf(kind.uses(resource)))]);
  const members: Snapshot["members"] = new Map();
  const listMembers = ({ ref, path }: Listed): Promise<unknown> =>
    reader.compute.listMembers(ref).then(
      (vms) => members.set(path, vms),
      (error: unknown) =>
        failedWith(error, "not-found") || intoGaps(gaps, ref.project, ref.collection.name)(error),
    );
  // VMs come before their load balancers, so a later listing has those of every load balancer that was seen.
  const [census] = await Promise.all([
    takeCensus(reader, hostProject, projects),
    ...unprovenGroups(all, users).map(listMembers),
  ]);
  return {
    hostProject,
    projects,
    begunAt,
    items,
    users,
    routes: routeListing?.nodeRoutes ?? [],
    census,
    groups: groupsIn(items),
    members,
    gaps: sortedGaps([...gaps, ...census.gaps]),
  };
}

/** Whether a complete listing of the path's collection lacks it. */
export function isKnownGone({ items, projects, hostProject, gaps }: Snapshot, path: string): boolean {
  const [, project = "", ...rest] = path.split("/");
  const kind = KINDS.find(({ name }) => name === rest.at(-2));
  const wasListed = kind && (kind.hostOnly ? project === hostProject : projects.includes(project));
  return (
    Boolean(wasListed) &&
    !items.has(path) &&
    !gaps.some((gap) => gap.project === project && gap.collection === kind?.name)
  );
}
