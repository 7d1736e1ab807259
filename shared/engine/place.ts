import { obstacleOf, type UndatedBlocker } from "../clusters/blockers.js";
import { revise } from "../clusters/intent.js";
import { applyCreation } from "../clusters/order.js";
import {
  type ClusterRecord,
  type Creation,
  inTeardown,
  isAlive,
  withIncarnations,
} from "../clusters/record.js";
import { InputError } from "../errors.js";
import { ComputeError } from "../ports/compute/errors.js";
import { reject } from "./events/rejected.js";
import type { Run } from "./run.js";
import { networkOfSubnetwork, placedOn } from "./subnetworks.js";

export interface Placement {
  /** The record with a subnetwork's network filled in. It has a new revision, and must be stored. */
  placed?: ClusterRecord;
  placement: UndatedBlocker[];
}

async function releaseHeldUpdate(
  run: Run,
  record: ClusterRecord,
  update: Creation,
  network: string,
): Promise<ClusterRecord> {
  const now = run.clock.now();
  const without = { ...record, heldUpdate: undefined };
  try {
    const decision = applyCreation(without, placedOn(update, network), now);
    if ("record" in decision) return decision.record;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const messageId = `held-${record.project}-${record.name}-${update.publishedAt}`;
    await reject(run, {
      topic: run.settings.topics.created,
      messageId,
      reason: error.message,
      cluster: record,
    });
  }
  return revise(without, now);
}

/** Makes the subnetwork lookups that could not be made when their events came. */
export async function place(run: Run, record: ClusterRecord): Promise<Placement> {
  const { current, heldUpdate } = record;
  const waiting = [
    ...(isAlive(record) && current.unverified ? [current] : []),
    ...inTeardown(record).filter(({ spec }) => spec.network === undefined),
    ...(heldUpdate ? [heldUpdate] : []),
  ];
  const placement: UndatedBlocker[] = [];
  for (const incarnation of waiting) {
    const resource = incarnation.spec?.subnetwork ?? "";
    try {
      const network = await networkOfSubnetwork(run.compute, resource);
      const placed =
        incarnation === heldUpdate
          ? await releaseHeldUpdate(run, record, heldUpdate, network)
          : revise(
              withIncarnations(
                record,
                (each) => each === incarnation,
                (each) => placedOn(each, network),
              ),
              run.clock.now(),
              incarnation === current ? false : undefined,
            );
      return { placed, placement };
    } catch (error) {
      if (error instanceof InputError)
        placement.push({ resource, reason: "network-mismatch", message: error.message });
      else if (error instanceof ComputeError) placement.push({ resource, ...obstacleOf(error) });
      else throw error;
    }
  }
  return { placement };
}
