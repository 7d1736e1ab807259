import { expect, it } from "vitest";
import { judge } from "../../shared/judge/judge.js";
import { evidenceOn, lastCheck } from "../../shared/judge/last-check.js";
import { UNOWNED } from "../../shared/judge/operator-policies.js";
import { pathOf } from "../../shared/ports/compute/refs.js";
import { PROJECT } from "../support/world.js";
import { createScene, ofKind, type Scene } from "./scene.js";

/** Judges a dead Service's forwarding rule, lets `meanwhile` happen, and checks it on what is then read. */
async function checkAfter(meanwhile: (scene: Scene, made: string[]) => unknown) {
  const scene = createScene();
  const made = scene.addService();
  const prints = await scene.look();
  const finding = judge(prints, prints.holdings, UNOWNED).find(({ kind }) => kind.name === "forwardingRules");
  meanwhile(scene, made);
  const { items, census } = (await scene.look()).snapshot;
  const paths = [finding.path, ...evidenceOn(finding, prints.snapshot).map(pathOf)];
  const resources = new Map(paths.map((path) => [path, items.get(path)?.resource]));
  const check = lastCheck(finding, prints.snapshot, UNOWNED, { resources, census });
  return check === "outdated" ? check : (check.reason ?? "passed");
}

const anchorIn = (made: string[]) => made.find((path) => path.includes("/k8s-fw-"));

it.each([
  ["nothing changes", "passed", () => {}],
  ["its anchor is removed", "passed", ({ cloud }, made) => cloud.removeResource(anchorIn(made))],
  ["an unrelated VM starts", "passed", (scene) => scene.addVm("db", { tags: ["db"] })],
  ["a VM starts with its tag", "vm-exists", (scene) => scene.addVm("w3")],
  [
    "a member of its pool returns with other tags",
    "vm-exists",
    (scene) => scene.addVm("w1", { tags: ["db"] }),
  ],
  [
    "its anchor is pointed at other VMs",
    "outdated",
    ({ cloud }, made) => cloud.editFirewall(PROJECT, anchorIn(made).split("/").pop(), { targetTags: ["db"] }),
  ],
  [
    "its pool gets other members",
    "outdated",
    ({ cloud }, made) => cloud.addResource(ofKind(made, "targetPools")[0], { instances: [] }),
  ],
  [
    "VMs can no longer be listed",
    "permission-denied",
    ({ cloud }) => cloud.inject({ fail: { deny: ["compute.instances.list"] } }),
  ],
])("when %s after the verdict, the last check says %s", async (_, answer, meanwhile) => {
  expect(await checkAfter(meanwhile)).toBe(answer);
});
