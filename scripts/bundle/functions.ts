import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { deployedManifests, FRAMEWORK } from "./manifest.js";
import { thirdPartyNotices } from "./notices.js";
import { firestoreClientOnly, oneAuthLibrary } from "./plugins.js";

/** The folder that is deployed. A module that is imported on first use still runs only then. */
export async function bundleFunctions(outdir: string): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["functions/index.ts"],
    outdir,
    bundle: true,
    platform: "node",
    target: "node20",
    format: "esm",
    external: [FRAMEWORK],
    plugins: [firestoreClientOnly, oneAuthLibrary],
    // Google's clients are CommonJS, and expect these two.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    define: { __dirname: "import.meta.dirname" },
    // Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: "none",
    logLevel: "warning",
    metafile: true,
  });
  writeFileSync(join(outdir, "THIRD_PARTY_NOTICES.txt"), thirdPartyNotices(metafile));
  for (const [file, json] of Object.entries(deployedManifests()))
    writeFileSync(join(outdir, file), `${JSON.stringify(json, null, 2)}\n`);
  copyFileSync("LICENSE", join(outdir, "LICENSE"));
}
