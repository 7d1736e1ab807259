import { obstacleOf } from "../clusters/blockers.js";
import { doubtOf } from "../clusters/fleet.js";
import {
  type ClusterRecord,
  type Incarnation,
  incarnationsOf,
  inTeardown,
  keyOf,
  type Leftover,
  liveSpec,
  withIncarnations,
} from "../clusters/record.js";
import { withWarning } from "../clusters/warnings.js";
import type { Footprints } from "../footprints/footprints.js";
import { rulePath } from "../kinds/firewalls.js";
import { ComputeError, computeFailure, ListingError } from "../ports/compute/errors.js";
import { judgeOwnRules } from "../rules/own-rules.js";
import { isoTime } from "../runtime/clock.js";
import { sortedSet } from "../runtime/collections.js";
import { networkLeftBy, ownRuleStep } from "./own-rule-step.js";
import { type Case, isOpen, type Step } from "./step.js";
import { ledgerOf, rulesIn, type Survey } from "./survey.js";
import type { TeardownState } from "./teardown/teardown.js";
import { assessTeardown, lookForTeardowns } from "./teardown/teardown.js";
import type { Memory } from "./write/change.js";

/** How a cluster stands against what is wanted, in every host project that it has. */
export interface Assessment {
  steps: Step[];
  leftovers: Leftover[];
  unchecked: string[];
  memories: Memory[];
  /** Its VMs were found astray of its spec. That changes what is its own, so the record must be revised first. */
  strayFound: boolean;
  /** Some incarnation is being torn down, and no VM or managed group holds any that is. */
  vacant: boolean;
  /** The finalizers that the steps need. */
  finalizers: string[];
  /** Some host project's rules could not be listed. */
  failed: boolean;
  /** Every rule that a live cluster wants is as wanted. */
  built: boolean;
}

type InHost = Omit<Assessment, "finalizers" | "built" | "vacant"> & { held: boolean };
type Ending = TeardownState & { index: number };

async function teardownsIn(
  subject: Case,
  prints: Footprints,
  taken: Set<string>,
): Promise<Ending[] | undefined> {
  const { record, hostProject } = subject;
  const ending = inTeardown(record);
  const members = prints.fleet.membersOf(keyOf(record));
  const endings: Ending[] = [];
  // Newest first, since the newest incarnation with something to say about a resource decides.
  for (const [index, incarnation] of incarnationsOf(record).entries()) {
    if (!ending.includes(incarnation) || incarnation.spec.hostProject !== hostProject) continue;
    const member = members[index];
    if (member?.state !== "deleting") return undefined;
    endings.push({ ...(await assessTeardown(subject, prints, member, taken)), index });
  }
  return endings;
}

function memoryOf({ index, learnt, unattributed }: Ending, now: number): Memory {
  return (latest) => {
    const incarnation: Incarnation | undefined = incarnationsOf(latest)[index];
    const remembering = withIncarnations(
      latest,
      (each) => each === incarnation,
      () => learnt,
    );
    if (incarnation !== latest.current) return remembering;
    return withWarning(
      remembering,
      "unattributed",
      unattributed ? { message: unattributed } : undefined,
      isoTime(now),
    );
  };
}

async function assessIn(subject: Case): Promise<InHost> {
  const { record, hostProject, survey } = subject;
  const rules = await rulesIn(survey, hostProject).catch(computeFailure);
  const now = survey.clock.now();
  const judged = rules instanceof ComputeError ? undefined : judgeOwnRules({ ...subject, rules, now });
  const taken = new Set(judged?.own.map(({ name }) => rulePath(hostProject, name)));
  const isEnding = inTeardown(record).some(({ spec }) => spec.hostProject === hostProject);
  const needsDepth = isEnding || judged?.own.some(({ edit }) => networkLeftBy(subject, edit));
  const prints = needsDepth ? await lookForTeardowns(subject) : undefined;
  const endings = prints ? await teardownsIn(subject, prints, taken) : [];
  if (prints) await (await ledgerOf(survey, hostProject)).save();
  const keptAsTheyAre = record.finalizers.map((finalizer) => ({ resource: keyOf(record), finalizer }));
  const nothing = { leftovers: [], unchecked: [], memories: [], strayFound: false, held: true, failed: true };
  if (!endings) {
    // The record changed, or was damaged, between our reading of it and the fleet's.
    const obstacle = (prints && doubtOf(prints.fleet)) ?? {
      reason: "not-converged",
      message: "Its record kept changing.",
    };
    return { ...nothing, steps: [...keptAsTheyAre, { resource: keyOf(record), obstacle }] };
  }
  const unread = (error: ComputeError): Step[] => [
    ...keptAsTheyAre.filter(({ finalizer }) => finalizer.startsWith("cleanup-gcp-firewall-")),
    {
      resource: error instanceof ListingError ? error.listing : keyOf(record),
      obstacle: obstacleOf(error),
      building: !isEnding,
    },
  ];
  return {
    steps: [
      ...(rules instanceof ComputeError ? unread(rules) : []),
      ...(judged?.own.map((rule) => ownRuleStep(subject, rule, prints)) ?? []),
      ...endings.flatMap(({ steps }) => steps),
    ],
    leftovers: endings.flatMap(({ leftovers }) => leftovers),
    unchecked: endings.flatMap(({ unchecked }) => unchecked),
    memories: [...(judged ? [judged.remember] : []), ...endings.map((ending) => memoryOf(ending, now))],
    strayFound: endings.some(({ strayFound }) => strayFound),
    held: endings.some(({ held }) => held),
    failed: !judged,
  };
}

export async function assess(
  record: ClusterRecord,
  survey: Survey,
  refusalOf: Case["refusalOf"],
): Promise<Assessment> {
  const liveHost = liveSpec(record)?.hostProject;
  const hosts = sortedSet([
    ...inTeardown(record).map(({ spec }) => spec.hostProject),
    ...(liveHost ? [liveHost] : []),
  ]);
  const all = await Promise.all(
    hosts.map((hostProject) => assessIn({ record, hostProject, survey, refusalOf })),
  );
  const steps = all.flatMap((each) => each.steps);
  return {
    steps,
    leftovers: all.flatMap(({ leftovers }) => leftovers),
    unchecked: all.flatMap(({ unchecked }) => unchecked),
    memories: all.flatMap(({ memories }) => memories),
    strayFound: all.some(({ strayFound }) => strayFound),
    vacant: inTeardown(record).length > 0 && !all.some(({ held }) => held),
    finalizers: hosts.length === 0 ? record.finalizers : steps.flatMap(({ finalizer }) => finalizer ?? []),
    failed: all.some(({ failed }) => failed),
    built:
      !all[hosts.indexOf(liveHost ?? "")]?.failed && !steps.some((step) => step.building && isOpen(step)),
  };
}
