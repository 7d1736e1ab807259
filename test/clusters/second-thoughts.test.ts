import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { abandonCluster } from "../../shared/operator/abandon.js";
import { planUpdate, storeUpdate, undoneBy } from "../../shared/operator/update.js";
import { createWorld, minutes, PROJECT, shop, type World } from "../support/world.js";

const key = { name: "shop", project: PROJECT };
const at = (minute: number) => `2026-01-05T09:${String(minute).padStart(2, "0")}:00Z`;
const inMinutes = (world: World, count: number) => new Date(world.clock.now() + minutes(count)).toISOString();

async function update(world: World, fields: Record<string, unknown>) {
  const planned = await planUpdate(world.services, await world.cluster(), [{ fields }]);
  await world.create(await storeUpdate(world.services, planned));
}

describe("a cluster that has expired", () => {
  async function expired() {
    const world = createWorld();
    const event = { ...shop, uid: "job-1", time: at(1), expiresAt: inMinutes(world, 1) };
    await world.create(event);
    for (const _ of [1, 2, 3]) await world.sweep({ after: minutes(15) });
    expect([(await world.cluster()).phase, world.ruleNames()]).toEqual(["deleted", []]);
    return { world, event };
  }

  it("gets its rules back from an extension that was still on its way", async () => {
    const { world, event } = await expired();
    await world.create({ ...event, time: at(2), expiresAt: inMinutes(world, 60) });
    expect(await world.cluster()).toMatchObject({ phase: "ready", predecessors: [] });
    expect(world.ruleNames()).toEqual(["firewall-shop-icmp", "firewall-shop-self"]);
  });

  it("is brought back by an update of its expiry, and by no other update", async () => {
    const { world } = await expired();
    await expect(update(world, { firewall: { logging: true } })).rejects.toThrow("--expires");
    await update(world, { expiresAt: undefined });
    expect((await world.cluster()).phase).toBe("ready");
  });

  it("stays deleted for good once its deletion is published", async () => {
    const { world, event } = await expired();
    await world.delete({ ...key, uid: "job-1" });
    await world.create({ ...event, time: undefined, expiresAt: undefined });
    expect([(await world.cluster()).phase, world.ruleNames()]).toEqual(["deleted", []]);
    await expect(update(world, { expiresAt: undefined })).rejects.toThrow("publish created");
  });
});

describe("an inferred deletion, whatever the order of delivery,", () => {
  const created = (minute: number) => ["clusterCreated", { ...shop, uid: "a", time: at(minute) }] as const;
  const deleted = (minute: number, inferred: boolean) =>
    ["clusterDeleted", { ...key, uid: "a", time: at(minute), inferred }] as const;

  it.each([
    ["outlasts an earlier creation", [created(2), deleted(3, true)], "deleted"],
    ["gives way to a later creation", [deleted(2, true), created(3)], "ready"],
    ["does not soften a published one", [deleted(2, true), deleted(1, false), created(3)], "deleted"],
  ] as const)("%s", async (_, events, phase) => {
    const deliveries = fc.shuffledSubarray([...events, ...events], { minLength: events.length * 2 });
    await fc.assert(
      fc.asyncProperty(deliveries, async (order) => {
        const world = createWorld();
        for (const [name, event] of [created(1), ...order]) await world.send(name, event);
        expect([(await world.cluster()).phase, world.ruleNames().length]).toEqual([
          phase,
          phase === "ready" ? 2 : 0,
        ]);
      }),
      { seed: 1, numRuns: 15 },
    );
  });
});

describe("a second deletion", () => {
  const right = { nodeTags: ["shop-node"], routePrefixes: ["kubernetes"] };

  async function deletedUnderWrongNames(fields: object = {}) {
    const world = createWorld();
    const route = world.addDeadRoute();
    await world.create({ ...shop, routePrefixes: ["store"], time: at(1), ...fields });
    await world.delete({ ...key, time: at(2) });
    expect(world.routeNames()).toEqual([route]);
    return world;
  }

  it("corrects what it names, keeps the rest, and has the teardown run again", async () => {
    const world = await deletedUnderWrongNames();
    await world.delete({ ...key, ...right, time: at(3), by: "ana@example.com" });
    const { phase, current } = await world.cluster();
    expect([phase, world.routeNames()]).toEqual(["deleted", []]);
    expect(current).toMatchObject({ by: "ana@example.com", spec: { ...right, podCidrs: shop.podCidrs } });
  });

  it.each([
    ["lists what is tied to the registered tag", true],
    ["forgets a tag that only an earlier deletion gave", false],
  ])("%s", async (_, isRegistered) => {
    const world = createWorld();
    const rule = `projects/${PROJECT}/global/firewalls/office`;
    world.cloud.addFirewall(PROJECT, {
      name: "office",
      network: "vpc-a",
      targetTags: ["first"],
      allowed: [{ IPProtocol: "tcp" }],
    });
    if (isRegistered) await world.create({ ...shop, nodeTags: ["first"], time: at(1) });
    await world.delete({ ...shop, nodeTags: ["first"], time: at(2) });
    await world.delete({ ...key, ...right, time: at(3) });
    const { leftovers } = await world.cluster();
    expect(leftovers.map(({ resource }) => resource)).toEqual(isRegistered ? [rule] : []);
  });

  it.each([
    ["it is no later than the first", {}, { time: at(2) }],
    ["the cluster was only observed", { mode: "observe" }, {}],
    ["it says that its cluster was only observed", {}, { mode: "observe" }],
    ["it names another network", {}, { network: "vpc-a2" }],
    ["it is for another uid", { uid: "a" }, { uid: "b" }],
  ])("corrects nothing when %s", async (_, creation, deletion) => {
    const world = await deletedUnderWrongNames(creation);
    await world.delete({ ...key, routePrefixes: ["kubernetes"], time: at(3), ...deletion });
    expect(world.routeNames()).toHaveLength(1);
    expect((await world.cluster()).current.spec?.routePrefixes).toEqual(["store"]);
  });

  it("corrects nothing of an abandoned cluster", async () => {
    const world = createWorld();
    await world.create();
    const { current } = await abandonCluster(world.services, key, { reason: "lost", by: "ana" });
    await world.delete({ ...key, ...right });
    expect((await world.cluster()).current).toEqual(current);
  });

  it("corrects the network too, of a cluster that is known only from its deletion", async () => {
    const world = createWorld();
    world.addDeadRoute();
    await world.delete({ ...shop, network: undefined });
    expect(world.routeNames()).toHaveLength(1);
    await world.delete({ ...key, network: "vpc-a" });
    expect(world.routeNames()).toEqual([]);
  });
});

