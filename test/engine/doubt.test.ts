import { describe, expect, it } from "vitest";
import { createWorld, minutes, PROJECT, shop, type World } from "../support/world.js";

const SERVICE_RULE = "k8s-fw-a0123456789abcdef0123456789abcde";
const NO_GRACE = { CLUSTERWAKE_GRACE_SECONDS: "0" };

/** Edits a stored record as a later release, or a careless hand, might. */
async function tamper(world: World, name: string, edit: (record) => void) {
  const { data } = await world.store.get("clusters", `${PROJECT}_${name}`);
  edit(data);
  await world.store.put("clusters", `${PROJECT}_${name}`, data);
  return data;
}

const spoil = (world: World, name: string) =>
  tamper(world, name, (record) => Object.assign(record, { formatVersion: 99 }));
const stored = async (world: World, name = "shop") =>
  (await world.store.get("clusters", `${PROJECT}_${name}`)).data;

describe("while a record cannot be read", () => {
  it("a neighbour that shares its tag keeps the LoadBalancer rule, deletes its own, and names the document", async () => {
    const world = createWorld();
    await world.create({ ...shop, name: "a", nodeTags: ["node"], mode: "cleanup-only" });
    await world.create({
      ...shop,
      name: "b",
      nodeTags: ["node"],
      firewall: { cleanLoadBalancerRules: true },
    });
    world.cloud.addFirewall(PROJECT, {
      name: SERVICE_RULE,
      network: "vpc-a",
      allowed: [{ IPProtocol: "tcp" }],
      targetTags: ["node"],
    });
    const spoilt = await spoil(world, "a");
    await world.delete({ name: "b", project: PROJECT });
    await world.sweep();
    expect(world.ruleNames()).toEqual([SERVICE_RULE]);
    expect(await world.cluster("b")).toMatchObject({
      phase: "deleting",
      blockers: [{ reason: "record-unreadable", message: expect.stringContaining("acme-dev_a") }],
    });
    expect(world.logged("cluster-failed")).toMatchObject([{ reason: "record-unreadable" }]);
    expect(await stored(world, "a")).toEqual(spoilt);

    await tamper(world, "a", (record) => Object.assign(record, { formatVersion: 1 }));
    await world.sweep();
    expect([(await world.cluster("b")).phase, world.ruleNames()]).toEqual(["deleted", [SERVICE_RULE]]);
  });

  it("a neighbour waits, and does not pass over what is unattributed in silence", async () => {
    const world = createWorld();
    await world.create({ ...shop, name: "a", nodeTags: ["a"] });
    await world.create();
    world.cloud.addDisk({ project: PROJECT, name: "pvc-78fd68db-9c5e-480e-a1a2-1c5755aabf8d" });
    await spoil(world, "a");
    await world.delete();
    expect((await world.cluster()).blockers).toMatchObject([{ reason: "record-unreadable" }]);
    await tamper(world, "a", (record) => Object.assign(record, { formatVersion: 1 }));
    await world.sweep();
    expect(await world.cluster()).toMatchObject({ phase: "deleted", warnings: [{ reason: "unattributed" }] });
  });

  it("a neighbour that shares its tag does not offer its rules as leftovers", async () => {
    const world = createWorld();
    for (const name of ["a", "b"]) await world.create({ ...shop, name, nodeTags: ["node"] });
    const rule = { name: SERVICE_RULE, network: "vpc-a", allowed: [{ IPProtocol: "tcp" }] };
    world.cloud.addFirewall(PROJECT, { ...rule, targetTags: ["node"] });
    await spoil(world, "a");
    await world.delete({ name: "b", project: PROJECT });
    expect(await world.cluster("b")).toMatchObject({
      leftovers: [],
      blockers: [{ reason: "record-unreadable" }],
    });
  });

  it("the sweep keeps a dead route that a neighbour claims, and an unowned one", async () => {
    const world = createWorld({ ...NO_GRACE, CLUSTERWAKE_UNOWNED_ROUTES: "delete" });
    await world.create();
    await world.create({ ...shop, name: "blog", mode: "observe" });
    await spoil(world, "blog");
    const claimed = world.addDeadRoute();
    world.addDeadRoute({ network: "vpc-a2" });
    await world.sweep();
    expect(world.routeNames()).toHaveLength(2);
    expect(world.logged("change-withheld")).toMatchObject([{ route: claimed, reason: "record-unreadable" }]);
  });

  it("its own events are redelivered", async () => {
    const world = createWorld();
    await world.create();
    await spoil(world, "shop");
    await expect(world.delete()).rejects.toThrow("newer clusterwake");
  });

  it("deletions that were already queued stop", async () => {
    const world = createWorld({ ...NO_GRACE, CLUSTERWAKE_CONCURRENCY: "1" });
    await world.create();
    for (let count = 0; count < 3; count++) world.addDeadRoute();
    const newer = {
      formatVersion: 99,
      hostProjects: [PROJECT],
      intentAt: new Date(world.clock.now()).toISOString(),
    };
    world.clock.after(2000, () => void world.store.put("clusters", `${PROJECT}_blog`, newer));
    await world.sweep();
    expect(world.routeNames()).toHaveLength(2);
  });

  it("another host project goes on", async () => {
    const world = createWorld(NO_GRACE);
    await world.create();
    await world.create({ ...shop, name: "blog", network: "projects/acme-host/global/networks/shared" });
    await spoil(world, "blog");
    world.addDeadRoute();
    await world.sweep();
    expect(world.routeNames()).toEqual([]);
  });
});

