// The one loop: look, change what is due, look again. A cluster leaves it on a look that finds nothing more to
// try, so what is stored always comes from listings that were begun after its last change.
import pLimit from "p-limit";
import { dateBlockers } from "../clusters/blockers.js";
import { revise } from "../clusters/intent.js";
import { type ClusterRecord, keyOf } from "../clusters/record.js";
import { MAX_RACES } from "../ports/store/slot.js";
import { isoTime, withDeadline } from "../runtime/clock.js";
import { sortedSet } from "../runtime/collections.js";
import { assess } from "./assess.js";
import { place } from "./place.js";
import type { StoredCluster } from "./repository.js";
import type { Round } from "./round.js";
import { settle } from "./settle.js";
import { isOpen } from "./step.js";
import type { Survey } from "./survey.js";
import { openWorker, type Worker } from "./worker.js";
import type { Change, Memory } from "./write/change.js";
import type { Request } from "./write/writer.js";

/** The longest repair makes five changes, one after another: see `withStandIn`. */
const MAX_PASSES = 8;
/** When no change has ended for this long, nobody waits for the slow ones any more. */
const PATIENCE_MS = 30_000;

export interface Converged {
  record: ClusterRecord;
  /** Why the record could not be read or written. */
  failure?: unknown;
}

interface Task {
  worker: Worker;
  /** How many times changes have been made for the present intent. */
  passes: number;
  /** Whether the last look, for the present intent, found its teardowns vacant. */
  wasVacant?: boolean;
  /** What to make before the next look. Absent once the cluster has left the loop. */
  changes?: Change[];
  /** While its changes are under way. */
  busy?: Promise<void>;
  failure?: unknown;
}

function isFinished({ phase, heldUpdate }: ClusterRecord): boolean {
  return phase === "abandoned" || (phase === "deleted" && !heldUpdate);
}

/** Its project, or its network's, if that is no longer allowed. */
export function forbiddenProject(record: ClusterRecord, allowed: string[]): string | undefined {
  return [record.project, record.current.spec?.hostProject ?? record.project].find(
    (project) => !allowed.includes(project),
  );
}

function blockedByAllowList(project: string, now: number): Memory {
  const message = `Project ${project} is no longer in CLUSTERWAKE_PROJECTS.`;
  return (record) => {
    const blocker = { resource: keyOf(record), reason: "project-not-allowed", message };
    return { ...record, blockers: dateBlockers([blocker], record.blockers, isoTime(now)) };
  };
}

/** Returns the changes to make before the next look, or undefined when the cluster is done. */
async function look(round: Round, survey: Survey, task: Task): Promise<Change[] | undefined> {
  const { worker, passes, wasVacant } = task;
  const { clock, settings, writer } = round;
  const finish = async (change: Memory): Promise<Change[] | undefined> =>
    (await worker.save(change)) ? undefined : [];
  const record = worker.draft();
  if (worker.stored().version === undefined || worker.isShutOut()) return undefined;
  if (isFinished(record)) return finish((same) => same);
  const forbidden = forbiddenProject(record, settings.projects);
  if (forbidden) return finish(blockedByAllowList(forbidden, clock.now()));
  const { placed, placement } = await place(round, record);
  if (placed) return worker.save(() => placed).then(() => []);

  const assessment = await assess(record, survey, writer.refusalOf);
  const rememberForThisIntent = (memory: Memory): void =>
    worker.remember((latest) => (latest.revision === record.revision ? memory(latest) : latest));
  assessment.memories.forEach(rememberForThisIntent);
  if (assessment.strayFound) return worker.save((latest) => revise(latest, clock.now())).then(() => []);
  task.wasVacant = assessment.vacant;
  const wanted = assessment.steps.flatMap(({ change }) => change ?? []);
  const obstacleTo = await writer.foresee(wanted, worker);
  const changes = passes < MAX_PASSES ? wanted.filter((change) => !obstacleTo(change)) : [];
  if (changes.length > 0) {
    // These are stored with the lease, and so before any rule is made.
    rememberForThisIntent((latest) => ({
      ...latest,
      finalizers: sortedSet([...latest.finalizers, ...assessment.finalizers]),
    }));
    return changes;
  }
  // VMs are listed last, so the look that first finds them gone may still show what they used as in use.
  if (assessment.vacant && !wasVacant && !assessment.steps.some((step) => isOpen(step) && !step.building))
    return [];
  const halt = (await round.halts())([record.project, ...record.hostProjects]);
  return finish((latest) => settle(latest, { assessment, placement, halt, obstacleTo }, clock.now()));
}

