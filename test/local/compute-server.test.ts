import { randomUUID } from "node:crypto";
import { request } from "node:http";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { serveCompute } from "../../local/compute/server.js";
import { ComputeSimulator } from "../../local/compute/simulator.js";
import type { Listening } from "../../local/loopback/server.js";
import { googleCompute } from "../../shared/adapters/compute.js";
import { systemClock } from "../../shared/runtime/clock.js";
import { readSettings } from "../../shared/runtime/settings.js";
import { callsOf } from "../support/compute-calls.js";
import { gcloudMissing, runGcloud } from "../support/gcloud.js";

const project = "acme-dev";
let sim: ComputeSimulator;
let server: Listening;

beforeEach(async () => {
  sim = new ComputeSimulator(systemClock, { operationMs: 20, pageSize: 2 });
  sim.addProject(project, ["default", "vpc-a"]);
  for (const index of [1, 2, 3]) {
    const node = { project, name: `node-${index}`, routeName: `r${index}`, destRange: `10.8.${index}.0/24` };
    if (index === 2) sim.addNode(node);
    else sim.addNodeRoute(node);
  }
  server = await serveCompute(sim);
});

afterEach(() => server.close());

describe("the simulator, to the Compute adapter", () => {
  const client = () =>
    callsOf(
      googleCompute(readSettings({ GOOGLE_CLOUD_PROJECT: project, COMPUTE_EMULATOR_HOST: server.host })),
    );

  it("serves every kind of read", async () => {
    sim.addSubnetwork({ project, region: "europe-west1", name: "nodes", network: "vpc-a" });
    const api = client();
    const first = await api.listRoutes(project);
    const second = await api.listRoutes(project, first.nextPageToken);
    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(["r1", "r2", "r3"]);
    expect(await api.getRoute(project, "r1")).toMatchObject({
      id: sim.route(project, "r1").id,
      warnings: [{ code: "NEXT_HOP_INSTANCE_NOT_FOUND" }],
    });
    expect((await api.getInstance(project, "europe-west1-b", "node-2")).status).toBe("RUNNING");
    expect((await api.getSubnetwork(project, "europe-west1", "nodes")).network).toMatch(/\/vpc-a$/);
    expect((await api.getNetwork(project, "vpc-a")).subnetworks).toHaveLength(1);
    expect((await api.getProject(project)).quotas).toContainEqual({ metric: "ROUTES", limit: 250, usage: 3 });
  });

  it("carries a rule through its life", async () => {
    const api = client();
    const done = async (started) => api.waitOperation(project, (await started).name);
    const rule = { name: "fw", allowed: [{ IPProtocol: "58" }], sourceRanges: ["::/0"] };
    await done(api.insertFirewall(project, rule, randomUUID()));
    await done(api.patchFirewall(project, "fw", { targetTags: ["a"] }, randomUUID()));
    await done(api.patchFirewall(project, "fw", { priority: 0 }, randomUUID()));
    expect(sim.firewalls(project)).toMatchObject([{ ...rule, targetTags: ["a"], priority: 0 }]);
    await done(api.deleteFirewall(project, "fw", randomUUID()));
    expect(sim.firewalls(project)).toEqual([]);
  });

  it.each([
    ["throttled", "rate-limited"],
    ["html-502", "unavailable"],
    ["connection-lost", "unavailable"],
  ])("delivers the fault %s", async (fail, reason) => {
    sim.inject({ fail, token: "simulator" });
    await expect(client().getRoute(project, "r1")).rejects.toMatchObject({ reason });
  });
});

describe("the simulator's server", () => {
  const routes = `/compute/v1/projects/${project}/global/routes`;
  const statusOf = (options, body = "") =>
    new Promise((resolve, reject) => {
      request(`http://${server.host}`, options, (response) => resolve(response.resume().statusCode))
        .on("error", reject)
        .end(body);
    });

  it.each([{ origin: "https://example.com" }, { host: "example.com" }, { "sec-fetch-site": "cross-site" }])(
    "refuses a request with %j, as from a web page",
    async (headers) => {
      expect(await statusOf({ method: "DELETE", path: `${routes}/r1`, headers })).toBe(403);
      expect(sim.requests).toEqual([]);
    },
  );

  it.each([
    ["bad JSON", routes, "{"],
    ["a body that is no object", routes, "null"],
    ["a body over the limit", routes, " ".repeat(11 * 2 ** 20)],
    ["a bad escape", `${routes}/%zz`, ""],
    ["an unknown method", `/compute/v1/projects/${project}/global/images`, "{}"],
    ["an empty batch", "/batch/compute/v1", ""],
  ])("answers 400 to %s", async (_, path, body) => {
    expect(await statusOf({ method: "POST", path }, body)).toBe(400);
  });
});

describe.skipIf(gcloudMissing("the simulator's gcloud tests"))("the simulator, to gcloud", () => {
  async function gcloud(args) {
    const { status, stdout, stderr } = await runGcloud(
      server.host,
      `gcloud --project ${project} compute ${args}`,
    );
    expect(status, stderr).toBe(0);
    return stdout;
  }

  it("lists dead routes across pages, and deletes several in one batch", async () => {
    const listed = await gcloud(
      "routes list --filter=description=k8s-node-route --format='value(name,warnings[0].code)'",
    );
    expect(listed).toBe("r1\tNEXT_HOP_INSTANCE_NOT_FOUND\nr2\t\nr3\tNEXT_HOP_INSTANCE_NOT_FOUND\n");
    await gcloud("routes delete r1 r3");
    expect(sim.routes(project).map(({ name }) => name)).toEqual(["r2"]);
  });

  it("creates, updates, lists and deletes a rule", async () => {
    await gcloud("firewall-rules create fw --network vpc-a --allow tcp:80,esp --source-ranges 10.0.0.0/8");
    await gcloud("firewall-rules update fw --source-ranges= --source-tags nodes --priority 7");
    const [rule] = JSON.parse(await gcloud("firewall-rules list --filter='name~^fw$' --format=json"));
    expect(rule).toMatchObject({
      allowed: [{ IPProtocol: "tcp", ports: ["80"] }, { IPProtocol: "esp" }],
      sourceTags: ["nodes"],
      priority: 7,
    });
    expect(rule.sourceRanges).toBeUndefined();
    await gcloud("firewall-rules delete fw");
    expect(sim.firewalls(project)).toEqual([]);
  });
});
