// Sorts a snapshot's resources into bundles: things that have one owner, and go together or not at all.
import { type Address, addresses } from "../kinds/addresses.js";
import { anchorNamed, described, type PartName, partNamed, shortId } from "../kinds/controller-names.js";
import { type Disk, disks } from "../kinds/disks.js";
import { firewalls } from "../kinds/firewalls.js";
import { forwardingRules } from "../kinds/forwarding-rules.js";
import { networkEndpointGroups } from "../kinds/groups.js";
import { type Listed, pathsOf } from "../kinds/kind.js";
import { LOAD_BALANCER_KINDS } from "../kinds/kinds.js";
import { instanceTemplates, managedGroups } from "../kinds/managed-groups.js";
import { labelled, named } from "../kinds/managers.js";
import { markedOwner } from "../kinds/owner-mark.js";
import { sslCertificates } from "../kinds/proxies.js";
import { routers } from "../kinds/routers.js";
import type { Firewall } from "../ports/compute/api.js";
import { components, groupBy, sortedSet } from "../runtime/collections.js";
import type { Snapshot } from "../snapshot/snapshot.js";

export type Sort =
  /** One Service's own parts. */
  | "service"
  /** One part that a cluster's Services share. */
  | "shared"
  /** All the Ingresses of one cluster, since they share their backends. */
  | "ingress"
  /** An endpoint group under a name that a user chose. */
  | "endpoints"
  | "api-server"
  /** A firewall rule that a controller named, and that so proves whose some parts are. */
  | "anchor"
  /** Any other firewall rule. */
  | "rule"
  | "disk"
  | "router"
  /** A managed group or a template. */
  | "machines";

export interface Bundle {
  sort: Sort;
  /** In an order of deletion. */
  items: Listed[];
  /** The rules that are there for it. */
  anchors: Listed<Firewall>[];
  /** What the names of a Service's parts and rules have in common. */
  service?: string;
  /** The cluster IDs in its names, cut short. An empty ID is shared by unrelated clusters, and is left out. */
  clusterIds: string[];
  /** Kubernetes made it. */
  provisioned: boolean;
  /** For people. A Service's or an Ingress's parts and rules have the same. */
  title: string;
}

interface Part extends Listed {
  name: PartName;
}

const PROVISIONED =
  /kubernetes\.io\/created-for\/|storage\.gke\.io\/created-by|disk created by GCE-PD CSI Driver/i;
const VOLUME_NAME = /(^|-)pvc?--?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

function single(sort: Sort, item: Listed, title: string, more?: Partial<Bundle>): Bundle {
  return { sort, items: [item], anchors: [], clusterIds: [], provisioned: false, title, ...more };
}

function idsOf(parts: Part[]): string[] {
  return sortedSet(parts.flatMap(({ name }) => (name.clusterId ? shortId(name.clusterId) : [])));
}

function serviceIn({ resource }: Listed): string | undefined {
  return described(resource.description).service;
}

/** The `namespace/name` that a Service's rules and parts describe. */
export function serviceNameOf({ anchors, items }: Pick<Bundle, "anchors" | "items">): string | undefined {
  return [...anchors, ...items].map(serviceIn).find((name) => name?.includes("/"));
}

/**
 * ingress-gce names a Service's backend service one way, and its external forwarding rule, its address and its
 * longest rules in others. Each of those takes the backend's name here, if it describes the same Service.
 */
