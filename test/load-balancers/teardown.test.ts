import { describe, expect, it } from "vitest";
import { setPaused } from "../../shared/engine/controls.js";
import { minutes, PROJECT, shop } from "../support/world.js";
import { createSite, nameOf, OPTED_IN, ofKind, TAG } from "./site.js";

const FLAVOURS = ["external", "internal", "l4-internal", "l4-external"] as const;
const VARIANTS = FLAVOURS.flatMap((flavour) =>
  [false, true].map((local) => ({ flavour, local, withAddress: true, ipv6: flavour.startsWith("l4") })),
);
const isRule = (path: string) => path.includes("/firewalls/");

describe.each(VARIANTS)("a $flavour Service (Local: $local)", (variant) => {
  // Only the rule of the cloud controller's shared health check has the ID in an instance group's name.
  const unproven = (made: string[]) =>
    variant.flavour === "internal" && !variant.local
      ? []
      : made.filter((path) => path.includes("/instanceGroups/"));

  it("goes whole within the deletion's delivery, its rules last", async () => {
    const site = await createSite();
    const made = site.addService(variant);
    expect(await site.tearDown()).toMatchObject({ phase: "deleted", finalizers: [] });
    expect([site.remaining(made), await site.leftovers()]).toEqual([unproven(made), unproven(made)]);
    const deletions = site.cloud
      .writes()
      .filter(({ method, name }) => method.endsWith("delete") && !name.startsWith("firewall-"));
    expect(deletions.map(({ status }) => status)).toEqual(
      Array(made.length - unproven(made).length).fill(200),
    );
    expect(deletions.at(-1).method).toBe("firewalls.delete");
    expect(deletions[0].method).toBe("forwardingRules.delete");
  });

  it("is listed whole, and not touched, without the option", async () => {
    const site = await createSite({});
    const made = site.addService(variant);
    expect((await site.tearDown()).phase).toBe("deleted");
    expect([site.remaining(made), await site.leftovers()]).toEqual([made, made.toSorted()]);
  });

  it.each([
    ["deleted", OPTED_IN],
    ["listed", {}],
  ])("is %s though another tool removed its rules first", async (outcome, fields) => {
    const site = await createSite(fields);
    const made = site.addService(variant);
    await site.sweep();
    for (const rule of made.filter(isRule)) site.cloud.removeResource(rule);
    await site.sweep();
    await site.tearDown();
    const left = outcome === "deleted" ? [] : made.filter((path) => !isRule(path)).sort();
    expect([site.remaining(made).sort(), await site.leftovers()]).toEqual([left, left]);
  });

  it("goes whole under a cap of one deletion a run", async () => {
    const site = await createSite(OPTED_IN, { CLUSTERWAKE_MAX_DELETES: "1" });
    const made = site.addService(variant);
    expect((await site.tearDown()).blockers).toContainEqual(
      expect.objectContaining({ reason: "cap-reached" }),
    );
    expect(site.remaining(made)).toHaveLength(made.length - 1);
    for (let sweeps = 1; sweeps < made.length; sweeps++) await site.sweep();
    expect([site.remaining(made), (await site.cluster()).phase]).toEqual([unproven(made), "deleted"]);
  });
});

it("takes a cluster's Services in every region, and leaves a neighbour's alone", async () => {
  const site = await createSite();
  const far = site.cloud.addVm({
    project: PROJECT,
    name: "far",
    zone: "us-east1-b",
    network: "vpc-a",
    tags: [TAG],
  });
  const ours = [...VARIANTS.flatMap(site.addService), ...site.addService({ nodes: [far] })];
  await site.create({ ...shop, name: "shop-2", ...OPTED_IN });
  const tags = [`${TAG}-2`];
  const nodes = [site.cloud.addVm({ project: PROJECT, name: "other", network: "vpc-a", tags })];
  const theirs = VARIANTS.flatMap((variant) => site.addService({ ...variant, tags, nodes }));
  site.cloud.killVm(far);
  expect((await site.tearDown()).leftovers).toEqual([]);
  expect([site.remaining(ours), site.remaining(theirs)]).toEqual([[], theirs]);
});

