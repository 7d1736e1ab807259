import { beforeAll, describe, expect, it } from "vitest";
import { createWorld, minutes, PROJECT, shop, type World } from "../support/world.js";
import { extract, type Line, matching } from "./log-filter.js";
import { moduleData } from "./module.js";

interface Signal {
  filter?: string;
  labels?: Record<string, string>;
  value?: string;
}

const { metrics, alerts } = moduleData<Record<"metrics" | "alerts", Record<string, Signal>>>("monitoring", {
  blocked_seconds: 3600,
  quota_ratio: 0.8,
});

/** The labels, and the value if any, that Cloud Logging would take from each matching line. */
function points(signal: Signal | undefined, lines: Line[]) {
  if (!signal?.filter) throw new Error("there is no such filter");
  const extractors = Object.entries({ ...signal.labels, ...(signal.value && { value: signal.value }) });
  return matching(signal.filter, lines).map((line) =>
    Object.fromEntries(extractors.map(([label, extractor]) => [label, extract(extractor, line)])),
  );
}

function firing({ logs }: World) {
  return Object.keys(alerts).filter((name) => alerts[name]?.filter && points(alerts[name], logs).length > 0);
}

function addConflictingRule({ cloud }: World) {
  const allowed = [{ IPProtocol: "tcp", ports: ["22"] }];
  cloud.addFirewall(PROJECT, { name: "firewall-shop-self", network: "global/networks/vpc-a", allowed });
}

describe("on a day when everything goes wrong", () => {
  const world = createWorld({
    CLUSTERWAKE_PROJECTS: `${PROJECT},acme-gone`,
    CLUSTERWAKE_GRACE_SECONDS: "0",
    CLUSTERWAKE_MAX_DELETES: "1",
  });

  beforeAll(async () => {
    addConflictingRule(world);
    await world.create();
    await world.create({ ...shop, podCidr: "a typo" });
    await world.store.put("clusters", "future", { formatVersion: 2, hostProjects: ["acme-gone"] });
    world.addDeadRoute();
    world.addDeadRoute();
    world.cloud.setQuotas(PROJECT, { FIREWALLS: 2, ROUTES: 1000 });
    await world.sweep({ after: minutes(61) });
    await world.sweep({ project: "acme-gone" });
  });

  const host_project = PROJECT;
  const expectedMetrics: Record<string, object[]> = {
    sweeps_completed: [{ host_project }],
    sweeps_failed: [{ host_project: "acme-gone" }],
    sweep_duration: [{ host_project, value: expect.toSatisfy((ms) => ms >= 5000) }],
    quota_used: expect.arrayContaining([
      { host_project, quota: "FIREWALLS", value: 1 },
      { host_project, quota: "ROUTES", value: expect.closeTo(0, 1) },
    ]),
    routes_deleted: [{ host_project }],
    firewall_changes: [{ host_project, action: "insert" }],
    blocked_clusters: [{ cluster_project: PROJECT, reason: "conflict" }],
    caps_reached: [{ host_project }],
    messages_rejected: [{ topic: "cluster-created" }],
  };
  const expectedAlerts: Record<string, object[]> = {
    cluster_blocked: [{ cluster_project: PROJECT, cluster: "shop", reason: "conflict" }],
    message_rejected: [{ topic: "cluster-created" }],
    cluster_failed: [{}],
    cap_reached: [{ host_project }],
    quota_nearly_used: [{ host_project, quota: "FIREWALLS" }],
  };

  it.each(Object.keys(metrics))("the metric %s measures what happened", (name) => {
    expect(points(metrics[name], world.logs)).toEqual(expectedMetrics[name]);
  });

  it.each(Object.keys(alerts).filter((name) => alerts[name]?.filter))("the alert %s fires", (name) => {
    expect(points(alerts[name], world.logs)).toEqual(expectedAlerts[name]);
  });
});

describe("no alert fires", () => {
  it("during a cluster's ordinary life", async () => {
    const world = createWorld();
    await world.create();
    world.addDeadRoute();
    await world.sweep();
    await world.delete();
    await world.sweep({ after: minutes(120) });
    expect((await world.cluster()).phase).toBe("deleted");
    expect(firing(world)).toEqual([]);
  });

  it("for a blocker that is younger than the threshold", async () => {
    const world = createWorld();
    addConflictingRule(world);
    await world.create();
    await world.sweep({ after: minutes(55) });
    expect(world.logged("cluster-blocked")).toHaveLength(1);
    expect(firing(world)).toEqual([]);
  });

  it("for the changes that a dry run withholds", async () => {
    const world = createWorld({ CLUSTERWAKE_DRY_RUN: "true" });
    await world.create();
    await world.sweep({ after: minutes(120) });
    expect(world.logged("cluster-blocked")).toHaveLength(1);
    expect(firing(world)).toEqual([]);
  });
});
