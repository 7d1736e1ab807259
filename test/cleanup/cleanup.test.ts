import { describe, expect, it } from "vitest";
import { makeMess } from "../../local/compute/builders/mess.js";
import { setPaused } from "../../shared/engine/controls.js";
import { InputError } from "../../shared/errors.js";
import { unfinishedClusters } from "../../shared/operator/cleanup/cleanup.js";
import { endingsOf, MAY_READ, SHARED_VPC } from "../planning/backlog.js";
import { minutes, PROJECT, shop } from "../support/world.js";
import { createSite, DAY_MS, kindsIn } from "./site.js";

const alive = { fate() {} };
const KOPS_KEEPS = ["disks", "instanceTemplates", "routers"];
const MAY_DELETE = [
  ...`routes firewalls forwardingRules globalForwardingRules addresses globalAddresses targetPools backendServices
    regionBackendServices healthChecks regionHealthChecks httpHealthChecks instanceGroups networkEndpointGroups urlMaps
    targetHttpProxies targetHttpsProxies targetTcpProxies sslCertificates`
    .split(/\s+/)
    .flatMap((name) => [`${name}.get`, `${name}.delete`]),
  ...["addresses.deleteInternal", "networks.updatePolicy", "instances.get"],
  ...["globalOperations.get", "regionOperations.get", "zoneOperations.get"],
].map((name) => `compute.${name}`);
const MAY_SNAPSHOT = [
  "disks.get",
  "disks.createSnapshot",
  "disks.delete",
  "snapshots.create",
  "snapshots.get",
  "snapshots.setLabels",
].map((name) => `compute.${name}`);