it("audits each deletion with the whole resource and its proof", async () => {
  const site = await createSite();
  const made = site.addService();
  const rule = site.cloud.resource(ofKind(made, "forwardingRules"));
  await site.tearDown();
  expect(await site.documents("audit")).toContainEqual(
    expect.objectContaining({
      action: "delete-resource",
      outcome: "done",
      resource: ofKind(made, "forwardingRules"),
      clusters: ["acme-dev/shop"],
      before: rule,
      evidence: { rules: [`k8s-fw-${rule.name}`], tags: [TAG], noVmIn: [PROJECT] },
    }),
  );
});

describe("load balancers stay", () => {
  it.each(["running", "stopped"])("while a %s VM has the cluster's tag, and go after it", async (state) => {
    const site = await createSite();
    const made = site.addService();
    const straggler = site.cloud.addVm({
      project: PROJECT,
      name: "straggler",
      network: "vpc-a",
      tags: [TAG],
    });
    if (state === "stopped") site.cloud.stopVm(straggler);
    expect(await site.tearDown()).toMatchObject({
      finalizers: expect.arrayContaining(["cleanup-gcp-load-balancers"]),
      blockers: [{ reason: "vm-exists", message: expect.stringContaining("straggler") }],
    });
    expect(site.remaining(made)).toEqual(made);
    site.cloud.killVm(straggler);
    await site.sweep();
    expect(site.remaining(made)).toEqual([]);
  });

  it("while the cluster lives, even with no VM", async () => {
    const site = await createSite();
    const made = site.addService();
    site.killVms();
    for (const _ of [1, 2, 3]) await site.sweep({ after: minutes(60) });
    expect(site.remaining(made)).toEqual(made);
  });

  it("for an observed cluster", async () => {
    const site = await createSite({ ...OPTED_IN, mode: "observe" });
    const made = site.addService();
    await site.tearDown();
    expect([site.cloud.writes(), await site.leftovers()]).toEqual([[], made.toSorted()]);
  });

  it.each([
    ["paused", (site) => setPaused(site.services, true, { project: PROJECT, reason: "wait", by: "ops" })],
    ["dry-run", (site) => site.redeploy({ CLUSTERWAKE_DRY_RUN: "true" })],
  ])("when %s, and the blockers say what would go", async (reason, halt) => {
    const site = await createSite();
    const made = site.addService();
    await halt(site);
    const { blockers } = await site.tearDown();
    expect(site.remaining(made)).toEqual(made);
    expect(blockers).toEqual(
      expect.arrayContaining(made.map((resource) => expect.objectContaining({ resource, reason }))),
    );
  });

  it("when a member VM is back just before the deletion", async () => {
    const site = await createSite();
    const made = site.addService();
    const rebuild = () => site.cloud.addVm({ project: PROJECT, name: "w1", network: "vpc-a" }) && false;
    site.cloud.inject({ fail: "hang", method: "forwardingRules.get", when: rebuild });
    await site.tearDown();
    expect(site.remaining(made.filter((path) => !isRule(path)))).toHaveLength(3);
  });

  it("when a tagged VM appears while their deletion is being retried", async () => {
    const site = await createSite();
    const made = site.addService();
    site.cloud.inject({ fail: "not-ready", method: "forwardingRules.delete", times: 6 });
    site.clock.after(1000, () =>
      site.cloud.addVm({ project: PROJECT, name: "new", network: "vpc-a", tags: [TAG] }),
    );
    await site.tearDown();
    expect(site.remaining(made)).toEqual(made);
  });
});

it("lets the other chains go while one is stuck", async () => {
  const site = await createSite();
  const [stuck, free] = [site.addService({ local: true }), site.addService({ local: true })];
  site.cloud.inject({
    fail: "unavailable",
    method: "targetPools.delete",
    name: nameOf(ofKind(stuck, "targetPools")),
  });
  const { blockers } = await site.tearDown();
  expect([site.remaining(free), site.remaining(stuck).length]).toEqual([[], stuck.length - 1]);
  expect(blockers.map(({ reason }) => reason)).toEqual(Array(stuck.length - 1).fill("unavailable"));
});

