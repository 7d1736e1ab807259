import { type EmulatorName, findEmulators } from "../../local/emulators/find.js";
import { startEmulator } from "../../local/emulators/launch.js";

export { createTopics, DEAD_LETTER } from "../../local/emulators/topics.js";

const { scripts, missing } = findEmulators();

/** For `describe.skipIf(emulatorsMissing("my suite"))`. Says why when it is true. */
export function emulatorsMissing(suite: string): boolean {
  if (missing) process.stderr.write(`Skipping ${suite}: ${missing}\n`);
  return missing !== undefined;
}

/** Starts one of Google's emulators on a free loopback port. Close it in `afterAll`. */
export function googleEmulator(name: EmulatorName) {
  if (!scripts) throw new Error(missing);
  return startEmulator(name, scripts);
}
