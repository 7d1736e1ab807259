import { describe, expect, it } from "vitest";
import { makeMess } from "../../local/compute/builders/mess.js";
import { answersTo } from "../../shared/footprints/clusters.js";
import { createWorld, PROJECT } from "../support/world.js";
import { build, DAY, look } from "./look.js";

const LONG = "analytics-pipeline-production-europe-west1.clusters.example.com";
const stem = (name: string) => name.replaceAll(".", "-");
/** Routers are not listed, and a managed group's own instance group goes with it. */
const listed = (cluster: { left(collection?: string): string[] }) =>
  cluster
    .left()
    .filter(
      (path) =>
        !cluster.left().includes(path.replace("/instanceGroups/", "/instanceGroupManagers/")) ||
        !path.includes("/instanceGroups/"),
    )
    .sort();

const MANAGERS = [
  ["kops", "etl.k8s.local", "kops"],
  ["kops", LONG, "kops"],
  ["cluster-api", "ml", "cluster-api"],
  ["gardener", "shoot--dev--a", "gardener"],
  ["kubermatic", "x7k2p9qd4m", "kubermatic"],
  ["openshift", "prod-x7k2p", "openshift"],
  ["gke", "web", "gke"],
  ["kubeadm", "shop", "none"],
] as const;

describe.each(MANAGERS)("a %s cluster called %s", (builder, name, manager) => {
  const row = (state: string) => `${stem(name)} ${manager} ${state}`;
  const runsElsewhere = manager === "gardener" || manager === "kubermatic";
  function kill(world: ReturnType<typeof createWorld>, cluster: ReturnType<typeof build>) {
    cluster.die();
    if (runsElsewhere) for (const path of cluster.managerRules) world.cloud.removeResource(path);
  }

  it("is live, with all that was made for it", async () => {
    const world = createWorld();
    const cluster = build(world, builder, name, { sharedTags: ["ssh"] });
    cluster.addVolume();
    const { rows, clusters } = await look(world);
    expect(rows).toEqual([row("live")]);
    expect(clusters[0]?.paths).toEqual(listed(cluster));
    expect(clusters[0]?.nodeTags).toEqual(cluster.tags.toSorted());
  });

  it("is stopped when its VMs are", async () => {
    const world = createWorld();
    build(world, builder, name).stop();
    expect((await look(world)).rows).toEqual([row("stopped")]);
  });

  it("is not dead with no workers", async () => {
    const world = createWorld();
    const cluster = build(world, builder, name);
    cluster.scaleToZero();
    const state = cluster.left("instances").length > 0 ? "live" : "stopped";
    expect((await look(world)).rows).toEqual([row(state)]);
  });

  it("is told from a live neighbour whose name starts with its own, once it is dead", async () => {
    const world = createWorld();
    const cluster = build(world, builder, name, { sharedTags: ["ssh"] });
    const next = name === LONG ? name.replace(/com$/, "org") : `${name}-2`;
    const neighbour = build(world, builder, next, { sharedTags: ["ssh"] });
    kill(world, cluster);
    const { clusters } = await look(world);
    expect(clusters.map(({ state }) => state).sort()).toEqual(["dead", "live"]);
    expect(clusters.find(({ state }) => state === "live")?.paths).toEqual(listed(neighbour));
    // Nothing but its long name ties the control plane's route to the cluster, and the neighbour's starts alike.
    const inDoubt = name === LONG ? cluster.left("routes").slice(0, 1) : [];
    expect(clusters.find(({ state }) => state === "dead")?.paths).toEqual(
      listed(cluster).filter((path) => !inDoubt.includes(path)),
    );
  });

  it("is unknown, and not dead, when the VMs cannot be listed", async () => {
    const world = createWorld();
    kill(world, build(world, builder, name));
    world.cloud.inject({ fail: { deny: ["compute.instances.list"] } });
    expect((await look(world)).clusters.map(({ state }) => state)).toEqual(["unknown"]);
  });

  it("stays one dead cluster that answers to its name while it is removed piece by piece", async () => {
    const world = createWorld();
    const cluster = build(world, builder, name);
    kill(world, cluster);
    const order = [
      "forwardingRules",
      "targetTcpProxies",
      "targetPools",
      "backendServices",
      "httpHealthChecks",
      "healthChecks",
      "instanceGroups",
      "addresses",
      "disks",
      "instanceTemplates",
      "firewalls",
    ];
    for (const path of order.flatMap((collection) => cluster.left(collection))) {
      const { clusters } = await look(world);
      expect(clusters.map((each) => [each.state, answersTo(each, name), each.paths])).toEqual([
        ["dead", true, listed(cluster)],
      ]);
      world.cloud.removeResource(path);
    }
  });
});

