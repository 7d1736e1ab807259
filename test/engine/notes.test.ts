import { expect, it } from "vitest";
import { loadLedger } from "../../shared/engine/ledger.js";
import { noteName, noteRoutes } from "../../shared/engine/notes.js";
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
