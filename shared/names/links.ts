import { PROJECT_ID, RESOURCE_NAME } from "./resource-names.js";

export interface NetworkRef {
  project: string;
  name: string;
}

export interface SubnetworkRef extends NetworkRef {
  region: string;
}

export interface InstanceRef extends NetworkRef {
  zone: string;
}

const API_ROOT = "(?:(?:https?:)?//[^/]+/(?:compute/[^/]+/)?|/)?";

function linkPattern(scope: string): RegExp {
  return new RegExp(`^${API_ROOT}(?:projects/(?<project>[^/]+)/)?${scope}/(?<name>[^/]+)$`);
}

const NETWORK_LINK = linkPattern("global/networks");
const SUBNETWORK_LINK = linkPattern("regions/(?<location>[-a-z0-9]+)/subnetworks");
const INSTANCE_LINK = linkPattern("zones/(?<location>[-a-z0-9]+)/instances");

function parseLink(pattern: RegExp, link: string, defaultProject: string): [NetworkRef, string] | undefined {
  const { project = defaultProject, name = "", location = "" } = pattern.exec(link)?.groups ?? {};
  return PROJECT_ID.test(project) && RESOURCE_NAME.test(name) ? [{ project, name }, location] : undefined;
}

/** Takes a name, a partial path or a URL. The first two may leave the project to `defaultProject`. */
export function parseNetwork(spelling: string, defaultProject: string = ""): NetworkRef | undefined {
  const link = spelling.includes("/") ? spelling : `global/networks/${spelling}`;
  return parseLink(NETWORK_LINK, link, defaultProject)?.[0];
}

export function parseSubnetwork(link: string, defaultProject: string = ""): SubnetworkRef | undefined {
  const parts = parseLink(SUBNETWORK_LINK, link, defaultProject);
  return parts && { ...parts[0], region: parts[1] };
}

export function parseInstance(link: string, defaultProject: string = ""): InstanceRef | undefined {
  const parts = parseLink(INSTANCE_LINK, link, defaultProject);
  return parts && { ...parts[0], zone: parts[1] };
}

/** The one spelling by which networks are stored and compared. */
export function networkPath({ project, name }: NetworkRef): string {
  return `projects/${project}/global/networks/${name}`;
}

export function subnetworkPath({ project, region, name }: SubnetworkRef): string {
  return `projects/${project}/regions/${region}/subnetworks/${name}`;
}

export function instancePath({ project, zone, name }: InstanceRef): string {
  return `projects/${project}/zones/${zone}/instances/${name}`;
}

export function canonicalNetwork(spelling: string | undefined, defaultProject?: string): string | undefined {
  const network = parseNetwork(spelling ?? "", defaultProject);
  return network && networkPath(network);
}

export function projectOf(path: string = ""): string {
  return path.split("/", 2)[1] ?? "";
}
