import { describe, expect, it } from "vitest";
import { describePlan } from "../../cli/planning/describe-plan.js";
import { planPage } from "../../cli/planning/page.js";
import { abandonCluster } from "../../shared/operator/abandon.js";
import { PROJECT, shop } from "../support/world.js";
import { allMarked, createBacklog, MAY_READ, ofKind, REGION, SHARED_VPC, TAG } from "./backlog.js";

const pathsWith = ({ resources }, verdict: string) =>
  resources.flatMap((each) => (each.verdict === verdict ? each.resource : [])).sort();

describe("a plan that includes load balancers", () => {
  it("lists what a dead cluster left by Service, with read access alone, and marks it only when asked", async () => {
    const site = createBacklog();
    const web = site.addService({ local: true, name: "shop/web" });
    const db = site.addService({ flavour: "internal", name: "shop/db" });
    site.cloud.inject({ fail: { allowOnly: MAY_READ } });
    const plan = await site.plan({ mark: false });
    expect([pathsWith(plan, "unowned"), plan.warnings]).toEqual([[...web, ...db].sort(), []]);
    const kindsOf = (title) =>
      plan.resources.flatMap(({ group, kind }) => (group.startsWith(title) ? kind : []));
    expect(["Service shop/web", "Service shop/db", "Shared parts"].map(kindsOf)).toEqual([
      ["forwardingRules", "targetPools", "httpHealthChecks", "firewalls", "firewalls"],
      ["forwardingRules", "backendServices", "firewalls"],
      ["healthChecks", "instanceGroups", "firewalls"],
    ]);
    expect(plan.resources.map(({ id }) => id)).toEqual(
      plan.resources.map(({ resource }) => site.cloud.resource(resource).id),
    );
    expect(pathsWith(await site.plan(), "delete")).toEqual([...web, ...db].sort());
    expect(site.cloud.writes()).toEqual([]);
  });

  it.each([
    [1, 0, 18.25],
    [7, 0, 32.85],
    [3, 4, 14.6],
    [2, 1, 0],
  ])("says that %i unowned forwarding rules beside %i live ones cost $%d", async (dead, live, monthlyUsd) => {
    const site = createBacklog();
    site.addVm("live", ["live"]);
    for (let index = 0; index < live; index++) site.addService({ tags: ["live"], nodes: ["live"] });
    for (let index = 0; index < dead; index++) site.addService();
    expect((await site.plan()).monthlyUsd).toBe(monthlyUsd);
  });

  it("narrows by the rules' network, and counts no saving that needs what was left out", async () => {
    const site = createBacklog();
    site.addService();
    const other = site.addService({ network: "vpc-a2" });
    const plan = await site.plan({ filters: { network: ["vpc-a2"] } });
    expect([pathsWith(plan, "delete"), plan.monthlyUsd]).toEqual([other.sort(), 0]);
  });

  it("warns of each listing that it could not make", async () => {
    const site = createBacklog();
    site.cloud.inject({ fail: { deny: ["compute.targetPools.list", "compute.instances.list"] } });
    expect((await site.plan()).warnings).toEqual([
      expect.stringContaining("compute.instances.list"),
      expect.stringContaining("compute.targetPools.list"),
    ]);
  });

  it("finds what a cluster that did not opt in has left, which no sweep deletes", async () => {
    const site = createBacklog({ CLUSTERWAKE_UNOWNED_ROUTES: "delete" });
    await site.create();
    const made = site.addService();
    await site.delete();
    await site.sweep({ after: 3_600_000 });
    expect(pathsWith(await site.plan(), "delete")).toEqual(made.sort());
  });

  it("lists a service project's parts once, under the host that has their rules", async () => {
    const site = createBacklog();
    site.cloud.shareVpc("acme-host", [PROJECT]);
    const made = site.addService({ network: SHARED_VPC, flavour: "internal" });
    const plan = await site.plan({ projects: [PROJECT, "acme-host"] });
    expect([pathsWith(plan, "delete"), plan.resources.length]).toEqual([made.sort(), made.length]);
    expect(await site.apply(plan)).toEqual({ deleted: made.length });
  });

  it("leaves them to that host, though the service project's ledger remembers their VMs", async () => {
    const site = createBacklog();
    site.cloud.shareVpc("acme-host", [PROJECT]);
    const shoot = { manager: "gardener", name: "shoot--dev--a", project: PROJECT, network: SHARED_VPC };
    const cluster = site.cloud.addCluster(shoot);
    cluster.addService({ name: "app/web", flavour: "external" });
    await site.create({ name: shoot.name, project: PROJECT, network: "vpc-a", nodeTags: cluster.tags });
    await site.sweep();
    cluster.scaleToZero();
    await site.delete({ name: shoot.name, project: PROJECT, inferred: true });
    const plan = await site.plan();
    expect(plan.resources.map(({ kind }) => kind)).toContain("forwardingRules");
    expect(pathsWith(plan, "delete")).toEqual([]);
  });
});

