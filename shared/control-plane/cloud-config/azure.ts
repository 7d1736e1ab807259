import { goJson } from "../go-json.js";
import type { ProviderInput } from "./provider.js";

export function azureConfig({ cloud, datacenter, credentials }: ProviderInput): string {
  const sku = cloud.text("loadBalancerSKU");
  const config = {
    cloud: "AZUREPUBLICCLOUD",
    tenantId: credentials.get(["tenantID"]),
    subscriptionId: credentials.get(["subscriptionID"]),
    aadClientId: credentials.get(["clientID"]),
    aadClientSecret: credentials.get(["clientSecret"]),
    resourceGroup: cloud.text("resourceGroup"),
    location: datacenter.text("location"),
    vnetName: cloud.text("vnet"),
    subnetName: cloud.text("subnet"),
    routeTableName: cloud.text("routeTable"),
    securityGroupName: cloud.text("securityGroup"),
    primaryAvailabilitySetName: cloud.text("availabilitySet"),
    vnetResourceGroup: cloud.text("vnetResourceGroup") || cloud.text("resourceGroup"),
    useInstanceMetadata: false,
    ...(sku && { loadBalancerSku: sku }),
  };
  return goJson(Object.entries(config));
}