describe("a creation would undo an update", () => {
  const undone = async (world: World, fields: object = {}) =>
    undoneBy({ ...shop, ...fields }, await world.cluster()).map(({ field }) => field);

  async function updated() {
    const world = createWorld();
    await world.create({ ...shop, uid: "a" });
    await update(world, { firewall: { rules: [{ name: "ssh", allow: ["tcp:22"], sourceRanges: ["iap"] }] } });
    await update(world, { mode: "cleanup-only" });
    return world;
  }

  it("only in the fields that updates have set", async () => {
    expect(await undone(await updated(), { nodeTags: ["other"] })).toEqual(["mode", "firewall.rules.ssh"]);
  });

  it("not if it is about another cluster of the name", async () => {
    const world = await updated();
    expect(await undone(world, { uid: "b" })).toEqual([]);
    await world.delete();
    expect(await undone(world)).toEqual([]);
  });

  it("no longer, once a published creation has replaced the spec", async () => {
    const world = await updated();
    await world.create({ ...shop, mode: "cleanup-only" });
    expect(await undone(world)).toEqual([]);
  });
});

describe("without pod ranges", () => {
  const overlay = { ...key, network: "vpc-a" };

  it("a cluster gets the rules of an IPv4 one, and claims no route by its prefix", async () => {
    const [world, routed] = [createWorld(), createWorld()];
    const access = ({ cloud }: World) =>
      cloud.firewalls(PROJECT).map(({ name, allowed, sourceRanges }) => ({ name, allowed, sourceRanges }));
    const route = world.addDeadRoute();
    await world.create(overlay);
    await routed.create(shop);
    expect(access(world)).toEqual(access(routed));
    await world.delete();
    expect([(await world.cluster()).phase, world.ruleNames(), world.routeNames()]).toEqual([
      "deleted",
      [],
      [route],
    ]);
  });

  it("a deletion describes a cluster only if it has node tags", async () => {
    const world = createWorld();
    await world.delete(overlay);
    expect((await world.cluster()).blockers).toMatchObject([{ reason: "unknown-cluster" }]);
    await world.delete({ ...overlay, nodeTags: ["shop-node"] });
    expect(await world.cluster()).toMatchObject({ phase: "deleted", blockers: [] });
  });
});

describe("after a cluster has been abandoned", () => {
  async function abandoned() {
    const world = createWorld();
    await world.create({ ...shop, uid: "zero" });
    await world.delete({ ...key, uid: "zero" });
    await world.create({ ...shop, uid: "one" });
    await abandonCluster(world.services, key, { reason: "lost", by: "ana" });
    await world.clock.advance(minutes(5));
    world.addDeadRoute();
    return world;
  }

  it.each([{ uid: "two" }, {}])("a successor is torn down, though its deletion %j came first", async (id) => {
    const world = await abandoned();
    await world.delete({ ...key, ...id });
    await world.create({ ...shop, uid: "two", time: inMinutes(world, -1) });
    const { phase, current } = await world.cluster();
    expect([phase, current.uid, world.routeNames()]).toEqual(["deleted", "two", []]);
  });

  it.each(["zero", "one"])("a new creation for the deleted uid %s starts no teardown", async (uid) => {
    const world = await abandoned();
    await world.delete({ ...key, uid });
    await world.create({ ...shop, uid });
    expect([(await world.cluster()).phase, world.routeNames().length]).toEqual(["abandoned", 1]);
  });
});

it("a teardown that was abandoned for a failed listing does not start again under a successor", async () => {
  const world = createWorld();
  await world.create({ ...shop, uid: "one" });
  const mend = world.cloud.inject({ fail: { deny: ["compute.instances.list"] } });
  await world.delete();
  await abandonCluster(world.services, key, { reason: "lost", by: "ana" });
  mend();
  await world.create({ ...shop, uid: "two" });
  const { predecessors } = await world.cluster();
  await world.sweep({ after: minutes(5) });
  expect((await world.cluster()).predecessors).toEqual(predecessors);
});
