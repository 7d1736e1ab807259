import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createWorld, minutes, PROJECT, shop, type World } from "../support/world.js";

const at = (minute: number) => `2026-01-05T09:${String(minute).padStart(2, "0")}:00Z`;
const created = (minute: number, fields = {}) =>
  ["clusterCreated", { ...shop, time: at(minute), ...fields }] as const;
const deleted = (minute: number, fields = {}) =>
  ["clusterDeleted", { name: "shop", project: PROJECT, time: at(minute), ...fields }] as const;
const noIcmp = { firewall: { icmpSourceRanges: [] } };
const rulesByNetwork = (world: World) =>
  world.cloud.firewalls(PROJECT).map(({ name, network }) => `${network.split("/").pop()} ${name.slice(14)}`);

describe("whatever the order, and however often each is delivered", () => {
  it.each([
    ["a later deletion wins", [created(1), deleted(2)], "deleted", []],
    ["a deletion wins a tie", [created(1), deleted(1)], "deleted", []],
    ["a later creation wins", [created(1), deleted(2), created(3)], "ready", ["vpc-a icmp", "vpc-a self"]],
    [
      "the latest spec replaces the whole of an earlier one",
      [created(1), created(2, noIcmp)],
      "ready",
      ["vpc-a self"],
    ],
    [
      "a deletion with the uid wins even if it is older",
      [created(5, { uid: "a" }), deleted(1, { uid: "a" })],
      "deleted",
      [],
    ],
    [
      "a deletion spares another uid even if it is later",
      [created(1, { uid: "b" }), deleted(5, { uid: "a" })],
      "ready",
      ["vpc-a icmp", "vpc-a self"],
    ],
    [
      "a deletion without a uid ends every earlier uid",
      [created(1, { uid: "a" }), created(2, { uid: "b" }), deleted(3)],
      "deleted",
      [],
    ],
    [
      "a new uid may use another network",
      [
        created(1, { uid: "a" }),
        deleted(2, { uid: "a" }),
        created(3, { uid: "b", network: "vpc-a2", ...noIcmp }),
      ],
      "ready",
      ["vpc-a2 self"],
    ],
  ] as const)("%s", async (_, events, phase, rules) => {
    const deliveries = fc.shuffledSubarray([...events, ...events], { minLength: events.length * 2 });
    await fc.assert(
      fc.asyncProperty(deliveries, async (order) => {
        const world = createWorld();
        for (const [name, event] of order) await world.send(name, event);
        expect((await world.cluster()).phase).toBe(phase);
        expect(rulesByNetwork(world)).toEqual(rules);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  it("what an earlier uid left on its own network is cleaned up", async () => {
    const events = [
      created(1, { uid: "a" }),
      deleted(2, { uid: "a" }),
      created(3, { uid: "b", network: "vpc-a2" }),
    ];
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(events, { minLength: 3 }), async (order) => {
        const world = createWorld();
        world.addDeadRoute();
        for (const [name, event] of order) await world.send(name, event);
        expect(world.routeNames()).toEqual([]);
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});

it("does not let a creation whose uid is already deleted replace a live cluster", async () => {
  const world = createWorld();
  for (const [name, event] of [created(1, { uid: "a" }), deleted(3, { uid: "b" }), created(2, { uid: "b" })])
    await world.send(name, event);
  expect([(await world.cluster()).phase, world.ruleNames().length]).toEqual(["ready", 2]);
});

it("takes the later publication of two specs with one time", async () => {
  const world = createWorld();
  await world.send(...created(1));
  await world.send(...created(1, noIcmp));
  expect(world.ruleNames()).toEqual(["firewall-shop-self"]);
});

it("moves a new cluster's rules to another host project, and removes the old one's", async () => {
  const world = createWorld();
  await world.create({ ...shop, uid: "a" });
  await world.create({ ...shop, uid: "b", network: "projects/acme-host/global/networks/shared" });
  expect([world.ruleNames().length, world.ruleNames("acme-host").length]).toEqual([0, 2]);
});

it("refuses to move a live cluster, and leaves it as it was", async () => {
  const world = createWorld();
  await world.create();
  const before = await world.cluster();
  await world.create({ ...shop, network: "vpc-a2", ...noIcmp });
  expect(await world.cluster()).toEqual(before);
  expect(await world.documents("rejected")).toMatchObject([
    { name: "shop", reason: expect.stringContaining("cannot move") },
  ]);
});

it("keeps a bare deletion of an unknown cluster, with an expiry, until its creation says what to clean", async () => {
  const world = createWorld();
  world.addDeadRoute();
  await world.send(...deleted(2));
  await world.sweep();
  expect(await world.cluster()).toMatchObject({
    phase: "deleting",
    blockers: [{ reason: "unknown-cluster" }],
    expireAt: expect.stringMatching(/^2026-02-04/),
  });
  await world.send(...created(1));
  expect(await world.cluster()).toMatchObject({ phase: "deleted", blockers: [] });
  expect(world.cloud.writes().map(({ method }) => method)).toEqual(["routes.delete"]);
});

it("cleans up after a cluster known only from its deletion, but prefers stored fields", async () => {
  const world = createWorld();
  world.addDeadRoute();
  const elsewhere = world.addDeadRoute({ network: "vpc-a2" });
  await world.delete(shop);
  await world.create({ ...shop, name: "blog", network: "default" });
  await world.delete({ ...shop, name: "blog", network: "vpc-a2" });
  expect(world.routeNames()).toEqual([elsewhere]);
  expect(world.ruleNames()).toEqual([]);
});

it("keeps the record small when one name is used again and again", async () => {
  const world = createWorld();
  for (let run = 0; run < 60; run++) await world.create({ ...shop, uid: `run-${run}` });
  expect(JSON.stringify(await world.cluster()).length).toBeLessThan(20_000);
});

describe("a cluster given by its subnetwork", () => {
  const { network: _, ...bySubnetwork } = {
    ...shop,
    subnetwork: "projects/acme-dev/regions/europe-west1/subnetworks/nodes",
  };
  const onOtherNetwork = { ...bySubnetwork, ...noIcmp, subnetwork: "regions/europe-west1/subnetworks/other" };
  const unreadable = { fail: { deny: ["compute.subnetworks.get"] } };

  function withSubnetworks(env = {}) {
    const world = createWorld(env);
    world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network: "vpc-a" });
    world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "other", network: "vpc-a2" });
    return world;
  }

  it("has its network looked up once", async () => {
    const world = withSubnetworks();
    await world.create(bySubnetwork);
    await world.create(bySubnetwork);
    await world.sweep();
    expect(rulesByNetwork(world)).toEqual(["vpc-a icmp", "vpc-a self"]);
    world.addDeadRoute();
    await world.delete();
    expect(world.routeNames()).toEqual([]);
    expect(world.cloud.counts()["subnetworks.get"]).toBe(1);
  });

  it("is refused when it names another network too", async () => {
    const world = withSubnetworks();
    await world.create({ ...bySubnetwork, network: "vpc-a2" });
    expect(await world.documents("clusters")).toEqual([]);
    expect(await world.documents("rejected")).toMatchObject([
      { reason: expect.stringMatching(/belongs to .*vpc-a, not to .*vpc-a2/) },
    ]);
  });

  it("is blocked while the lookup fails, and meanwhile keeps its routes from counting as unowned", async () => {
    const world = withSubnetworks({ CLUSTERWAKE_GRACE_SECONDS: "0", CLUSTERWAKE_UNOWNED_ROUTES: "delete" });
    const route = world.addDeadRoute();
    const mend = world.cloud.inject(unreadable);
    await world.create(bySubnetwork);
    await world.sweep();
    expect(await world.cluster()).toMatchObject({
      phase: "provisioning",
      blockers: [{ reason: "permission-denied" }],
    });
    expect(world.routeNames()).toEqual([route]);
    mend();
    await world.sweep();
    expect((await world.cluster()).phase).toBe("ready");
  });

  it("holds a neighbour's teardown open, rather than ending it, while it only might protect a route", async () => {
    const world = withSubnetworks();
    const mend = world.cloud.inject(unreadable);
    await world.create({ ...onOtherNetwork, name: "blog", mode: "observe" });
    world.addDeadRoute();
    await world.delete(shop);
    expect(await world.cluster()).toMatchObject({
      phase: "deleting",
      blockers: [{ reason: "network-unknown" }],
    });
    mend();
    await world.sweep();
    await world.sweep();
    expect([(await world.cluster()).phase, world.routeNames()]).toEqual(["deleted", []]);
  });

  it("is left alone at once when an update that could not be checked says to observe it", async () => {
    const world = withSubnetworks({ CLUSTERWAKE_GRACE_SECONDS: "0" });
    await world.create();
    world.cloud.inject(unreadable);
    await world.create({ ...bySubnetwork, mode: "observe" });
    world.addDeadRoute();
    world.cloud.removeFirewall(PROJECT, "firewall-shop-icmp");
    world.cloud.resetCounts();
    await world.sweep();
    expect(world.cloud.writes()).toEqual([]);
  });

  it("stays as it was when an update that could not be checked turns out to move it", async () => {
    const world = withSubnetworks();
    await world.create(bySubnetwork);
    const mend = world.cloud.inject(unreadable);
    await world.create(onOtherNetwork);
    mend();
    await world.sweep({ after: minutes(5) });
    expect(rulesByNetwork(world)).toEqual(["vpc-a icmp", "vpc-a self"]);
    expect(await world.cluster()).toMatchObject({ phase: "ready", blockers: [] });
    expect(await world.documents("rejected")).toHaveLength(1);
  });

  it("has the pod ranges of an unchecked update cleaned up too, when it is deleted meanwhile", async () => {
    const world = withSubnetworks();
    await world.create({ ...shop, podCidrs: ["10.8.0.0/16"] });
    const mend = world.cloud.inject(unreadable);
    await world.create(bySubnetwork);
    mend();
    world.addDeadRoute();
    await world.delete();
    expect([(await world.cluster()).phase, world.routeNames(), world.ruleNames()]).toEqual([
      "deleted",
      [],
      [],
    ]);
  });

  it("is deleted, once its subnetwork has vanished, only if no route could be its own", async () => {
    const world = createWorld();
    const route = world.addDeadRoute();
    await world.delete(bySubnetwork);
    expect((await world.cluster()).phase).toBe("deleting");
    expect(world.routeNames()).toEqual([route]);
    world.cloud.removeRoute(PROJECT, route);
    await world.sweep();
    expect(await world.cluster()).toMatchObject({ phase: "deleted", blockers: [], finalizers: [] });
  });
});

describe("an update", () => {
  it("keeps the time of registration, and each set of tags, ranges and prefixes that the cluster has left", async () => {
    const world = createWorld();
    const tagged = (tag: string) => ({ nodeTags: [tag], podCidrs: ["10.8.0.0/16"], routePrefixes: ["shop"] });
    for (const [minute, tag] of ["a", "b", "b", "a", "c"].entries())
      await world.send(...created(minute, tagged(tag)));
    const network = "projects/acme-dev/global/networks/vpc-a";
    expect((await world.cluster()).current).toMatchObject({
      registeredAt: "2026-01-05T09:00:00.000Z",
      former: [
        { network, ...tagged("b") },
        { network, ...tagged("a") },
      ],
    });
  });

  it("remembers the tags that it replaces, even if it overtakes their creation", async () => {
    const world = createWorld();
    const [first, second] = [created(1, { nodeTags: ["a"] }), created(2, { nodeTags: ["b"] })];
    for (const [name, event] of [second, first, first]) await world.send(name, event);
    expect((await world.cluster()).current).toMatchObject({
      spec: { nodeTags: ["b"] },
      former: [{ nodeTags: ["a"] }],
    });
  });

  it("remembers nothing when it changes only rules", async () => {
    const world = createWorld();
    await world.send(...created(1));
    await world.send(...created(2, noIcmp));
    expect((await world.cluster()).current.former).toBeUndefined();
  });
});

describe("an update that waits for its subnetwork", () => {
  const bySubnetwork = { network: undefined, subnetwork: "regions/europe-west1/subnetworks/nodes" };

  /** Delivers the events while no subnetwork can be read, and then sweeps. */
  async function recordAfter(...events) {
    const world = createWorld();
    world.cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network: "vpc-a" });
    const endOutage = world.cloud.inject({ fail: "unavailable", method: "subnetworks.get" });
    for (const [name, event] of events) await world.send(name, event);
    endOutage();
    await world.sweep();
    return world.cluster();
  }

  it("outlives a deletion that was inferred before it, even with no uid and other tags", async () => {
    const update = created(3, { ...bySubnetwork, nodeTags: ["b"] });
    expect(await recordAfter(created(1), update, deleted(2, { inferred: true }))).toMatchObject({
      phase: "ready",
      current: { spec: { nodeTags: ["b"] } },
      predecessors: [],
    });
  });

  it.each([
    [2, 3],
    [3, 2],
  ])("leaves its tags to be remembered when another replaces it (%i, %i)", async (...order) => {
    const updates = order.map((minute) => created(minute, { ...bySubnetwork, nodeTags: [`tag-${minute}`] }));
    const { spec, former } = (await recordAfter(created(1, { nodeTags: ["tag-1"] }), ...updates)).current;
    expect([spec.nodeTags, former.flatMap(({ nodeTags }) => nodeTags).sort()]).toEqual([
      ["tag-3"],
      ["tag-1", "tag-2"],
    ]);
  });
});

describe("a dead route under any spec that a cluster had is deleted, in every order of", () => {
  const first = { uid: "a", podCidrs: ["172.25.0.0/16"] };
  const second = { uid: "a", podCidrs: ["10.8.0.0/16"] };
  const successor = { uid: "b", podCidrs: ["10.9.0.0/16"] };
  const bySubnetwork = { network: undefined, subnetwork: "regions/europe-west1/subnetworks/nodes" };

  it.each([
    ["an update and a successor", [created(1, first), created(2, second), created(3, successor)]],
    ["an update that cannot be placed yet", [created(1, first), created(2, { ...second, ...bySubnetwork })]],
    [
      "such an update and a deletion",
      [created(1, { ...first, mode: "observe" }), created(2, { ...second, ...bySubnetwork }), deleted(3)],
    ],
  ] as const)("%s", async (_, events) => {
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray([...events], { minLength: events.length }), async (order) => {
        const world = createWorld();
        world.cloud.addSubnetwork({
          project: PROJECT,
          region: "europe-west1",
          name: "nodes",
          network: "vpc-a",
        });
        const endOutage = world.cloud.inject({ fail: "unavailable", method: "subnetworks.get" });
        for (const [name, event] of order) await world.send(name, event);
        endOutage();
        await world.sweep();
        world.addDeadRoute();
        for (const after of [0, minutes(15)]) await world.sweep({ after });
        expect(world.routeNames()).toEqual([]);
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});

describe("earlier clusters of a name that are alike, and not yet torn down", () => {
  async function replaced(times: number) {
    const world = createWorld();
    await world.create(created(0, { uid: "run-0" })[1]);
    const mend = world.cloud.inject({ fail: { deny: ["compute.routes.list"] } });
    for (let run = 1; run <= times; run++) await world.create(created(run + 1, { uid: `run-${run}` })[1]);
    return { world, mend };
  }

  it("are each remembered, so that a late creation is not taken for one's last", async () => {
    const { world, mend } = await replaced(2);
    world.addDeadRoute({ destRange: "10.9.0.0/24" });
    mend();
    const first = { uid: "run-0", mode: "observe", podCidrs: ["10.9.0.0/16"], time: "2026-01-05T08:00:00Z" };
    await world.create({ ...shop, ...first });
    await world.sweep({ after: minutes(15) });
    expect(world.routeNames()).toEqual([]);
  });

  it("do not make the record grow for ever", async () => {
    const { world } = await replaced(30);
    expect((await world.cluster()).predecessors).toHaveLength(20);
  });
});
