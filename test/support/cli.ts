import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/package/cli/main.js", import.meta.url));

/** An environment with none of the developer's Google or clusterwake settings in it. */
export function cleanEnvironment(extra: Record<string, string> = {}) {
  return { PATH: process.env.PATH ?? "", METADATA_SERVER_DETECTION: "none", ...extra };
}

/** Runs the built command, as a user would. */
export function clusterwake(
  args: string[],
  options: { env?: Record<string, string>; input?: string | Buffer; cwd?: string } = {},
) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: cleanEnvironment(options.env),
    cwd: options.cwd,
  });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  // The command may refuse its input before it has read all of it.
  child.stdin.on("error", () => {}).end(options.input);
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (status) => resolve({ status, stdout, stderr }));
  });
}
