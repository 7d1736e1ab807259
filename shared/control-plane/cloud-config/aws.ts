import { isDualStack } from "../cluster.js";
import { awsCredentials } from "../credentials.js";
import { type Entry, writeIni } from "./ini.js";
import type { ProviderInput } from "./provider.js";

export function awsConfig({ cluster, cloud, datacenter, credentials }: ProviderInput): string {
  // The config holds no keys, but a control plane without them cannot work.
  awsCredentials(credentials);
  const families = isDualStack(cluster) ? ["ipv4", "ipv6"] : [];
  const entries: Entry[] = [
    // No such zone exists: the controller only takes the region from it.
    ["Zone", `${datacenter.required("region")}x`],
    ["VPC", cloud.text("vpcID", "vpcId")],
    ["SubnetID", ""],
    ["RouteTableID", cloud.text("routeTableID", "routeTableId")],
    ["RoleARN", cloud.text("roleARN")],
    ["KubernetesClusterID", cluster.name],
    ["DisableSecurityGroupIngress", false],
    ["ElbSecurityGroup", ""],
    ["DisableStrictZoneCheck", true],
    ...families.map((family): Entry => ["NodeIPFamilies", family]),
  ];
  return writeIni(cluster.title, [{ name: "global", entries }], "=");
}
