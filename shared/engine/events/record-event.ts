import type { ClusterCreatedEvent, ClusterDeletedEvent } from "../../clusters/events/schema.js";
import { asGiven, otherUid } from "../../clusters/incarnation.js";
import { applyCreation, applyDeletion, type Decision } from "../../clusters/order.js";
import { type ClusterRecord, type Creation, isAlive, isRevivable, knownSpec } from "../../clusters/record.js";
import { correctionsOf, specOf } from "../../clusters/spec.js";
import { changedFields } from "../../clusters/spec-fields.js";
import { InputError } from "../../errors.js";
import { ComputeError } from "../../ports/compute/errors.js";
import type { Services } from "../../ports/services.js";
import { modify } from "../../ports/store/slot.js";
import { isoTime } from "../../runtime/clock.js";
import { sortedSet } from "../../runtime/collections.js";
import type { Settings } from "../../runtime/settings.js";
import { clusterSlot, type StoredCluster } from "../repository.js";
import { placedOn } from "../subnetworks.js";

/** A validated event. `publishedAt` is in epoch milliseconds, and is the event's time if it has none. */
export type ClusterEvent =
  /** `basedOn` is the revision of the record that `update` or `import` made the event from. At any other, it is ignored. */
  | { kind: "created"; event: ClusterCreatedEvent; publishedAt: number; basedOn?: number }
  | { kind: "deleted"; event: ClusterDeletedEvent; publishedAt: number };

export interface Recorded {
  stored: StoredCluster;
  /** Why the event changed nothing, if so. */
  ignored?: string;
}

type NetworkLookup = (subnetwork: string) => Promise<string>;

export const RECORD_CHANGED = "its record was changed meanwhile";
export const MAX_CLOCK_SKEW_MS: number = 5 * 60_000;

export function checkAllowed({ projects }: Settings, field: string, project: string): void {
  if (!projects.includes(project))
    throw new InputError(
      `${field}: project ${project} is not in CLUSTERWAKE_PROJECTS; correct it, or add it to the deployment's projects`,
    );
}

export function eventTime(event: ClusterDeletedEvent, publishedAt: number): string {
  const time = event.time === undefined ? publishedAt : Date.parse(event.time);
  if (time > publishedAt + MAX_CLOCK_SKEW_MS) {
    throw new InputError(
      `time: ${event.time} is more than five minutes after the event was published; leave it out, or check the clock`,
    );
  }
  return isoTime(time);
}

/** The lookup is made once and kept. If it fails, the creation is stored unverified for the sweep to retry. */
async function verified(
  creation: Creation,
  record: ClusterRecord,
  lookUp?: NetworkLookup,
): Promise<Creation> {
  const { subnetwork } = creation.spec;
  if (subnetwork === undefined) return creation;
  const { current } = record;
  const sameCluster =
    (isAlive(record) || isRevivable(record)) && (creation.uid ?? current.uid) === current.uid;
  const kept = sameCluster && !current.unverified && current.spec?.subnetwork === subnetwork;
  try {
    const network = kept ? current.spec?.network : await lookUp?.(subnetwork);
    if (network !== undefined) return placedOn(creation, network);
  } catch (error) {
    if (!(error instanceof ComputeError)) throw error;
  }
  return { ...creation, unverified: true };
}

/** `update` and `import` pin the fields that they change. A creation that is published later starts afresh. */
function pinnedBy(creation: Creation, record: ClusterRecord, isDirect: boolean): string[] | undefined {
  const known = otherUid(record.current, creation) ? undefined : knownSpec(record);
  const { pinned = [], createdAt } = known ? (record.heldUpdate ?? record.current) : {};
  const changed = changedFields(
    known ?? specOf({ name: record.name, project: record.project }),
    creation.spec,
  );
  // Both commands also publish what they have stored, and that echo has the same time.
  const isEcho = creation.createdAt === createdAt && changed.length === 0;
  const fields = isDirect ? sortedSet([...pinned, ...changed]) : isEcho ? pinned : [];
  return fields.length > 0 ? fields : undefined;
}

/** Stores what an event wants, and changes nothing in Compute. Throws an `InputError` for one that can never work. */
export async function recordEvent(
  { store, clock, settings }: Pick<Services, "store" | "clock" | "settings">,
  incoming: ClusterEvent,
  lookUp?: NetworkLookup,
): Promise<Recorded> {
  const { uid, by, project, podCidrs, nodeTags, network } = incoming.event;
  const spec = specOf(incoming.event);
  const time = eventTime(incoming.event, incoming.publishedAt);
  checkAllowed(settings, "project", project);
  checkAllowed(settings, network === undefined ? "subnetwork" : "network", spec.hostProject);

  const publishedAt = isoTime(incoming.publishedAt);
  const slot = clusterSlot(store, incoming.event);
  const known = await slot.read();
  let decide: (record: ClusterRecord) => Decision;
  if (incoming.kind === "created") {
    const creation = await verified({ uid, by, spec, createdAt: time, publishedAt }, known.value, lookUp);
    const { basedOn } = incoming;
    decide = (record) => {
      if ((basedOn ?? record.revision) !== record.revision) return { ignored: RECORD_CHANGED };
      const pinned = pinnedBy(creation, record, basedOn !== undefined);
      return applyCreation(record, { ...creation, pinned }, clock.now());
    };
  } else {
    // With neither ranges nor tags, the spec would be all defaults, and nothing is deleted on a guess.
    const described = (podCidrs ?? nodeTags) && asGiven(spec);
    const inferred = incoming.event.inferred || undefined;
    const deletion = {
      uid,
      time,
      publishedAt,
      by,
      inferred,
      corrections: correctionsOf(incoming.event),
      ...described,
    };
    decide = (record) => applyDeletion(record, deletion, clock.now());
  }

  let ignored: string | undefined;
  const stored = await modify(
    slot,
    (record) => {
      const decision = decide(record);
      ignored = "ignored" in decision ? decision.ignored : undefined;
      return "record" in decision ? decision.record : undefined;
    },
    known,
  );
  return { stored, ignored };
}
