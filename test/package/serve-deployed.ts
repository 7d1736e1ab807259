// Run by .ci/buildpack with the folder that it installed.
import assert from "node:assert/strict";
import { creation, startBackends } from "../functions/backends.js";
import { startFunction } from "../support/function-process.js";

const backends = await startBackends();

async function deliver(target: "clusterCreated" | "clusterDeleted", expectedRules: string[]) {
  const served = await startFunction(target, backends.env, process.argv[2]);
  try {
    assert.equal(await served.push(creation("shop")), 204, served.output());
    assert.deepEqual(backends.rulesOf("shop"), expectedRules, served.output());
    console.log(`${target} served an event on Node ${process.versions.node}`);
  } finally {
    await served.stop();
  }
}

try {
  await deliver("clusterCreated", ["firewall-shop-icmp", "firewall-shop-self"]);
  await deliver("clusterDeleted", []);
} finally {
  await backends.close();
}