describe("a Service stays whole, in the plan and however the plan is edited, when", () => {
  const dropRules = (site, made) => {
    for (const path of made.filter((each) => each.includes("/firewalls/"))) site.cloud.removeResource(path);
  };
  const editRule = (site, made, fields) =>
    site.cloud.editFirewall(PROJECT, ofKind(made, "firewalls").split("/").at(-1), fields);

  it.each([
    ["it is GKE's", { tags: ["gke-shop-1a2b3c4d-node"] }, () => {}, "is GKE's"],
    ["it is Autopilot's", { tags: [TAG, "gk3-shop-1a2b3c4d-node"] }, () => {}, "is GKE's"],
    ["it has no rule", {}, dropRules, "no firewall rule proves"],
    [
      "one of its rules targets every VM",
      {},
      (site, made) => editRule(site, made, { targetTags: [] }),
      "targets no tag",
    ],
    [
      "one of its rules targets a VM that lives",
      {},
      (site, made) => [site.addVm("x", ["x"]), editRule(site, made, { targetTags: ["x"] })],
      "it runs VM x",
    ],
    [
      "a stopped VM has its tag",
      {},
      (site) => site.cloud.stopVm(site.addVm("w9", [TAG])),
      "the stopped VM w9",
    ],
    [
      "a VM on another network has its tag",
      {},
      (site) => site.addVm("w9", [TAG], { network: "vpc-a2" }),
      "is on VM w9",
    ],
    ["a member exists without the tag", {}, (site) => site.addVm("w1"), "it runs VM w1"],
    ["its group has a member", { flavour: "internal", nodes: ["up"] }, () => {}, "still has a member"],
    [
      "its group has no cluster ID, and a member",
      { flavour: "internal", nodes: ["up"], clusterId: "" },
      () => {},
      "still has a member",
    ],
    [
      "a registered cluster with no nodes has its tag",
      {},
      (site) => site.create(),
      "acme-dev/shop, which is alive",
    ],
    [
      "an observed cluster has its tag",
      {},
      (site) => site.create({ ...shop, mode: "observe" }),
      "which is only observed",
    ],
    [
      "an abandoned cluster has its tag",
      {},
      async (site) => {
        await site.create();
        await site.clock.run(
          abandonCluster(site.services, await site.cluster(), { reason: "lost", by: "test" }),
        );
      },
      "which is abandoned",
    ],
    [
      "a user's forwarding rule uses its pool",
      {},
      (site, made) =>
        site.cloud.addResource(`${REGION}/forwardingRules/mine`, { target: ofKind(made, "targetPools") }),
      "forwardingRules/mine uses",
    ],
    [
      "a user has added a group to it that has a member",
      { flavour: "internal" },
      (site, made) => {
        const { selfLink: group } = site.cloud.addResource(
          `projects/${PROJECT}/zones/europe-west1-b/instanceGroups/mine`,
          { size: 1 },
        );
        const { id, ...service } = site.cloud.resource(ofKind(made, "backendServices"));
        site.cloud.addResource(service.selfLink, { ...service, backends: [...service.backends, { group }] });
      },
      "mine still has a member",
    ],
    [
      "a part's description names another Service",
      {},
      (site, made) => site.cloud.addResource(ofKind(made, "targetPools"), { description: "mine" }),
      "does not agree",
    ],
    [
      "a zone's VMs cannot be listed",
      {},
      (site) =>
        site.cloud.inject({ method: "instances.aggregatedList", fail: { unreachable: "zones/us-east1-b" } }),
      "could not be listed in full",
    ],
    [
      "a region's forwarding rules cannot be listed",
      {},
      (site) => site.cloud.inject({ fail: { unreachable: "regions/us-east1" } }),
      "could not be listed in full",
    ],
    [
      "a later page is missing",
      {},
      (site) => {
        site.cloud.behaviour.pageSize = 1;
        site.cloud.inject({ method: "firewalls.list", page: 2, fail: "unavailable" });
      },
      "no firewall rule proves",
    ],
    [
      "URL maps may not be listed",
      {},
      (site) => site.cloud.inject({ fail: { deny: ["compute.urlMaps.list"] } }),
      "could not be listed in full",
    ],
    [
      "the service projects are not known",
      {},
      (site) => site.cloud.inject({ fail: { deny: ["compute.projects.get"] } }),
      "could not be listed in full",
    ],
    [
      "a service project is not allowed",
      {},
      (site) => site.cloud.shareVpc(PROJECT, ["acme-other"]),
      "could not be listed in full",
    ],
    [
      "a VM in a service project has its tag",
      {},
      (site) => [
        site.cloud.shareVpc(PROJECT, ["acme-host"]),
        site.cloud.addVm({
          project: "acme-host",
          name: "far",
          network: `projects/${PROJECT}/global/networks/vpc-a`,
          tags: [TAG],
        }),
      ],
      "it runs VM far",
    ],
    [
      "a live cluster has a copy of its cluster's ID",
      { clusterId: "c0ffee", local: false },
      (site) => [
        site.addVm("live", ["live"]),
        site.addService({ clusterId: "c0ffee", tags: ["live"], nodes: ["live"] }),
      ],
      "it runs VM live",
    ],
    [
      "its cluster is scaled to zero",
      {},
      (site) =>
        site.cloud.addManagedGroup({
          project: PROJECT,
          name: "pool",
          size: 0,
          tags: [TAG],
          network: "vpc-a",
        }),
      "managed group pool",
    ],
    [
      "it sits on a retired tag, and shares a check with the Services of the tag in use",
      { tags: ["retired"], clusterId: "c0ffee", local: false },
      (site) => [
        site.addVm("new", [TAG]),
        site.cloud.editFirewall(PROJECT, "k8s-c0ffee-node-http-hc", { targetTags: [TAG] }),
      ],
      "it runs VM new",
    ],
    [
      "a service attachment publishes it",
      { flavour: "internal" },
      (site, made) => site.cloud.addServiceAttachment("db", ofKind(made, "forwardingRules")),
      "serviceAttachments/db uses",
    ],
    [
      "a record cannot be read",
      {},
      (site) => site.store.put("clusters", "x", { formatVersion: 9, hostProjects: [PROJECT] }),
      "a cluster's record could not",
    ],
  ])("%s", async (_, options, arrange, reason) => {
    const site = createBacklog();
    site.addVm("up");
    const made = site.addService({ local: true, ...options });
    await arrange(site, made);
    const before = site.remaining(made);
    const plan = await site.plan();
    expect([pathsWith(plan, "delete"), plan.resources[0].reason]).toEqual([
      [],
      expect.stringContaining(reason),
    ]);
    const everything = before.map((resource) => ({
      resource,
      id: site.cloud.resource(resource).id,
      verdict: "delete",
    }));
    await site.apply({ ...plan, resources: everything });
    expect(site.remaining(made)).toEqual(before);
  });
});

