// News takes time. This is what one process cannot have missed, and so is held to.
import type { FunctionName } from "../../functions/handlers.js";
import type { ClusterRecord, Incarnation } from "../../shared/clusters/record.js";
import type { Stage } from "./stage.js";
import { PROJECTS } from "./steps.js";
import { overlap, pathOf } from "./words.js";

/** A pause, or an event that has been handled, binds every write that leaves this much later. */
const NOTICE_MS = 12_000;
/** A VM binds every write that leaves this much later, not counting the time for which the process is held up. */
const VM_NOTICE_MS = 45_000;

/** What a process runs. */
export type Job = FunctionName | "apply" | "cleanup" | "cleanup --assume-dead";

export function createKnowledge(stage: Stage, job: Job) {
  const { clock, cloud, model, records } = stage;
  const startedAt = clock.now();
  const recordsAtStart = new Map(records);
  const dryRun = Boolean(stage.troubles.get("dry run"));
  if (dryRun) stage.counts["workers in a dry run"]++;
  let delayedMs = 0;

  const noticedBy = () => clock.now() - NOTICE_MS;
  const wasAnnounced = (key: string) => (stage.slowIntentAt.get(key) ?? 0) < startedAt;
  const knowsVm = (path: string) =>
    (stage.births.get(path) ?? 0) < Math.max(startedAt, clock.now() - VM_NOTICE_MS - delayedMs);
  const knowsResource = (path: string) => (stage.touchedAt.get(path) ?? 0) < startedAt;

  return {
    startedAt,
    dryRun,
    job,
    isOperator: job === "apply" || job.startsWith("cleanup"),
    delayed(ms: number) {
      delayedMs += ms;
    },
    knowsVm,
    /** Anything but a VM is listed at least once after the process starts. */
    knowsResource,
    /** The evidence for a deletion is read again just before it. */
    knowsEvidence: (path: string) => (stage.touchedAt.get(path) ?? 0) < Math.max(startedAt, noticedBy()),
    /** Whether it must have heard of all of the cluster's events. */
    knowsEvents: (key: string) => model.isKnownBy(key, noticedBy()) && wasAnnounced(key),
    /** Whether the finalizer was released too lately for it to have heard. */
    missedRelease: (key: string, finalizer: string) =>
      (stage.releasedAt.get(`${key} ${finalizer}`) ?? 0) > Math.max(startedAt, noticedBy()),
    strays: () => stage.strays.filter(({ storedAt }) => storedAt < Math.max(startedAt, noticedBy())),
    alive: () => model.aliveBy(noticedBy()).filter(({ key }) => wasAnnounced(key)),

    /** The stored incarnations that fit, in the records where one did when the process began and one does now. */
    stored(fits: (incarnation: Incarnation, record: ClusterRecord) => unknown) {
      const among = (record: ClusterRecord | undefined) =>
        record && [record.current, ...record.predecessors].some((one) => one.spec && fits(one, record));
      return [...records.keys()].filter((key) => among(recordsAtStart.get(key)) && among(records.get(key)));
    },

    /** The name of a VM with one of the tags, in a project that can be listed. */
    vmWith(tags: string[], network: string | undefined, projects = PROJECTS, madeBefore = Infinity) {
      return projects
        .flatMap((project) => cloud.resources(project, "instances"))
        .map(({ selfLink }) => cloud.vm(selfLink))
        .find(
          (vm) =>
            vm &&
            knowsVm(pathOf(vm.selfLink)) &&
            Date.parse(vm.creationTimestamp) < madeBefore &&
            overlap(vm.tags?.items, tags) &&
            (network ?? pathOf(vm.networkInterfaces[0].network)) === pathOf(vm.networkInterfaces[0].network),
        )?.name;
    },

    /** Why nothing may be written in these projects, or for this cluster. */
    haltOf(projects: string[], key?: string) {
      if (dryRun) return "in a dry run";
      if (["all", ...projects].some((each) => (stage.pauses.get(each) ?? Infinity) < noticedBy()))
        return "during a pause";
      const abandonedAt = Date.parse(records.get(key ?? "")?.abandoned?.time ?? "");
      return abandonedAt < noticedBy() ? "for an abandoned cluster" : undefined;
    },

    /** A process that read a record before it was damaged knows what it says. */
    unreadableIn(host: string) {
      for (const [key, { since, announced }] of stage.unreadable) {
        const known = since < startedAt || (announced && since < noticedBy());
        if (known && records.get(key)?.hostProjects.includes(host)) return key;
      }
      return undefined;
    },
  };
}

export type Knowledge = ReturnType<typeof createKnowledge>;
