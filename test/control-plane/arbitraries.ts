import fc from "fast-check";
import { deployment } from "./objects.js";

export const versions = fc.integer({ min: 14, max: 40 }).map((minor) => `1.${minor}`);

/** Flags that the ensurer has a rule for, in every spelling. */
const knownFlags = fc.constantFrom(
  ["--cloud-provider=aws"],
  ["--cloud-provider", "gce"],
  ["--cloud_config", "/etc/old.conf"],
  ["--external-cloud-volume-plugin=gce"],
  ["--allocate-node-cidrs"],
  ["--allocate-node-cidrs=false"],
  ["--enable-admission-plugins="],
  ["--enable-admission-plugins", "PersistentVolumeLabel"],
  ["--disable-admission-plugins=PersistentVolumeLabel,Other,PersistentVolumeLabel"],
  ["--feature-gates=Mine=true,InTreePluginGCEUnregister=false, CSIMigrationGCE=true"],
  ["--feature-gates", "CSINodeInfo=true"],
  ["--runtime-config=storage.k8s.io/v1beta1=false"],
);

export const UNRELATED_FLAGS = [
  ["--v=2"],
  ["--cloud-provider-gce-lb-src-cidrs=a"],
  ["--mine", "0644"],
  ["--on"],
];

export const flags = fc
  .array(fc.oneof(knownFlags, fc.constantFrom(...UNRELATED_FLAGS)), { maxLength: 6 })
  .map((groups) => groups.flat());

const named = (names: string[], rest: object) =>
  fc.option(
    fc.shuffledSubarray(names).map((chosen) => chosen.map((name) => ({ name, ...rest }))),
    { nil: undefined },
  );

const VOLUMES = ["mine", "cloudprovider", "etc-ssl", "usr-share-cacerts", "yes"];
const COMPONENTS = [
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
  "cloud-controller-manager",
];

export const deployments = fc
  .record({
    name: fc.constantFrom(...COMPONENTS, "unrelated"),
    command: flags,
    args: fc.option(flags, { nil: undefined }),
    env: named(["MINE", "GOOGLE_APPLICATION_CREDENTIALS"], { value: "two\nlines\n" }),
    volumeMounts: named(VOLUMES, { mountPath: "/old", readOnly: true }),
    volumes: named(VOLUMES, { secret: { secretName: "old", defaultMode: 420 } }),
    metadata: fc.constantFrom(
      undefined,
      { labels: { "networking.gardener.cloud/to-public-networks": "denied" }, annotations: null },
      { labels: { mine: "on" }, annotations: { "checksum/secret-cloudprovider": "old", mine: "1e3" } },
    ),
  })
  .map(({ name, command, volumes, metadata, ...container }) =>
    JSON.parse(
      JSON.stringify(deployment(name, { command: [name, ...command], ...container }, { volumes }, metadata)),
    ),
  );