describe("a cluster with no VM is not dead, for plan or for apply, while it is", () => {
  it.each([
    ["hibernated", "gardener", "shoot--dev--a", 86_400_000, "control plane runs elsewhere"],
    ["being built", "cluster-api", "ml", 600_000, "may be being built"],
  ])("%s", async (_, manager, name, ageMs, reason) => {
    const site = createBacklog();
    const cluster = site.cloud.earlier(ageMs, () => {
      const made = site.cloud.addCluster({ manager, project: PROJECT, name, network: "vpc-a" });
      made.addService({ name: "shop/web" });
      made.addVolume({ claim: "shop/db" });
      made.die();
      return made;
    });
    const [before, plan] = [cluster.left(), await site.plan()];
    expect(plan.resources.find(({ kind }) => kind === "targetPools")).toMatchObject({
      verdict: "protected",
      reason: expect.stringContaining(reason),
    });
    await site.apply(allMarked(plan));
    expect(cluster.left()).toEqual(before);
  });
});

describe("a Service goes without", () => {
  /** Applies a plan in which everything is marked, and returns what is left of the paths. */
  async function leftOf(site, paths: string[]) {
    await site.apply(allMarked(await site.plan()));
    return site.remaining(paths).map((path) => path.split("/").slice(-2).join("/"));
  }

  it("the check and the rule that have an empty cluster ID", async () => {
    const site = createBacklog();
    expect(await leftOf(site, site.addService({ clusterId: "" }))).toEqual([
      "firewalls/k8s--node-http-hc",
      "httpHealthChecks/k8s--node",
    ]);
    expect((await site.plan()).resources).toMatchObject([
      { verdict: "protected", reason: expect.stringContaining("cluster ID is empty") },
    ]);
  });

  it("the user's static address that it had", async () => {
    const site = createBacklog();
    const made = site.addService();
    const { IPAddress: address } = site.cloud.resource(ofKind(made, "forwardingRules"));
    site.cloud.addResource(`${REGION}/addresses/www`, { address });
    expect(await leftOf(site, [...made, `${REGION}/addresses/www`])).toEqual(["addresses/www"]);
  });

  it("its own address, once a user has put that to other use", async () => {
    const site = createBacklog();
    const made = site.addService({ withAddress: true });
    const { address, name } = site.cloud.resource(ofKind(made, "addresses"));
    site.cloud.addResource(`${REGION}/forwardingRules/mine`, { IPAddress: address });
    expect(await leftOf(site, made)).toEqual([`addresses/${name}`]);
  });

  it("the group that a user's backend service is built on, and the rule that shows whose that is", async () => {
    const site = createBacklog();
    const made = site.addService({ flavour: "internal", clusterId: "c0ffee" });
    site.cloud.addResource(`${REGION}/backendServices/mine`, {
      backends: [{ group: ofKind(made, "instanceGroups") }],
    });
    expect(await leftOf(site, [...made, `${REGION}/backendServices/mine`])).toEqual([
      "instanceGroups/k8s-ig--c0ffee",
      "firewalls/k8s-c0ffee-node-hc",
      "backendServices/mine",
    ]);
  });

  it("its cluster's Ingress, which is counted as waste", async () => {
    const site = createBacklog();
    const service = site.addService();
    const ingress = site.addService({ flavour: "ingress" });
    const plan = await site.plan();
    // Its two global forwarding rules share one charge, and the Service's regional one has another.
    expect([pathsWith(plan, "unowned"), plan.monthlyUsd, plan.savesUsd]).toEqual([
      ingress.sort(),
      36.5,
      18.25,
    ]);
    expect([await leftOf(site, service), site.remaining(ingress)]).toEqual([[], ingress]);
  });

  it("a neighbour whose tag only starts like its own", async () => {
    const site = createBacklog();
    site.addVm("n1", [`${TAG}-2`]);
    const neighbour = site.addService({ tags: [`${TAG}-2`], nodes: [], region: "europe-west1" });
    expect([await leftOf(site, site.addService()), site.remaining(neighbour)]).toEqual([[], neighbour]);
  });
});

