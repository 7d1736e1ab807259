import { describe, expect, it } from "vitest";
import { abandonCluster } from "../../shared/operator/abandon.js";
import { minutes, PROJECT, shop } from "../support/world.js";
import { createSite, OPTED_IN, TAG } from "./site.js";

const blog = { ...shop, name: "blog", nodeTags: [TAG] };
const RULES_ONLY = { firewall: { cleanLoadBalancerRules: true } };
const isRule = (path: string) => path.includes("/firewalls/");

describe("a tag that a live cluster also uses", () => {
  it.each([
    ["a neighbour", { ...blog, ...OPTED_IN }],
    ["a successor of the same name", { ...shop, ...OPTED_IN, uid: "second" }],
  ])("proves nothing, and nothing waits, when that is %s", async (_, other) => {
    const site = await createSite({ ...OPTED_IN, ...RULES_ONLY, uid: "first" });
    const made = site.addService();
    await site.sweep();
    site.killVms();
    await site.create(other);
    await site.delete({ name: "shop", project: PROJECT, uid: "first" });
    await site.sweep();
    expect(site.remaining(made)).toEqual(made);
    expect(await site.cluster()).toMatchObject({ blockers: [], leftovers: [] });
  });
});

it("what a cluster left to a live neighbour is listed by the next of its name, not just warned of", async () => {
  const site = await createSite({ uid: "first" });
  const made = site.addService();
  await site.create(blog);
  site.killVms();
  await site.delete();
  await site.create({ ...blog, mode: "cleanup-only", nodeTags: ["blog"] });
  await site.create({ ...shop, uid: "second" });
  await site.delete();
  expect((await site.cluster()).leftovers.map(({ resource }) => resource).sort()).toEqual(made.toSorted());
});

it("a late rule reopens an archived cluster, though a live name's earlier cluster had its tag too", async () => {
  const site = await createSite({});
  site.killVms();
  await site.create({ ...blog, uid: "first" });
  await site.delete();
  await site.create({ ...blog, uid: "second", nodeTags: ["blog"] });
  for (let index = 0; index < 10; index++) await site.delete({ ...shop, name: `job-${index}` });
  const rule = { name: "late", network: "vpc-a", allowed: [{ IPProtocol: "tcp" }], targetTags: [TAG] };
  await site.clock.advance(minutes(1));
  site.cloud.addFirewall(PROJECT, rule);
  await site.sweep();
  expect((await site.cluster()).leftovers).toMatchObject([{ resource: expect.stringMatching(/\/late$/) }]);
});

describe("when all who share a tag are deleted", () => {
  it.each([OPTED_IN, RULES_ONLY])("together, what all asked to delete goes (%j)", async (fields) => {
    const site = await createSite(fields);
    await site.create({ ...blog, ...fields });
    const made = site.addService();
    site.killVms();
    await site.clock.run(
      Promise.all(["shop", "blog"].map((name) => site.start("clusterDeleted", { name, project: PROJECT }))),
    );
    expect(site.remaining(made)).toEqual(fields === OPTED_IN ? [] : made.filter((path) => !isRule(path)));
    expect([(await site.cluster()).phase, (await site.cluster("blog")).phase]).toEqual([
      "deleted",
      "deleted",
    ]);
  });

  it.each([
    [OPTED_IN, RULES_ONLY],
    [RULES_ONLY, OPTED_IN],
  ])("the rules of running VMs stay if one asked for %j and the other for %j", async (fields, others) => {
    const site = await createSite(fields);
    await site.create({ ...blog, ...others });
    const made = site.addService();
    await site.delete({ name: "blog", project: PROJECT });
    await site.delete();
    expect([site.remaining(made), (await site.cluster()).blockers]).toMatchObject([
      made,
      [{ reason: "vm-exists" }],
    ]);
  });

  it("in turn, the last one cleans up, in the other's project too", async () => {
    const network = `projects/${PROJECT}/global/networks/vpc-a`;
    const site = await createSite();
    site.cloud.shareVpc(PROJECT, ["acme-host"]);
    await site.create({ ...blog, ...OPTED_IN, project: "acme-host", network });
    const made = site.addService({ project: "acme-host", network, nodes: [], region: "europe-west1" });
    await site.delete({ name: "blog", project: "acme-host" });
    expect(site.remaining(made)).toEqual(made);
    await site.tearDown();
    expect(site.remaining(made)).toEqual([]);
  });

  it.each([
    ["did not ask", {}, "delete"],
    ["is only observed", { ...OPTED_IN, ...RULES_ONLY, mode: "observe" }, "delete"],
    ["is abandoned", { ...OPTED_IN, ...RULES_ONLY }, "abandon"],
  ])("everything is a leftover if one of them %s", async (why, fields, end) => {
    const site = await createSite({ ...OPTED_IN, ...RULES_ONLY });
    await site.create({ ...blog, ...fields });
    const made = site.addService();
    if (end === "delete") await site.delete({ name: "blog", project: PROJECT });
    else await abandonCluster(site.services, blog, { reason: "lost", by: "ops" });
    const { phase, leftovers } = await site.tearDown();
    expect([phase, site.remaining(made), await site.leftovers()]).toEqual(["deleted", made, made.toSorted()]);
    for (const { reason } of leftovers)
      expect(reason).toContain(`acme-dev/blog uses the same node tag, and ${why}`);
  });

  it("a reused name that now opts in deletes what it made, and not what its predecessor left", async () => {
    const site = await createSite({});
    const old = site.addService({ local: true });
    await site.tearDown();
    await site.clock.advance(minutes(1));
    await site.create({ ...shop, ...OPTED_IN });
    const made = site.addService({ local: true, nodes: [], region: "europe-west1" });
    await site.delete();
    expect([site.remaining(old), site.remaining(made)]).toEqual([old, []]);
  });
});

describe("a Service under a cluster's former tag is listed", () => {
  async function expectListedAfterMove(site, made: string[]) {
    await site.create({ ...shop, nodeTags: ["moved"] });
    await site.tearDown();
    expect(await site.leftovers()).toEqual(made.toSorted());
  }

  it("though a live cluster has that tag on another network", async () => {
    const site = await createSite({});
    await site.create({ ...blog, network: "vpc-a2" });
    await expectListedAfterMove(site, site.addService());
  });

  it("though an abandoned cluster's finished predecessor had that tag", async () => {
    const site = await createSite({});
    await site.create({ ...blog, uid: "first" });
    const made = site.addService();
    await site.create({ ...blog, uid: "second", nodeTags: ["blog"] });
    await abandonCluster(site.services, blog, { reason: "lost", by: "ops" });
    await expectListedAfterMove(site, made);
  });
});
