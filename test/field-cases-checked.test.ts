// "Deleted" is checked against Compute: nothing of a cluster's is passed over, and nothing of a neighbour's counts.
import { describe, expect, it } from "vitest";
import { createSite, nameOf, OPTED_IN, ofKind, REGION, TAG } from "./load-balancers/site.js";
import { createWorld, minutes, PROJECT, shop } from "./support/world.js";

const ZONE = `projects/${PROJECT}/zones/europe-west1-b`;
const GLOBAL = `projects/${PROJECT}/global`;
const UUID = "3c9e1f20-7a4b-4c5d-9e6f-0a1b2c3d4e5f";
const isRule = (path: string) => path.includes("/firewalls/");
const leftoversOf = async (world, name = "shop") =>
  (await world.cluster(name)).leftovers.map(({ resource }) => resource);
const warningsOf = async (world, name = "shop") => (await world.cluster(name)).warnings ?? [];
const remaining = (world, paths: string[]) => paths.filter((path) => world.cloud.resource(path));

/** Two nodes with routes and a Service, whatever any spec says. */
function addCluster(world, { tags = [TAG], network = "vpc-a", ...node } = {}) {
  const nodes = [1, 2].map(() => world.addNode({ tags, network, ...node }));
  const service = world.cloud.addService({
    project: PROJECT,
    network,
    tags,
    nodes,
    name: "shop/web",
    flavour: "external",
  });
  const kill = () => {
    for (const each of nodes) world.cloud.killVm(each);
  };
  return { nodes, service, kill };
}

describe("a teardown lists", () => {
  it("kOps' API load balancer, of which only the forwarding rule has a label (openshift/installer#10584)", async () => {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN, name: "etl" });
    const [rule, pool, check, address] = [
      `${REGION}/forwardingRules`,
      `${REGION}/targetPools`,
      `${GLOBAL}/httpHealthChecks`,
      `${REGION}/addresses`,
    ].map((folder) => `${folder}/api-etl`);
    world.cloud.addResource(check);
    world.cloud.addResource(pool, { healthChecks: [check] });
    world.cloud.addResource(address, { address: "203.0.113.7" });
    world.cloud.addResource(rule, {
      target: pool,
      IPAddress: "203.0.113.7",
      labels: { "k8s-io-cluster-name": "etl" },
    });
    await world.delete({ name: "etl", project: PROJECT });
    expect((await world.cluster("etl")).leftovers).toMatchObject([
      { resource: rule, monthlyUsd: 18.25 },
      ...[pool, check, address].map((resource) => ({ resource })),
    ]);
  });

  it("Cluster API's, behind its TCP proxy, in a working order", async () => {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN, name: "ml", nodeTags: ["ml", "ml-control-plane", "ml-node"] });
    const group = `${ZONE}/instanceGroups/ml-apiserver-europe-west1-b`;
    const [rule, proxy, service, check] = [
      "forwardingRules",
      "targetTcpProxies",
      "backendServices",
      "healthChecks",
    ].map((kind) => `${GLOBAL}/${kind}/ml-apiserver`);
    for (const path of [group, check]) world.cloud.addResource(path);
    world.cloud.addResource(service, { backends: [{ group }], healthChecks: [check] });
    world.cloud.addResource(proxy, { service });
    world.cloud.addResource(rule, { target: proxy });
    await world.delete({ name: "ml", project: PROJECT });
    expect(await leftoversOf(world, "ml")).toEqual([rule, proxy, service, check, group]);
  });

  it("no load balancer that a user happened to name as kOps would", async () => {
    const site = await createSite();
    site.cloud.addResource(`${REGION}/targetPools/api-shop`);
    site.cloud.addResource(`${REGION}/forwardingRules/api-shop`, {
      target: `${REGION}/targetPools/api-shop`,
    });
    expect((await site.tearDown()).leftovers).toEqual([]);
  });

  it("Gardener's rule that has no target tags (gardener-extensions#145)", async () => {
    const world = createWorld();
    const name = "shoot--dev--a";
    await world.create({ ...shop, name, nodeTags: [name] });
    for (const id of [name, `${name}-2`])
      world.cloud.addFirewall(PROJECT, {
        name: `${id}-allow-internal-access`,
        network: "vpc-a",
        allowed: [{ IPProtocol: "tcp" }],
      });
    await world.delete({ name, project: PROJECT });
    expect(await leftoversOf(world, name)).toEqual([`${GLOBAL}/firewalls/${name}-allow-internal-access`]);
  });

  it("an empty endpoint group under a user's name (cheap-gke-cluster#2)", async () => {
    const site = await createSite();
    const group = `${ZONE}/networkEndpointGroups/gateway`;
    const description = JSON.stringify({
      "cluster-uid": UUID,
      namespace: "shop",
      "service-name": "web",
      port: "80",
    });
    site.cloud.addResource(group, { description, network: `${GLOBAL}/networks/vpc-a` });
    expect((await site.tearDown()).leftovers).toMatchObject([{ resource: group, holdsNetwork: true }]);
  });

  it("unlabelled volumes that were made during its life (kubernetes#68675)", async () => {
    const site = await createSite();
    const disks = [`pvc-${UUID}`, `shop-dynamic-pvc-${UUID}`].map((name) =>
      site.cloud.addDisk({ project: PROJECT, name }),
    );
    await site.tearDown();
    expect(await site.leftovers()).toEqual(disks);
  });

  it("a volume that was seen on its VM, though a neighbour lives", async () => {
    const site = await createSite();
    await site.create({ ...shop, name: "blog" });
    const disk = site.cloud.addDisk({ project: PROJECT, name: `pvc-${UUID}`, users: ["w1"] });
    await site.sweep();
    await site.tearDown();
    expect(await site.leftovers()).toEqual([disk]);
  });

  it("a price that is not known as unknown, and never as nothing", async () => {
    const site = await createSite();
    site.cloud.addDisk({ project: PROJECT, name: `pvc-${UUID}`, type: "hyperdisk-balanced" });
    const [leftover] = (await site.tearDown()).leftovers;
    expect([leftover.priceUnknown, leftover.monthlyUsd]).toEqual([true, undefined]);
  });

  it("the first run's load balancer when, with no uid, a second run's creation overtook its deletion", async () => {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN, nodeTags: ["run-1"] });
    const first = addCluster(world, { tags: ["run-1"] });
    first.kill();
    const time = new Date(world.clock.now()).toISOString();
    await world.create({ ...shop, ...OPTED_IN, nodeTags: ["run-2"] });
    await world.delete({ name: "shop", project: PROJECT, time });
    await world.delete();
    expect((await leftoversOf(world)).sort()).toEqual(first.service.toSorted());
  });

  it("Services from before an update of its tags and ranges, and deletes the routes", async () => {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN });
    const old = addCluster(world);
    await world.create({ ...shop, ...OPTED_IN, nodeTags: ["new"], podCidrs: ["10.8.0.0/16"] });
    old.kill();
    await world.delete();
    expect([(await leftoversOf(world)).sort(), world.routeNames()]).toEqual([old.service.toSorted(), []]);
  });
});

