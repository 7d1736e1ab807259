import { EXTERNAL_FROM } from "../version.js";
import {
  addToList,
  enableKey,
  hasFlag,
  removeFlag,
  removeFromList,
  removeKeys,
  replaceSwitch,
  setFlag,
  setSwitch,
  type Word,
} from "./flags.js";
import { REMOVED_FROM, retiredGates, wantedGates } from "./gates.js";
import {
  addNetworkLabels,
  CONFIG_PATH,
  mountCloudProvider,
  removeHostCertificates,
  removeNetworkLabels,
  type Target,
} from "./pod.js";

export interface Policy {
  minor: number;
  ccmAllocatesNodeCidrs: boolean;
  volumeAttributesClass: boolean;
}

/** What one Deployment needs. */
export interface Component {
  name: string;
  /** Whether its absence is worth a warning. */
  expected: boolean;
  flags(words: Word[], warn: (message: string) => void): void;
  pod: ((target: Target) => void)[];
}

const ENABLED_PLUGINS = "--enable-admission-plugins";
const DISABLED_PLUGINS = "--disable-admission-plugins";
const LABEL_PLUGIN = "PersistentVolumeLabel";

function gatesToEnable({ minor, volumeAttributesClass }: Policy): string[] {
  return [...wantedGates(minor), ...(volumeAttributesClass ? ["VolumeAttributesClass"] : [])];
}

function ensureGates(words: Word[], policy: Policy): void {
  removeKeys(words, "--feature-gates", retiredGates(policy.minor));
  for (const gate of gatesToEnable(policy)) enableKey(words, "--feature-gates", gate);
}

function useInTreeProvider(words: Word[]): void {
  setFlag(words, "--cloud-provider", "gce");
  setFlag(words, "--cloud-config", CONFIG_PATH);
}

function apiServer(policy: Policy): Component {
  const inTree = policy.minor < EXTERNAL_FROM;
  function flags(words: Word[]): void {
    if (inTree) {
      useInTreeProvider(words);
      addToList(words, ENABLED_PLUGINS, LABEL_PLUGIN);
    } else {
      removeFlag(words, "--cloud-provider");
      removeFlag(words, "--cloud-config");
      removeFromList(words, ENABLED_PLUGINS, LABEL_PLUGIN);
    }
    // Once the plugin is gone, even disabling it is fatal.
    const disable = !inTree && policy.minor < REMOVED_FROM;
    (disable ? addToList : removeFromList)(words, DISABLED_PLUGINS, LABEL_PLUGIN);
    ensureGates(words, policy);
    if (policy.volumeAttributesClass) enableKey(words, "--runtime-config", "storage.k8s.io/v1beta1");
  }
  return { name: "kube-apiserver", expected: true, flags, pod: inTree ? [mountCloudProvider] : [] };
}

function controllerManager(policy: Policy): Component {
  const inTree = policy.minor < EXTERNAL_FROM;
  function flags(words: Word[], warn: (message: string) => void): void {
    setFlag(words, "--cloud-provider", "external");
    if (inTree) {
      setFlag(words, "--cloud-config", CONFIG_PATH);
      setFlag(words, "--external-cloud-volume-plugin", "gce");
    } else {
      removeFlag(words, "--cloud-config");
      removeFlag(words, "--external-cloud-volume-plugin");
    }
    ensureGates(words, policy);
    if (policy.ccmAllocatesNodeCidrs) {
      replaceSwitch(words, "--allocate-node-cidrs", false);
    } else if (!inTree && policy.minor < REMOVED_FROM) {
      setSwitch(words, "--allocate-node-cidrs", true);
      if (!hasFlag(words, "--cluster-cidr"))
        warn("allocates node ranges, but has no --cluster-cidr; add one");
    }
  }
  const pod = inTree ? [addNetworkLabels, mountCloudProvider] : [removeNetworkLabels, removeHostCertificates];
  return { name: "kube-controller-manager", expected: true, flags, pod };
}

export function componentsFor(policy: Policy): Component[] {
  const gatesOnly = (name: string): Component => ({
    name,
    expected: gatesToEnable(policy).length > 0,
    flags: (words) => ensureGates(words, policy),
    pod: [],
  });
  const cloudController: Component = {
    name: "cloud-controller-manager",
    expected: true,
    flags: useInTreeProvider,
    pod: [mountCloudProvider],
  };
  return [
    apiServer(policy),
    controllerManager(policy),
    gatesOnly("kube-scheduler"),
    gatesOnly("cluster-autoscaler"),
    ...(policy.minor >= EXTERNAL_FROM ? [cloudController] : []),
  ];
}