describe("what a later release may add to a record", () => {
  it("survives a rewrite, at every depth", async () => {
    const world = createWorld();
    await world.create();
    await tamper(world, "shop", (record) => {
      record.later = 1;
      record.current.later = 2;
      record.current.spec.later = { deep: [3] };
      record.current.spec.firewall.later = 4;
    });
    await world.delete();
    expect(await stored(world)).toMatchObject({
      phase: "deleted",
      later: 1,
      current: { later: 2, spec: { later: { deep: [3] }, firewall: { later: 4 } } },
    });
  });

  it("is shown as it is, when it is a blocker's reason", async () => {
    const world = createWorld();
    await world.create();
    const blocker = {
      resource: "x",
      reason: "solar-flare",
      message: "Wait.",
      since: "2026-01-05T10:00:00.000Z",
    };
    await tamper(world, "shop", (record) => record.blockers.push(blocker));
    expect((await world.cluster()).blockers).toEqual([blocker]);
  });
});

describe("damaged bookkeeping", () => {
  it.each([
    ["a key that is no number", (id) => `{"x":{},"${id}":{"deadSince":"soon"}}`],
    ["a time long past", (id) => `{"${id}":{"deadSince":0}}`],
    ["a time far ahead", (id) => `{"${id}":{"deadSince":4102444800000}}`],
    ["a note that is null", (id) => `{"${id}":null}`],
    ["no JSON", () => "{"],
    ["null", () => "null"],
  ])("in route notes is rebuilt, and restarts the grace period, when it has %s", async (_, notesFor) => {
    const world = createWorld();
    await world.create();
    const { id } = world.cloud.route(PROJECT, world.addDeadRoute());
    await world.sweep();
    const [shard] = await world.store.query({ collection: "routeNotes", limit: 1 });
    await world.store.put("routeNotes", shard.id, { ...shard.data, notes: notesFor(id) });
    await world.sweep({ after: minutes(9) });
    await world.sweep({ after: minutes(9) });
    expect(world.routeNames()).toHaveLength(1);
    await world.sweep({ after: minutes(1) });
    expect(world.routeNames()).toEqual([]);
    expect(world.logged("bookkeeping-rebuilt")).toMatchObject([
      { document: `clusterwake_routeNotes/${shard.id}` },
    ]);
  });

  describe.each(["sweeps", "teardowns"] as const)("in the lease of %s", (collection) => {
    it.each([
      { lease: null },
      { lease: { holder: "x", until: "2099-01-01T00:00:00.000Z" } },
      { lease: 7 },
      { started: "many" },
    ])("is rebuilt when it is %j", async (damage) => {
      const world = createWorld();
      await world.create();
      await world.store.put(collection, PROJECT, { formatVersion: 1, ...damage });
      await world.delete();
      await world.sweep();
      await world.sweep();
      expect([(await world.cluster()).phase, world.logged("sweep-completed").length]).toEqual(["deleted", 2]);
      expect(world.logged("bookkeeping-rebuilt")).toMatchObject([
        { document: `clusterwake_${collection}/${PROJECT}` },
      ]);
    });
  });

  it("in a cluster's lease shuts nobody out", async () => {
    const world = createWorld();
    await world.create();
    await tamper(world, "shop", (record) =>
      Object.assign(record, { lease: { holder: "x", until: "2099-01-01T00:00:00.000Z" } }),
    );
    await world.delete();
    expect((await world.cluster()).phase).toBe("deleted");
  });
});