function joinRenamed(parts: Part[], anchors: Part[]): void {
  const byPath = new Map(parts.map((part) => [part.path, part]));
  const isWhole = ({ name }: Part): boolean => Boolean(name.service?.includes("/"));
  const wholeNames = new Map<string, PartName>();
  for (const part of [...parts, ...anchors].filter(isWhole)) {
    const { service, ip } = described(part.resource.description);
    for (const sign of service ? [part.name.clusterId, ip] : [])
      if (sign) wholeNames.set(`${sign} ${service}`, part.name);
  }
  const renamed = new Map<string | undefined, PartName | undefined>();
  for (const part of parts.filter((each) => each.kind === forwardingRules && each.name.service)) {
    const [backend] = pathsOf(part.kind.backends?.(part.resource)).flatMap((path) => byPath.get(path) ?? []);
    const isSame = backend && isWhole(backend) && serviceIn(part) && serviceIn(backend) === serviceIn(part);
    renamed.set(part.name.service, isSame ? backend.name : undefined);
  }
  for (const part of [...parts, ...anchors].filter((each) => !isWhole(each) && !each.name.ingress)) {
    // Once the forwarding rule has gone, only the rule's description says which IP the Service had.
    const sign = part.kind === addresses ? (part.resource as Address).address : part.name.clusterId;
    const whole = renamed.has(part.name.service)
      ? renamed.get(part.name.service)
      : wholeNames.get(`${sign} ${serviceIn(part)}`);
    if (whole) part.name = whole;
  }
}

function controllerBundles(parts: Part[], anchors: Part[]): Bundle[] {
  joinRenamed(parts, anchors);
  const provisioned = true;
  const rulesOfService = groupBy(anchors, ({ name }) => (name.service ? [name.service] : []));
  const rulesOfCluster = groupBy(anchors, (rule) => (rule.name.service ? [] : idsOf([rule])));
  const rulesOf = (ids: string[]): Part[] => ids.flatMap((id) => rulesOfCluster.get(id) ?? []);
  const titles = new Map<Listed, string>();
  const sharedTitle = ({ name }: Part): string => `Shared parts (${name.clusterId || "no cluster ID"})`;
  const serviceTitle = (service: string, bundle: Pick<Bundle, "anchors" | "items">): string =>
    `Service ${[serviceNameOf(bundle) ?? [], `(${service})`].flat().join(" ")}`;

  const byService = groupBy(parts, ({ name }) => (name.service ? [name.service] : []));
  const services = [...byService].map(([service, items]): Bundle => {
    const own = { items, anchors: rulesOfService.get(service) ?? [] };
    const title = serviceTitle(service, own);
    for (const rule of own.anchors) titles.set(rule, title);
    return { sort: "service", ...own, service, clusterIds: idsOf(items), provisioned, title };
  });
  const shared = parts
    .filter(({ name }) => !name.service && !name.ingress)
    .map((part) => {
      const clusterIds = idsOf([part]);
      return single("shared", part, sharedTitle(part), {
        anchors: rulesOf(clusterIds),
        clusterIds,
        provisioned,
      });
    });
  // Only a URL map ties the ID in an Ingress's backends to the different one in its front end.
  const ofIngresses = parts.filter(({ name }) => name.ingress);
  const isIngressPart = new Set(ofIngresses.map(({ path }) => path));
  const ingresses = components(ofIngresses, (part) => [
    part.path,
    `${part.ref.project} ${part.ref.name}`,
    ...idsOf([part]).map((id) => `${part.ref.project} ${id}`),
    ...pathsOf(part.kind.uses(part.resource)).filter((path) => isIngressPart.has(path)),
  ]).map((items): Bundle => {
    const clusterIds = idsOf(items);
    const own = rulesOf(clusterIds).filter(({ ref }) => !anchorNamed(ref.name)?.ofServiceRules);
    const title = `Ingress parts (${clusterIds.join(", ") || items[0]?.ref.name})`;
    for (const rule of own) titles.set(rule, title);
    return { sort: "ingress", items, anchors: own, clusterIds, provisioned, title };
  });
  const rules = anchors.map((rule) => {
    const { service } = rule.name;
    const title =
      titles.get(rule) ??
      (service ? serviceTitle(service, { items: [rule], anchors: [] }) : sharedTitle(rule));
    return single("anchor", rule, title, { service, clusterIds: idsOf([rule]), provisioned });
  });
  return [...services, ...ingresses, ...shared, ...rules];
}