describe("a teardown deletes", () => {
  it.each(["external", "internal"])(
    "an %s Service that never had a rule, if its members were seen (openshift-docs#22332)",
    async (flavour) => {
      const site = await createSite();
      const made = site.addService({ flavour });
      for (const rule of made.filter(isRule)) site.cloud.removeResource(rule);
      await site.sweep();
      expect([(await site.tearDown()).leftovers, site.remaining(made)]).toEqual([[], []]);
    },
  );

  it("no Service whose pool also held another cluster's VM", async () => {
    const site = await createSite();
    await site.create({ ...shop, name: "blog" });
    const other = site.cloud.addVm({
      project: PROJECT,
      name: "other",
      network: "vpc-a",
      tags: ["kubernetes-cluster-blog"],
    });
    const parts = site
      .addService({ nodes: [...site.nodes, other] })
      .filter((path) => !isRule(path) || site.cloud.removeResource(path));
    await site.sweep();
    site.cloud.killVm(other);
    await site.tearDown();
    expect(site.remaining(parts).map((path) => path.split("/").at(-2))).toEqual([
      "httpHealthChecks",
      "targetPools",
      "forwardingRules",
    ]);
  });

  it.each([true, false])(
    "the address of an ingress-gce Service that lost its forwarding rule (seen whole: %s)",
    async (seen) => {
      const site = await createSite();
      const made = site.addService({ flavour: "l4-external", withAddress: true });
      if (seen) await site.sweep();
      site.cloud.removeResource(ofKind(made, "forwardingRules"));
      await site.tearDown();
      expect(site.remaining([ofKind(made, "addresses")])).toEqual([]);
    },
  );

  it("a Service that points at someone else's empty group, which stays", async () => {
    const site = await createSite();
    const made = site.addService({ flavour: "internal" });
    const group = `${ZONE}/instanceGroups/masters`;
    site.cloud.addResource(group);
    const { id, ...service } = site.cloud.resource(ofKind(made, "backendServices"));
    site.cloud.addResource(service.selfLink, { ...service, backends: [...service.backends, { group }] });
    await site.tearDown();
    expect(site.remaining([...made, group])).toEqual([group]);
  });

  it.each([[{ routePrefix: "other" }], [{ destRange: "10.99.0.0/24" }]])(
    "a route whose VM was seen with its tag, despite %j",
    async (node) => {
      const world = createWorld();
      await world.create();
      const [lost, last] = [world.addNode(node), world.addNode(node)];
      await world.sweep();
      world.cloud.killVm(lost);
      for (const after of [5, 10]) await world.sweep({ after: minutes(after) });
      expect(world.routeNames()).toEqual([last.routeName]);
      world.cloud.killVm(last);
      await world.delete();
      expect(world.routeNames()).toEqual([]);
    },
  );
});

