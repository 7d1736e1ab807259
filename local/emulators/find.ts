import { accessSync, constants, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Environment } from "../../shared/runtime/settings.js";

export type EmulatorName = "firestore" | "pubsub";
export type StartScripts = Record<EmulatorName, string>;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findOnPath(program: string, { PATH = "" }: Environment = process.env): string | undefined {
  return PATH.split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, program))
    .find(isExecutable);
}

/** The emulators' start scripts in the SDK that holds the gcloud on the PATH, or what is missing. */
export function findEmulators(
  environment: Environment = process.env,
): { scripts: StartScripts; missing?: undefined } | { scripts?: undefined; missing: string } {
  if (process.platform === "win32") return { missing: "Google's emulators are not started on Windows" };
  const gcloud = findOnPath("gcloud", environment);
  if (!gcloud) return { missing: "gcloud is not on the PATH" };
  const platform = join(dirname(realpathSync(gcloud)), "..", "platform");
  const scripts = {
    firestore: join(platform, "cloud-firestore-emulator", "cloud_firestore_emulator"),
    pubsub: join(platform, "pubsub-emulator", "bin", "cloud-pubsub-emulator"),
  };
  if (!Object.values(scripts).every(isExecutable)) {
    return { missing: "gcloud lacks the components cloud-firestore-emulator and pubsub-emulator" };
  }
  return findOnPath("java", environment) ? { scripts } : { missing: "java is not on the PATH" };
}
