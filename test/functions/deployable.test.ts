import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import type { Emulator } from "../../local/emulators/launch.js";
import { deadLetterQueue } from "../../shared/adapters/dead-letters.js";
import { readSettings } from "../../shared/runtime/settings.js";
import { createTopics, emulatorsMissing, googleEmulator } from "../support/emulators.js";
import { DEPLOYED, pushBody, startFunction } from "../support/function-process.js";
import { type Backends, creation, PROJECT, startBackends } from "./backends.js";

const FRAMEWORK = "@google-cloud/functions-framework";
const deployed = (file: string) => readFileSync(join(DEPLOYED, file), "utf8");

async function importsOf(entry: string) {
  const options = { bundle: true, packages: "external", platform: "node", format: "esm" } as const;
  const { metafile } = await build({
    ...options,
    entryPoints: [entry],
    write: false,
    metafile: true,
    logLevel: "silent",
  });
  return metafile.inputs;
}

describe("the deployed folder", () => {
  it("holds the bundle, its manifests and the licences", () => {
    expect(readdirSync(DEPLOYED).sort()).toEqual([
      "LICENSE",
      "THIRD_PARTY_NOTICES.txt",
      "index.js",
      "package-lock.json",
      "package.json",
    ]);
    for (const name of [
      "google-auth-library",
      "@google-cloud/firestore",
      "@grpc/grpc-js",
      "ipaddr.js",
      "zod",
    ])
      expect(deployed("THIRD_PARTY_NOTICES.txt")).toMatch(new RegExp(`^${name} \\d.*\\n\\n\\S`, "m"));
  });

  it("is made from functions/ and shared/ alone", async () => {
    const folders = Object.keys(await importsOf("functions/index.ts")).map((file) => file.split("/")[0]);
    expect(new Set(folders)).toEqual(new Set(["functions", "shared"]));
    expect(deployed("index.js")).not.toMatch(/ComputeSimulator|joinStack/);
  });

  it("imports only the framework, which it locks without naming a registry", async () => {
    const imported = Object.values(await importsOf(join(DEPLOYED, "index.js"))).flatMap(
      ({ imports }) => imports,
    );
    expect(new Set(imported.map(({ path }) => path).filter((path) => !isBuiltin(path)))).toEqual(
      new Set([FRAMEWORK]),
    );
    const manifest = JSON.parse(deployed("package.json"));
    const { packages } = JSON.parse(deployed("package-lock.json"));
    expect(manifest).toMatchObject({ main: "index.js", scripts: { "gcp-build": "" } });
    expect(manifest.dependencies).toEqual({ [FRAMEWORK]: packages[`node_modules/${FRAMEWORK}`].version });
    expect(deployed("package-lock.json")).not.toContain('"resolved"');
  });

  it.each([
    ["CLUSTERWAKE_GRACE_SECONDS", { GOOGLE_CLOUD_PROJECT: PROJECT, CLUSTERWAKE_GRACE_SECONDS: "soon" }],
    ["GOOGLE_CLOUD_PROJECT", { GOOGLE_CLOUD_PROJECT: "Not A Project" }],
  ])("does not start with a bad %s, and names it", async (name, env) => {
    await expect(startFunction("clusterCreated", env)).rejects.toThrow(
      `exited with 1:\n{"severity":"CRITICAL","message":"Bad setting: ${name}: must be`,
    );
  });

  it("serves with no project to be found, but acknowledges nothing and says why", async () => {
    const served = await startFunction("clusterCreated", {});
    onTestFinished(served.stop);
    expect(await served.push(creation("shop"))).toBe(500);
    expect(served.output()).toContain("Bad setting: GOOGLE_CLOUD_PROJECT: must be set");
  });
});

describe.skipIf(emulatorsMissing("the deployed functions"))("a deployed function", () => {
  let backends: Backends;
  let pubsub: Emulator;

  beforeAll(async () => {
    [backends, pubsub] = await Promise.all([startBackends(), googleEmulator("pubsub")]);
    await createTopics(pubsub.host, PROJECT, { "route-sweep": undefined });
  });
  afterAll(() => Promise.all([backends?.close(), pubsub?.close()]));

  /** The process ends if it tries any address but loopback, and nothing tells it to keep off the metadata server. */
  async function serve(target: Parameters<typeof startFunction>[0], extra = {}, folder?: string) {
    const env = {
      ...backends.env,
      METADATA_SERVER_DETECTION: "",
      HTTPS_PROXY: "http://proxy.test:1",
      https_proxy: "http://proxy.test:1",
      ...extra,
    };
    const served = await startFunction(target, env, folder);
    onTestFinished(served.stop);
    return served;
  }

  it("takes a raw push, a binary CloudEvent and a structured one, served from the project's root", async () => {
    const served = await serve("clusterCreated", {}, process.cwd());
    const attributes = {
      specversion: "1.0",
      id: "1",
      type: "google.cloud.pubsub.topic.v1.messagePublished",
      source: "//pubsub.googleapis.com/projects/p/topics/t",
    };
    const post = async (headers: Record<string, string>, body: object) =>
      (await fetch(served.url, { method: "POST", headers, body: JSON.stringify(body) })).status;
    const binary = Object.fromEntries(
      Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value]),
    );

    expect([
      await served.push(creation("raw")),
      await post({ "content-type": "application/json", ...binary }, pushBody(creation("binary"))),
      await post(
        { "content-type": "application/cloudevents+json" },
        { ...attributes, data: pushBody(creation("structured")) },
      ),
    ]).toEqual([204, 204, 204]);
    for (const name of ["raw", "binary", "structured"])
      expect(backends.rulesOf(name)).toEqual([`firewall-${name}-icmp`, `firewall-${name}-self`]);
    await expect
      .poll(served.logs)
      .toContainEqual(expect.objectContaining({ severity: "NOTICE", rule: "firewall-raw-self" }));
  });

  it("deletes a cluster's dead route", async () => {
    const { simulator } = backends;
    const node = simulator.addNode({ project: PROJECT, name: "node-1", destRange: "10.8.1.0/24" });
    simulator.killVm(node);
    const served = await serve("clusterDeleted");
    expect(await served.push({ name: "gone", project: PROJECT, podCidrs: ["10.8.0.0/16"] })).toBe(204);
    expect(simulator.route(PROJECT, node.routeName)).toBeUndefined();
  });

  it("fans a sweep out through Pub/Sub", async () => {
    const emulator = { PUBSUB_EMULATOR_HOST: pubsub.host.replace("127.0.0.1", "localhost") };
    const served = await serve("sweepRoutes", emulator);
    expect(await served.push({})).toBe(204);
    const queue = deadLetterQueue(readSettings({ ...backends.env, ...emulator }), "route-sweep");
    onTestFinished(queue.close);
    expect((await queue.pull()).map(({ data }) => JSON.parse(atob(data)))).toEqual([{ project: PROJECT }]);
  });

  it.each([
    ["store", "clusterCreated", creation("unstored"), { FIRESTORE_EMULATOR_HOST: "" }],
    ["publish", "sweepRoutes", {}, {}],
  ] as const)("asks for redelivery when it cannot %s", async (_, target, message, extra) => {
    expect(await (await serve(target, extra)).push(message)).toBe(500);
  });
});
