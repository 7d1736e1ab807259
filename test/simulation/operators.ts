// What operators, later releases and Firestore itself do to the store.
import { setPaused } from "../../shared/engine/controls.js";
import { abandonCluster } from "../../shared/operator/abandon.js";
import { isoTime, sleep } from "../../shared/runtime/clock.js";
import type { StepOf } from "./history.js";
import type { Life } from "./model.js";
import { during } from "./outages.js";
import type { Stage } from "./stage.js";
import { PROJECTS } from "./steps.js";
import { picked } from "./words.js";

const OPERATOR = { reason: "simulated", by: "an operator" };
const MONTH_MS = 31 * 86_400_000;
const idOf = (key: string) => key.replace("/", "_");

export function createOperators(stage: Stage) {
  const { clock, counts, model, store, records, pauses, unreadable, fail } = stage;

  async function pause(project: string | undefined, seconds: number) {
    counts[project ? "pauses of one project" : "pauses"]++;
    pauses.set(project ?? "all", pauses.get(project ?? "all") ?? clock.now());
    await setPaused(stage, true, { project, ...OPERATOR });
    await sleep(clock, seconds * 1000);
    pauses.delete(project ?? "all");
    await setPaused(stage, false, { project, ...OPERATOR });
  }

  /** Only once every event has been handled, since until then nobody can say which cluster of the name it hits. */
  async function abandon(key: string) {
    const { phase = "deleted", current } = records.get(key) ?? {};
    const life = model.latest(key) as Life;
    const isSettled = model.isKnownBy(key, clock.now()) && current?.uid === life.uid;
    if (!isSettled || unreadable.has(key) || phase === "deleted" || phase === "abandoned") return;
    counts["clusters abandoned"]++;
    model.end(life, clock.now());
    life.abandoned = clock.now();
    model.published(key)(clock.now());
    records.set(key, await abandonCluster(stage, life.last, OPERATOR));
  }

  async function spoil(key: string, announced: boolean, seconds: number) {
    const stored = await store.get("clusters", idOf(key));
    // A record that has been archived is seldom read, so damage to it holds nothing up.
    if (!stored || "archived" in stored.data || unreadable.has(key)) return;
    counts["records made unreadable"]++;
    const sound = { ...stored.data, ...(announced && { intentAt: isoTime(clock.now()) }) };
    await store.put("clusters", stored.id, {
      ...sound,
      ...(announced ? { formatVersion: 9 } : { phase: null }),
    });
    const { version } = (await store.get("clusters", stored.id)) ?? {};
    unreadable.set(key, { since: clock.now(), announced });
    await sleep(clock, seconds * 1000);
    unreadable.delete(key);
    if (!(await store.swap("clusters", stored.id, sound, version))) fail("doubt", `${key} was rewritten`);
  }

  async function applyTtl(key: string) {
    await sleep(clock, clock.random() * 10_000);
    const { expireAt = "", phase, finalizers } = records.get(key) ?? {};
    if (!(Date.parse(expireAt) < clock.now()) || unreadable.has(key)) return;
    if (finalizers?.length)
      fail("finalizer", `the record of ${key} expired while ${phase}, with ${finalizers}`);
    counts["records removed by their TTL"]++;
    records.delete(key);
    await store.remove("clusters", idOf(key));
  }

  return {
    steps: {
      async operator({ pick, what, seconds }: StepOf<"operator">) {
        const key = picked(model.lives, pick)?.last.key;
        if (!key) return;
        if (what === "pause") await pause(undefined, seconds);
        else if (what === "pause a project") await pause(picked(PROJECTS, pick), seconds);
        else if (what === "dry run") await during(stage, what, seconds);
        else if (what === "abandon") await abandon(key);
        else await spoil(key, what === "upgrade a record", seconds);
      },
    },

    /** Resolves when the month is over. Firestore then takes a moment to remove each record that has expired. */
    async passMonth() {
      for (const life of model.lives) life.old = life.ended;
      await sleep(clock, MONTH_MS);
      return model.keys().map(applyTtl);
    },
  };
}
