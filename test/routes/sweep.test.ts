import { describe, expect, it } from "vitest";
import { createWorld, minutes, PROJECT, shop } from "../support/world.js";

const UUID = "0b1c2d3e-0000-4000-8000-000000000001";
const DEAD = [{ code: "NEXT_HOP_INSTANCE_NOT_FOUND" }];
const vm = (name: string) => `projects/${PROJECT}/zones/europe-west1-b/instances/${name}`;

async function eager(env = {}, behaviour = {}) {
  const world = createWorld({ CLUSTERWAKE_GRACE_SECONDS: "0", ...env }, behaviour);
  await world.create();
  return world;
}

describe("a dead route is the cluster's", () => {
  it.each([
    [true, "with its name and a UUID", { routeName: `shop-${UUID}` }],
    [true, "with the prefix kubernetes and any suffix", { routeName: "kubernetes-node-7" }],
    [true, "when it covers the whole pod range", { destRange: "172.25.0.0/16" }],
    [false, "with its name but no UUID", { routeName: "shop-node-7" }],
    [false, "with a longer cluster's name", { routeName: `shop-two-${UUID}` }],
    [false, "when it only overlaps the pod range", { destRange: "172.24.0.0/15" }],
    [false, "just past the pod range", { destRange: "172.26.0.0/24" }],
    [false, "in the other family", { destRange: "::ac19:100/120" }],
  ])("%s %s", async (deleted, _, options) => {
    const world = await eager();
    world.addDeadRoute(options);
    await world.sweep();
    expect(world.routeNames()).toHaveLength(deleted ? 0 : 1);
  });
});

it("spares NAT, GKE, stopped and observed routes even when unowned ones are deleted", async () => {
  const world = await eager({ CLUSTERWAKE_UNOWNED_ROUTES: "delete" });
  await world.create({ ...shop, name: "blog", podCidrs: ["172.25.9.0/24"], mode: "observe" });
  world.cloud.addRoute(PROJECT, {
    name: "kubernetes-nat",
    network: "vpc-a",
    destRange: "172.25.1.0/24",
    nextHopInstance: vm("nat"),
  });
  world.addDeadRoute({ routePrefix: "gke-prod" });
  world.cloud.stopVm(world.addNode());
  world.addDeadRoute({ destRange: "172.25.9.0/24" });
  const spared = world.routeNames();
  world.addDeadRoute({ network: "default" });
  await world.sweep();
  expect(world.routeNames()).toEqual(spared);
});

it("reports a route that it cannot parse, and goes on", async () => {
  const world = await eager();
  world.addDeadRoute({ routeName: "kubernetes-a", destRange: "172.25.0.0/99" });
  world.addDeadRoute();
  await world.sweep();
  expect(world.routeNames()).toEqual(["kubernetes-a"]);
  expect(world.logged("route-unreadable")).toMatchObject([
    { route: "kubernetes-a", detail: expect.stringContaining("destRange") },
  ]);
});

describe("the grace period", () => {
  it("runs from the first sighting", async () => {
    const world = createWorld();
    await world.create();
    world.addDeadRoute();
    await world.sweep({ after: minutes(60) });
    await world.sweep({ after: minutes(9.9) });
    expect(world.routeNames()).toHaveLength(1);
    await world.sweep({ after: minutes(0.1) });
    expect(world.routeNames()).toEqual([]);
  });

  it("starts again after the warning has cleared, and for a new route of the same name", async () => {
    const world = createWorld();
    await world.create();
    const node = world.addNode();
    const routeName = world.addDeadRoute();
    world.cloud.killVm(node);
    await world.sweep();
    world.cloud.rebuildVm(node);
    await world.sweep({ after: minutes(5) });
    world.cloud.killVm(node);
    world.addDeadRoute({ routeName });
    await world.sweep({ after: minutes(6) });
    expect(world.routeNames()).toHaveLength(2);
  });
});

