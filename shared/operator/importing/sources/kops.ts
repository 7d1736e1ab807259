import { InputError } from "../../../errors.js";
import { kopsHash } from "../../../kinds/managers.js";
import { networkPath } from "../../../names/links.js";
import { stemOf } from "../../../names/resource-names.js";
import { required, textAt } from "../objects.js";
import { NOT_ON_GOOGLE, type RangeField, type ReadSource } from "./source.js";

/** The roles of instance groups, each of which gives a tag. `master` is the older name of `control-plane`. */
const ROLES = [
  "node",
  "control-plane",
  "master",
  "apiserver",
  "bastion",
  "etcd",
  "scheduler",
  "kubecontrollermanager",
];
/** Each controller hands out ranges from its own setting, which defaults to `spec.podCIDR`. */
const CONTROLLER_RANGES = [
  "spec.kubeControllerManager.clusterCIDR",
  "spec.cloudControllerManager.clusterCIDR",
];
const NETWORK_DOUBT =
  "spec.networkID is unset, so the network is taken to be named after the cluster, as from kOps 1.23. " +
  "Earlier versions used the network default; for such a cluster, give --network default";
const MAX_NAME_LENGTH = 63;

/** The name that kOps gives a network or a tag. It must match exactly, or no VM would carry it. */
function kopsName(clusterName: string, suffix: string = ""): string {
  const stem = stemOf(clusterName);
  if (stem.length + suffix.length <= MAX_NAME_LENGTH) return stem + suffix;
  const ending = `-${kopsHash(stem)}${suffix}`;
  return stem.slice(0, MAX_NAME_LENGTH - ending.length) + ending;
}

function networkOf(networkId: string): string {
  const [project = "", name, ...rest] = networkId.split("/");
  return name !== undefined && rest.length === 0 ? networkPath({ project, name }) : networkId;
}

export const readKops: ReadSource = (cluster, { project, network }) => {
  if (cluster.apiVersion !== "kops.k8s.io/v1alpha2") {
    throw new InputError("apiVersion: must be kops.k8s.io/v1alpha2, as `kops get clusters -o json` prints");
  }
  if (required(textAt, cluster, "spec.cloudProvider") !== "gce") return NOT_ON_GOOGLE;
  const name = required(textAt, cluster, "metadata.name");
  const exact = textAt(cluster, "spec.podCIDR");
  const wider = exact ? undefined : textAt(cluster, "spec.nonMasqueradeCIDR");
  const usesWider = wider !== undefined && !wider.endsWith("/0");
  const controllers = CONTROLLER_RANGES.map((path): RangeField => [path, textAt(cluster, path)]);
  const lacksRanges = !exact && !usesWider && controllers.every(([, ranges]) => ranges === undefined);
  const networkId = textAt(cluster, "spec.networkID");
  const named = networkId ?? network;
  return {
    event: {
      name,
      project: textAt(cluster, "spec.project") ?? project,
      network: networkOf(named ?? kopsName(name)),
      nodeTags: ROLES.map((role) => kopsName(name, `-k8s-io-role-${role}`)),
    },
    podRanges: [usesWider ? ["spec.nonMasqueradeCIDR", wider] : ["spec.podCIDR", exact], ...controllers],
    origins: { project: "spec.project", network: networkId || !network ? "spec.networkID" : "--network" },
    notes: usesWider
      ? ["spec.podCIDR is unset, so the pod range is spec.nonMasqueradeCIDR, which contains it"]
      : lacksRanges
        ? ["spec.podCIDR is unset; `kops get clusters --full -o json` fills it in"]
        : [],
    networkDoubt: named === undefined ? NETWORK_DOUBT : undefined,
  };
};
