/** Each API method, with the IAM permissions it needs. */
export const PERMISSIONS = {
  "firewalls.list": ["compute.firewalls.list"],
  "firewalls.get": ["compute.firewalls.get"],
  "firewalls.insert": ["compute.firewalls.create", "compute.networks.updatePolicy"],
  "firewalls.update": ["compute.firewalls.update", "compute.networks.updatePolicy"],
  "firewalls.patch": ["compute.firewalls.update", "compute.networks.updatePolicy"],
  "firewalls.delete": ["compute.firewalls.delete", "compute.networks.updatePolicy"],
  "routes.list": ["compute.routes.list"],
  "routes.get": ["compute.routes.get"],
  "routes.insert": ["compute.routes.create", "compute.networks.updatePolicy"],
  "routes.delete": ["compute.routes.delete", "compute.networks.updatePolicy"],
  "globalOperations.get": ["compute.globalOperations.get"],
  "globalOperations.wait": ["compute.globalOperations.get"],
  "networks.get": ["compute.networks.get"],
  "subnetworks.get": ["compute.subnetworks.get"],
  "subnetworks.list": ["compute.subnetworks.list"],
  "instances.get": ["compute.instances.get"],
  "projects.get": ["compute.projects.get"],
} as const;

export type Method = keyof typeof PERMISSIONS;

export interface ComputeRequest {
  method: Method;
  project: string;
  /** The zone or region. */
  location?: string;
  /** The resource's name or numeric ID. For an insert, the name in the body. */
  name?: string;
  body?: unknown;
  requestId?: string;
  pageToken?: string;
  maxResults?: string;
  filter?: string;
  fields?: string;
  /** The bearer token. */
  token?: string;
}

/** `body` is a string when it is HTML. A status of 0 means that the connection broke. */
export interface Reply {
  status: number;
  body: object | string;
}

export const CONNECTION_LOST: Reply = { status: 0, body: "" };

export function isWrite(method: Method): boolean {
  return /\.(insert|update|patch|delete)$/.test(method);
}

/** Like `projects/p/global/routes/r`, as Compute's messages name a resource. */
export function resourcePath({ method, project, location, name }: ComputeRequest): string {
  const collection = method.slice(0, method.indexOf(".")).replace("globalO", "o");
  if (name === undefined) return `projects/${project}`;
  const scope = location ? `${collection === "instances" ? "zones" : "regions"}/${location}` : "global";
  return `projects/${project}/${scope}/${collection}/${name}`;
}
