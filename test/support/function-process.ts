import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cleanEnvironment } from "./cli.js";

const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const DEPLOYED = fromRoot("dist/functions");
export const LOOPBACK_ONLY = fromRoot("test/support/loopback-only.cjs");

/** The body that a push subscription sends. */
export function pushBody(message: object, publishTime = new Date().toISOString()) {
  const data = Buffer.from(JSON.stringify(message)).toString("base64");
  return {
    subscription: "projects/test/subscriptions/push",
    message: { data, messageId: randomUUID(), publishTime },
  };
}

export type FunctionProcess = Awaited<ReturnType<typeof startFunction>>;

/**
 * Serves one function of the built folder in a process of its own, on a free loopback port.
 * Rejects with the process's output if it exits first.
 */
export async function startFunction(
  target: "clusterCreated" | "clusterDeleted" | "sweepRoutes",
  env: Record<string, string>,
  folder = DEPLOYED,
) {
  const framework = createRequire(join(folder, "index.js")).resolve("@google-cloud/functions-framework");
  const main = join(dirname(framework), "main.js");
  const child = spawn(process.execPath, ["--require", LOOPBACK_ONLY, main, `--target=${target}`], {
    cwd: folder,
    env: cleanEnvironment({ NODE_ENV: "production", PORT: "0", ...env }),
    stdio: ["ignore", "pipe", "pipe"],
  });
  const closed = once(child, "close");
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
  });
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr += text;
      const address = /^listening on (\S+)\n/m.exec(stderr)?.[1];
      if (address) resolve(address);
    });
    closed.then(
      ([status]) => reject(new Error(`${target} exited with ${status}:\n${stdout}${stderr}`)),
      reject,
    );
  });
  const end = async (signal: NodeJS.Signals) => {
    child.kill(signal);
    await closed;
  };

  return {
    url,
    pid: child.pid as number,
    /** The structured lines logged so far. */
    logs: (): Record<string, unknown>[] =>
      stdout
        .split("\n")
        .slice(0, -1)
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line)),
    output: () => stdout + stderr,
    /** Delivers a message as a push subscription would, and returns the HTTP status. */
    async push(message: object, publishTime?: string) {
      const response = await fetch(`${url}/projects/test/topics/events`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(pushBody(message, publishTime)),
      });
      await response.arrayBuffer();
      return response.status;
    },
    stop: () => end("SIGTERM"),
    /** As a crash would: no handler runs. */
    kill: () => end("SIGKILL"),
  };
}