/** What has a manager's label or name, and whatever only that uses. A certificate may be one that a user brought. */
function apiServerBundles(candidates: Listed[], { users }: Snapshot): Bundle[] {
  const keys = new Map<string, string>();
  const keyOfName = new Map<string, string>();
  // Each kind comes before those that it can use, so a part's users have been placed by its turn.
  for (const item of candidates.filter(({ kind }) => kind !== sslCertificates)) {
    const { kind, ref, path, resource } = item;
    const label = kind === forwardingRules ? labelled((resource as Disk).labels) : undefined;
    const namings = named(item);
    const stem = (label ?? namings[0])?.stem;
    // A user's part that one manager might have named so must not join the load balancer of another's cluster.
    const managers = (namings.length > 0 ? namings : [label]).map((naming) => naming?.manager);
    const ofUsers = new Set((users.get(path) ?? []).map((user) => keys.get(user.path)));
    const namesake = kind === addresses ? keyOfName.get(`${ref.project} ${ref.name}`) : undefined;
    const own = namesake ?? (stem && `${ref.project} ${stem} ${managers}`);
    const key = kind === forwardingRules || ofUsers.size === 0 ? own : ofUsers.size === 1 && [...ofUsers][0];
    if (!key || label?.manager === "gke") continue;
    keys.set(path, key);
    keyOfName.set(`${ref.project} ${ref.name}`, key);
  }
  return [...groupBy(candidates, ({ path }) => [keys.get(path) ?? []].flat())].map(([key, items]) => ({
    sort: "api-server",
    items,
    anchors: [],
    clusterIds: [],
    provisioned: false,
    title: `API server (${key.split(" ")[1]})`,
  }));
}

function diskBundle(item: Listed<Disk>): Bundle {
  const { description = "" } = item.resource;
  const [namespace, name] = ["namespace", "name"].map(
    (field) => new RegExp(`"kubernetes.io/created-for/pvc/${field}": ?"([^"]+)"`).exec(description)?.[1],
  );
  const title = `Disk${namespace && name ? ` of claim ${namespace}/${name}` : ""} (${item.ref.name})`;
  return single("disk", item, title, {
    provisioned: PROVISIONED.test(description) || VOLUME_NAME.test(item.ref.name),
  });
}

/** Each resource is in one bundle at most. What is in none has no sign of a cluster. */
export function bundlesOf(snapshot: Snapshot): Bundle[] {
  const parts: Part[] = [];
  const anchors: Part[] = [];
  const unnamed: Listed[] = [];
  const bundles: Bundle[] = [];
  for (const item of snapshot.items.values()) {
    const { kind, ref, resource } = item;
    if (kind === firewalls) {
      const name = markedOwner(resource) ? undefined : anchorNamed(ref.name);
      if (name) anchors.push({ name, ...item });
      else bundles.push(single("rule", item, `Firewall rule (${ref.name})`));
    } else if (kind === disks) bundles.push(diskBundle(item));
    else if (kind === routers) bundles.push(single("router", item, `Router (${ref.name})`));
    else if (kind === managedGroups || kind === instanceTemplates)
      bundles.push(single("machines", item, `Machines (${ref.name})`));
    else if (LOAD_BALANCER_KINDS.includes(kind)) {
      const name = partNamed(ref.name);
      const { service, clusterId } =
        name || kind !== networkEndpointGroups ? {} : described(resource.description);
      if (name) parts.push({ name, ...item });
      else if (!service) unnamed.push(item);
      else {
        const more = { provisioned: true, clusterIds: clusterId ? [clusterId] : [] };
        bundles.push(single("endpoints", item, `Endpoints of Service ${service} (${ref.name})`, more));
      }
    }
  }
  return [...controllerBundles(parts, anchors), ...apiServerBundles(unnamed, snapshot), ...bundles];
}
