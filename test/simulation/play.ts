import { type FunctionName, handlersFor } from "../../functions/handlers.js";
import type { Services } from "../../shared/ports/services.js";
import { sleep } from "../../shared/runtime/clock.js";
import { delivery } from "../support/world.js";
import { aftermath, QUIET_MS } from "./aftermath.js";
import type { Counts } from "./checks.js";
import { commandSteps } from "./commands.js";
import { watchCoverage } from "./coverage.js";
import { foreignRuleSteps } from "./foreign-rules.js";
import type { History, Step, StepOf } from "./history.js";
import type { Job } from "./knowledge.js";
import { eventFields, type Life } from "./model.js";
import { createNodes } from "./nodes.js";
import { createOperators } from "./operators.js";
import { createOutages } from "./outages.js";
import { isStoreFailure, startProcess } from "./process.js";
import { serviceSteps } from "./services.js";
import { createStage, type Trace } from "./stage.js";
import { type Copy, type Mishap, PROJECTS, PROMPT, type Spec } from "./steps.js";
import { tenantSteps } from "./tenants.js";
import { createWitness } from "./witness.js";
import { picked } from "./words.js";

/** Plays a history, lets the faults end, sweeps until nothing changes, and returns the violations. */
export async function play(history: History, counts: Counts, trace?: Trace) {
  const stage = createStage(history, counts, trace);
  const { clock, cloud, model, note } = stage;
  const coverage = watchCoverage(stage);
  const sweep = (project: string) => publish("sweepRoutes", { project }, PROMPT);
  const nodes = createNodes(stage, sweep);
  const outages = createOutages(stage);
  const operators = createOperators(stage);
  const outsiders = {
    ...nodes.steps,
    ...outages.steps,
    ...operators.steps,
    ...foreignRuleSteps(stage, sweep),
    ...serviceSteps(stage),
    ...tenantSteps(stage, register),
    ...commandSteps(stage, run),
  };
  const underWay: Promise<unknown>[] = [];
  const newestHandled = new Map<string, number>();
  /** Clusters replaced by one whose deletion may overtake its creation. The manual asks for their deletions too. */
  const owedDeletion = new Set<Life>();
  let processes = 0;
  let running = 0;

  /** Runs a job in a process of its own. Returns whether it finished, and so acknowledged its message. */
  function run(job: Job, mishaps: Mishap[], work: (services: Services) => Promise<void>) {
    if (running++ > 0) counts["workers started beside another"]++;
    const name = `worker-${++processes}`;
    note?.(`${name} starts ${job}`);
    return new Promise<boolean>((resolve) => {
      const services = startProcess(stage, {
        name,
        mishaps,
        witness: createWitness(stage, coverage, job),
        publish: (request) => publish("sweepRoutes", request, PROMPT),
        onCrash: () => resolve(false),
      });
      work(services).then(
        () => resolve(true),
        (error: Error) => {
          const injected = isStoreFailure(error.message);
          if (error.message.includes("cannot be read")) counts["events refused by an unreadable record"]++;
          if (!injected) stage.fail("error", error.stack ?? String(error));
          resolve(!injected);
        },
      );
    }).finally(() => running--);
  }

  function publish(target: FunctionName, payload: object, copies: Copy[], onHandled?: (now: number) => void) {
    note?.(`publish ${target} ${JSON.stringify(payload)}`);
    const message = delivery(payload, clock.now(), String(underWay.length));
    counts["duplicated messages"] += copies.length - 1;
    const handle = (services: Services) => handlersFor(services)[target](message);
    const deliver = async ({ lateMs, mishaps }: Copy) => {
      await sleep(clock, lateMs);
      for (let faults = mishaps; !(await run(target, faults, handle)); faults = []) {
        counts.redeliveries++;
        await sleep(clock, 10_000 * 10 ** clock.random() * (stage.unreadable.size > 0 ? 6 : 1));
      }
      onHandled?.(clock.now());
    };
    underWay.push(...copies.map(deliver));
  }

  function publishEvent(target: FunctionName, key: string, fields: object, copies: Copy[]) {
    const [project, name] = key.split("/");
    const publishedAt = clock.now();
    const handled = model.published(key);
    counts.events++;
    publish(target, { project, name, ...fields }, copies, (now) => {
      if (publishedAt < (newestHandled.get(key) ?? 0)) counts["events handled out of order"]++;
      else newestHandled.set(key, publishedAt);
      handled(now);
    });
  }

  function register(cluster: string, spec: Spec, copies: Copy[], newUid = false) {
    const before = model.latest(cluster);
    const modeBefore = before?.last.mode;
    const hadEnded = before?.ended;
    const life = model.create(cluster, spec, newUid, history.withoutUid.includes(cluster), clock.now());
    if (life === before && hadEnded) counts["clusters revived"]++;
    else if (life === before) counts[modeBefore === spec.mode ? "changes of spec" : "changes of mode"]++;
    else if (before?.uid) counts["changes of uid"]++;
    publishEvent("clusterCreated", cluster, { uid: life.uid, ...eventFields(life.last) }, copies);
    return life;
  }

  async function create({ cluster, spec, newUid, copies, deletedAfterMs, ...step }: StepOf<"create">) {
    const life = register(cluster, spec, copies, newUid);
    for (let node = 0; node < step.nodes; node++) nodes.add(life);
    if (deletedAfterMs === undefined) return;
    await sleep(clock, deletedAfterMs);
    const pick = model.lives.indexOf(life);
    remove({ pick, withUid: true, withSpec: false, vmsGo: true, inferred: false, copies: PROMPT });
  }

  /** A deletion with a uid may be about any cluster there has been. One without is about the latest of its name. */
  function remove({
    pick,
    withUid,
    withSpec,
    vmsGo,
    copies,
    ...step
  }: Omit<StepOf<"delete">, "do" | "afterMs">) {
    const chosen = picked(model.lives, pick);
    // Only a cluster that the registry has as live can be missed from a listing.
    const isLive = chosen?.ended === false && !stage.records.get(chosen.last.key)?.deletedAt;
    const inferred = step.inferred && isLive && model.isKnownBy(chosen.last.key, clock.now());
    const uid = withUid || inferred ? chosen?.uid : undefined;
    const life = chosen && (uid ? chosen : model.latest(chosen.last.key));
    if (!life || life.old) return;
    if (inferred) counts["deletions inferred from a listing"]++;
    if (life.ended) counts["deletions repeated"]++;
    life.isCorrected ||= withSpec;
    model.end(life, clock.now(), inferred);
    const replaced = life.replaces;
    if (uid && replaced && !model.isKnownBy(life.last.key, clock.now())) owedDeletion.add(replaced);
    if (vmsGo) nodes.removeVmsOf(life);
    publishEvent(
      "clusterDeleted",
      life.last.key,
      { uid, ...(inferred ? { inferred } : withSpec && eventFields(life.last)) },
      copies,
    );
  }

  async function take(step: Step) {
    if (step.do === "create") await create(step);
    else if (step.do === "delete") remove(step);
    else if (step.do === "sweep") publish("sweepRoutes", { project: step.project }, step.copies);
    else if (step.do === "month") {
      await settleAll();
      await sleep(clock, QUIET_MS);
      await sweepAll();
      note?.("a month passes");
      underWay.push(...(await operators.passMonth()));
    } else {
      note?.(JSON.stringify(step));
      underWay.push(outsiders[step.do](step as never));
    }
  }

  async function finishAll() {
    while (underWay.length > 0) await Promise.all(underWay.splice(0));
  }

  async function settleAll() {
    await finishAll();
    for (const life of owedDeletion) {
      for (let earlier: Life | undefined = life; earlier && !earlier.old; earlier = earlier.replaces)
        publishEvent("clusterDeleted", life.last.key, { uid: earlier.uid }, PROMPT);
    }
    owedDeletion.clear();
    await finishAll();
  }

  async function sweepAll() {
    const isUsed = (project: string) =>
      cloud.routes(project).length > 0 || model.specs().some(({ host }) => host === project);
    for (const project of PROJECTS.filter(isUsed)) {
      sweep(project);
      await finishAll();
    }
  }

  async function story() {
    for (const step of history.steps) {
      await sleep(clock, step.afterMs);
      await take(step);
    }
    await settleAll();
    outages.end();
    note?.("the faults are over");
    await aftermath(stage, nodes, coverage, sweepAll);
  }

  // A rejection that nobody handles ends a real process.
  const unhandled = (error: unknown) => stage.fail("error", `unhandled rejection: ${(error as Error).stack}`);
  process.on("unhandledRejection", unhandled);
  await clock.run(story()).catch((error: Error) => stage.fail("error", error.stack ?? String(error)));
  await new Promise(setImmediate);
  process.off("unhandledRejection", unhandled);
  return stage.violations;
}
