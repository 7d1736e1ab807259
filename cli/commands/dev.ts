import { once } from "node:events";
import { Command, InvalidArgumentError } from "commander";
import type { Stack, StackOptions } from "../../local/stack/stack.js";
import { jsonLogger } from "../../shared/runtime/logger.js";
import { interruption } from "../local/interruption.js";
import { readableLog } from "../local/readable-log.js";
import { welcomeJson, welcomeText } from "../local/welcome.js";
import { examples, note, print, printJson, progress } from "../output.js";

interface Options {
  embedded?: boolean;
  json?: boolean;
  verbose?: boolean;
  port?: number;
  sweepInterval: number;
}

/** Fixed, so that a second terminal's set-up outlasts a restart. */
const USUAL_PORT = 8470;

function wholeNumberUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${max}.`);
  };
}

async function start(options: StackOptions): Promise<Stack> {
  const { startStack } = await import("../../local/stack/stack.js");
  try {
    return await startStack({ ...options, port: options.port ?? USUAL_PORT });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    if (options.port === undefined) return startStack(options);
    throw new Error(`port ${options.port} is in use; choose another with --port, or 0 for any free one`);
  }
}

async function run({ embedded, json, verbose = false, port, sweepInterval }: Options): Promise<void> {
  const signal = interruption();
  const stopped = once(signal, "abort").then(() => undefined);
  const log = json ? jsonLogger((line) => note(line.trimEnd())) : readableLog(verbose);
  const line = progress();
  line.update("Starting the local stack…");
  const options = {
    embedded,
    port,
    sweepSeconds: sweepInterval,
    environment: process.env,
    log,
    warn: note,
    signal,
  };
  const stack = await start(options)
    .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
    .finally(line.done);
  if (!stack) return;
  try {
    if (json) printJson(welcomeJson(stack, sweepInterval));
    else print(welcomeText(stack, sweepInterval));
    const failure = await Promise.race([stopped, stack.broken]);
    if (failure) throw failure;
  } finally {
    await stack.close();
  }
}

export function command(): Command {
  return new Command("dev")
    .summary("Start the local stack and keep it up")
    .description(
      "Runs the three functions, their topics, a store, a sweep timer and a Compute simulator on loopback, until Ctrl-C. CLUSTERWAKE_* settings apply. Nothing reaches Google Cloud.",
    )
    .option("--embedded", "use the built-in store and broker even if Google's emulators are installed")
    .option(
      "--port <port>",
      `port for CLUSTERWAKE_LOCAL, or 0 for any (default: ${USUAL_PORT}, or any if that is in use)`,
      wholeNumberUpTo(65_535),
    )
    .option("--sweep-interval <seconds>", "time between sweeps, or 0 for none", wholeNumberUpTo(86_400), 5)
    .option("--verbose", "also log sweeps that changed nothing")
    .option("--json", "print the addresses as JSON once ready, and log in Cloud Logging's format")
    .addHelpText(
      "after",
      examples(
        "clusterwake dev",
        "clusterwake dev --embedded --port 0 --json",
        "CLUSTERWAKE_GRACE_SECONDS=0 CLUSTERWAKE_PROJECTS=acme-app,acme-host clusterwake dev",
      ),
    )
    .action(run);
}
