import { spawn } from "node:child_process";
import { once } from "node:events";
import { type StackOptions, startStack } from "../../local/stack/stack.js";
import { CLI, cleanEnvironment, clusterwake } from "./cli.js";

/**
 * The whole stack inside the test's process: embedded, quick, and with no sweep timer unless told otherwise.
 * Its project is acme-prod. `cli` runs the built command against it. Close it afterwards.
 */
export async function testStack(options: Partial<StackOptions> = {}) {
  const logs: Record<string, unknown>[] = [];
  const stack = await startStack({
    embedded: true,
    log: (event, fields) => logs.push({ event, ...fields }),
    warn: (text) => process.stderr.write(`${text}\n`),
    ...options,
    behaviour: { operationMs: 10, warningLagMs: 0, logRequests: true, ...options.behaviour },
  });
  const cli: typeof clusterwake = (args, { env, ...rest } = {}) =>
    clusterwake(args, { ...rest, env: { CLUSTERWAKE_LOCAL: stack.host, ...env } });
  return { ...stack, logs, cli };
}

/** The built `clusterwake dev --json` as a process of its own. `ready` gives what it prints. */
export function spawnDev(args: string[] = [], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [CLI, "dev", "--json", "--port", "0", ...args], {
    env: cleanEnvironment(env),
  });
  let stdout = "";
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  const exited = once(child, "close").then(([status]) => status as number | null);
  const ready = new Promise<string>((resolve, reject) => {
    child.stdout.setEncoding("utf8").on("data", (text) => {
      stdout += text;
      if (stdout.endsWith("\n}\n")) resolve(stdout);
    });
    void exited.then(() => reject(new Error(`dev ended before it was ready: ${stderr}`)));
  }).then((text) => JSON.parse(text));
  // A test of a failed start never asks.
  ready.catch(() => {});
  return {
    ready,
    exited,
    stderr: () => stderr,
    stop(signal: NodeJS.Signals = "SIGINT") {
      child.kill(signal);
      return exited;
    },
  };
}