describe("a cluster with no VM", () => {
  it.each(MANAGERS.slice(0, 6))(
    "of %s is stopped in the hour after its manager made something",
    async (builder, name, manager) => {
      const world = createWorld();
      world.cloud.addCluster({ manager: builder, name, project: PROJECT }).die();
      expect((await look(world)).rows).toEqual([`${stem(name)} ${manager} stopped`]);
      await world.clock.advance(DAY);
      const later = manager === "gardener" || manager === "kubermatic" ? "stopped" : "dead";
      expect((await look(world)).rows).toEqual([`${stem(name)} ${manager} ${later}`]);
    },
  );

  it("is stopped while the registry has it as live", async () => {
    const world = createWorld();
    const cluster = build(world, "kubeadm", "shop");
    cluster.die();
    await world.create({ name: "store", project: PROJECT, nodeTags: cluster.tags });
    expect((await look(world, { registered: ["store"] })).rows).toEqual(["store none stopped"]);
  });

  it("is stopped when clusterwake has just made its rules and the registry cannot be read", async () => {
    const world = createWorld();
    await world.create();
    expect((await look(world)).rows).toEqual(["shop none stopped"]);
  });

  it.each([
    ["its usual tag", { name: "pool", tags: ["shop-node"] }],
    ["its VMs' names", { name: "shop-worker", tags: ["workers"] }],
  ])("is stopped when all it has is dead routes and an empty managed group with %s", async (_how, group) => {
    const world = createWorld();
    world.cloud.addCluster({ manager: "kubeadm", name: "shop", project: PROJECT }).die();
    expect((await look(world)).rows).toEqual(["shop none dead"]);
    world.cloud.addManagedGroup({ project: PROJECT, size: 0, ...group });
    expect((await look(world)).rows).toEqual(["shop none stopped"]);
  });
});

describe("a cluster whose Services' rules have a tag that its VMs no longer have", () => {
  it.each([
    ["external", "live"],
    ["internal", "unknown"],
  ] as const)("is not dead by its %s Service", async (flavour, state) => {
    const world = createWorld();
    world.cloud.addVm({ project: PROJECT, name: "w1", tags: ["new"] });
    world.cloud.addService({ project: PROJECT, name: "app/web", flavour, tags: ["old"], nodes: ["w1"] });
    expect((await look(world)).rows).toEqual([`old none ${state}`]);
  });
});

it.each([
  ["its routes", "old", { routePrefix: "shop" }],
  ["its tag", "shop", { routePrefix: false }],
] as const)(
  "takes a labelled disk for a live cluster's that has no manager, by %s",
  async (_how, name, options) => {
    const world = createWorld();
    const disk = world.cloud.earlier(DAY, () =>
      world.cloud
        .addCluster({ manager: "kubeadm", name, project: PROJECT, ...options })
        .addVolume({ attached: false, labels: { "k8s-io-cluster-name": "shop" } }),
    );
    const { clusters } = await look(world);
    expect(clusters).toMatchObject([{ name: "shop", state: "live", paths: expect.arrayContaining([disk]) }]);
  },
);

