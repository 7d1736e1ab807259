import { converge } from "../converge.js";
import { beginRound } from "../round.js";
import type { Run } from "../run.js";
import { networkOfSubnetwork } from "../subnetworks.js";
import { awaitsTeardown, tearDownAll } from "../teardown/together.js";
import { inTurns } from "../turns.js";
import { type PublishedMessage, receiptFor, writeReceipt } from "./receipts.js";
import { type ClusterEvent, recordEvent } from "./record-event.js";

/** Records what the event wants, then acts on the record. A duplicate acts too: the first copy's worker may have died. */
export async function handleClusterEvent(
  run: Run,
  incoming: ClusterEvent,
  message: PublishedMessage,
): Promise<void> {
  const { stored, ignored } = await recordEvent(run, incoming, (subnetwork) =>
    networkOfSubnetwork(run.compute, subnetwork),
  );
  const { project, name, uid, by } = incoming.event;
  const about = { project, cluster: name, uid, kind: incoming.kind, phase: stored.value.phase };
  if (ignored) run.log("event-ignored", { ...about, reason: ignored });
  else run.log("event-recorded", about);
  // Nobody waits for the receipt of an anonymous event, so that write is saved.
  if (by !== undefined) await writeReceipt(run, message, receiptFor(incoming, stored.value));

  const failures: unknown[] = [];
  const hostProject = stored.value.current.spec?.hostProject;
  if (hostProject && awaitsTeardown(stored.value)) {
    await inTurns(run, "teardowns", hostProject, async () => {
      const { results, storeFailure } = await tearDownAll(run, hostProject);
      failures.push(storeFailure, results.find(({ failure }) => failure)?.failure);
      return {};
    });
  } else {
    const round = beginRound(run);
    const [result] = await converge(round, [stored]);
    round.reportCaps();
    failures.push(round.writer.storeFailure(), result?.failure);
  }
  // Only a failure of the store has the message redelivered.
  const failure = failures.find(Boolean);
  if (failure) throw failure;
}
