import type { X509Certificate } from "node:crypto";
import { InputError } from "../../errors.js";
import { findCluster, findDatacenter, usesExternalController } from "../cluster.js";
import { awsCredentials, credentialsOf } from "../credentials.js";
import { deepCopy, fieldsOf } from "../fields.js";
import {
  getResource,
  indexByName,
  type KubernetesObject,
  type Resource,
  resourcesOf,
  within,
} from "../objects.js";
import { referencedSecret, type SecretReference, secretText } from "../secrets.js";
import { type CertificateAuthority, certificateAuthority, parseCertificates } from "./certificates.js";
import { imageIn } from "./images.js";
import { checkLabelNames, revisionLabels } from "./labels.js";

export interface ControlPlaneSettings {
  /** The name of the Cluster, when the objects hold several. */
  cluster?: string;
  overwriteRegistry?: string;
  apiImage?: string;
  dnatControllerImage?: string;
  /** The text of the OIDC CA file. */
  oidcCa?: string;
  nodeAccessNetwork?: string;
  etcdDiskSize?: string;
  externalUrl?: string;
  supportsZoneAntiAffinity?: boolean;
}

export interface OwnerReference {
  apiVersion: string;
  kind: "Cluster";
  name: string;
  uid: string;
  controller: true;
  blockOwnerDeletion: true;
}

export interface CredentialSecretTemplate {
  metadata: { name: string; creationTimestamp: null };
  data: Record<string, string>;
}

/** Each method reads only what it needs, and throws an `InputError` when the objects do not allow it. */
export interface ControlPlaneData {
  readonly nodePortRange: string;
  readonly hasEtcdOperatorService: boolean;
  readonly nodeLocalDnsCache: boolean;
  readonly nodeAccessNetwork: string;
  readonly etcdDiskSize: string;
  readonly externalUrl: string;
  readonly supportsZoneAntiAffinity: boolean;
  cluster(): Record<string, unknown>;
  seed(): Record<string, unknown>;
  datacenter(): Record<string, unknown>;
  ownerReference(): OwnerReference;
  rootCa(): CertificateAuthority;
  frontProxyCa(): CertificateAuthority;
  openVpnCa(): CertificateAuthority;
  dexCa(): X509Certificate[];
  clusterIp(service: string): string;
  /** Of a Service with exactly one port; 0 when it has no node port. */
  nodePort(service: string): number;
  podTemplateLabels(
    app: string,
    volumes: readonly object[],
    extraLabels?: Record<string, string>,
  ): Record<string, string>;
  imageRegistry(usual: string): string;
  apiImage(): string;
  dnatControllerImage(): string;
  secretValue(reference: SecretReference | undefined, key: string): string;
  cloudProviderName(): string;
  /** Undefined unless the cluster is on AWS. */
  cloudCredentialSecretTemplate(): CredentialSecretTemplate | undefined;
}

/** The first that a cluster has wins. */
const PROVIDER_NAMES = { aws: "aws", vsphere: "vsphere", azure: "azure", gcp: "gce", openstack: "openstack" };

function cloudProviderName(cluster: Resource): string {
  const found = Object.entries(PROVIDER_NAMES).find(([key]) => cluster.at("spec", "cloud").has(key));
  if (!found) return "";
  return usesExternalController(cluster) ? "external" : found[1];
}

function ownerReference(cluster: Resource): OwnerReference {
  return {
    // The garbage collector finds an owner only in the API group where it lives.
    apiVersion: cluster.apiVersion || "kubermatic.k8s.io/v1",
    kind: "Cluster",
    name: cluster.name,
    uid: cluster.at("metadata").text("uid"),
    controller: true,
    blockOwnerDeletion: true,
  };
}

function nodePort(service: Resource): number {
  const ports = service.at("spec").list("ports");
  const [port] = ports;
  if (port && ports.length === 1) return port.integer("nodePort");
  throw service.at("spec").error("ports", `must have exactly one port, not ${ports.length}`);
}

function credentialTemplate(resources: Resource[], cluster: Resource): CredentialSecretTemplate | undefined {
  const clouds = cluster.at("spec", "cloud");
  if (!clouds.has("aws")) return undefined;
  const { accessKeyId, secretAccessKey } = awsCredentials(credentialsOf(resources, clouds.at("aws")));
  return {
    metadata: { name: "aws-creds", creationTimestamp: null },
    data: {
      aws_access_key_id: Buffer.from(accessKeyId).toString("base64"),
      aws_secret_access_key: Buffer.from(secretAccessKey).toString("base64"),
    },
  };
}

function configured<T>(what: string, value: string | undefined, read: (value: string) => T): T {
  if (value === undefined) throw new InputError(`no ${what} is configured`);
  return within(`the ${what}`, () => read(value));
}

/** A read-only view of what a Kubermatic cluster's control plane is built from. */
export function controlPlaneData(
  objects: readonly KubernetesObject[],
  settings: ControlPlaneSettings = {},
): ControlPlaneData {
  const resources = resourcesOf(objects);
  const named = indexByName(resources);
  const clusters = resources.filter(({ kind }) => kind === "Cluster");
  const cluster = (): Resource => findCluster(clusters, settings.cluster);
  const namespace = (): string => cluster().at("status").required("namespaceName");
  const get = (kind: string, name: string): Resource => getResource(named(name), kind, namespace(), name);
  const image = (name: string): string => imageIn(settings.overwriteRegistry, name);
  return {
    nodePortRange: "30000-32767",
    hasEtcdOperatorService: false,
    nodeLocalDnsCache: false,
    nodeAccessNetwork: settings.nodeAccessNetwork || "10.254.0.0/16",
    etcdDiskSize: settings.etcdDiskSize ?? "",
    externalUrl: settings.externalUrl ?? "",
    supportsZoneAntiAffinity: settings.supportsZoneAntiAffinity ?? false,
    cluster: () => deepCopy(cluster().value),
    seed: () => deepCopy(findDatacenter(resources, cluster()).seed.value),
    datacenter: () => deepCopy(findDatacenter(resources, cluster()).datacenter.value),
    ownerReference: () => ownerReference(cluster()),
    rootCa: () => certificateAuthority(get("Secret", "ca"), "RSA"),
    frontProxyCa: () => certificateAuthority(get("Secret", "front-proxy-ca"), "RSA"),
    openVpnCa: () => certificateAuthority(get("Secret", "openvpn-ca"), "ECDSA"),
    dexCa: () => configured("OIDC CA file", settings.oidcCa, parseCertificates),
    clusterIp: (service) => get("Service", service).at("spec").text("clusterIP"),
    nodePort: (service) => nodePort(get("Service", service)),
    podTemplateLabels(app, volumes, extraLabels) {
      const revisions = revisionLabels(named, namespace(), fieldsOf({ volumes }, app).list("volumes"));
      const labels = { app, ...extraLabels, cluster: cluster().name, ...revisions };
      checkLabelNames(labels);
      return labels;
    },
    imageRegistry: (usual) => settings.overwriteRegistry || usual,
    apiImage: () => configured("API image", settings.apiImage, image),
    dnatControllerImage: () => configured("DNAT controller image", settings.dnatControllerImage, image),
    secretValue: (reference, key) => secretText(referencedSecret(resources, reference, key), key),
    cloudProviderName: () => cloudProviderName(cluster()),
    cloudCredentialSecretTemplate: () => credentialTemplate(resources, cluster()),
  };
}
