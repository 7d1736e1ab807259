import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { clusterLines } from "../../cli/clusters/describe.js";
import { describeUnregistered } from "../../cli/clusters/describe-fleet.js";
import { problemsIn } from "../../cli/clusters/problems.js";
import { setPaused } from "../../shared/engine/controls.js";
import { reject } from "../../shared/engine/events/rejected.js";
import { readOverview } from "../../shared/operator/overview.js";
import { testStack } from "../support/stack.js";
import { createWorld, minutes, PROJECT, shop, type World } from "../support/world.js";

describe("a problem", () => {
  async function problems(world: World, project?: string) {
    const overview = await readOverview(world.services, { project });
    return problemsIn(overview, world.clock.now()).map(({ reason, subject }) => `${reason} ${subject}`);
  }
  async function sweptWorld(event: object = shop, env = {}) {
    const world = createWorld(env);
    await world.create(event);
    await world.sweep();
    return world;
  }

  it("is a project that has gone half an hour without a complete sweep", async () => {
    const world = await sweptWorld();
    await world.clock.advance(minutes(29));
    expect(await problems(world)).toEqual([]);
    await world.clock.advance(minutes(2));
    expect(await problems(world)).toEqual(["no-sweep acme-dev"]);
  });

  it("is a blocker that should pass by itself, but only once it has lasted", async () => {
    const world = await sweptWorld(shop, { CLUSTERWAKE_MAX_DELETES: "0" });
    world.addDeadRoute();
    await world.delete();
    expect((await world.cluster()).blockers).toMatchObject([{ reason: "cap-reached" }]);
    expect(await problems(world)).toEqual([]);
    await world.sweep({ after: minutes(31) });
    expect(await problems(world)).toEqual(["cap-reached shop"]);
  });

  it("is an expired cluster only while it has a VM", async () => {
    const world = await sweptWorld({ ...shop, expiresAt: "2026-01-05T10:10:00Z" });
    const node = world.addNode();
    await world.sweep({ after: minutes(15) });
    expect(await problems(world)).toEqual(["expired shop"]);
    world.cloud.killVm(node);
    await world.sweep({ after: minutes(1) });
    expect((await world.cluster()).warnings).toMatchObject([{ reason: "expired" }]);
    expect(await problems(world)).toEqual([]);
  });

  it("is a rejected message, until a later one makes it good", async () => {
    const world = await sweptWorld();
    await world.delete({ name: "shop", project: PROJECT, typo: true });
    await world.create();
    expect(await problems(world)).toEqual(["rejected acme-dev/shop"]);
    await world.delete();
    expect(await problems(world)).toEqual([]);
  });

  it("is the pause of a Shared VPC's host, for the projects that use it", async () => {
    const world = await sweptWorld({ ...shop, network: "projects/acme-host/global/networks/shared" });
    await world.sweep({ project: "acme-host" });
    await setPaused(world.services, true, { project: "acme-host", reason: "peering", by: "ops" });
    expect(await problems(world, PROJECT)).toEqual(["paused acme-host"]);
    expect(await problems(world, "elsewhere")).toEqual([]);
  });
});

