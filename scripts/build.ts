import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { bundleFunctions } from "./bundle/functions.js";

async function buildPackage(): Promise<void> {
  const compiler = join(
    dirname(createRequire(import.meta.url).resolve("typescript/package.json")),
    "bin/tsc",
  );
  // Type checking is `npm run typecheck`'s job, and most of the compiler's time.
  const flags = ["-p", "tsconfig.build.json", "--noCheck"];
  const [status] = await once(spawn(process.execPath, [compiler, ...flags], { stdio: "inherit" }), "exit");
  if (status !== 0) throw new Error("The compiler failed");
  chmodSync("dist/package/cli/main.js", 0o755);
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildPackage(), bundleFunctions("dist/functions")]);