describe("a listing that fails or has a gap", () => {
  const FAULTS = [
    ["permission-denied", { fail: { deny: ["compute.targetPools.list"] } }],
    ["unavailable", { fail: { unreachable: "regions/us-east1" }, method: "targetPools.aggregatedList" }],
  ] as const;

  it.each(FAULTS)("blocks a cluster that opted in with %s, and nothing goes", async (reason, fault) => {
    const site = await createSite();
    const made = site.addService();
    const mend = site.cloud.inject(fault);
    expect((await site.tearDown()).blockers).toMatchObject([
      { resource: "projects/acme-dev/aggregated/targetPools", reason },
    ]);
    expect(site.remaining(made)).toEqual(made);
    mend();
    await site.sweep();
    expect([site.remaining(made), (await site.cluster()).unchecked]).toEqual([[], undefined]);
  });

  it.each(FAULTS)("is only unchecked for any other (%s)", async (reason, fault) => {
    const site = await createSite({});
    site.addService();
    site.cloud.inject(fault);
    expect(await site.tearDown()).toMatchObject({
      phase: "deleted",
      unchecked: [`projects/acme-dev/aggregated/targetPools (${reason})`],
    });
  });

  it("of VMs proves none gone", async () => {
    const site = await createSite();
    const made = site.addService();
    site.cloud.inject({ fail: { unreachable: "zones/us-east1-b" }, method: "instances.aggregatedList" });
    expect([(await site.tearDown()).phase, site.remaining(made)]).toEqual(["deleting", made]);
  });
});

describe("leftovers", () => {
  it("have a command, say whether they hold the network, are priced, and come in a working order", async () => {
    const site = await createSite({});
    const made = site.addService({ flavour: "internal" });
    const lb = nameOf(ofKind(made, "forwardingRules"));
    site.cloud.addDisk({
      project: PROJECT,
      name: "data",
      sizeGb: 50,
      type: "pd-ssd",
      labels: { "k8s-io-cluster-name": "shop" },
    });
    const { leftovers } = await site.tearDown();
    expect(
      leftovers.map(({ resource, holdsNetwork, monthlyUsd }) => [
        resource.split("/").at(-2),
        holdsNetwork,
        monthlyUsd,
      ]),
    ).toEqual([
      ["forwardingRules", true, 18.25],
      ["backendServices", false, undefined],
      ["healthChecks", false, undefined],
      ["instanceGroups", true, undefined],
      ["disks", false, 8.5],
      ["firewalls", true, undefined],
      ["firewalls", true, undefined],
    ]);
    expect(leftovers[0].remedy).toBe(
      `gcloud compute forwarding-rules delete ${lb} --project=acme-dev --region=europe-west1 --quiet`,
    );
  });

  it("price seven forwarding rules as five for one charge and two more", async () => {
    const site = await createSite({});
    for (let count = 0; count < 7; count++) site.addService();
    const { leftovers } = await site.tearDown();
    expect(leftovers.reduce((sum, { monthlyUsd = 0 }) => sum + monthlyUsd, 0)).toBeCloseTo(32.85);
  });

  it("include an Ingress's whole chain, and its rule stays with it", async () => {
    const site = await createSite();
    const made = site.addService({ flavour: "ingress" });
    const { leftovers } = await site.tearDown();
    expect([site.remaining(made), await site.leftovers()]).toEqual([made, made.toSorted()]);
    for (const { reason } of leftovers) expect(reason).toContain("belongs to an Ingress");
  });

  it.each([
    [1, { "k8s-io-cluster-name": "shop" }],
    [1, { "k8s-cluster-name": "shop" }],
    [1, { "kubernetes-io-cluster-shop": "owned" }],
    [0, { "k8s-io-cluster-name": "shop-2" }],
    [0, { "kubernetes-io-cluster-shop": "shared" }],
    [0, { "k8s-io-cluster-name": "shop", "goog-gke-volume": "" }],
  ])("include %i disk labelled %j, which is never deleted", async (count, labels) => {
    const site = await createSite();
    const disk = site.cloud.addDisk({ project: PROJECT, name: "data", labels, description: "" });
    expect([(await site.tearDown()).leftovers.length, site.remaining([disk])]).toEqual([count, [disk]]);
  });

  it("include a hand-made rule that targets only the cluster's tag", async () => {
    const site = await createSite();
    const rule = { network: "vpc-a", allowed: [{ IPProtocol: "tcp" }] };
    site.cloud.addFirewall(PROJECT, { ...rule, name: "ci-7-iap", targetTags: [TAG] });
    site.cloud.addFirewall(PROJECT, { ...rule, name: "everyones", targetTags: [TAG, "db"] });
    expect((await site.tearDown()).leftovers).toMatchObject([
      { resource: "projects/acme-dev/global/firewalls/ci-7-iap", holdsNetwork: true },
    ]);
  });
});