it("keeps the grace period of a deleted cluster's route while a cluster whose network is unknown might claim it", async () => {
  const world = createWorld();
  await world.create();
  world.cloud.inject({ fail: "unavailable", method: "subnetworks.get" });
  world.addDeadRoute({ destRange: "172.25.1.0/24" });
  const unplaced = {
    ...shop,
    name: "wiki",
    network: undefined,
    subnetwork: "regions/europe-west1/subnetworks/nodes",
  };
  await world.delete(unplaced);
  await world.delete();
  expect(world.routeNames()).toHaveLength(1);
  expect((await world.cluster()).blockers).toMatchObject([{ reason: "grace-period" }]);
});

it.each([
  ["vpc-a", "keeps", true],
  ["vpc-a2", "then deletes", false],
])("waits to learn that an observed successor is on %s, and %s the old rules", async (network, _, kept) => {
  const world = createWorld();
  await world.create({ ...shop, uid: "first" });
  const rules = world.ruleNames();
  expect(rules).not.toEqual([]);
  world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network });
  const allow = world.cloud.inject({ fail: { deny: ["compute.subnetworks.get"] } });
  const subnetwork = "regions/europe-west1/subnetworks/nodes";
  await world.sweep({ after: minutes(1) });
  await world.create({ ...shop, uid: "second", mode: "observe", network: undefined, subnetwork });
  await world.sweep({ after: minutes(30) });
  expect(world.ruleNames()).toEqual(rules);
  expect((await world.cluster()).blockers).toContainEqual(
    expect.objectContaining({ reason: "network-unknown" }),
  );
  allow();
  await world.sweep({ after: minutes(30) });
  expect(world.ruleNames()).toEqual(kept ? rules : []);
});

it.each([
  ["vpc-a", "leaves", true],
  ["vpc-a2", "then deletes", false],
])(
  "waits to learn that a neighbour with its tag is on %s, and %s a Service's rule",
  async (network, _, kept) => {
    const world = createWorld();
    const tagged = { ...shop, nodeTags: ["node"], firewall: { cleanLoadBalancerRules: true } };
    await world.create({ ...tagged, uid: "first" });
    world.cloud.addFirewall(PROJECT, {
      name: SERVICE_RULE,
      network: "vpc-a",
      allowed: [{ IPProtocol: "tcp" }],
      targetTags: ["node"],
    });
    world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network });
    const allow = world.cloud.inject({ fail: { deny: ["compute.subnetworks.get"] } });
    const subnetwork = "regions/europe-west1/subnetworks/nodes";
    await world.create({ ...tagged, name: "wiki", network: undefined, subnetwork });
    await world.sweep({ after: minutes(1) });
    // Once it is a predecessor, no sweep reopens its teardown for a rule without a mark.
    await world.create({ ...shop, uid: "second" });
    const waiting = { reason: "network-unknown", message: expect.stringContaining(`${PROJECT}/wiki`) };
    expect((await world.cluster()).blockers).toMatchObject([waiting]);
    expect(world.ruleNames()).toContain(SERVICE_RULE);
    allow();
    await world.sweep({ after: minutes(30) });
    await world.sweep({ after: minutes(5) });
    expect(world.ruleNames().includes(SERVICE_RULE)).toBe(kept);
    expect((await world.cluster()).blockers).not.toContainEqual(expect.objectContaining(waiting));
  },
);

it("takes a listing whose page token repeats for a failure", async () => {
  const world = createWorld();
  await world.create();
  const { list } = world.services.compute;
  let pages = 0;
  // It ends by itself in the end, so that only the check can make it fail.
  world.services.compute.list = async (listing, token) =>
    listing.collection.name === "routes" && ++pages < 50
      ? { nextPageToken: "again" }
      : list(listing, token && undefined);
  await world.delete();
  expect((await world.cluster()).blockers).toMatchObject([
    { reason: "unavailable", message: expect.stringContaining("repeated a page") },
  ]);
});

describe("a project that leaves CLUSTERWAKE_PROJECTS", () => {
  it("has its clusters say so, though no sweep visits it, until it returns", async () => {
    const world = createWorld();
    await world.create({ ...shop, project: "acme-host", network: "shared" });
    await world.send("sweepRoutes", {});
    world.redeploy({ CLUSTERWAKE_PROJECTS: PROJECT });
    await world.send("sweepRoutes", {});
    expect((await world.cluster("shop", "acme-host")).blockers).toMatchObject([
      { reason: "project-not-allowed" },
    ]);
    world.redeploy();
    await world.sweep({ project: "acme-host" });
    expect((await world.cluster("shop", "acme-host")).blockers).toEqual([]);
  });

  it("is the reason that a neighbour's leftovers give", async () => {
    const world = createWorld();
    await world.create();
    await world.create({
      ...shop,
      name: "blog",
      project: "acme-host",
      network: `projects/${PROJECT}/global/networks/vpc-a`,
    });
    world.addDeadRoute();
    world.redeploy({ CLUSTERWAKE_PROJECTS: PROJECT });
    await world.delete();
    expect((await world.cluster()).leftovers).toMatchObject([
      { reason: "claimed by acme-host/blog, which is in a project that is not in CLUSTERWAKE_PROJECTS" },
    ]);
  });
});

