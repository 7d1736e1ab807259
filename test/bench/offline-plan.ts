import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deadRoute, PROJECT } from "../planning/samples.js";
import { CLI, cleanEnvironment } from "../support/cli.js";

export interface PlanRun {
  routes: number;
  clusters: number;
  inputMb: number;
  /** The median, from spawning the command to its exit, with the plan saved. */
  ms: number;
  /** The highest peak resident memory of any round. */
  peakMb: number;
}

export interface OfflinePlan {
  rounds: number;
  tenth: PlanRun;
  full: PlanRun;
  timeRatio: number;
}

const REPORT_PEAK = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

/** Every route is dead and claimed: half by all the clusters at once, and half by one cluster's own prefix. */
function measure(folder: string, routes: number, rounds: number): PlanRun {
  const clusters = routes / 10;
  const events = Array.from({ length: clusters }, (_, index) => ({
    name: `cluster-${index}`,
    project: PROJECT,
    network: "vpc-a",
    podCidrs: ["10.0.0.0/8"],
  }));
  const listing = Array.from({ length: routes }, (_, index) =>
    deadRoute(index, {
      prefix: index % 2 ? "kubernetes" : `cluster-${(index / 2) % clusters}`,
      destRange: `10.${index >> 9}.${(index >> 1) & 255}.${(index & 1) * 128}/25`,
    }),
  );
  const input = JSON.stringify(listing, null, 2);
  writeFileSync(join(folder, "routes.json"), input);
  writeFileSync(join(folder, "clusters.json"), JSON.stringify(events, null, 2));

  const args = ["plan", "--routes", "routes.json", "--clusters", "clusters.json", "--out", "plan.json"];
  const runs = Array.from({ length: rounds }, () => {
    const began = performance.now();
    const options = { cwd: folder, env: cleanEnvironment(), encoding: "utf8" } as const;
    const { status, stderr } = spawnSync(process.execPath, ["--import", REPORT_PEAK, CLI, ...args], options);
    assert.equal(status, 0, stderr);
    return { ms: performance.now() - began, peakKb: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) };
  });
  const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
  assert.deepEqual([plan.summary.verdicts.delete, plan.clusterCount], [routes, clusters]);
  return {
    routes,
    clusters,
    inputMb: input.length / 2 ** 20,
    ms: runs.map(({ ms }) => ms).sort((one, other) => one - other)[rounds >> 1],
    peakMb: Math.max(...runs.map(({ peakKb }) => peakKb)) / 1024,
  };
}

/** Runs the built command on 100,000 routes and 10,000 clusters that share a network and a pod range, and on a tenth of that. */
export async function offlinePlan(rounds = 3): Promise<OfflinePlan> {
  const folder = mkdtempSync(join(tmpdir(), "clusterwake-plan-"));
  try {
    const tenth = measure(folder, 10_000, rounds);
    const full = measure(folder, 100_000, rounds);
    return { rounds, tenth, full, timeRatio: full.ms / tenth.ms };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
