import { describe, expect, it } from "vitest";
import { EXERCISES } from "./checks.js";
import { SAFEGUARDS } from "./safeguards.js";
import { describeFailure, simulate } from "./simulate.js";

describe("the simulation", () => {
  it("breaks no invariant in 1,000 histories, which exercise every kind of fault", async () => {
    const { played, counts, failure } = await simulate({ count: 1000 });
    if (failure) expect.fail(describeFailure(failure));
    expect(played).toBe(1000);
    expect(EXERCISES.filter((name) => counts[name] === 0)).toEqual([]);
  }, 600_000);

  it("plays the same histories however they are shared between threads", async () => {
    expect(await simulate({ seed: 7, count: 20, workers: 2 })).toEqual(
      await simulate({ seed: 7, count: 20 }),
    );
  });
});

describe("with a safeguard removed", () => {
  it.each(SAFEGUARDS)("the $caughtBy check fails without $name", async (without) => {
    const { seed, caughtBy } = without;
    const { failure } = await simulate({ seed, count: 3000, without, only: caughtBy, shrink: false });
    expect(failure?.check).toBe(caughtBy);
  });

  it("a failure is shrunk, and its seed alone brings it back", async () => {
    const without = SAFEGUARDS.find(({ caughtBy }) => caughtBy === "width");
    const { failure: whole } = await simulate({ count: 100, without, shrink: false });
    const alone = { seed: whole.seed, count: 1, without };
    expect((await simulate({ ...alone, shrink: false })).failure).toEqual(whole);
    const { failure } = await simulate(alone);
    const steps = ({ history }) => history.match(/"do":/g).length;
    expect(steps(failure)).toBeLessThan(steps(whole));
    expect(describeFailure(failure)).toContain(`npm run simulate -- --seed ${failure.seed} --count 1`);
  });

  it("refuses to run when the safeguard's text has left the source", async () => {
    const without = { ...SAFEGUARDS[0], text: "no such code" };
    await expect(simulate({ count: 1, without })).rejects.toThrow("no longer holds this exactly once");
  });
});
