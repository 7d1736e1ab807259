// A deletion can be a mistake, so nothing but dead routes goes while the cluster has, or would make, a VM.
import { describe, expect, it } from "vitest";
import { createSite, nameOf, OPTED_IN, ofKind, TAG } from "../load-balancers/site.js";
import { createWorld, minutes, PROJECT, shop } from "../support/world.js";

const RULES = ["firewall-shop-icmp", "firewall-shop-self"];
const ownRules = (site) => site.ruleNames().filter((name) => name.startsWith("firewall-"));
const addGroup = (site, size: number) =>
  site.cloud.addManagedGroup({ project: PROJECT, name: "pool", network: "vpc-a", tags: [TAG], size });

it.each([
  {},
  OPTED_IN,
  { firewall: { cleanLoadBalancerRules: true } },
  { podCidrs: undefined, nodeTags: [TAG] },
])("a running cluster (%j) that is deleted by mistake keeps every rule until its VMs go", async (fields) => {
  const site = await createSite(fields);
  site.addService();
  const before = site.ruleNames();
  await site.delete();
  await site.sweep({ after: minutes(60) });
  expect(site.ruleNames()).toEqual(before);
  expect(await site.cluster()).toMatchObject({
    phase: "deleting",
    blockers: [{ reason: "vm-exists", message: expect.stringContaining("w1, w2") }],
  });
  site.killVms();
  await site.sweep();
  expect([(await site.cluster()).phase, ownRules(site)]).toEqual(["deleted", []]);
});

it("an occupied cluster's dead routes go", async () => {
  const site = await createSite();
  const [lost, kept] = [site.addNode(), site.addNode()];
  site.cloud.killVm(lost);
  await site.delete();
  expect(site.routeNames()).toEqual([kept.routeName]);
});

describe("its rules stay", () => {
  it.each([
    ["vm-exists", (site) => site.cloud.stopVm(site.addNode())],
    ["vm-exists", (site) => site.cloud.removeResource(addGroup(site, 1).at(-1))],
    [
      "permission-denied",
      (site) => site.cloud.inject({ fail: { deny: ["compute.instanceGroupManagers.list"] } }),
    ],
    [
      "unavailable",
      (site) =>
        site.cloud.inject({ method: "instances.aggregatedList", fail: { unreachable: "zones/us-east1-b" } }),
    ],
  ])("with the blocker %s (case %#)", async (reason, arrange) => {
    const site = await createSite({});
    arrange(site);
    expect([(await site.tearDown()).blockers, ownRules(site)]).toMatchObject([[{ reason }], RULES]);
  });

  it("when a live cluster in another project has the tag of its VM too", async () => {
    const site = await createSite({});
    const network = `projects/${PROJECT}/global/networks/vpc-a`;
    await site.create({ name: "blog", project: "acme-host", network, nodeTags: [TAG], mode: "cleanup-only" });
    await site.delete();
    expect([(await site.cluster()).blockers, ownRules(site)]).toMatchObject([
      [{ reason: "vm-exists" }],
      RULES,
    ]);
  });

  it("when a VM appears between the look and their deletion", async () => {
    const site = await createSite({});
    site.cloud.inject({
      fail: "hang",
      method: "firewalls.get",
      when: () => !site.cloud.addVm({ project: PROJECT, name: "late", network: "vpc-a", tags: [TAG] }),
    });
    await site.tearDown();
    expect(ownRules(site)).toEqual(RULES);
  });

  it("when a successor on another network wants their names", async () => {
    const site = await createSite({ uid: "first" });
    await site.create({ ...shop, uid: "second", network: "vpc-a2" });
    const networks = () => site.cloud.firewalls(PROJECT).map(({ network }) => nameOf(network));
    expect(networks()).toEqual(["vpc-a", "vpc-a"]);
    site.killVms();
    await site.sweep();
    expect(networks()).toEqual(["vpc-a2", "vpc-a2"]);
  });
});

it.each([
  [
    "on another network",
    (site) => site.cloud.addVm({ project: PROJECT, name: "x", network: "vpc-a2", tags: [TAG] }),
  ],
  ["that a managed group of size zero would make", (site) => addGroup(site, 0)],
])("a VM with its tag %s does not occupy it", async (_, arrange) => {
  const site = await createSite({});
  await site.sweep();
  arrange(site);
  expect([(await site.tearDown()).phase, ownRules(site)]).toEqual(["deleted", []]);
});

it.each([
  ["published", {}, 0],
  ["inferred", { inferred: true }, 5],
])(
  "a %s deletion of a cluster that is scaled to zero leaves %j and %i of its Service's resources",
  async (_, fields, left) => {
    const site = await createSite();
    const made = site.addService();
    addGroup(site, 0);
    site.killVms();
    await site.delete({ name: "shop", project: PROJECT, ...fields });
    expect([(await site.cluster()).phase, site.remaining(made).length]).toEqual(["deleted", left]);
  },
);

it("a part stays when its rule is pointed at other VMs while its deletion is being retried", async () => {
  const site = await createSite();
  const made = site.addService({ local: true });
  site.cloud.addVm({ project: PROJECT, name: "db", network: "vpc-a", tags: ["db"] });
  site.cloud.inject({ fail: "not-ready", method: "forwardingRules.delete", times: 3 });
  site.clock.after(500, () =>
    site.cloud.editFirewall(PROJECT, nameOf(ofKind(made, "firewalls")), { targetTags: ["db"] }),
  );
  await site.tearDown();
  expect(site.remaining(made)).toEqual(made);
});

it("the audit trail says who asked, what a deletion saves, and which rules were restored", async () => {
  const site = await createSite({ ...OPTED_IN, by: "ana@example.com" });
  site.addService();
  site.cloud.removeFirewall(PROJECT, RULES[0]);
  await site.sweep();
  site.killVms();
  await site.delete({ name: "shop", project: PROJECT, by: "ci@example.com" });
  const entries = await site.documents("audit");
  const bys = (action) => entries.filter((entry) => entry.action === action).map(({ by }) => by);
  expect([bys("insert-rule"), bys("restore-rule"), new Set(bys("delete-resource"))]).toEqual([
    ["ana@example.com", "ana@example.com"],
    [undefined],
    new Set(["ci@example.com"]),
  ]);
  expect(entries.flatMap(({ monthlyUsd }) => monthlyUsd ?? [])).toEqual([18.25]);
});

it.each(["instances", "instanceGroupManagers"])(
  "an observed cluster keeps its rules while it has %s, though a successor elsewhere needs their names",
  async (collection) => {
    const world = createWorld();
    const networks = () => world.cloud.firewalls(PROJECT).map(({ network }) => nameOf(network));
    await world.create({ ...shop, uid: "a" });
    const made = addGroup(world, 1);
    const occupant = ofKind(made, collection);
    if (collection === "instances")
      world.cloud.addResource(ofKind(made, "instanceGroupManagers"), { targetSize: 0 });
    else world.cloud.removeResource(ofKind(made, "instances"));
    await world.create({ ...shop, uid: "a", mode: "observe" });
    await world.create({ ...shop, uid: "b", network: "vpc-a2" });
    expect(networks()).toEqual(["vpc-a", "vpc-a"]);
    expect((await world.cluster()).blockers[0].reason).toBe("vm-exists");
    world.cloud.removeResource(occupant);
    await world.sweep();
    expect(networks()).toEqual(["vpc-a2", "vpc-a2"]);
  },
);
