import { MOUNTED_CONFIG } from "../cloud-config/object.js";
import type { Fields, Mapping } from "../fields.js";
import { getResource, type Resource, within } from "../objects.js";
import { secretKeys } from "../secrets.js";
import { checksumOf } from "./checksum.js";

const CONFIG_DIRECTORY = "/etc/kubernetes/cloudprovider";
export const CONFIG_PATH: string = `${CONFIG_DIRECTORY}/${MOUNTED_CONFIG.key}`;

const SECRET = { name: "cloudprovider", key: "serviceaccount.json", directory: "/srv/cloudprovider" };

const NETWORK_LABELS = ["to-public-networks", "to-private-networks", "to-blocked-cidrs"].map(
  (name) => `networking.gardener.cloud/${name}`,
);

/** A Deployment that is being edited. */
export interface Target {
  deployment: Resource;
  /** Undefined when the pod has no container of the expected name. */
  container: Fields | undefined;
  resources: Resource[];
  warn(message: string): void;
}

function ensureNamed(owner: Fields, list: string, entry: Mapping & { name: string }): void {
  const entries = owner.list(list).map((found) => found.value);
  const index = entries.findIndex((found) => found.name === entry.name);
  owner.value[list] = index < 0 ? [...entries, entry] : entries.with(index, entry);
}

function hasNamed(owner: Fields, list: string, name: string): boolean {
  return owner.list(list).some((entry) => entry.value.name === name);
}

function removeNamed(owner: Fields, list: string, name: string): void {
  if (!hasNamed(owner, list, name)) return;
  owner.value[list] = owner.list(list).flatMap(({ value }) => (value.name === name ? [] : [value]));
}

function mounted({ deployment, resources, warn }: Target, kind: string, name: string, key: string): Resource {
  const found = within(`${deployment.title} needs a checksum`, () =>
    getResource(resources, kind, deployment.namespace, name),
  );
  if (!secretKeys(found).includes(key) && !found.at("binaryData").has(key)) {
    warn(`reads the key ${key}, which ${found.title} does not have`);
  }
  if (deployment.namespace && !found.namespace) {
    warn(`${found.title} names no namespace; apply it in ${deployment.namespace}`);
  }
  return found;
}

/** Gives the pod the cloud-config and the key, and checksums that roll it when either changes. */
export function mountCloudProvider(target: Target): void {
  const { deployment, container } = target;
  const { name } = MOUNTED_CONFIG;
  if (container) {
    const value = `${SECRET.directory}/${SECRET.key}`;
    ensureNamed(container, "env", { name: "GOOGLE_APPLICATION_CREDENTIALS", value });
    ensureNamed(container, "volumeMounts", { name, mountPath: CONFIG_DIRECTORY });
    ensureNamed(container, "volumeMounts", { name: SECRET.name, mountPath: SECRET.directory });
    const paths = container.list("volumeMounts").map((mount) => mount.text("mountPath"));
    for (const path of [CONFIG_DIRECTORY, SECRET.directory]) {
      if (paths.indexOf(path) !== paths.lastIndexOf(path))
        target.warn(`mounts two volumes at ${path}; remove yours`);
    }
  }
  const pod = deployment.make("spec", "template", "spec");
  ensureNamed(pod, "volumes", { name, configMap: { name } });
  ensureNamed(pod, "volumes", { name: SECRET.name, secret: { secretName: SECRET.name } });
  Object.assign(deployment.make("spec", "template", "metadata", "annotations").value, {
    [`checksum/secret-${SECRET.name}`]: checksumOf(mounted(target, "Secret", SECRET.name, SECRET.key)),
    [`checksum/configmap-${name}`]: checksumOf(mounted(target, "ConfigMap", name, MOUNTED_CONFIG.key)),
  });
}

export function addNetworkLabels({ deployment }: Target): void {
  const labels = deployment.make("spec", "template", "metadata", "labels");
  for (const label of NETWORK_LABELS) labels.value[label] = "allowed";
}

export function removeNetworkLabels({ deployment, warn }: Target): void {
  const labels = deployment.at("spec", "template", "metadata", "labels");
  for (const label of NETWORK_LABELS) {
    // Kubernetes refuses a Deployment whose selector does not match its pods.
    if (deployment.at("spec", "selector", "matchLabels").has(label))
      warn(`keeps ${label}: its selector uses it`);
    else delete labels.value[label];
  }
}

export function removeHostCertificates({ deployment, container, warn }: Target): void {
  const pod = deployment.at("spec", "template", "spec");
  for (const name of ["etc-ssl", "usr-share-cacerts"]) {
    if (container) removeNamed(container, "volumeMounts", name);
    const containers = [...pod.list("initContainers"), ...pod.list("containers")];
    const user = containers.find((other) => hasNamed(other, "volumeMounts", name));
    if (user) warn(`keeps the volume ${name}: the container ${user.text("name")} mounts it`);
    else removeNamed(pod, "volumes", name);
  }
}
