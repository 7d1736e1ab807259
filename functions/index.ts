import { setFlagsFromString } from "node:v8";
import { cloudEvent } from "@google-cloud/functions-framework";
import { InputError } from "../shared/errors.js";
import { googleServices, loadSettings } from "../shared/google/connect.js";
import { jsonLogger } from "../shared/runtime/logger.js";
import { handlersFor } from "./handlers.js";

const settings = await loadSettings(process.env).catch((error: unknown) => {
  if (!(error instanceof InputError)) throw error;
  // Left to the framework, this would be reported as a syntax error.
  console.error(JSON.stringify({ severity: "CRITICAL", message: `Bad setting: ${error.message}` }));
  return process.exit(1);
});

const log = jsonLogger((line) => process.stdout.write(line));
const handlers = handlersFor(googleServices(settings, log));

cloudEvent("clusterCreated", handlers.clusterCreated);
cloudEvent("clusterDeleted", handlers.clusterDeleted);
cloudEvent("sweepRoutes", (event: unknown) => {
  // Left alone, V8 lets a large sweep's garbage reach four times the live heap, which can get the instance killed.
  // Setting a flag costs Node its code cache, so the other two functions go without.
  setFlagsFromString("--heap-growing-percent=50");
  return handlers.sweepRoutes(event);
});
