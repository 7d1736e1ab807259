import { expect, it } from "vitest";
import { loadLedger } from "../../shared/engine/ledger.js";
import { noteName, noteRoutes, noteTies } from "../../shared/engine/notes.js";
import { createWorld, PROJECT } from "../support/world.js";

it.each([
  ["a later route of that name", "2", ["nodes"]],
  ["not the route itself, whose own entry was lost", "1", undefined],
])("the tags of the teardown that deletes a route go to %s", async (_, id, vmTags) => {
  const { services, clock } = createWorld();
  const ledger = await loadLedger(services, PROJECT);
  const route = { id: "1", name: "kubernetes-a", dead: true };
  noteName(route, ["nodes"], clock.now(), ledger);
  noteRoutes({ nodeRoutes: [{ ...route, id }], begunAt: clock.now(), listedAt: clock.now() }, ledger);
  expect(ledger.get(id).vmTags).toEqual(vmTags);
});

it.each([
  ["notes", "two clusters may own, though it is in no footprint", ["acme-dev/a", "acme-host/b"], 1],
  ["passes over", "nobody may own", [], undefined],
])("the ledger %s a part that %s", async (_verb, _part, keys, count) => {
  const { services, clock } = createWorld();
  const ledger = await loadLedger(services, PROJECT);
  const part = { ref: { project: PROJECT }, resource: { id: "1" } };
  const tie = { by: "rule", network: "vpc-a", tags: [["nodes"]], rule: "k8s-0123456789abcdef-node-http-hc" };
  const holding = { sort: "shared", items: [part], ties: [tie], owners: keys.map((key) => ({ key })) };
  const snapshot = { items: new Map([["part", part]]), gaps: [], projects: [PROJECT], begunAt: clock.now() };
  noteTies({ holdings: [holding], snapshot }, ledger);
  expect(ledger.get("1")?.ties.length).toBe(count);
});

it("a slow worker that saw a VM does not clear the time at which another has since found it gone", async () => {
  const { services, clock } = createWorld();
  const [slow, prompt] = [await loadLedger(services, PROJECT), await loadLedger(services, PROJECT)];
  slow.amend("1", { vmTags: ["nodes"], goneSince: undefined });
  prompt.amend("1", { goneSince: clock.now() });
  await prompt.save();
  await slow.save();
  const stored = await loadLedger(services, PROJECT);
  expect(stored.get("1")).toMatchObject({ vmTags: ["nodes"], goneSince: clock.now() });
});