describe.each([
  ["another tag", { tags: ["shop-node"] }, {}, "--node-tags shop-node"],
  [
    "another tag, and its name on their routes,",
    { tags: ["shop-node"], routePrefix: "shop" },
    {},
    "--node-tags shop-node",
  ],
  ["another network", {}, { network: undefined }, `--network ${GLOBAL}/networks/vpc-a`],
])("a cluster whose VMs have %s than its spec", (_, actual, spec, flag) => {
  async function astray(fields = {}) {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN, ...spec, ...fields });
    const cluster = addCluster(world, actual);
    await world.sweep();
    return { world, ...cluster };
  }

  it("is warned, with the command that corrects it", async () => {
    const { world } = await astray();
    expect(await warningsOf(world)).toMatchObject([
      { reason: "spec-mismatch", message: expect.stringContaining(flag) },
    ]);
  });

  it("is torn down whole once it has been corrected", async () => {
    const { world, service, kill } = await astray();
    await world.create({ ...shop, ...OPTED_IN, nodeTags: actual.tags });
    await world.sweep();
    expect([(await world.cluster()).phase, await warningsOf(world)]).toEqual(["ready", []]);
    kill();
    await world.delete();
    expect([remaining(world, service), world.ruleNames(), world.routeNames()]).toEqual([[], [], []]);
  });

  it("does not expire", async () => {
    const { world } = await astray({ expiresAt: "2026-01-05T10:05:00Z" });
    for (const _ of [1, 2, 3]) await world.sweep({ after: minutes(30) });
    expect((await world.cluster()).phase).toBe("ready");
  });

  it("waits for them, and then deletes their routes and lists the rest", async () => {
    const { world, service, kill } = await astray();
    await world.delete();
    expect((await world.cluster()).blockers).toMatchObject([{ reason: "vm-exists" }]);
    kill();
    await world.sweep();
    expect([(await world.cluster()).phase, world.routeNames()]).toEqual(["deleted", []]);
    expect([(await leftoversOf(world)).sort(), remaining(world, service)]).toEqual([
      service.toSorted(),
      service,
    ]);
  });

  it("lists what they left even if no sweep ever saw them", async () => {
    const world = createWorld();
    await world.create({ ...shop, ...OPTED_IN, ...spec });
    const { service, kill } = addCluster(world, actual);
    kill();
    await world.delete();
    expect(await leftoversOf(world)).toEqual(
      expect.arrayContaining([...service, ...world.routeNames().map((name) => `${GLOBAL}/routes/${name}`)]),
    );
  });
});

it("a route under a wrong prefix that no sweep saw alive is a leftover", async () => {
  const world = createWorld();
  await world.create();
  const route = world.addDeadRoute({ routePrefix: "store" });
  await world.delete();
  expect([(await leftoversOf(world)).map(nameOf), world.logged("route-unowned").length]).toEqual([
    [route],
    1,
  ]);
});

it("a deletion with a misspelt name is not clean, and names the cluster that it missed", async () => {
  const world = createWorld();
  addCluster(world, { routePrefix: "shop" }).kill();
  await world.delete({ ...shop, ...OPTED_IN, name: "shpo" });
  expect((await world.cluster("shpo")).unchecked).toEqual([
    expect.stringContaining("unregistered cluster shop on vpc-a"),
  ]);
});

