// A spec can be wrong, and a project has neighbours. A teardown still answers for its own cluster, and for no other.
import { describe, expect, it } from "vitest";
import { createWorld, minutes, PROJECT, shop } from "../support/world.js";
import { stalledAfter } from "./stalled.js";

const SHARED = "projects/acme-host/global/networks/shared";
const build = (world, manager: string, name: string, more = {}) =>
  world.cloud.addCluster({ manager, name, project: PROJECT, network: "vpc-a", ...more });
const specOf = ({ name, podCidr, tags }, more = {}) => ({
  name,
  project: PROJECT,
  network: "vpc-a",
  podCidrs: [podCidr],
  nodeTags: tags,
  ...more,
});
const listed = async (world, name: string) =>
  (await world.cluster(name)).leftovers.map(({ resource }) => resource).sort();

async function tearDown(world, name: string) {
  await world.delete({ name, project: PROJECT });
  await world.sweep({ after: minutes(15) });
}

describe("a cluster whose manager gives it its registered name", () => {
  it("is warned of when its spec has the wrong tags", async () => {
    const world = createWorld();
    await world.create(specOf(build(world, "cluster-api", "ml"), { nodeTags: ["misspelt"] }));
    await world.sweep();
    expect((await world.cluster("ml")).warnings).toMatchObject([
      {
        reason: "spec-mismatch",
        message: expect.stringContaining("--node-tags ml,ml-control-plane,ml-node"),
      },
    ]);
  });

  it.each([["misspelt"], ["ml-node"]])(
    "is occupied by its control plane, though its only tag is %s",
    async (tag) => {
      const world = createWorld();
      const ml = build(world, "cluster-api", "ml", { workers: 0, routePrefix: false });
      await world.create(specOf(ml, { nodeTags: [tag] }));
      await tearDown(world, "ml");
      expect(await world.cluster("ml")).toMatchObject({
        phase: "deleting",
        blockers: [{ reason: "vm-exists" }],
        leftovers: [],
      });
    },
  );

  it("has its manager's rules listed on the network where its VMs were found", async () => {
    const world = createWorld();
    const shoot = build(world, "gardener", "shoot--dev--a", { network: "vpc-a2" });
    await world.create(specOf(shoot));
    await world.sweep();
    shoot.die();
    await tearDown(world, shoot.name);
    expect(await listed(world, shoot.name)).toEqual(shoot.managerRules.toSorted());
  });
});

it.each([0, minutes(60)])(
  "dead routes with a cluster's name are listed when its spec has no ranges (warnings lag by %i ms)",
  async (warningLagMs) => {
    const world = createWorld({}, { warningLagMs });
    const web = build(world, "kubeadm", "web");
    await world.create(specOf(web, { podCidrs: undefined }));
    web.die();
    await tearDown(world, "web");
    expect(await listed(world, "web")).toEqual(web.made.filter((path) => path.includes("/routes/")).sort());
  },
);

it("the routes of VMs that go just after they were found on another network are listed", async () => {
  const world = createWorld();
  const web = build(world, "kubeadm", "web", { network: "vpc-a2" });
  await world.create(specOf(web, { mode: "observe" }));
  async function die() {
    await world.clock.advance(2000);
    web.die();
  }
  await stalledAfter(world, "swap routeNotes", die, "clusterDeleted", { name: "web", project: PROJECT });
  await world.sweep({ after: minutes(15) });
  expect(await listed(world, "web")).toEqual(web.made.filter((path) => path.includes("/routes/")).sort());
});

it.each(["internal", "ingress"])(
  "an %s load balancer with no rule is listed when its VMs go just after its groups were listed",
  async (flavour) => {
    const world = createWorld();
    const ml = build(world, "cluster-api", "ml");
    await world.create(specOf(ml, { mode: "observe" }));
    await world.clock.advance(1000);
    ml.addService({ name: "apps/bare", flavour, withoutRules: true });
    const { list } = world.services.compute;
    world.services.compute.list = (listing, token) => {
      if (listing.collection.name === "instances") ml.die();
      return list(listing, token);
    };
    await world.delete({ name: "ml", project: PROJECT });
    expect(await listed(world, "ml")).toEqual(ml.left().sort());
  },
);