describe("what status says of", () => {
  const overviewOf = (world: World, project?: string) =>
    readOverview(world.services, { project, allowed: [PROJECT] });
  const statusOf = async (world: World, name?: string) =>
    clusterLines(await world.cluster(name), world.clock.now()).join("\n");
  const addCluster = (world: World, name: string) =>
    world.cloud.earlier(minutes(120), () =>
      world.cloud.addCluster({ manager: "kubeadm", project: PROJECT, name, network: "vpc-a" }),
    );

  it("unregistered clusters is their state, what the dead ones cost, and the commands for both", async () => {
    const world = createWorld();
    addCluster(world, "blog").addService({ name: "web/blog" });
    const etl = addCluster(world, "etl");
    etl.addService({ name: "web/etl" });
    etl.die();
    await world.sweep({ after: minutes(10) });
    const text = describeUnregistered((await overviewOf(world)).unregistered, false).join("\n");
    // Two forwarding rules share a charge of $0.025 an hour.
    expect(text).toMatch(/^2 unregistered clusters: 1 dead; about \$9\.13 a month/);
    expect(text).toMatch(/etl +acme-dev +none +dead +\$9\.13\n +blog +acme-dev +none +live +-\n/);
    expect(text).toContain("clusterwake cleanup etl --project acme-dev");
    expect(text).toContain("clusterwake import --discover --project acme-dev");
    expect((await overviewOf(world, "acme-host")).unregistered).toEqual([]);

    await world.create({ ...shop, name: "blog", nodeTags: ["blog-node"] });
    expect((await overviewOf(world)).unregistered).toMatchObject([{ name: "etl" }]);
  });

  it.each(["vpc-a", "projects/acme-host/global/networks/shared"])(
    "unregistered clusters has each once, and none that is registered, when two projects see %s",
    async (network) => {
      const world = createWorld();
      world.cloud.shareVpc("acme-host", [PROJECT]);
      const [{ tags }] = ["etl.k8s.local", "ml.k8s.local"].map((name) =>
        world.cloud.addCluster({ manager: "kops", name, project: PROJECT, network }),
      );
      await world.create({ name: "nightly", project: PROJECT, network, nodeTags: tags });
      for (const project of [PROJECT, "acme-host"]) await world.sweep({ project });
      expect((await overviewOf(world)).unregistered.map(({ name }) => name)).toEqual(["ml-k8s-local"]);
    },
  );

  it("unregistered clusters needs no list of projects in the shell", async () => {
    const world = createWorld();
    addCluster(world, "etl").addService({ name: "web/etl" });
    await world.send("sweepRoutes", {});
    await world.sweep();
    expect((await readOverview(world.services, {})).unregistered).toMatchObject([{ name: "etl" }]);
  });

  it("a leftover with no known price is never $0", async () => {
    const world = createWorld();
    await world.create();
    const labels = { "k8s-io-cluster-name": "shop" };
    world.cloud.addDisk({ project: PROJECT, name: "fast", type: "hyperdisk-extreme", labels });
    await world.delete();
    const text = await statusOf(world);
    expect(text).toContain("disks/fast  (price unknown)");
    expect(text).not.toContain("$");
    const problems = problemsIn(await overviewOf(world), world.clock.now());
    expect(problems.at(-1)?.message).toBe("1 resource left, price unknown.");
  });

  it("a deletion that matched nothing is the cluster that may have been meant, and how to look", async () => {
    const world = createWorld();
    addCluster(world, "blog").addService({ name: "web/blog" });
    await world.delete({ ...shop, name: "blgo" });
    const text = await statusOf(world, "blgo");
    expect(text).toMatch(/unregistered cluster blog .*\n.*Next: .*clusterwake discover --project acme-dev/);
    expect(text).not.toContain("doctor");
  });

  it("wrong tags is the update that corrects them, and how to check it first", async () => {
    const world = createWorld();
    await world.create();
    world.addNode({ tags: ["shop-node"] });
    await world.sweep();
    expect(await statusOf(world)).toMatch(
      /update shop .*--node-tags shop-node\n.*Next: .*clusterwake discover/,
    );
  });

  it("a dead cluster with no known price is never $0", async () => {
    const world = createWorld();
    const ml = world.cloud.addCluster({ manager: "kops", project: PROJECT, name: "ml.k8s.local" });
    ml.addVolume({ type: "hyperdisk-extreme" });
    ml.die();
    await world.sweep({ after: minutes(120) });
    const [heading, , row] = describeUnregistered((await overviewOf(world)).unregistered, false);
    expect(heading).toContain("and more whose price is unknown");
    expect(row).toMatch(/dead +\$[\d.]+ \+ price unknown$/);
  });

  it("20 live clusters takes at most 100 reads, beside 15,000 finished ones", async () => {
    const world = createWorld();
    await world.create();
    await world.delete();
    const [finished] = await world.documents("clusters");
    for (let index = 0; index < 20; index++)
      await world.create({ ...shop, name: `live-${index}`, mode: "observe" });
    for (let index = 0; index < 15_000; index++)
      await world.store.put("clusters", `${PROJECT}_ci-${index}`, { ...finished, name: `ci-${index}` });
    for (let index = 0; index < 200; index++)
      await reject(world.services, { topic: "cluster-created", messageId: `${index}`, reason: "not JSON" });
    await world.clock.advance(minutes(25 * 60));
    const [get, query] = [vi.spyOn(world.store, "get"), vi.spyOn(world.store, "query")];
    expect((await overviewOf(world)).records).toHaveLength(20);
    const pages = query.mock.settledResults.map(({ value }) => Math.max(1, value.length));
    expect(pages.reduce((sum, reads) => sum + reads, get.mock.calls.length)).toBeLessThanOrEqual(100);
  });

  it("finalizers is nothing until a teardown is stuck", async () => {
    const world = createWorld({ CLUSTERWAKE_MAX_DELETES: "0" });
    await world.create();
    expect(await statusOf(world)).not.toContain("Finalizers");
    world.addDeadRoute();
    await world.delete();
    expect(await statusOf(world)).not.toContain("Finalizers");
    await world.sweep({ after: minutes(31) });
    expect(await statusOf(world)).toMatch(/Finalizers +cleanup-gcp-routes/);
  });
});