it("audits 600 dead routes that it may not delete once each, however many sweeps try", async () => {
  const world = createWorld(NO_GRACE, { logRequests: false });
  await world.create({ ...shop, mode: "cleanup-only" });
  for (let count = 0; count < 600; count++) world.addDeadRoute();
  world.cloud.inject({ fail: { deny: ["compute.routes.delete"] } });
  for (let sweeps = 0; sweeps < 4; sweeps++) await world.sweep({ after: minutes(5) });
  const entries = await world.documents("audit");
  expect([entries.length, new Set(entries.map(({ resource }) => resource)).size]).toEqual([600, 600]);
  expect(new Set(entries.map(({ outcome }) => outcome))).toEqual(new Set(["failed"]));
});

it("answers within the time-out when Firestore stops answering, and calls off what it did not send", async () => {
  const world = createWorld({ CLUSTERWAKE_TIMEOUT_SECONDS: "40", CLUSTERWAKE_CONCURRENCY: "2" });
  await world.create({ ...shop, mode: "cleanup-only" });
  for (let count = 0; count < 6; count++) world.addDeadRoute();
  // Writes still land, but no reply comes before the client's own deadline.
  world.clock.after(3000, () => {
    for (const [name, method] of Object.entries(world.store)) {
      world.store[name] = (...args) => {
        void method(...args);
        return new Promise((_, reject) => world.clock.after(30_000, () => reject(new Error("no answer"))));
      };
    }
  });
  const { query } = world.store;
  const startedAt = world.clock.now();
  await expect(world.delete()).rejects.toThrow("Firestore did not answer");
  expect(world.clock.now() - startedAt).toBeLessThan(40_000);
  const outcomes = (await query({ collection: "audit", limit: 100 })).map(({ data }) => data.outcome);
  expect(outcomes.filter((outcome) => outcome !== "called-off")).toEqual(["done", "done"]);
});

it("calls off a deletion whose audit entry took too long to be trusted", async () => {
  const world = createWorld(NO_GRACE);
  await world.create({ ...shop, mode: "cleanup-only" });
  world.addDeadRoute();
  const { put } = world.store;
  world.store.put = (...args) =>
    put(...args).then(() => new Promise((resolve) => world.clock.after(15_000, resolve)));
  await world.sweep();
  expect(world.cloud.writes()).toEqual([]);
  expect(await world.documents("audit")).toMatchObject([{ outcome: "called-off" }]);
});

it.each([
  ["lists a volume whose VM went between the listings of disks and of VMs", true],
  ["does not list a volume whose VM is still there", false],
])("a teardown %s", async (_, goes) => {
  const world = createWorld();
  // With something to delete, the teardown would look again in any case.
  await world.create({ ...shop, mode: "observe" });
  const vm = world.cloud.addVm({ project: PROJECT, name: "other", network: "vpc-a" });
  const name = "pvc-78fd68db-9c5e-480e-a1a2-1c5755aabf8d";
  const disk = world.cloud.addDisk({ project: PROJECT, name, users: [vm.name] });
  const { list } = world.services.compute;
  world.services.compute.list = async (listing, token) => {
    const page = await list(listing, token);
    if (goes && listing.collection.name === "disks" && world.cloud.vm(vm)) world.cloud.killVm(vm);
    return page;
  };
  await world.delete();
  const { phase, leftovers } = await world.cluster();
  expect([phase, leftovers.map(({ resource }) => resource)]).toEqual(["deleted", goes ? [disk] : []]);
});

it("a successor that is held as an update keeps the rules when the earlier deletion arrives", async () => {
  const world = createWorld();
  world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network: "vpc-a" });
  await world.create();
  const rules = world.ruleNames();
  await world.clock.advance(minutes(1));
  const time = new Date(world.clock.now()).toISOString();
  await world.clock.advance(minutes(1));
  const allow = world.cloud.inject({ fail: { deny: ["compute.subnetworks.get"] } });
  await world.create({ ...shop, network: undefined, subnetwork: "regions/europe-west1/subnetworks/nodes" });
  world.addNode();
  await world.delete({ name: "shop", project: PROJECT, time });
  expect([(await world.cluster()).phase, world.ruleNames()]).toEqual(["deleting", rules]);
  allow();
  await world.sweep();
  expect([(await world.cluster()).phase, world.ruleNames()]).toEqual(["ready", rules]);
});
