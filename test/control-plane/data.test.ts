import { generateKeyPairSync } from "node:crypto";
import { describe, expect, it } from "vitest";
import { controlPlaneData } from "../../shared/control-plane/index.js";
import { base64, certificate, cluster, object, secret, seed } from "./objects.js";

const dataOf = (objects = [], settings = {}) => controlPlaneData([cluster({}), ...objects], settings);

describe("certificate authorities", () => {
  const rsa = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey;
  const ec = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  const pem = (key, type, extra = {}) => key.export({ type, format: "pem", ...extra });
  const crt = certificate("rsa");
  const key = pem(rsa, "pkcs1");
  const root = (certificates, keys) =>
    dataOf([secret("ca", { "ca.crt": certificates, "ca.key": keys })]).rootCa();
  const withHeader = crt.replace("-----\n", "-----\nComment: x\n\n");
  const junk = (label) => `-----BEGIN ${label}-----\nAAAA\n-----END ${label}-----\n`;
  const encrypted = (type) => pem(rsa, type, { cipher: "aes-128-cbc", passphrase: "secret" });

  it("come from their own Secrets", () => {
    const data = dataOf([
      secret("front-proxy-ca", { "ca.crt": crt, "ca.key": pem(rsa, "pkcs8") }),
      secret("openvpn-ca", {
        "ca.crt": certificate("ec"),
        "ca.key": junk("EC PARAMETERS") + pem(ec, "sec1"),
      }),
    ]);
    expect(data.frontProxyCa().key.equals(rsa)).toBe(true);
    expect(data.openVpnCa().key.equals(ec)).toBe(true);
    expect(data.openVpnCa().certificate.subject).toBe("CN=openvpn-ca");
    expect(data.rootCa).toThrow("Secret ns/ca is not in the input");
  });

  it("skip blocks that do not count, and keys that cannot be read", () => {
    const keys = encrypted("pkcs1") + encrypted("pkcs8") + junk("RSA PRIVATE KEY") + key + pem(ec, "sec1");
    const found = root(`text\n${withHeader}${key}${crt}`.replaceAll("\n", "\r\n"), keys);
    expect(found.certificate.subject).toBe("CN=root-ca\nO=acme");
    expect(found.key.equals(rsa)).toBe(true);
  });

  it.each([
    [withHeader, key, "data.ca.crt: holds no PEM certificate"],
    [crt + junk("CERTIFICATE"), key, "certificate 2 is malformed"],
    [crt.slice(0, 200), key, "certificate 1 is malformed"],
    [crt + crt, key, "exactly one certificate, not 2"],
    [crt, encrypted("pkcs8"), "data.ca.key: holds no unencrypted"],
    [crt, pem(ec, "pkcs8"), "must be an RSA key, not EC"],
  ])("fail with the reason (%#)", (certificates, keys, message) => {
    expect(() => root(certificates, keys)).toThrow(message);
  });

  it("for Dex are every certificate of the file, in order", () => {
    const subjects = dataOf([], { oidcCa: certificate("ec") + crt }).dexCa();
    expect(subjects.map(({ subject }) => subject)).toEqual(["CN=openvpn-ca", "CN=root-ca\nO=acme"]);
    expect(dataOf([], { oidcCa: "" }).dexCa).toThrow("holds no PEM certificate");
  });
});

describe("Services", () => {
  const service = (spec, metadata = {}) => dataOf([object("Service", "s", { spec }, metadata)]);

  it.each(["10.0.0.1", "None", ""])("give their cluster IP %j verbatim", (clusterIP) => {
    expect(service({ clusterIP }).clusterIp("s")).toBe(clusterIP);
  });

  it("are looked up in the cluster's namespace only", () => {
    expect(() => service({}, { namespace: "other" }).clusterIp("s")).toThrow(
      "Service ns/s is not in the input",
    );
  });

  it("give the node port of their only port", () => {
    expect(service({ ports: [{ nodePort: 30001 }] }).nodePort("s")).toBe(30001);
    expect(service({ ports: [{ port: 443 }] }).nodePort("s")).toBe(0);
    expect(() => service({ ports: [{}, {}] }).nodePort("s")).toThrow("exactly one port, not 2");
    expect(() => service({}).nodePort("s")).toThrow("exactly one port, not 0");
  });
});

describe("pod template labels", () => {
  const data = dataOf([
    secret("tls", {}, { resourceVersion: "7" }),
    object("ConfigMap", "c", {}, { resourceVersion: "8" }),
  ]);
  const mounts = (secretName) => ({ secret: { secretName } });

  it("hold each mounted object's revision, later steps overwriting earlier", () => {
    const volumes = [mounts("tls"), mounts("absent"), { configMap: { name: "c" } }, { projected: {} }];
    const extra = { app: "mine", cluster: "lost", "tls-secret-revision": "lost" };
    expect(data.podTemplateLabels("api", volumes, extra)).toEqual({
      app: "mine",
      cluster: "de-test-01",
      "tls-secret-revision": "7",
      "absent-secret-revision": "1-1",
      "c-configmap-revision": "8",
    });
  });

  it("need even an optional ConfigMap", () => {
    expect(() => data.podTemplateLabels("api", [{ configMap: { name: "x", optional: true } }])).toThrow(
      "ConfigMap ns/x",
    );
  });

  it("have names of at most 63 characters, not counting a prefix", () => {
    const prefixed = { [`example.com/${"a".repeat(63)}`]: "" };
    expect(Object.keys(data.podTemplateLabels("api", [mounts("s".repeat(47))], prefixed))).toHaveLength(4);
    expect(() => data.podTemplateLabels("api", [mounts("s".repeat(48))])).toThrow("over 63 characters");
  });
});