describe("no pipeline fails for", () => {
  it("debris that is older than its cluster", async () => {
    const world = createWorld();
    world.cloud.addDisk({ project: PROJECT, name: `pvc-${UUID}` });
    addCluster(world, { tags: ["last-year"] }).kill();
    await world.clock.advance(minutes(600));
    await world.create({ ...shop, ...OPTED_IN });
    await world.delete();
    expect([await leftoversOf(world), await warningsOf(world), world.ruleNames().length]).toEqual([
      [],
      [],
      2,
    ]);
  });

  it.each([
    ["registered", true, true],
    ["unregistered", false, true],
    ["unregistered and dead", false, false],
  ])("a volume that may be a neighbour's, when that is %s", async (_, registered, lives) => {
    const site = await createSite();
    await site.sweep();
    if (registered) await site.create({ ...shop, name: "blog", nodeTags: ["blog"] });
    const neighbour = addCluster(site, { tags: ["blog"], routePrefix: "blog" });
    site.cloud.addDisk({ project: PROJECT, name: `pvc-${UUID}` });
    if (!lives) neighbour.kill();
    const { leftovers, warnings } = await site.tearDown();
    expect([leftovers, site.remaining(neighbour.service)]).toEqual([[], neighbour.service]);
    expect(warnings).toMatchObject([
      { reason: "unattributed", message: expect.stringMatching(/^1 unused resource, at \$10\.00/) },
    ]);
  });

  it("its own volume, once a neighbour's VM has it", async () => {
    const site = await createSite();
    const vm = site.cloud.addVm({ project: PROJECT, name: "db", network: "vpc-a", tags: ["db"] });
    site.cloud.addDisk({
      project: PROJECT,
      name: "data",
      labels: { "k8s-io-cluster-name": "shop" },
      users: [vm.name],
    });
    expect((await site.tearDown()).leftovers).toEqual([]);
  });

  it("what an earlier cluster of its name has listed", async () => {
    const site = await createSite({});
    site.addService();
    expect((await site.tearDown()).leftovers).toHaveLength(5);
    await site.create();
    await site.delete();
    const second = await site.cluster();
    expect([second.leftovers, second.warnings]).toMatchObject([[], [{ reason: "unattributed" }]]);
    await site.sweep({ after: minutes(5) });
    expect(await site.cluster()).toEqual(second);
  });
});

async function tornDownUnchecked() {
  const site = await createSite({});
  const made = site.addService();
  const mend = site.cloud.inject({ fail: { deny: ["compute.forwardingRules.list"] } });
  expect((await site.tearDown()).unchecked).toHaveLength(1);
  mend();
  return { site, made };
}

it("what an earlier cluster of its name could not check is listed by the next", async () => {
  const { site, made } = await tornDownUnchecked();
  await site.create();
  await site.delete();
  expect(await site.leftovers()).toEqual(made.toSorted());
});

it.each([
  ["lives", false],
  ["has been deleted too", true],
])("a failed listing is made good, though a successor with other tags %s", async (_, isDeleted) => {
  const { site, made } = await tornDownUnchecked();
  await site.create({ ...shop, network: "projects/acme-host/global/networks/shared", nodeTags: ["other"] });
  if (isDeleted) await site.delete();
  await site.sweep();
  expect(await site.leftovers()).toEqual(made.toSorted());
  const { predecessors } = await site.cluster();
  await site.sweep({ after: minutes(70) });
  expect((await site.cluster()).predecessors).toEqual(predecessors);
});

it("a leftover that has gone is dropped by the next deep look, and a failed listing is made good", async () => {
  const site = await createSite({});
  const made = site.addService({ local: true });
  const disk = site.cloud.addDisk({ project: PROJECT, name: `pvc-${UUID}` });
  const mend = site.cloud.inject({ fail: { deny: ["compute.disks.list"] } });
  expect((await site.tearDown()).unchecked).toHaveLength(1);
  mend();
  await site.sweep();
  expect([(await site.cluster()).unchecked, await site.leftovers()]).toEqual([
    undefined,
    [...made, disk].sort(),
  ]);
  for (const path of made.toReversed()) site.cloud.removeResource(path);
  await site.sweep({ after: minutes(5) });
  expect(await site.leftovers()).toEqual([disk]);
});