describe("a tag that several clusters have", () => {
  it("joins none of them when Kubernetes' rules also target a tag of each", async () => {
    const world = createWorld();
    const [a, b] = ["a", "b"].map((name) => {
      const cluster = world.cloud.addCluster({
        manager: "kubeadm",
        name,
        project: PROJECT,
        sharedTags: ["ssh"],
      });
      cluster.addService({ name: "app/web", tags: [`${name}-node`, "ssh"] });
      return cluster;
    });
    world.cloud.addVm({ project: PROJECT, name: "wiki", tags: ["ssh"] });
    a?.die();
    const { rows, clusters } = await look(world);
    expect(rows).toEqual(["a none dead", "b none live"]);
    expect(clusters.map(({ paths }) => paths)).toEqual([a?.left().sort(), b?.left().sort()]);
  });

  it("makes no dead cluster of the Services whose rules target only it", async () => {
    const world = createWorld();
    for (const name of ["a", "b"]) {
      const cluster = world.cloud.addCluster({
        manager: "cluster-api",
        name,
        project: PROJECT,
        sharedTags: ["k8s"],
      });
      cluster.addService({ name: "app/db", flavour: "internal", tags: ["k8s"], clusterId: name.repeat(16) });
    }
    expect((await look(world)).rows).toEqual(["a cluster-api live", "b cluster-api live"]);
  });

  it.each([
    [
      "keeps apart registered clusters that each have their own too",
      (name: string) => [`${name}-node`, "k8s"],
      ["a none stopped", "b none live"],
    ],
    ["joins registered clusters that have no other", () => ["k8s"], ["a none live"]],
  ])("%s", async (_title, tagsOf, rows) => {
    const world = createWorld();
    for (const name of ["a", "b"]) await world.create({ name, project: PROJECT, nodeTags: tagsOf(name) });
    world.cloud.addVm({ project: PROJECT, name: "b1", tags: tagsOf("b") });
    expect((await look(world, { registered: ["a", "b"] })).rows).toEqual(rows);
  });

  it("does not join GKE clusters", async () => {
    const world = createWorld();
    for (const name of ["a", "b"]) build(world, "gke", name, { sharedTags: ["gke-node"] });
    world.cloud.addVm({ project: PROJECT, name: "bastion", tags: ["gke-bastion"] });
    expect((await look(world)).rows).toEqual(["a gke live", "b gke live"]);
  });
});

describe("route prefixes", () => {
  it("names clusters with the prefix kubernetes after their tags, and keeps them apart", async () => {
    const world = createWorld();
    const options = { routePrefix: "kubernetes", sharedTags: ["ssh"] };
    world.cloud.addVm({ project: PROJECT, name: "wiki", tags: ["ssh"] });
    build(world, "kubeadm", "a", options).die();
    for (const name of ["b", "c"])
      world.cloud.addCluster({ manager: "kubeadm", name, project: PROJECT, ...options });
    expect((await look(world)).rows).toEqual(["a-node none dead", "b-node none live", "c-node none live"]);
  });

  it("makes no cluster of dead routes with the prefix kubernetes", async () => {
    const world = createWorld();
    world.addDeadRoute();
    expect((await look(world)).rows).toEqual([]);
  });

  it("takes a cluster that was rebuilt under its name with other tags for one", async () => {
    const world = createWorld();
    build(world, "kubeadm", "old", { routePrefix: "shop" }).die();
    build(world, "kubeadm", "new", { routePrefix: "shop" });
    expect((await look(world)).rows).toEqual(["shop none live"]);
  });

  it.each([[["renamed"]], [["kubernetes-io-cluster-shop"]]])(
    "keeps a cluster's Services with it when it has lost its workers and its last VM has the tags %j",
    async (tags) => {
      const world = createWorld();
      const cluster = build(world, "kubeadm", "shop");
      cluster.scaleToZero();
      for (const path of cluster.left("instances"))
        world.cloud.setTags({ project: PROJECT, name: path.split("/").pop() }, tags);
      expect((await look(world)).rows).toEqual([expect.stringMatching(/^shop \S+ live$/)]);
    },
  );

  it("lets a cluster that has lost its routes answer to the name that they gave it", async () => {
    const world = createWorld();
    const cluster = build(world, "kubeadm", "shop");
    cluster.die();
    for (const path of cluster.left("routes")) world.cloud.removeResource(path);
    const { clusters } = await look(world);
    expect(clusters.map((each) => [each.name, answersTo(each, "shop"), answersTo(each, "sho")])).toEqual([
      ["shop-node", true, false],
    ]);
  });

  it("gives a cluster the disks that Kubernetes named after it", async () => {
    const world = createWorld();
    const cluster = build(world, "kubeadm", "shop");
    const disk = cluster.addVolume({
      attached: false,
      name: "shop-dynamic-pvc-3c9e1f20-7a4b-4c5d-9e6f-0a1b2c3d4e5f",
    });
    expect((await look(world)).clusters[0]?.paths).toContain(disk);
  });
});