it("a volume made after a creation that an update overtook is listed", async () => {
  const world = createWorld();
  const spec = { name: "web", project: PROJECT, network: "vpc-a", nodeTags: ["web-node"] };
  const time = new Date(world.clock.now()).toISOString();
  await world.clock.advance(1000);
  const volume = world.cloud.addDisk({ project: PROJECT, name: "data" });
  await world.create(spec);
  await world.create({ ...spec, time });
  await tearDown(world, "web");
  expect(await listed(world, "web")).toEqual([volume]);
});

it("a volume is listed when the creation arrives after a deletion's teardown has finished", async () => {
  const world = createWorld();
  const spec = { name: "web", project: PROJECT, network: "vpc-a", nodeTags: ["web-node"] };
  const time = new Date(world.clock.now()).toISOString();
  const volume = world.cloud.addDisk({ project: PROJECT, name: "data" });
  await world.delete(spec);
  await world.create({ ...spec, time });
  await world.sweep();
  expect(await listed(world, "web")).toEqual([volume]);
});

it("a Service with no rule is listed when only a shared group ties it to one that has a rule", async () => {
  const world = createWorld();
  const web = build(world, "kubeadm", "web", { routePrefix: false });
  web.addService({ name: "apps/bare", flavour: "l4-external", withoutRules: true });
  web.addService({ name: "apps/ruled", flavour: "internal", local: true });
  web.die();
  await world.create(specOf(web));
  await tearDown(world, "web");
  expect(await listed(world, "web")).toEqual(web.left().sort());
});

async function expectWebOnlyWarned(world) {
  await tearDown(world, "web");
  expect(await world.cluster("web")).toMatchObject({
    leftovers: [],
    warnings: [{ reason: "unattributed" }],
  });
}

/** The neighbour dies leaving a volume, and then web is torn down. */
async function expectWebOnlyWarnedOfVolume(world, neighbour) {
  neighbour.addVolume();
  neighbour.die();
  await expectWebOnlyWarned(world);
}

it.each(["cluster-api", "kubeadm"])(
  "the volume of an unregistered neighbour (%s) that died on the same Shared VPC is only warned of",
  async (manager) => {
    const world = createWorld();
    world.cloud.shareVpc("acme-host", [PROJECT]);
    await world.create({ name: "web", project: PROJECT, network: SHARED, podCidrs: ["10.8.0.0/16"] });
    const ml = build(world, manager, "ml", { network: SHARED });
    await expectWebOnlyWarnedOfVolume(world, ml);
  },
);

it("a repeated deletion keeps the warning of what may be the cluster's", async () => {
  const world = createWorld();
  await world.create({ name: "web", project: PROJECT, network: "vpc-a", uid: "one" });
  build(world, "cluster-api", "ml").addVolume({ attached: false });
  const time = new Date(world.clock.now()).toISOString();
  await world.delete({ name: "web", project: PROJECT, uid: "one" });
  await world.delete({ name: "web", project: PROJECT, time });
  expect((await world.cluster("web")).warnings).toMatchObject([{ reason: "unattributed" }]);
});

it("the router that kOps made is listed, and its neighbour's is not", async () => {
  const world = createWorld();
  const [etl] = ["etl.k8s.local", "etl.k8s.local.2"].map((name) => build(world, "kops", name));
  await world.create(specOf(etl));
  etl.die();
  await tearDown(world, etl.name);
  expect((await listed(world, etl.name)).filter((path) => path.includes("/routers/"))).toEqual([
    `projects/${PROJECT}/regions/europe-west1/routers/nat-etl-k8s-local`,
  ]);
});

