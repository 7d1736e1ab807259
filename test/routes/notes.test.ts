import { expect, it } from "vitest";
import { loadLedger } from "../../shared/engine/ledger.js";
import { createWorld, minutes, PROJECT } from "../support/world.js";

it.each(["deadSince", "goneSince"])("keeps the earlier %s of two that are noted at once", async (field) => {
  const { services, clock } = createWorld();
  const load = () => loadLedger(services, PROJECT);
  const [first, second] = [await load(), await load()];
  first.amend("7", { [field]: clock.now() });
  second.amend("7", { [field]: clock.now() + 50 });
  await first.save();
  await second.save();
  expect((await load()).get("7")).toEqual({ [field]: clock.now() });
});

it.each([{ vmTags: ["nodes"] }, { deadSince: Date.parse("2026-01-05T10:00:00Z") }])(
  "forgets %j only for a listing that began after it was noted",
  async (entry) => {
    const { services, clock } = createWorld();
    const ledger = await loadLedger(services, PROJECT);
    ledger.amend("7", entry);
    ledger.forget(clock.now() - 1, () => true);
    expect(ledger.get("7")).toMatchObject(entry);
    ledger.forget(clock.now() + minutes(5), () => true);
    expect(ledger.get("7")).toBeUndefined();
  },
);