describe("the status of 150 clusters", () => {
  let stack: Awaited<ReturnType<typeof testStack>>;
  const status = (...flags: string[]) => stack.cli(["status", ...flags]);
  const names = (stdout: string) => [...stdout.matchAll(/^(ci-\d+) +acme-dev /gm)].map(([, name]) => name);

  beforeAll(async () => {
    // The fleet is built in virtual time, and copied into a stack for the command to read.
    const world = createWorld();
    const cluster = (index: number) => ({ ...shop, name: `ci-${index}`, podCidrs: [`10.${index}.0.0/16`] });
    world.cloud.addNetwork("acme-host", "vpc-a");
    for (let index = 1; index <= 148; index++)
      await world.create({ ...cluster(index), mode: "cleanup-only" });
    await world.create({ ...cluster(149), network: "projects/acme-host/global/networks/vpc-a" });
    await world.create({ ...cluster(150), uid: "right" });
    await world.delete({ ...cluster(150), uid: "wrong" });
    for (let index = 101; index <= 140; index++)
      world.addNode({ tags: [`kubernetes-cluster-ci-${index}`], destRange: `10.${index}.1.0/24` });
    for (let index = 91; index <= 140; index++) await world.delete(cluster(index));

    stack = await testStack({ environment: { GOOGLE_CLOUD_PROJECT: PROJECT } });
    const { store } = stack.services;
    for (const { id, data } of await world.store.query({ collection: "clusters", limit: 200 }))
      await store.put("clusters", id, data);
    await store.put("sweeps", PROJECT, { completedAt: new Date().toISOString() });
    await setPaused(stack.services, true, { project: "acme-host", reason: "peering", by: "ops" });
    await reject(stack.services, { topic: "cluster-created", messageId: "1", reason: "not JSON" });
  });
  afterAll(() => stack.close());

  it("says on its first screen all that is wrong, and what to do", async () => {
    const { stdout, status: exit } = await status();
    const screen = stdout.split("\n").slice(0, 24).join("\n");
    expect(screen).toMatch(/^140 clusters: 100 ready, 40 deleting\. 44 problems\./);
    expect(screen).toMatch(
      /^paused: acme-host\n.*peering\n {2}Next: clusterwake resume --project acme-host$/m,
    );
    expect(screen).toMatch(/^no-sweep: acme-host$/m);
    expect(screen).toMatch(
      /^vm-exists: ci-101 .* and 36 more\n.*still has VM node-\d+.*\n {2}Next: delete the VM/m,
    );
    expect(screen).toContain("clusterwake publish deleted ci-150 --project acme-dev --uid right");
    expect(screen).toContain("rejected: not JSON");
    expect(screen).toMatch(/^Last complete sweep: acme-dev \d+ (s|min) ago, acme-host never\.$/m);
    expect(stdout.trimEnd().split("\n").at(-1)).toContain("44 problems");
    expect(exit).toBe(0);
  });

  it("counts the finished clusters with --all", async () => {
    expect((await status("--all")).stdout).toMatch(
      /^150 clusters: 100 ready, 40 deleting, 10 deleted\. 44 problems\./,
    );
  });

  it("lists clusters with a problem first, hides finished ones, and tells two networks of one name apart", async () => {
    const { stdout } = await status();
    expect(names(stdout)).toHaveLength(140);
    expect(names(stdout).slice(39, 43)).toEqual(["ci-140", "ci-150", "ci-1", "ci-2"]);
    expect(stdout).toMatch(/^ci-149 .* acme-host\/vpc-a /m);
    expect(stdout).toMatch(/^ci-148 .* {2}vpc-a /m);
  });

  it.each([
    [["--all"], 150, 150],
    [[], 140, 150],
    [["--problems"], 41, 41],
    [["--phase", "deleted"], 10, 10],
    [["--mode", "manage", "--problems"], 1, 1],
    [["--project", "acme-host"], 0, 0],
  ])("with %j has %i rows, and %i clusters in JSON", async (flags, rows, listed) => {
    expect(names((await status(...flags)).stdout)).toHaveLength(rows);
    expect(JSON.parse((await status(...flags, "--json")).stdout)).toHaveLength(listed);
  });

  it("puts an unreadable record first, shows the rest, and exits 1", async () => {
    await stack.services.store.put("clusters", "acme-dev_future", {
      formatVersion: 99,
      intentAt: "2026-01-05T10:00:00.000Z",
    });
    const shown = await status();
    await stack.services.store.remove("clusters", "acme-dev_future");
    expect(shown.stdout.split("\n")[2]).toBe("record-unreadable: acme-dev_future");
    expect(names(shown.stdout)).toHaveLength(140);
    expect(shown.status).toBe(1);
  });
});