describe("a neighbour on another host project's network", () => {
  it("does not hold a teardown open by having the same tag, once it is registered", async () => {
    const world = createWorld();
    const spec = { project: PROJECT, nodeTags: ["nodes"] };
    await world.create({ ...spec, name: "web", network: "vpc-a" });
    world.cloud.addVm({ project: PROJECT, name: "theirs", network: SHARED, tags: ["nodes"] });
    await world.sweep();
    await world.create({ ...spec, name: "blog", network: SHARED });
    await tearDown(world, "web");
    expect(await world.cluster("web")).toMatchObject({ phase: "deleted", leftovers: [] });
  });

  it.each(["cluster-api", "kubeadm"])("does not become a leftover when it has died (%s)", async (manager) => {
    const world = createWorld();
    await world.create({ name: "web", project: PROJECT, network: "vpc-a", nodeTags: ["web-node"] });
    const ml = build(world, manager, "ml", { network: SHARED });
    // With no manager to name what it makes, only the registry shows it.
    if (manager === "kubeadm") await world.create(specOf(ml, { network: SHARED }));
    await expectWebOnlyWarnedOfVolume(world, ml);
  });
});

describe("a cluster whose tag was seen on another network", () => {
  const web = { name: "web", project: PROJECT, network: "vpc-a", nodeTags: ["nodes"], uid: "one" };
  async function seenOn(network: string) {
    const world = createWorld();
    await world.create(web);
    world.cloud.addVm({ project: PROJECT, name: "theirs", network, tags: ["nodes"] });
    world.cloud.addRoute(network.split("/")[1], {
      name: "kubernetes-0a6c51f0-3b1d-4c57-9a52-6f1f3b0c7e11",
      description: "k8s-node-route",
      network,
      destRange: "10.8.0.0/24",
      nextHopInstance: world.cloud.resources(PROJECT, "instances")[0].selfLink,
    });
    await world.sweep();
    await world.create({ ...web, nodeTags: ["nodes", "gpu"] });
    return world;
  }

  it("does not wait for the route of a live cluster there", async () => {
    const world = await seenOn(`projects/${PROJECT}/global/networks/vpc-a2`);
    await world.create({ ...web, name: "blog", network: "vpc-a2" });
    await tearDown(world, "web");
    expect((await world.cluster("web")).phase).toBe("deleted");
  });

  it("is not reopened for a route of another host project", async () => {
    const world = await seenOn(SHARED);
    await tearDown(world, "web");
    await world.create({ ...web, uid: "two", network: SHARED });
    const { predecessors } = await world.cluster("web");
    await world.sweep({ project: "acme-host", after: minutes(70) });
    expect((await world.cluster("web")).predecessors).toEqual(predecessors);
  });
});

it("warns of a wrong tag when the cluster has nothing but routes under its own name", async () => {
  const world = createWorld();
  await world.create();
  world.cloud.addVm({ project: PROJECT, name: "bastion", network: "vpc-a", tags: ["ssh"] });
  world.addNode({ tags: ["shop-node", "ssh"], routePrefix: "shop" });
  await world.sweep();
  expect((await world.cluster()).warnings).toMatchObject([
    { reason: "spec-mismatch", message: expect.stringMatching(/--node-tags shop-node$/) },
  ]);
});

it("lists the volume of a cluster whose VMs were given another tag", async () => {
  const world = createWorld();
  await world.create();
  await world.create({ name: "blog", project: PROJECT, network: "vpc-a" });
  const node = world.addNode({ routePrefix: "shop" });
  const disk = world.cloud.addDisk({ project: PROJECT, name: "data", users: [node.name] });
  await world.sweep();
  world.cloud.setTags(node, ["moved"]);
  await world.delete();
  world.cloud.killVm(node);
  await world.sweep();
  expect((await world.cluster()).leftovers).toMatchObject([{ resource: disk }]);
});