it.each([
  ["quay.io/kubermatic/api", "r.example", "r.example/kubermatic/api"],
  ["kubermatic/api", "", "docker.io/kubermatic/api"],
  ["gcr.io/api", "", "gcr.io/api"],
  ["europe-docker.pkg.dev/p/repo/api:v1", "r.example", "r.example/p/repo/api:v1"],
  ["localhost/api", "", "localhost/api"],
  ["host:5000/api@sha256:abc", "r.example", "r.example/api@sha256:abc"],
  ["api:v1.2", "", "docker.io/library/api:v1.2"],
  ["a/b/c", "", "docker.io/a/b/c"],
])("spells the image %s with the overwrite %j as %s", (image, overwriteRegistry, expected) => {
  const data = dataOf([], { apiImage: image, dnatControllerImage: image, overwriteRegistry });
  expect([data.apiImage(), data.dnatControllerImage()]).toEqual([expected, expected]);
  expect(data.imageRegistry("usual")).toBe(overwriteRegistry || "usual");
});

describe("a secret lookup", () => {
  const stored = { data: { empty: "", both: base64("old"), bad: "hunter2!" }, stringData: { both: "new" } };
  const { secretValue } = dataOf([object("Secret", "s", stored, { namespace: "other" })]);
  const reference = { name: "s", namespace: "other" };

  it("uses the reference's own namespace", () => {
    expect([secretValue(reference, "both"), secretValue(reference, "empty")]).toEqual(["new", ""]);
  });

  it.each([
    [undefined, "", "no Secret reference"],
    [{}, "", "no name"],
    [{ name: "x" }, "", "no namespace"],
    [{ name: "x", namespace: "y" }, "", "key is empty"],
    [{ name: "x", namespace: "y" }, "k", "Secret y/x is not in the input"],
    [reference, "constructor", "no such key"],
    [reference, "bad", /^Secret other\/s: data.bad: is not base64; plain text belongs in stringData$/],
  ])("reports the first thing that is wrong (%#)", (given, key, message) => {
    expect(() => secretValue(given, key)).toThrow(message);
  });
});

it.each([
  [{ aws: {}, vsphere: {} }, {}, "aws"],
  [{ azure: {}, vsphere: {} }, {}, "vsphere"],
  [{ azure: {}, gcp: {} }, {}, "azure"],
  [{ openstack: {}, gcp: {} }, { version: "1.28.9" }, "gce"],
  [{ openstack: {} }, {}, "openstack"],
  [{ openstack: {} }, { features: { externalCloudProvider: true } }, "external"],
  [{ gcp: {} }, { version: "1.29.0" }, "external"],
  [{ bringyourown: {} }, { version: "1.34.0" }, ""],
])("names the cloud provider of %j with %j %j", (cloud, spec, name) => {
  expect(controlPlaneData([cluster(cloud, spec)]).cloudProviderName()).toBe(name);
});

it("makes a credential template for AWS alone", () => {
  const aws = { accessKeyID: "id", credentialsReference: { name: "creds", namespace: "ns" } };
  const data = controlPlaneData([cluster({ aws }), secret("creds", { secretAccessKey: "key" })]);
  expect(JSON.stringify(data.cloudCredentialSecretTemplate())).toBe(
    '{"metadata":{"name":"aws-creds","creationTimestamp":null},"data":{"aws_access_key_id":"aWQ=","aws_secret_access_key":"a2V5"}}',
  );
  expect(dataOf().cloudCredentialSecretTemplate()).toBeUndefined();
});

it("returns the owner reference, the constants and what was configured", () => {
  const data = dataOf([seed({ gcp: {} })], { etcdDiskSize: "5Gi" });
  expect(data.ownerReference()).toEqual({
    apiVersion: "kubermatic.k8s.io/v1",
    kind: "Cluster",
    name: "de-test-01",
    uid: "uid-1",
    controller: true,
    blockOwnerDeletion: true,
  });
  expect([data.cluster(), data.seed(), data.datacenter()]).toEqual([
    cluster({}),
    seed({ gcp: {} }),
    { spec: { gcp: {} } },
  ]);
  expect(data).toMatchObject({
    nodePortRange: "30000-32767",
    nodeAccessNetwork: "10.254.0.0/16",
    hasEtcdOperatorService: false,
    nodeLocalDnsCache: false,
    etcdDiskSize: "5Gi",
  });
});