async function prepareNextLook(round: Round, task: Task): Promise<void> {
  const { worker } = task;
  const { revision } = worker.stored().value;
  await worker.reread();
  await round.note(worker.stored());
  if (task.changes?.length) task.passes++;
  if (worker.stored().value.revision === revision) return;
  task.passes = 0;
  task.wasVacant = false;
  round.writer.forget(worker);
}

/** Starts each task's changes. It is busy until they have ended. */
function begin({ writer, clock }: Round, tasks: Task[], progress: { at: number }): void {
  // A thousand clusters may want the same thousands of changes, so nothing is kept for each pair.
  const requests = new Map<Change, Request>();
  for (const { worker, changes = [] } of tasks)
    for (const change of changes) if (!requests.has(change)) requests.set(change, { change, owner: worker });
  const ends = writer.start([...requests.values()]);
  const noteProgress = (): void => {
    progress.at = clock.now();
  };
  noteProgress();
  for (const end of ends.values()) end.then(noteProgress, noteProgress);
  async function follow(task: Task): Promise<void> {
    const failures: unknown[] = [];
    const noteFailure = (failure: unknown): void => void failures.push(failure);
    for (const change of task.changes ?? []) await ends.get(change)?.catch(noteFailure);
    if (failures.length > 0) await giveUp(task, failures[0]);
  }
  for (const task of tasks)
    task.busy = follow(task).then(() => {
      task.busy = undefined;
    });
}

async function giveUp(task: Task, failure: unknown): Promise<void> {
  Object.assign(task, { failure, changes: undefined });
  await task.worker.abort();
}

/** False when some changes are still under way, and none has ended for a while. */
async function allEnd({ clock }: Round, tasks: Task[], progress: { at: number }): Promise<boolean> {
  const all = Promise.all(tasks.map(({ busy }) => busy)).then(() => true);
  for (let leftMs = PATIENCE_MS; leftMs > 0; leftMs = progress.at + PATIENCE_MS - clock.now()) {
    if (await withDeadline(clock, leftMs, all, () => new Error("slow")).catch(() => false)) return true;
  }
  return false;
}

/**
 * Closes the gap between some clusters' records and Compute, as far as can be done now, and stores what remains.
 * The records must have been read before `firstSurvey` listed anything. If a record is then unchanged when we
 * write it, no other worker has acted for it since, and so our listings are current.
 *
 * The clusters take their looks together. While an operation is slow the others go on without its cluster, and
 * are joined by those that `waiting` gives.
 */
export async function converge(
  round: Round,
  clusters: StoredCluster[],
  firstSurvey: Survey = round.survey(),
  waiting: () => Promise<StoredCluster[]> = async () => [],
): Promise<Converged[]> {
  const tasks = new Map<string, Task>();
  const progress = { at: 0 };
  // Those tried least recently go first, so that a run which is short of time starves nobody.
  const triedAt = ({ value }: StoredCluster): number => Date.parse(value.triedAt ?? "") || 0;
  function admit(more: StoredCluster[]): Task[] {
    return more
      .toSorted((one, other) => triedAt(one) - triedAt(other))
      .flatMap((stored) => {
        const { changes, failure } = tasks.get(keyOf(stored.value)) ?? {};
        if (changes || failure) return [];
        const task: Task = { worker: openWorker(round, stored), passes: 0, changes: [] };
        tasks.set(keyOf(stored.value), task);
        return task;
      });
  }
  const unfinished = (): Task[] => [...tasks.values()].filter(({ changes }) => changes);
  const idle = (): Task[] => unfinished().filter(({ busy }) => !busy);
  const forEach = (some: Task[], work: (task: Task) => Promise<void>): Promise<unknown> =>
    pLimit(round.settings.concurrency).map(some, (task) =>
      work(task).catch((failure: unknown) => giveUp(task, failure)),
    );

  try {
    let [looking, survey] = [admit(clusters), firstSurvey];
    for (let looks = 0; unfinished().length > 0 && looks < MAX_RACES; looks += looking.length > 0 ? 1 : 0) {
      await forEach(looking, async (task) => {
        task.changes = await look(round, survey, task);
      });
      begin(round, looking, progress);
      const allEnded = await allEnd(round, [...tasks.values()], progress);
      const rested = idle();
      await forEach(rested, (task) => prepareNextLook(round, task));
      const joining = !allEnded && round.clock.now() < round.limit.lastStart ? admit(await waiting()) : [];
      looking = [...rested.filter(({ changes }) => changes), ...joining];
      survey = round.survey();
    }
  } finally {
    await Promise.all([...tasks.values()].map(({ busy }) => busy));
    await Promise.all(unfinished().map(({ worker }) => worker.abort()));
  }
  return [...tasks.values()].map(({ worker, failure }) => ({ record: worker.stored().value, failure }));
}