describe("cleanup, in an inherited project,", () => {
  function inherited() {
    const site = createSite();
    const { clusters, others } = makeMess(site.cloud, PROJECT);
    const of = (test) => clusters.filter(test).flatMap(({ resources }) => resources);
    return { ...site, of, others };
  }

  it("removes all 46 resources of the dead kOps cluster, and none of its neighbour's or anyone else's", async () => {
    const site = inherited();
    const own = site.of(({ name }) => name === "etl-k8s-local");
    const rest = [...site.of(({ name }) => name !== "etl-k8s-local"), ...site.others];
    const { complete, left } = await site.cleanup(["etl.k8s.local"], { disks: true });
    expect([own.length, site.remaining(own), site.remaining(rest), complete, left]).toEqual([
      46,
      [],
      rest,
      true,
      [],
    ]);
    const deletions = (await site.documents("audit")).filter(({ action }) => action !== "snapshot-disk");
    expect(deletions.map(({ resource }) => resource).sort()).toEqual(own.sort());
    for (const entry of deletions)
      expect(entry).toMatchObject({ outcome: "done", by: "test", clusters: ["acme-dev/etl-k8s-local"] });
  });

  it("clears every dead cluster but for its disks, and lists what stays with a command", async () => {
    const site = inherited();
    const kept = [...site.of(({ state }) => state !== "dead"), ...site.others];
    const { clusters, left, complete } = await site.cleanup("all-dead");
    expect([clusters.map(({ name }) => name).sort(), complete]).toEqual([
      ["ci-4711", "etl-k8s-local", "ml", "shop"],
      true,
    ]);
    expect([kindsIn(site.remaining(site.of(({ state }) => state === "dead"))), site.remaining(kept)]).toEqual(
      [["disks"], kept],
    );
    expect(left.map(({ kind }) => kind)).toEqual([...Array(4).fill("disks"), "firewalls"]);
    expect(left.at(-1)).toMatchObject({
      reason: expect.stringContaining("may be Terraform's"),
      remedy: "gcloud compute firewall-rules delete office-to-shop --project=acme-dev --quiet",
    });
  });

  it("needs only to read, to delete these kinds and to make snapshots", async () => {
    const site = inherited();
    site.cloud.inject({ fail: { allowOnly: [...MAY_READ, ...MAY_DELETE, ...MAY_SNAPSHOT] } });
    const { results, complete } = await site.cleanup("all-dead", { disks: true });
    expect([results.filter(({ message }) => message), complete]).toEqual([[], true]);
  });

  it("spares a cluster that has anything newer than --older-than", async () => {
    const site = inherited();
    const young = site.of(({ name }) => name === "ci-4711");
    const { plan, clusters } = await site.cleanup("all-dead", { olderThanMs: 11 * DAY_MS });
    expect([clusters.length, site.remaining(young), plan.warnings]).toEqual([
      3,
      young,
      expect.arrayContaining([expect.stringMatching(/^ci-4711 is spared.* 10 days ago/)]),
    ]);
  });

  it.each([
    ["etl-k8s", /no cluster named etl-k8s .*did you mean etl-k8s-local or etl-k8s-local-2\?/, true],
    ["shpo", /did you mean shop\?/, true],
    ["acme-host/shop", /no cluster named acme-host\/shop/, true],
    ["shop-2", /shop-2 is live, not dead: it runs VMs/, false],
    ["web", /web is GKE's/, false],
    ["shoot--dev--reports", /is stopped, not dead: its control plane runs elsewhere.*--assume-dead/, false],
  ])(
    "deletes nothing, even of a dead cluster beside it, when given %s",
    async (name, message, isBadInput) => {
      const site = inherited();
      const error = await site.cleanup(["ml", name]).catch((thrown) => thrown);
      expect([error.message, error instanceof InputError, site.cloud.writes()]).toEqual([
        expect.stringMatching(message),
        isBadInput,
        [],
      ]);
    },
  );

  it("takes no cluster for dead when a listing has a gap", async () => {
    const site = inherited();
    site.cloud.inject({ method: "instances.aggregatedList", fail: { unreachable: "zones/us-east1-b" } });
    await expect(site.cleanup("all-dead")).rejects.toThrow("aggregated/instances could not be listed");
    expect(site.cloud.writes()).toEqual([]);
  });
});

describe("cleanup clears", () => {
  it.each([
    ["kops", "etl.k8s.local", KOPS_KEEPS],
    ["cluster-api", "ml", []],
    ["openshift", "prod-x7k2p", []],
    ["kubeadm", "shop", []],
  ])("every sort of load balancer that a dead %s cluster left", async (manager, name, kept) => {
    const site = createSite();
    const cluster = site.addCluster(manager, name, {
      flavours: ["external", "internal", "l4-internal", "l4-external", "ingress"],
    });
    const { complete } = await site.cleanup("all-dead");
    expect([kindsIn(cluster.left()), complete]).toEqual([kept, true]);
  });

  it("a kOps cluster whose long name is cut, beside a live one whose name is cut alike", async () => {
    const site = createSite();
    const stem = "payments-reconciliation-staging.europe-west1.platform.example";
    const dead = site.addCluster("kops", `${stem}.a`);
    const live = site.addCluster("kops", `${stem}.b`, alive);
    const before = live.left();
    await site.cleanup([`${stem}.a`]);
    expect([kindsIn(dead.left()), live.left()]).toEqual([[...KOPS_KEEPS, "routes"], before]);
    // Their routes have one prefix, so only those whose VM is in a pool can be told apart.
    expect(dead.left("routes").map((path) => site.cloud.resource(path).nextHopInstance)).toEqual([
      expect.stringContaining("control-plane"),
    ]);
  });

  it.each([[[PROJECT, "acme-host"]], [["acme-host", PROJECT]], [["acme-host"]]])(
    "a cluster on a Shared VPC, given %j",
    async (projects) => {
      const site = createSite();
      site.cloud.shareVpc("acme-host", [PROJECT]);
      const cluster = site.addCluster("kops", "etl.k8s.local", { network: SHARED_VPC });
      const disks = cluster.left("disks").length;
      const { clusters, complete } = await site.cleanup(["etl-k8s-local"], { projects, disks: true });
      const snapshots = site.cloud.writes().filter(({ method }) => method === "snapshots.insert");
      expect([clusters.length, complete, kindsIn(cluster.left()), snapshots.length]).toEqual([
        1,
        true,
        ["instanceTemplates"],
        disks,
      ]);
    },
  );

  it("the routes of a dead cluster at once, though a live one has the same prefix", async () => {
    const site = createSite();
    const dead = site.addCluster("cluster-api", "ml", { routePrefix: "kubernetes" });
    const live = site.addCluster("cluster-api", "ash", { routePrefix: "kubernetes", ...alive });
    const [before, began] = [live.left(), site.clock.now()];
    const { plan } = await site.cleanup(["ml"]);
    // The control plane's VM was in no pool, so nothing ties its route to the cluster.
    const hops = dead.left().map((path) => site.cloud.resource(path).nextHopInstance);
    expect([hops, live.left(), plan.warnings]).toEqual([
      [expect.stringContaining("ml-control-plane")],
      before,
      [expect.stringContaining("though it is unused (1 in all)")],
    ]);
    expect(site.clock.now() - began).toBeLessThan(minutes(5));
  });

  it("one of two clusters of one name only once it is told which", async () => {
    const site = createSite();
    const [one, other] = ["vpc-a", "vpc-a2"].map((network) =>
      site.addCluster("kubeadm", "shop", { network }),
    );
    await expect(site.cleanup(["shop"])).rejects.toThrow("acme-dev/shop on vpc-a, acme-dev/shop on vpc-a2");
    const before = other.left();
    await site.cleanup(["shop"], { network: ["vpc-a"] });
    expect([one.left(), other.left()]).toEqual([[], before]);
  });

  it("what a registered cluster's teardown could only list, after which nothing is held against it", async () => {
    const site = createSite();
    await site.create();
    const service = { project: PROJECT, network: "vpc-a", tags: ["kubernetes-cluster-shop"], nodes: ["w1"] };
    const made = ["external", "ingress"].flatMap((flavour) =>
      site.cloud.addService({ ...service, name: `shop/${flavour}`, flavour }),
    );
    await site.delete();
    expect((await site.cluster()).leftovers).not.toEqual([]);
    await site.cleanup(["shop"]);
    expect([site.remaining(made), (await site.cluster()).leftovers ?? []]).toEqual([[], []]);
    expect(await site.cleanup(["shop"])).toMatchObject({ complete: true, results: [] });
  });

  it.each([
    ["kops", "etl.k8s.local", "etl.k8s.local", "vpc-a"],
    ["kops", "etl.k8s.local", "etl.k8s.local", SHARED_VPC],
    ["kops", "etl.k8s.local", "nightly", "vpc-a"],
    ["cluster-api", "ml", "nightly", SHARED_VPC],
    ["gardener", "shoot--dev--a", "a", "vpc-a"],
    ["kubeadm", "shop", "shop.example.com", "vpc-a"],
  ])(
    "the leftovers of %s's %s by the name that it was registered under, %s",
    async (manager, made, name, network) => {
      const site = createSite();
      site.cloud.shareVpc("acme-host", [PROJECT]);
      const cluster = site.addCluster(manager, made, { network, ...alive });
      await site.create({ name, project: PROJECT, network, nodeTags: cluster.tags });
      await site.sweep({ project: network === SHARED_VPC ? "acme-host" : PROJECT });
      cluster.die();
      await site.delete({ name, project: PROJECT });
      const before = cluster.left();
      await site.cleanup([name], { projects: ["acme-host", PROJECT] });
      const listed = (await site.cluster(name)).leftovers.map(({ resource }) => resource);
      expect(cluster.left().length).toBeLessThan(before.length);
      expect(kindsIn(cluster.left()).filter((kind) => !KOPS_KEEPS.includes(kind))).toEqual([]);
      expect(listed.sort()).toEqual(cluster.left().sort());
    },
  );

  it("neither an address nor a certificate that a user brought", async () => {
    const site = createSite();
    const { cloud } = site;
    const cluster = site.addCluster("kubeadm", "shop", { flavours: ["ingress"] });
    const [global, proxy] = [
      `projects/${PROJECT}/global`,
      cloud.resource(cluster.left("targetHttpsProxies")[0]),
    ];
    const mine = [`${global}/addresses/www`, `${global}/sslCertificates/www`];
    cloud.addResource(mine[0], { address: cloud.resource(cluster.left("forwardingRules")[0]).IPAddress });
    cloud.addResource(mine[1]);
    cloud.addResource(proxy.selfLink, { ...proxy, sslCertificates: [...proxy.sslCertificates, mine[1]] });
    await site.cleanup(["shop"]);
    expect([cluster.left(), site.remaining(mine)]).toEqual([[], mine]);
  });
});

describe("a cluster that has no running VM, but is not dead,", () => {
  const hibernate = { fate: (cluster) => cluster.scaleToZero() };

  it.each([
    ["a hibernated Gardener shoot", "gardener", "shoot--dev--a", hibernate],
    ["one that is being built", "cluster-api", "ml", { ageMs: minutes(10) }],
  ])("goes only with --assume-dead: %s", async (_, manager, name, options) => {
    const site = createSite();
    const cluster = site.addCluster(manager, name, options);
    await expect(site.cleanup([name])).rejects.toThrow("--assume-dead");
    expect([(await site.cleanup("all-dead")).clusters, site.cloud.writes()]).toEqual([[], []]);
    await site.cleanup([name], { assumeDead: true });
    expect(cluster.left()).toEqual([]);
  });

  it.each([[[PROJECT, "acme-host"]], [["acme-host", PROJECT]], [[PROJECT]]])(
    "keeps its disk when it is registered on a Shared VPC while that is snapshotted, given %j",
    async (projects) => {
      const site = createSite();
      site.cloud.shareVpc("acme-host", [PROJECT]);
      const cluster = site.addCluster("kops", "etl.k8s.local", { network: SHARED_VPC });
      const disks = cluster.left("disks");
      const event = { name: "etl.k8s.local", project: PROJECT, network: SHARED_VPC, mode: "observe" };
      site.clock.after(2500, () => site.deliver("clusterCreated", event));
      await site.cleanup(["etl-k8s-local"], { projects, disks: true });
      expect([disks.length > 0, site.remaining(disks)]).toEqual([true, disks]);
    },
  );

  it.each([
    ["its project's own network", "vpc-a", "acme-host"],
    ["a Shared VPC", SHARED_VPC, PROJECT],
  ])(
    "keeps everything while it is registered on %s, though only another project is named",
    async (_, network, named) => {
      const site = createSite();
      site.cloud.shareVpc("acme-host", [PROJECT]);
      const cluster = site.addCluster("kops", "etl.k8s.local", { network });
      await site.create({
        name: "nightly",
        project: PROJECT,
        network,
        nodeTags: cluster.tags,
        mode: "observe",
      });
      await site.cleanup("all-dead", { projects: [named], disks: true });
      expect(site.cloud.writes()).toEqual([]);
    },
  );

  it("keeps its rules when, during the cleanup, they turn out to have a live cluster's former tag", async () => {
    const site = createSite({}, { operationMs: 60_000 });
    const cluster = site.addCluster("kubeadm", "web");
    const rules = cluster.left("firewalls");
    const event = { name: "nightly", project: PROJECT, network: cluster.network, mode: "observe" };
    site.clock.after(2000, () => site.deliver("clusterCreated", { ...event, nodeTags: cluster.tags }));
    site.clock.after(4000, () => site.deliver("clusterCreated", { ...event, nodeTags: ["moved"] }));
    await site.cleanup("all-dead");
    expect([rules.length > 0, site.remaining(rules)]).toEqual([true, rules]);
  });

  it("keeps its disks when it hibernates on a Shared VPC whose host is not named", async () => {
    const site = createSite();
    site.cloud.shareVpc("acme-host", [PROJECT]);
    const fate = (cluster) => [cluster.addVolume({ claim: "app/db" }), cluster.scaleToZero()];
    site.addCluster("gardener", "shoot--dev--a", { network: SHARED_VPC, fate });
    await site.cleanup("all-dead", { disks: true });
    expect(site.cloud.writes()).toEqual([]);
  });

  it.each([
    ["its VMs are stopped", "kubeadm", "shop", { fate: (cluster) => cluster.stop() }, "stopped VMs"],
    [
      "its managed groups are scaled to zero",
      "kops",
      "etl.k8s.local",
      { fate: (cluster) => [cluster.scaleToZero(), cluster.stop()] },
      "is stopped",
    ],
    ["it is GKE's", "gke", "web", {}, "GKE's"],
    [
      "it is registered",
      "kubeadm",
      "shop",
      { network: "vpc-a", registered: true },
      "registered as acme-dev/shop",
    ],
  ])(
    "stays even with --assume-dead when %s",
    async (_, manager, name, { registered, ...options }, reason) => {
      const site = createSite();
      const cluster = site.addCluster(manager, name, options);
      if (registered) await site.create({ ...shop, nodeTags: cluster.tags, mode: "observe" });
      await expect(site.cleanup([name], { assumeDead: true })).rejects.toThrow(reason);
      await site.cleanup("all-dead");
      expect(site.cloud.writes()).toEqual([]);
    },
  );
});

describe("what happens while the operator is asked stops the cleanup:", () => {
  it.each([
    [
      "a VM with its tag",
      (site) => site.cloud.addVm({ project: PROJECT, name: "new", tags: ["ml-node"] }),
      "protected",
    ],
    [
      "a managed group",
      (site) => site.cloud.addManagedGroup({ project: PROJECT, name: "pool", size: 0, tags: ["ml-node"] }),
      "protected",
    ],
    ["a pause", (site) => setPaused(site.services, true, { reason: "stop", by: "test" }), "paused"],
  ])("%s", async (_, happen, reason) => {
    const site = createSite();
    site.addCluster("cluster-api", "ml");
    const { results, complete } = await site.cleanup(["ml"], { meanwhile: () => happen(site) });
    expect([Object.keys(endingsOf(results)), complete, site.cloud.writes()]).toEqual([
      [`skipped ${reason}`],
      false,
      [],
    ]);
  });
});

describe("a cleanup that is cut short", () => {
  /** The process is killed once Compute has accepted its `writes`th write. Returns whether it got that far. */
  async function killedAfter(site, writes: number, names, options) {
    let [sent, die] = [0, () => {}];
    const died = new Promise((resolve) => {
      die = () => resolve(true);
    });
    const write = async (...args) => {
      if (++sent > writes) return new Promise(() => die());
      return site.services.compute.write(...args);
    };
    const clock = {
      ...site.clock,
      now: () => site.clock.now(),
      uuid: () => site.clock.uuid(),
      random: () => 0,
      after: (ms, call) => site.clock.after(ms, () => sent > writes || call()),
    };
    const services = { ...site.services, clock, compute: { ...site.services.compute, write } };
    const wasKilled = await site.clock.run(
      Promise.race([died, site.start(names, { ...options, services }).then(() => false)]),
    );
    await site.clock.advance(minutes(1));
    return wasKilled;
  }

  it.each([
    ["kops", "etl.k8s.local", ["etl.k8s.local"], { disks: true }],
    ["cluster-api", "ml", ["ml"], {}],
    ["openshift", "prod-x7k2p", ["prod-x7k2p"], {}],
    ["gardener", "shoot--dev--a", ["shoot--dev--a"], { assumeDead: true }],
    ["kubeadm", "shop", ["shop"], {}],
  ])("by a kill at any write is finished by repeating it (%s)", async (manager, name, names, options) => {
    const unfinished = [];
    for (let writes = 0; ; writes++) {
      const site = createSite();
      const cluster = site.addCluster(manager, name, {
        flavours: ["external", "internal", "l4-external", "ingress"],
      });
      if (!(await killedAfter(site, writes, names, options))) break;
      const error = await site.cleanup(names, options).then(() => "", String);
      const left = cluster.left().filter((path) => !/\/(instanceTemplates|routers)\//.test(path));
      if (left.length > 0)
        unfinished.push(
          [writes, error, left.map((path) => path.split("/").slice(-2).join("/")).join(" ")].join(" "),
        );
    }
    expect(unfinished).toEqual([]);
  });

  it("by the cap finishes whole clusters, and the next run goes on", async () => {
    const site = createSite({ CLUSTERWAKE_MAX_DELETES: "8" });
    const clusters = ["a", "b", "c"].map((name) => site.addCluster("kubeadm", name, { routePrefix: false }));
    const first = await site.cleanup("all-dead");
    expect([first.complete, clusters.filter((each) => each.left().length === 0).length]).toEqual([false, 1]);
    expect((await site.cleanup("all-dead")).complete).toBe(true);
    expect(clusters.flatMap((each) => each.left())).toEqual([]);
  });

  it("by a refusal keeps that cluster's rules, finishes the others, and says what it is called now", async () => {
    const site = createSite();
    const [stuck, other] = ["shop", "blog"].map((name) => site.addCluster("kubeadm", name));
    const name = stuck.left("targetPools")[0].split("/").at(-1);
    site.cloud.inject({ method: "targetPools.delete", name, fail: { status: 403, reason: "forbidden" } });
    const report = await site.cleanup(["shop", "blog"]);
    expect([report.complete, kindsIn(stuck.left()), other.left()]).toEqual([
      false,
      ["firewalls", "httpHealthChecks", "targetPools"],
      [],
    ]);
    const sources = { projects: [PROJECT], withoutFirestore: false };
    expect(
      await site.clock.run(
        unfinishedClusters({ services: site.services, restricted: true }, sources, report),
      ),
    ).toEqual(["shop-node"]);
  });
});

describe("with --disks snapshot, a disk", () => {
  function withVolume(behaviour = {}, volume = {}) {
    const site = createSite({}, behaviour);
    let disk = "";
    const fate = (cluster) => {
      disk = cluster.addVolume({ claim: "app/db", ...volume });
      cluster.die();
    };
    site.addCluster("openshift", "prod-x7k2p", { fate });
    const snapshots = () =>
      site.cloud.resources(PROJECT).filter(({ selfLink }) => selfLink.includes("/snapshots/"));
    return {
      ...site,
      disk,
      snapshots,
      run: (options = {}) => site.cleanup("all-dead", { disks: true, ...options }),
    };
  }

  it("goes only once its labelled snapshot is ready, and the audit entry says how to restore it", async () => {
    const site = withVolume({ snapshotMs: minutes(20) });
    const statuses = [];
    site.cloud.inject({
      method: "disks.delete",
      when: () => !statuses.push(site.snapshots()[0]?.status),
      fail: "unavailable",
    });
    const { results } = await site.run();
    expect([statuses, site.remaining([site.disk])]).toEqual([["READY"], []]);
    const [{ name, labels }] = site.snapshots();
    expect(labels).toEqual({
      "clusterwake-cluster": "prod-x7k2p",
      "clusterwake-disk": site.disk.split("/").at(-1),
    });
    const { restore } = results.find(({ resource }) => resource === site.disk);
    expect(restore).toContain(`--source-snapshot=${name}`);
    expect(
      (await site.documents("audit")).find(({ resource }) => resource === site.disk).evidence,
    ).toMatchObject({ restore });
  });

  it.each([
    ["its snapshot fails", { fail: "snapshot-failed" }, "is FAILED"],
    [
      "its snapshot is refused",
      { fail: { deny: ["compute.snapshots.create"] } },
      "No snapshot was made. Required 'compute.snapshots.create'",
    ],
  ])("stays when %s", async (_, fault, message) => {
    const site = withVolume();
    site.cloud.inject(fault);
    const { complete, left } = await site.run();
    expect([complete, site.remaining([site.disk])]).toEqual([false, [site.disk]]);
    expect(left.find(({ resource }) => resource === site.disk).reason).toContain(message);
  });

  it("stays when it was attached to a VM while its snapshot was made", async () => {
    const site = withVolume({ snapshotMs: minutes(5) });
    site.clock.after(minutes(2), () => {
      const disk = site.cloud.resource(site.disk);
      site.cloud.addResource(site.disk, {
        ...disk,
        lastDetachTimestamp: new Date(site.clock.now()).toISOString(),
      });
    });
    await site.run();
    expect(site.remaining([site.disk])).toEqual([site.disk]);
  });

  it("is not snapshotted twice by a repeated run", async () => {
    const site = withVolume();
    const mend = site.cloud.inject({ fail: { deny: ["compute.disks.delete"] } });
    await site.run();
    mend();
    expect([(await site.run()).complete, site.remaining([site.disk]), site.snapshots().length]).toEqual([
      true,
      [],
      1,
    ]);
  });

  it("that has a customer's key is only listed, and holds up nothing", async () => {
    const site = withVolume({}, { customerKey: true });
    expect(await site.run()).toMatchObject({
      complete: true,
      left: [{ resource: site.disk, reason: expect.stringContaining("key") }],
    });
  });

  it("is not snapshotted in a pause", async () => {
    const site = withVolume();
    await setPaused(site.services, true, { reason: "stop", by: "test" });
    await site.run();
    expect(site.cloud.writes()).toEqual([]);
  });
});

it("a pause of a service project keeps its dead cluster's rules in the host project", async () => {
  const site = createSite();
  site.cloud.shareVpc("acme-host", [PROJECT]);
  const etl = site.addCluster("kops", "etl", { network: "projects/acme-host/global/networks/shared" });
  const meanwhile = () => setPaused(site.services, true, { project: PROJECT, reason: "stop", by: "test" });
  for (const path of etl
    .left()
    .filter((each) => /forwardingRules|Pools|Checks|Services|addresses/.test(each)))
    site.cloud.removeResource(path);
  await site.cleanup(["etl"], { projects: ["acme-host"], meanwhile });
  expect(site.remaining(etl.managerRules)).toEqual(etl.managerRules);
});