describe("a Shared VPC", () => {
  const host = "acme-host";
  const shared = `projects/${host}/global/networks/shared`;
  function sharedWorld() {
    const world = createWorld({ CLUSTERWAKE_PROJECTS: `${host},${PROJECT},acme-prod` });
    world.cloud.addProject("acme-prod");
    world.cloud.addNetwork(host, "other");
    world.cloud.shareVpc(host, [PROJECT, "acme-prod"]);
    return world;
  }

  it.each([
    ["on other networks", `projects/${host}/global/networks/other`, ["shop none dead", "shop none live"]],
    ["on one network, where their rules apply to both", shared, ["shop none live"]],
  ])("has two clusters of one name %s", async (_where, network, rows) => {
    const world = sharedWorld();
    build(world, "kubeadm", "shop", { network: shared }).die();
    build(world, "kubeadm", "shop", { network, project: "acme-prod" });
    expect((await look(world, { host })).rows).toEqual(rows);
  });

  it("keeps a dead cluster's labelled disks from its namesake in another project and network", async () => {
    const world = sharedWorld();
    const dead = build(world, "kops", "etl", { network: shared });
    dead.die();
    for (const path of dead.managerRules) world.cloud.removeResource(path);
    build(world, "kops", "etl", { network: `projects/${host}/global/networks/other`, project: "acme-prod" });
    const { clusters } = await look(world, { host });
    expect(clusters.map(({ state, project }) => [state, project])).toEqual([
      ["dead", PROJECT],
      ["live", "acme-prod"],
    ]);
    expect(clusters[0]?.paths).toEqual(listed(dead).filter((path) => !dead.managerRules.includes(path)));
  });

  it.each([
    ["the host's network", shared, host, "stopped"],
    ["the host's network, seen from its own project,", shared, PROJECT, "stopped"],
    ["its own project's network, whose rules are not listed", "default", host, "unknown"],
  ])(
    "does not take the disks of a shoot that hibernates on %s for a dead cluster",
    async (_where, network, from, state) => {
      const world = sharedWorld();
      world.cloud.earlier(DAY, () => {
        const shoot = world.cloud.addCluster({
          manager: "gardener",
          name: "shoot--dev--a",
          project: PROJECT,
          network,
        });
        shoot.addVolume();
        shoot.scaleToZero();
      });
      expect((await look(world, { host: from })).rows).toEqual([`shoot--dev--a gardener ${state}`]);
    },
  );
});

describe("what people made", () => {
  it.each([
    ["allow-redis-cluster", ["redis"]],
    ["allow-etcd-cluster", ["etcd-control-plane"]],
    ["allow-web-healthchecks", ["web"]],
    ["node-to-node-cassandra", ["cassandra"]],
    ["https-api-billing", []],
    ["my-redis-internal-cluster", ["my-redis-master", "my-redis-worker"]],
    ["shoot-em-up-allow-health-checks", []],
    ["firewall-office-icmp", ["office"]],
    ["billing-api", ["billing-master"]],
    ["k8s-prod-node-hc", ["prod"]],
  ])("the rule %s shows no cluster", async (name, targetTags) => {
    const world = createWorld();
    world.cloud.earlier(DAY, () =>
      world.cloud.addFirewall(PROJECT, { name, targetTags, allowed: [{ IPProtocol: "tcp" }] }),
    );
    expect((await look(world)).rows).toEqual([]);
  });

  it.each([
    ["regions/europe-west1/targetPools/api-billing", {}],
    ["global/addresses/billing-apiserver", {}],
    ["zones/europe-west1-b/disks/a-etcd-main-billing", {}],
    ["zones/europe-west1-b/disks/backup", { labels: { "k8s-cluster-name": "billing" } }],
  ])("%s shows no cluster", async (path, fields) => {
    const world = createWorld();
    world.cloud.earlier(DAY, () => world.cloud.addResource(`projects/${PROJECT}/${path}`, fields));
    expect((await look(world)).rows).toEqual([]);
  });

  it("is not a cluster's for having the name that another manager would give", async () => {
    const world = createWorld();
    build(world, "cluster-api", "billing").die();
    const pool = `projects/${PROJECT}/regions/europe-west1/targetPools/api-billing`;
    world.cloud.addResource(pool);
    expect((await look(world)).prints.at(pool)?.footprint).toBeUndefined();
  });
});

it("finds the nine clusters of an inherited project, and gives none what is another's", async () => {
  const world = createWorld();
  const mess = makeMess(world.cloud, PROJECT);
  const { clusters } = await look(world);
  expect(clusters).toHaveLength(9);
  for (const { name, state, resources } of mess.clusters) {
    const found = clusters.find((cluster) => cluster.name === name);
    expect([name, found?.state]).toEqual([name, state === "hibernated" ? "stopped" : state]);
    const more = name === "shop" ? [`projects/${PROJECT}/global/firewalls/office-to-shop`] : [];
    expect(found?.paths.filter((path) => !resources.includes(path))).toEqual(more);
  }
  expect(clusters.find(({ name }) => name === "etl-k8s-local")?.paths).toHaveLength(46);
});
