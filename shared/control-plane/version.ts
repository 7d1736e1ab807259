import { InputError } from "../errors.js";
import { within } from "./objects.js";

/** Kubernetes 1.`minor`.`patch`. */
export interface Version {
  minor: number;
  patch: number;
}

/** From this minor version, the cloud providers inside Kubernetes are off by default. */
export const EXTERNAL_FROM = 29;

export function parseVersion(text: string): Version {
  const [, minor, patch = "0"] = /^v?1\.(\d{1,3})(?:\.(\d{1,4}))?(?:[-+][-+.\w]+)?$/.exec(text) ?? [];
  if (minor === undefined) throw new InputError("must be a Kubernetes version like 1.34 or v1.34.3");
  return { minor: Number(minor), patch: Number(patch) };
}

export interface VersionOption {
  /** Like `1.34` or `v1.34.3`. For a node file, the kubelet's own. */
  kubernetesVersion: string;
}

export function minorOf({ kubernetesVersion }: VersionOption): number {
  return within("kubernetesVersion", () => parseVersion(kubernetesVersion)).minor;
}
