import { EXTERNAL_FROM } from "../version.js";

/** From this minor version, Kubernetes has no GCE code left to turn off. */
export const REMOVED_FROM = 31;

export const EARLY_CSI_GATES: readonly string[] = [
  "VolumeSnapshotDataSource",
  "CSINodeInfo",
  "CSIDriverRegistry",
];

const UNREGISTER_GATE = "InTreePluginGCEUnregister";

/** An unknown gate stops a component from starting. Each list is unknown from that minor version on. */
const RETIRED_GATES: [from: number, gates: readonly string[]][] = [
  [22, EARLY_CSI_GATES],
  [28, ["CSIMigrationGCE"]],
  [REMOVED_FROM, [UNREGISTER_GATE]],
  [33, ["DisableCloudProviders", "DisableKubeletCloudCredentialProviders"]],
];

export function retiredGates(minor: number): string[] {
  return RETIRED_GATES.flatMap(([from, gates]) => (minor >= from ? gates : []));
}

export function wantedGates(minor: number): string[] {
  return minor >= EXTERNAL_FROM && minor < REMOVED_FROM ? [UNREGISTER_GATE] : [];
}