it("does not hold a neighbour's machines against a misregistered cluster that shares the tag ssh", async () => {
  const world = createWorld();
  await world.create();
  const labels = { "k8s-io-cluster-name": "etl" };
  const tags = ["etl-k8s-io-role-node", "ssh"];
  world.cloud.addManagedGroup({ project: PROJECT, name: "etl", network: "vpc-a", size: 0, tags, labels });
  const node = world.addNode({ tags: ["shop-node", "ssh"], routePrefix: "shop" });
  await world.sweep();
  world.cloud.killVm(node);
  await world.delete();
  expect(await world.cluster()).toMatchObject({ phase: "deleted", leftovers: [] });
});

it("does not make a misregistered cluster wait for a later neighbour that shares the tag ssh", async () => {
  const world = createWorld();
  await world.create();
  const node = world.addNode({ tags: ["shop-node", "ssh"], routePrefix: "shop" });
  await world.sweep();
  world.cloud.addVm({ project: PROJECT, name: "bastion", network: "vpc-a", tags: ["ssh"] });
  world.cloud.killVm(node);
  await world.delete();
  expect((await world.cluster()).phase).toBe("deleted");
});

describe("a cluster whose VMs are given another tag", () => {
  it.each([
    ["external", true],
    ["internal", false],
  ])("has its older %s Service listed, though no spec named the old tag", async (flavour, sweepsFirst) => {
    const world = createWorld();
    const web = build(world, "kubeadm", "web", { routePrefix: "kubernetes" });
    const service = web.addService({ name: "apps/web", flavour, local: true });
    await world.create(specOf(web, { nodeTags: ["misspelt"] }));
    if (sweepsFirst) await world.sweep();
    for (const vm of web.left("instances"))
      world.cloud.setTags({ project: PROJECT, name: vm.split("/").pop() }, ["moved"]);
    await world.create(specOf(web, { nodeTags: ["moved"] }));
    await world.sweep();
    web.die();
    await tearDown(world, "web");
    expect(await listed(world, "web")).toEqual(service.toSorted());
  });
});

it.each([
  ["its name", {}, []],
  ["its name, beside one with no route,", {}, ["control"]],
  ["the default prefix, beside one with no route,", { routePrefix: "kubernetes" }, ["control"]],
])(
  "VMs behind routes with %s occupy a misregistered cluster, though its rules target a tag that they have lost",
  async (_, more, unrouted) => {
    const world = createWorld();
    const web = build(world, "kubeadm", "web", more);
    web.addService({ name: "apps/web", flavour: "external" });
    for (const vm of web.left("instances"))
      world.cloud.setTags({ project: PROJECT, name: vm.split("/").pop() }, ["web-v2"]);
    for (const name of unrouted)
      world.cloud.addVm({ project: PROJECT, network: "vpc-a", name, tags: ["web-v2"] });
    await world.create(specOf(web, { nodeTags: ["web-v2"] }));
    await world.create(specOf(web, { nodeTags: ["misspelt"] }));
    await world.delete({ name: "web", project: PROJECT });
    const { blockers } = await world.cluster("web");
    expect(blockers).toMatchObject([
      { resource: expect.stringContaining("/instances/"), reason: "vm-exists" },
    ]);
  },
);

describe("a teardown that looked under an older tag, before a late update named its VMs' own,", () => {
  async function finishedEarly() {
    const world = createWorld();
    const web = build(world, "kubeadm", "web", { routePrefix: "kubernetes" });
    web.addService({ name: "apps/web", flavour: "external" });
    await world.create(specOf(web));
    for (const vm of web.left("instances"))
      world.cloud.setTags({ project: PROJECT, name: vm.split("/").pop() }, ["web-v2"]);
    const update = specOf(web, { nodeTags: ["web-v2"], time: new Date(world.clock.now()).toISOString() });
    await world.clock.advance(1000);
    await world.create(specOf(web, { nodeTags: ["misspelt"] }));
    await world.delete({ name: "web", project: PROJECT });
    return { world, web, update };
  }

  it("is occupied by them again", async () => {
    const { world, update } = await finishedEarly();
    await world.create(update);
    expect(await world.cluster("web")).toMatchObject({
      phase: "deleting",
      blockers: [{ reason: "vm-exists" }],
    });
  });

  it("answers for their routes, if they have gone since", async () => {
    const { world, web, update } = await finishedEarly();
    await world.clock.advance(minutes(1));
    web.die();
    await world.create(update);
    expect(web.left("routes")).toEqual([]);
  });
});

