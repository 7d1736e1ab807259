import { hasFeature, isDualStack, usesExternalController } from "../cluster.js";
import type { Fields } from "../fields.js";
import { type Entry, padded, writeIni } from "./ini.js";
import type { ProviderInput } from "./provider.js";

/** `URL` would hide a port that is its scheme's default, and here the default is always 443. */
const AUTHORITY =
  /^[a-z][-+.a-z0-9]*:\/\/(?:[^/?#]*@)?(?:\[([^\]]+)\]|([^/?#:\s\\]+))(?::(\d*))?(?:[/?#]|$)/i;

function serverOf(datacenter: Fields): { host: string; port: string } {
  const endpoint = datacenter.required("endpoint");
  const [, ipv6, host = ipv6, port] = AUTHORITY.exec(endpoint) ?? [];
  if (!host || !URL.canParse(endpoint)) {
    throw datacenter.error("endpoint", "must be a URL with a scheme, like https://vcenter.example.com");
  }
  return { host, port: port || "443" };
}

function login({ cloud, credentials }: ProviderInput, field: string, infraKey: string): string {
  return (
    cloud.text(field) ||
    credentials.optional(field) ||
    cloud.at("infraManagementUser").text(field) ||
    credentials.optional(infraKey)
  );
}

export function vsphereConfig(input: ProviderInput): string {
  const { cluster, cloud, datacenter } = input;
  const user = login(input, "username", "infraManagementUserUsername");
  const password = login(input, "password", "infraManagementUserPassword");
  const { host, port } = serverOf(datacenter);
  const site = datacenter.text("datacenter");
  const datastore = cloud.text("datastore") || cloud.text("datastoreCluster") || datacenter.text("datastore");
  const external = usesExternalController(cluster);
  const access: Entry[] = [
    ["user", user],
    ["password", password],
    ["port", port],
  ];
  const global: Entry[] = [
    ...access,
    ["insecure-flag", datacenter.boolean("allowInsecure", "allow_insecure") ?? false],
    ["working-dir", cluster.name],
    ["datacenter", site],
    ["datastore", datastore],
    ["server", host],
    ["cluster-id", hasFeature(cluster, "vsphereCSIClusterID") ? cluster.name : undefined],
    ["ip-family", external && isDualStack(cluster) ? "ipv4,ipv6" : undefined],
  ];
  const workspace: Entry[] = [
    ["server", host],
    ["datacenter", site],
    ["folder", cloud.text("folder")],
    ["default-datastore", datastore],
    ["resourcepool-path", ""],
  ];
  const baseline = writeIni(cluster.title, [
    { name: "Global", entries: padded(17, global) },
    { name: "Disk", entries: [["scsicontrollertype", "pvscsi"]] },
    { name: "Workspace", entries: padded(17, workspace) },
  ]);
  if (!external) return `${baseline}\n\n`;
  // The external controller reads `datacenters`, and ignores `datacenter`.
  const entries: Entry[] = [...access, ["datacenters", site]];
  return `${baseline}\n\n${writeIni(cluster.title, [{ name: "VirtualCenter", subsection: host, entries }])}`;
}