describe("a plan that includes disks", () => {
  it("prices the unattached volumes and gives their age, and apply deletes none", async () => {
    const site = createBacklog();
    await site.create();
    const add = (name, options = {}) => site.cloud.addDisk({ project: PROJECT, name, ...options });
    const description =
      '{"kubernetes.io/created-for/pvc/name":"data","kubernetes.io/created-for/pvc/namespace":"db"}';
    const vm = site.addVm("w1");
    const paths = [
      add("left", { users: ["w1"], type: "pd-ssd", sizeGb: 200, description }),
      add("regional", { region: "europe-west1" }),
      add("attached", { users: [site.addVm("w2").name] }),
      add("boot", { description: "" }),
      add("gke", { labels: { "goog-gke-volume": "" } }),
      add("scaled-down", { labels: { "k8s-io-cluster-name": "shop" }, type: "hyperdisk-balanced" }),
    ];
    await site.clock.advance(5 * 86_400_000);
    site.cloud.killVm(vm);
    await site.clock.advance(3 * 86_400_000);
    const plan = await site.plan();
    expect(
      plan.resources.map(({ group, verdict, monthlyUsd, reason }) => [group, verdict, monthlyUsd, reason]),
    ).toEqual([
      ["Disk of claim db/data (left)", "unowned", 34, expect.stringMatching(/^unattached for 3 days/)],
      ["Disk (regional)", "unowned", 20, expect.stringMatching(/^unattached for 8 days/)],
      ["Disk (gke)", "protected", 10, expect.stringContaining("is GKE's")],
      ["Disk (scaled-down)", "protected", undefined, expect.stringContaining("belongs to acme-dev/shop")],
    ]);
    expect([plan.monthlyUsd, await site.apply(allMarked(plan)), site.remaining(paths)]).toEqual([
      54,
      { "skipped protected": 4 },
      paths,
    ]);
  });

  it("lists a dead cluster's labelled disk that has no description", async () => {
    const site = createBacklog();
    const labels = { "k8s-io-cluster-name": "etl" };
    site.cloud.earlier(86_400_000, () =>
      site.cloud.addDisk({ project: PROJECT, name: "a-etcd-main-etl", description: "", labels }),
    );
    expect((await site.plan()).resources).toMatchObject([
      { verdict: "unowned", monthlyUsd: 10, discovered: "etl" },
    ]);
  });

  it("protects one that was just detached, whose label a running VM has", async () => {
    const site = createBacklog();
    const labels = { "k8s-io-cluster-name": "etl" };
    const [vm] = ["w1", "w2"].map((name) => site.addVm(name, [], { labels }));
    site.cloud.addDisk({ project: PROJECT, name: "pvc-1", users: ["w1"], labels });
    site.cloud.killVm(vm);
    await site.clock.advance(120_000);
    expect(await site.plan()).toMatchObject({
      monthlyUsd: 0,
      resources: [{ verdict: "protected", reason: expect.stringContaining("VM w2") }],
    });
  });

  it("shows, under --network, the disks of that network's clusters", async () => {
    const site = createBacklog();
    const [here] = site.cloud.earlier(86_400_000, () =>
      ["vpc-a", "vpc-a2"].map((network) => {
        const cluster = site.cloud.addCluster({
          manager: "kops",
          project: PROJECT,
          name: `${network}.k8s.local`,
          network,
        });
        cluster.die();
        return cluster;
      }),
    );
    const { resources } = await site.plan({ filters: { network: ["vpc-a"] } });
    expect(pathsWith({ resources: resources.filter(({ kind }) => kind === "disks") }, "unowned")).toEqual(
      here.left("disks").sort(),
    );
  });

  it("says that a price is unknown, and never that it is $0", async () => {
    const site = createBacklog();
    site.cloud.addDisk({ project: PROJECT, name: "pvc-1", type: "hyperdisk-balanced" });
    const contents = await site.contents();
    const plan = await site.plan();
    expect(plan.resources.map(({ monthlyUsd, priceUnknown }) => [monthlyUsd, priceUnknown])).toEqual([
      [undefined, true],
    ]);
    for (const shown of [describePlan(plan, contents, true), [...planPage(plan, contents)]].map(String)) {
      expect(shown).toContain("price unknown");
      expect(shown).not.toContain("$0");
    }
  });

  it("says when it could not list them", async () => {
    const site = createBacklog();
    site.cloud.inject({ fail: { deny: ["compute.disks.list"] } });
    expect((await site.plan()).warnings).toEqual([expect.stringContaining("compute.disks.list")]);
  });
});