describe("cleanLoadBalancerRules alone", () => {
  const RULES_ONLY = { firewall: { cleanLoadBalancerRules: true } };

  it("deletes the rules once the VMs have gone, and lists what they proved", async () => {
    const site = await createSite(RULES_ONLY);
    const made = site.addService();
    await site.delete();
    expect(site.remaining(made)).toEqual(made);
    site.killVms();
    await site.sweep();
    const parts = made.filter((path) => !isRule(path));
    expect([site.remaining(made), await site.leftovers()]).toEqual([parts, parts.toSorted()]);
  });

  it.each([
    [RULES_ONLY, 0],
    [{}, 4],
  ])("with %j leaves %i of ingress-gce's rules and their IPv6 twins, listed", async (fields, left) => {
    const site = await createSite(fields);
    for (const stem of ["k8s2-q1w2e3r4-web-front-z9x8c7v6", "k8s2-q1w2e3r4-l4-shared-hc-fw"]) {
      for (const name of [stem, `${stem}-ipv6`])
        site.cloud.addFirewall(PROJECT, {
          name,
          network: "vpc-a",
          allowed: [{ IPProtocol: "tcp" }],
          targetTags: [TAG],
        });
    }
    expect([(await site.tearDown()).leftovers.length, site.ruleNames().length]).toEqual([left, left]);
  });
});

describe("a Service that appears", () => {
  it("two seconds into the teardown goes with the rest", async () => {
    const site = await createSite();
    let made: string[] = [];
    site.clock.after(2000, () => {
      made = site.addService({ nodes: [], region: "europe-west1" });
    });
    expect((await site.tearDown()).phase).toBe("deleted");
    expect([made.length, site.remaining(made)]).toEqual([5, []]);
  });

  it("after the teardown goes, if no VM has its tag", async () => {
    const site = await createSite();
    await site.tearDown();
    const made = site.addService({ nodes: [], region: "europe-west1" });
    await site.sweep();
    expect([(await site.cluster()).phase, site.remaining(made)]).toEqual(["deleted", []]);
  });

  it.each([OPTED_IN, { firewall: { cleanLoadBalancerRules: true } }])(
    "after the teardown is only listed, once, if it may be an unregistered successor's (%j)",
    async (fields) => {
      const site = await createSite(fields);
      await site.tearDown();
      const made = site.addService({
        nodes: [site.cloud.addVm({ project: PROJECT, name: "new", network: "vpc-a", tags: [TAG] })],
      });
      await site.sweep();
      const listing = await site.cluster();
      expect([listing.phase, site.remaining(made), await site.leftovers()]).toEqual([
        "deleted",
        made,
        made.toSorted(),
      ]);
      await site.sweep({ after: minutes(5) });
      expect(await site.cluster()).toEqual(listing);
    },
  );
});

