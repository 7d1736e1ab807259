import { setFlagsFromString } from "node:v8";
import { cloudEvent } from "@google-cloud/functions-framework";
import { InputError } from "../shared/errors.js";
import { googleServices, loadSettings } from "../shared/google/connect.js";
import { lazy } from "../shared/google/lazy.js";
import { jsonLogger } from "../shared/runtime/logger.js";
import { lacksOnlyProject } from "../shared/runtime/settings.js";
import { handlersFor } from "./handlers.js";

const log = jsonLogger((line) => process.stdout.write(line));
const handlers = lazy(async () => handlersFor(googleServices(await loadSettings(process.env), log)));

await handlers.get().catch((error: unknown) => {
  if (!(error instanceof InputError)) throw error;
  // Left to the framework, this would be reported as a syntax error.
  console.error(JSON.stringify({ severity: "CRITICAL", message: `Bad setting: ${error.message}` }));
  // The ambient project is looked for again with each message, which fails, and is redelivered, until it is found.
  if (!lacksOnlyProject(error)) process.exit(1);
});

cloudEvent("clusterCreated", async (event: unknown) => (await handlers.get()).clusterCreated(event));
cloudEvent("clusterDeleted", async (event: unknown) => (await handlers.get()).clusterDeleted(event));
cloudEvent("sweepRoutes", async (event: unknown) => {
  // Left alone, V8 lets a large sweep's garbage reach four times the live heap, which can get the instance killed.
  // Setting a flag costs Node its code cache, so the other two functions go without.
  setFlagsFromString("--heap-growing-percent=50");
  return (await handlers.get()).sweepRoutes(event);
});
