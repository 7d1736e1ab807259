import assert from "node:assert/strict";
import { type Backends, creation, PROJECT } from "../functions/backends.js";
import { startFunction } from "../support/function-process.js";
import { runGcloud } from "../support/gcloud.js";

const ROUTES = 300;
const OPERATION_MS = 5000;
const IN_FLIGHT = 100;

export const TEARDOWN_FLOOR_MS = (ROUTES / IN_FLIGHT) * OPERATION_MS;

const GCLOUD =
  `gcloud compute routes list --project=${PROJECT} --format='value(name,warnings[0].code)' | ` +
  `awk '$2 == "NEXT_HOP_INSTANCE_NOT_FOUND" { print $1 }' | ` +
  `xargs -n ${IN_FLIGHT} gcloud compute routes delete --project=${PROJECT} --quiet`;

async function timeToClear({ simulator }: Backends, clear: () => Promise<unknown>) {
  simulator.behaviour.operationMs = OPERATION_MS;
  for (let index = 0; index < ROUTES; index++) {
    simulator.addNodeRoute({
      project: PROJECT,
      name: `gone-${index}`,
      destRange: `172.25.${index >> 1}.${(index % 2) * 128}/25`,
    });
  }
  simulator.resetCounts();
  const began = performance.now();
  const result = await clear();
  const ms = performance.now() - began;
  assert.equal(simulator.routes(PROJECT).length, 0, JSON.stringify(result));
  assert.ok(simulator.peakOperationsInFlight <= IN_FLIGHT);
  return ms;
}

/** From the deletion's delivery to a warm function until its answer, and the same routes through gcloud. */
export async function teardown(backends: Backends) {
  const deleter = await startFunction("clusterDeleted", backends.env);
  try {
    // Loading the clients is the cold start's benchmark.
    backends.simulator.addNodeRoute({ project: PROJECT, name: "warm-up", destRange: "172.25.0.0/25" });
    await deleter.push(creation("warm-up"));
    const clusterwakeMs = await timeToClear(backends, () => deleter.push(creation("torn-down")));
    assert.ok(deleter.logs().some(({ cluster, phase }) => cluster === "torn-down" && phase === "deleted"));
    const gcloudMs = await timeToClear(backends, () => runGcloud(backends.env.COMPUTE_EMULATOR_HOST, GCLOUD));
    return { clusterwakeMs, gcloudMs };
  } finally {
    await deleter.stop();
  }
}