describe("on a Shared VPC", () => {
  const network = "projects/acme-host/global/networks/shared";

  async function shared(projects: string) {
    const site = await createSite({ ...OPTED_IN, network }, { CLUSTERWAKE_PROJECTS: projects });
    site.cloud.addProject("acme-web");
    site.cloud.shareVpc("acme-host", [PROJECT, "acme-web"]);
    return site;
  }

  it("parts go in the service project and rules in the host, once no project has a VM with the tag", async () => {
    const site = await shared("acme-dev,acme-host,acme-web");
    const made = site.addService({ flavour: "internal" });
    const stranger = site.cloud.addVm({ project: "acme-web", name: "stranger", network, tags: [TAG] });
    expect((await site.tearDown()).blockers).toMatchObject([{ reason: "vm-exists" }]);
    site.cloud.killVm(stranger);
    await site.sweep({ project: "acme-host" });
    expect([site.remaining(made), site.ruleNames("acme-host")]).toEqual([[], []]);
  });

  it("parts under a former tag are listed, though a cluster in another project has that tag now", async () => {
    const site = await shared("acme-dev,acme-host,acme-web");
    await site.create({ ...shop, project: "acme-web", network });
    site.cloud.addVm({ project: "acme-web", name: "theirs", network, tags: [TAG] });
    const made = site.addService();
    await site.create({ ...shop, network, nodeTags: ["moved"] });
    await site.tearDown();
    expect(await site.leftovers()).toEqual(made.filter((path) => !isRule(path)).sort());
  });

  async function expectGoesThoughListedBy(neighbour: string, site, made: string[]) {
    const { leftovers } = await site.cluster(neighbour, "acme-web");
    expect(leftovers.map(({ resource }) => resource).sort()).toEqual(made.filter(isRule).sort());
    await site.sweep({ project: "acme-host" });
    expect(site.remaining(made)).toEqual([]);
  }

  it.each(["web", TAG])(
    "a late Service goes, though a namesake that once had the tag %s has listed its rules",
    async (tag) => {
      const site = await shared("acme-dev,acme-host,acme-web");
      const namesake = { ...shop, project: "acme-web", network, nodeTags: ["web"] };
      await site.create({ ...namesake, nodeTags: [tag] });
      await site.create(namesake);
      await site.tearDown();
      await site.sweep({ project: "acme-host", after: minutes(5) });
      const made = site.addService({ nodes: [], region: "europe-west1", local: true });
      // This VM makes the two clusters look like one.
      site.cloud.addVm({ project: PROJECT, name: "stranger", network, tags: ["web"] });
      await site.delete(namesake);
      await expectGoesThoughListedBy("shop", site, made);
    },
  );

  it("a late Service goes, though a neighbour whose predecessor had its tag has listed its rules", async () => {
    const site = await shared("acme-dev,acme-host,acme-web");
    const blog = { ...shop, name: "blog", project: "acme-web", network, ...OPTED_IN };
    await site.create({ ...blog, uid: "one", nodeTags: [TAG] });
    await site.tearDown();
    await site.delete({ name: "blog", project: "acme-web" });
    await site.clock.advance(minutes(5));
    const made = site.addService({ nodes: [], region: "europe-west1", local: true });
    await site.create({ ...blog, uid: "two" });
    await site.delete({ name: "blog", project: "acme-web" });
    await expectGoesThoughListedBy("blog", site, made);
  });

  it("a rule whose load balancer was never seen is a leftover when another service project cannot be listed", async () => {
    const site = await shared("acme-dev,acme-host");
    const ours = site.addService({ local: true });
    const nodes = [site.cloud.addVm({ project: "acme-web", name: "stranger", network, tags: [TAG] })];
    const theirs = site.addService({ project: "acme-web", nodes, local: true });
    expect((await site.tearDown()).phase).toBe("deleted");
    expect([site.remaining(ours), site.remaining(theirs), await site.leftovers()]).toEqual([
      [],
      theirs,
      theirs.filter(isRule).sort(),
    ]);
  });
});
