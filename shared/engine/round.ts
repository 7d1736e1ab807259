import type { Fleet } from "../clusters/fleet.js";
import { memoize, recently } from "../runtime/memo.js";
import { concluding } from "./conclude.js";
import { type Ledger, loadLedger } from "./ledger.js";
import type { StoredCluster } from "./repository.js";
import type { Run } from "./run.js";
import type { Survey } from "./survey.js";
import { type FleetWatch, watchFleet } from "./watch-fleet.js";
import { createWriter, type Writer } from "./write/writer.js";

/** Looks that follow each other closely share one read of the ledger. */
const MAX_LEDGER_AGE_MS = 30_000;

/** One event's work, one sweep or one shared teardown. It has caps of its own, and reads each fleet once. */
export interface Round extends Run {
  writer: Writer;
  watch(hostProject: string): Promise<FleetWatch>;
  /** Puts a record that has just been read or written into the fleets that have it. */
  note(stored: StoredCluster): Promise<void>;
  /** A look that has read nothing from Compute yet. */
  survey(): Survey;
  /** Logs each cap that kept something. */
  reportCaps(): void;
}

export function beginRound(run: Run): Round {
  const watches = new Map<string, Promise<FleetWatch>>();
  function watch(hostProject: string): Promise<FleetWatch> {
    const watching = watches.get(hostProject) ?? watchFleet(run, hostProject);
    watches.set(hostProject, watching);
    return watching;
  }
  const knownFleet = async (hostProject: string): Promise<Fleet> => (await watch(hostProject)).known();
  const latestFleet = async (hostProject: string): Promise<Fleet> => (await watch(hostProject)).latest();
  const ledgers = memoize((hostProject: string) =>
    recently(run.clock, () => loadLedger(run, hostProject), MAX_LEDGER_AGE_MS),
  );
  const ledger = (hostProject: string): Promise<Ledger> => ledgers(hostProject)();
  const writer = createWriter({ ...run, knownFleet, latestFleet }, run.settings, concluding(run, ledger));
  return {
    ...run,
    writer,
    watch,
    async note(stored) {
      for (const hostProject of stored.value.hostProjects) (await watches.get(hostProject))?.note(stored);
    },
    survey: () => ({
      ...run,
      fleet: knownFleet,
      recall: async (hostProject, wanted) => (await watch(hostProject)).recall(wanted),
      ledger,
    }),
    reportCaps() {
      for (const { hostProject, cap: kind, overCap: waiting } of writer.tallies)
        if (waiting > 0) run.log("cap-reached", { hostProject, kind, cap: run.settings.maxDeletes, waiting });
    },
  };
}