it("VMs that are older than the registration occupy a cluster whose spec has lost their tag", async () => {
  const world = createWorld();
  const web = build(world, "kubeadm", "web", { routePrefix: "kubernetes" });
  await world.create(specOf(web));
  await world.sweep();
  await world.create(specOf(web, { nodeTags: ["misspelt"] }));
  await tearDown(world, "web");
  expect(await world.cluster("web")).toMatchObject({
    phase: "deleting",
    blockers: [{ reason: "vm-exists" }],
  });
});

it("a neighbour's tag ssh hides no Service of a misregistered cluster", async () => {
  const world = createWorld();
  build(world, "kops", "etl", { sharedTags: ["ssh"] });
  const ml = build(world, "cluster-api", "ml", { sharedTags: ["ssh"] });
  ml.addService({ name: "apps/bare", flavour: "l4-internal", withoutRules: true });
  ml.addService({ name: "apps/ruled", flavour: "l4-external" });
  await world.create(specOf(ml, { nodeTags: ["misspelt"] }));
  await world.sweep();
  ml.die();
  await tearDown(world, "ml");
  expect(await listed(world, "ml")).toEqual(ml.left().sort());
});

describe("a volume is only warned of when it may be that of a neighbour", () => {
  const web = { name: "web", project: PROJECT, network: "vpc-a", podCidrs: ["10.8.0.0/16"] };

  it("that made nothing else since the cluster was registered", async () => {
    const world = createWorld();
    const old = build(world, "kubeadm", "old");
    await world.create(web);
    await expectWebOnlyWarnedOfVolume(world, old);
  });

  it("whose rules, in a host project, do not say where its VMs were", async () => {
    const world = createWorld();
    world.cloud.shareVpc("acme-host", [PROJECT]);
    await world.create({ ...web, network: SHARED });
    const shoot = build(world, "gardener", "shoot--dev--a", { network: SHARED });
    world.cloud.addDisk({ project: PROJECT, name: "data" });
    shoot.die();
    await expectWebOnlyWarned(world);
  });

  it("whose rules are in another host project, and whose only label is newer than the volume", async () => {
    const world = createWorld();
    await world.create(web);
    const shoot = build(world, "gardener", "shoot--dev--a", { network: SHARED });
    world.cloud.addDisk({ project: PROJECT, name: "data" });
    await world.clock.advance(minutes(1));
    await expectWebOnlyWarnedOfVolume(world, shoot);
  });

  it("whose teardown finished moments before it was made, since clocks differ", async () => {
    const world = createWorld();
    await world.create(web);
    await world.create();
    await world.delete();
    await world.clock.advance(5000);
    world.cloud.addDisk({ project: PROJECT, name: "data" });
    await expectWebOnlyWarned(world);
  });

  it("whose record, under another host project, cannot be read", async () => {
    const world = createWorld();
    await world.create(web);
    await world.store.put("clusters", `${PROJECT}_blog`, { formatVersion: 99, hostProjects: ["acme-host"] });
    world.cloud.addDisk({ project: PROJECT, name: "data" });
    await expectWebOnlyWarned(world);
  });
});

it("a neighbour with the tag of its strays, on another network, does not keep a cluster from expiring", async () => {
  const world = createWorld();
  const expiresAt = new Date(world.clock.now() + minutes(1)).toISOString();
  await world.create({ ...shop, expiresAt });
  const node = world.addNode({ tags: ["nodes"] });
  await world.sweep();
  world.cloud.killVm(node);
  world.cloud.addVm({ project: PROJECT, name: "other", network: "vpc-a2", tags: ["nodes"] });
  for (const after of [5, 15, 15]) await world.sweep({ after: minutes(after) });
  expect((await world.cluster()).phase).toBe("deleted");
});
