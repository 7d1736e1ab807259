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

for (const [name, handler] of Object.entries(handlersFor(googleServices(settings, log)))) {
  cloudEvent(name, handler);
}