it("warns of a misspelt project, which would look healthy", async () => {
  const stack = await testStack();
  onTestFinished(() => stack.close());
  for (const command of [["status"], ["sweep"], ["audit", "--summary"]]) {
    const { stderr } = await stack.cli([...command, "--project", "acme-prdo"]);
    expect(stderr).toContain("project acme-prdo is not in CLUSTERWAKE_PROJECTS");
  }
});

it("gives commands that clear and register a Shared VPC's clusters", async () => {
  const stack = await testStack({ environment: { CLUSTERWAKE_PROJECTS: "acme-prod,acme-app" } });
  onTestFinished(() => stack.close());
  const { simulator } = stack;
  const [project, network] = ["acme-app", "projects/acme-prod/global/networks/default"];
  simulator.shareVpc("acme-prod", [project]);
  const [etl, shop] = simulator.earlier(minutes(180), () =>
    ["etl", "shop", "blog"].map((name) => {
      const cluster = simulator.addCluster({ manager: "kubeadm", project, network, name });
      cluster.addService({ name: `web/${name}` });
      if (name !== "blog") cluster.die();
      return cluster;
    }),
  );
  // Its registered name is not the one that discover would give it.
  const spec = ["store", "--project", project, "--network", network, "--node-tags", "shop-node"];
  await stack.cli(["publish", "deleted", ...spec]);
  await stack.cli(["wait", "store", "--for", "deleted", "--settle", "1s"]);

  const { stdout } = await stack.cli(["status"]);
  const commands = [...stdout.matchAll(/clusterwake ((?:cleanup|import) .*)/g)].map(([, line = ""]) =>
    line.split(" "),
  );
  expect(commands).toHaveLength(3);
  for (const command of commands) {
    const { status, stderr } = await stack.cli(command[0] === "cleanup" ? [...command, "--yes"] : command);
    expect(status, stderr).toBe(0);
  }
  expect([etl?.left("forwardingRules"), shop?.left("forwardingRules")]).toEqual([[], []]);
  expect((await stack.cli(["status", "blog"])).stdout).toContain("acme-app/blog is");
});
