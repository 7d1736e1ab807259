import { versionOf } from "../cluster.js";
import type { Version } from "../version.js";
import { type Entry, padded, type Section, writeIni } from "./ini.js";
import type { ProviderInput } from "./provider.js";

const CLASS_KEYS: Record<string, string> = {
  "floating-network-id": "floatingNetworkID",
  "floating-subnet-id": "floatingSubnetID",
  "floating-subnet": "floatingSubnet",
  "floating-subnet-tags": "floatingSubnetTags",
  "network-id": "networkID",
  "subnet-id": "subnetID",
  "member-subnet-id": "memberSubnetID",
};

const FLOATING_NETWORK_ANNOTATION = "kubermatic.k8c.io/openstack-floating-ip-pool-id";

function canManageSecurityGroups({ minor, patch }: Version): boolean {
  const firstPatch = { 9: 10, 10: 6, 11: 1 }[minor];
  return minor >= 12 || (firstPatch !== undefined && patch >= firstPatch);
}

function login({ cloud, credentials }: ProviderInput): Entry[] {
  // An inline login wins over whatever the Secret holds.
  const mayBeInSecret = cloud.text("username") === "";
  const id =
    cloud.text("applicationCredentialID") ||
    (mayBeInSecret && credentials.optional("applicationCredentialID"));
  if (id) {
    return [
      ["application-credential-id", id],
      ["application-credential-secret", credentials.get(["applicationCredentialSecret"])],
    ];
  }
  const project = (current: string, older: string): string =>
    credentials.referenced ? credentials.get([current, older], [older, current]) : cloud.text(current, older);
  return [
    ["username", credentials.get(["username"])],
    ["password", credentials.get(["password"])],
    ["tenant-name", project("project", "tenant")],
    ["tenant-id", project("projectID", "tenantID")],
    ["domain-name", credentials.get(["domain"])],
  ];
}

function loadBalancer({ cluster, cloud, datacenter }: ProviderInput): Entry[] {
  const manage = datacenter.boolean("manageSecurityGroups", "manage_security_groups") ?? true;
  return [
    ["lb-version", "v2"],
    ["subnet-id", ""],
    ["floating-network-id", cluster.at("metadata", "annotations").text(FLOATING_NETWORK_ANNOTATION)],
    ["lb-method", datacenter.text("loadBalancerMethod") || "ROUND_ROBIN"],
    ["lb-provider", datacenter.text("loadBalancerProvider")],
    ["manage-security-groups", canManageSecurityGroups(versionOf(cluster)) ? manage : undefined],
    ["use-octavia", cloud.boolean("useOctavia") ?? datacenter.boolean("useOctavia")],
    ["enable-ingress-hostname", cloud.boolean("enableIngressHostname")],
    ["ingress-hostname-suffix", cloud.text("ingressHostnameSuffix") || undefined],
  ];
}

function blockStorage({ cluster, cloud, datacenter }: ProviderInput): Entry[] {
  const limit = cloud.integer("nodeVolumeAttachLimit") || datacenter.integer("nodeVolumeAttachLimit");
  const ignoreZone = datacenter.boolean("ignoreVolumeAZ", "ignore_volume_az") ?? false;
  return padded(17, [
    ["ignore-volume-az", versionOf(cluster).minor >= 9 ? ignoreZone : undefined],
    ["trust-device-path", datacenter.boolean("trustDevicePath", "trust_device_path") ?? false],
    ["bs-version", "auto"],
    ["node-volume-attach-limit", limit || undefined],
  ]);
}

/** The cluster's class replaces the datacenter's of the same name. */
function loadBalancerClasses({ cloud, datacenter }: ProviderInput): Section[] {
  const given = [datacenter, cloud].flatMap((owner) => owner.list("loadBalancerClasses"));
  const classes = new Map(given.map((item) => [item.required("name"), item.at("config")]));
  return [...classes.keys()].sort().map((subsection) => ({
    name: "LoadBalancerClass",
    subsection,
    entries: Object.entries(CLASS_KEYS).map(
      ([key, field]): Entry => [key, classes.get(subsection)?.text(field) || undefined],
    ),
  }));
}

export function openstackConfig(input: ProviderInput): string {
  const global: Entry[] = [
    ["auth-url", input.datacenter.text("authURL", "auth_url")],
    ...login(input),
    ["region", input.datacenter.text("region")],
  ];
  return writeIni(input.cluster.title, [
    { name: "Global", entries: padded(11, global) },
    { name: "LoadBalancer", entries: loadBalancer(input) },
    { name: "BlockStorage", entries: blockStorage(input) },
    ...loadBalancerClasses(input),
  ]);
}