describe("the last check keeps a route", () => {
  it("whose VM is back, though the warning is not gone yet", async () => {
    const world = await eager();
    const node = world.addNode();
    world.cloud.killVm(node);
    world.cloud.behaviour.warningLagMs = minutes(2);
    world.cloud.rebuildVm(node);
    await world.sweep();
    expect(world.logged("route-kept")).toMatchObject([{ route: node.routeName, reason: "vm-exists" }]);
    expect(world.routeNames()).toEqual([node.routeName]);
  });

  it.each([
    ["403", { deny: ["compute.instances.get"] }],
    ["a missing project", "project-missing"],
    [
      "a 404 that names something else",
      {
        status: 404,
        reason: "notFound",
        message: "The resource 'projects/acme-dev/zones/europe-west1-b' was not found",
      },
    ],
    ...["node-1", "node-30", "other"].map(
      (name) =>
        [
          `a 404 for the VM ${name}`,
          { status: 404, reason: "notFound", message: `The resource '${vm(name)}' was not found` },
        ] as const,
    ),
    ["nothing", "hang"],
  ] as const)("when reading its VM answers %s", async (_, fail) => {
    const world = await eager();
    const route = world.addDeadRoute({ name: "node-3" });
    world.cloud.inject({ fail, method: "instances.get" });
    await world.sweep();
    expect(world.routeNames()).toEqual([route]);
  });

  it("whose VM is in a project that we may not touch", async () => {
    const world = await eager();
    world.cloud.addProject("stranger");
    const nextHopInstance = "projects/stranger/zones/europe-west1-b/instances/x";
    world.cloud.addRoute(PROJECT, {
      name: "kubernetes-x",
      description: "k8s-node-route",
      network: "vpc-a",
      destRange: "172.25.1.0/24",
      nextHopInstance,
      warnings: DEAD,
    });
    await world.sweep();
    expect(world.routeNames()).toEqual(["kubernetes-x"]);
    expect(world.cloud.requests.filter(({ project }) => project === "stranger")).toEqual([]);
  });

  it("that took the listed one's name", async () => {
    const world = await eager();
    const routeName = world.addDeadRoute();
    world.cloud.inject({
      fail: "hang",
      method: "routes.get",
      when: () => world.addDeadRoute({ routeName, network: "vpc-a2" }) === "",
    });
    await world.sweep();
    expect(world.routeNames()).toEqual([routeName]);
  });

  it("whose VM comes back between two attempts", async () => {
    const world = await eager();
    const node = world.addNode();
    world.cloud.killVm(node);
    world.cloud.behaviour.warningLagMs = minutes(2);
    world.cloud.inject({
      fail: "peering",
      method: "routes.delete",
      times: 1,
      when: () => world.cloud.rebuildVm(node) ?? true,
    });
    await world.sweep();
    expect(world.routeNames()).toEqual([node.routeName]);
  });

  it("whose cluster became observed while it was queued", async () => {
    const world = await eager({ CLUSTERWAKE_CONCURRENCY: "1" });
    for (let count = 0; count < 3; count++) world.addDeadRoute();
    world.clock.after(2000, () => void world.start("clusterCreated", { ...shop, mode: "observe" }));
    await world.sweep();
    expect(world.routeNames()).toHaveLength(2);
  });

  it("whose audit entry cannot be stored", async () => {
    const world = await eager();
    const route = world.addDeadRoute();
    world.store.put = () => Promise.reject(new Error("Firestore is down"));
    await world.sweep();
    expect(world.routeNames()).toEqual([route]);
    expect(world.logged("route-kept")).toMatchObject([{ reason: "store-failed" }]);
  });
});

it("stops at the cap, says so, and goes on in the next sweep", async () => {
  const world = await eager({ CLUSTERWAKE_MAX_DELETES: "4" });
  for (let count = 0; count < 7; count++) world.addDeadRoute();
  await world.sweep();
  expect(world.routeNames()).toHaveLength(3);
  expect(world.logged("cap-reached")).toMatchObject([{ hostProject: PROJECT, cap: 4, waiting: 3 }]);
  await world.sweep();
  expect(world.routeNames()).toEqual([]);
});

it("does not let routes that always fail use up the cap for ever", async () => {
  const world = await eager({ CLUSTERWAKE_MAX_DELETES: "1" });
  for (const routeName of ["kubernetes-a", "kubernetes-b"]) world.addDeadRoute({ routeName });
  world.cloud.inject({
    fail: { status: 400, reason: "invalid" },
    method: "routes.delete",
    name: "kubernetes-a",
  });
  await world.sweep();
  await world.sweep();
  expect(world.routeNames()).toEqual(["kubernetes-a"]);
});

it("keeps no more operations in flight than it is allowed", async () => {
  const world = await eager({ CLUSTERWAKE_CONCURRENCY: "7" });
  for (let count = 0; count < 30; count++) world.addDeadRoute();
  await world.delete();
  expect(world.cloud.peakOperationsInFlight).toBe(7);
});

it("finds an archived cluster that claims a route by where its VMs were found astray", async () => {
  const world = createWorld();
  await world.create();
  const node = world.addNode({ network: "vpc-a2" });
  await world.sweep();
  world.cloud.killVm(node);
  await world.delete();
  for (let run = 0; run < 10; run++) {
    await world.clock.advance(1000);
    await world.delete({ ...shop, name: `run-${run}` });
  }
  const later = world.addNode({ network: "vpc-a2" });
  await world.sweep();
  world.cloud.killVm(later);
  for (const after of [0, minutes(15)]) await world.sweep({ after });
  expect(world.routeNames()).toEqual([]);
});

it("finds a route's archived claimant behind newer clusters that have its prefix and other ranges", async () => {
  const world = createWorld();
  for (let run = 0; run < 25; run++) {
    const cluster = { ...shop, name: `run-${run}`, routePrefixes: ["ci"], podCidrs: [`10.${run}.0.0/16`] };
    await world.create(cluster);
    await world.delete(cluster);
  }
  world.addDeadRoute({ routePrefix: "ci", destRange: "10.0.1.0/24" });
  for (const after of [0, minutes(15)]) await world.sweep({ after });
  expect(world.routeNames()).toEqual([]);
});
