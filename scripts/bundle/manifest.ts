import { readFileSync } from "node:fs";

export const FRAMEWORK = "@google-cloud/functions-framework";

interface LockEntry {
  version?: string;
  license?: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
  resolved?: string;
}

type Packages = Record<string, LockEntry>;

/** Where Node would find `name` from the package at `from`. */
function locate(packages: Packages, from: string, name: string): string {
  const path = `${from}${from && "/"}node_modules/${name}`;
  if (packages[path]) return path;
  if (from === "") throw new Error(`package-lock.json has no entry for ${name}`);
  return locate(packages, from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/"))), name);
}

function needs(entry: LockEntry): string[] {
  const peers = Object.keys(entry.peerDependencies ?? {});
  return [
    ...Object.keys({ ...entry.dependencies, ...entry.optionalDependencies }),
    ...peers.filter((name) => !entry.peerDependenciesMeta?.[name]?.optional),
  ];
}

/** The entries that the framework needs. Without addresses, so that they install from any registry. */
function frameworkPackages(packages: Packages): Packages {
  const paths = new Set([locate(packages, "", FRAMEWORK)]);
  for (const path of paths) {
    for (const name of needs(packages[path] ?? {})) paths.add(locate(packages, path, name));
  }
  return Object.fromEntries(
    [...paths].sort().map((path) => [path, { ...packages[path], resolved: undefined }]),
  );
}

/** package.json and package-lock.json of the deployed folder, with the versions that the tests ran on. */
export function deployedManifests(): Record<string, object> {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8")) as { packages: Packages };
  const { version, license } = packages[""] ?? {};
  const dependencies = { [FRAMEWORK]: packages[locate(packages, "", FRAMEWORK)]?.version };
  const name = "clusterwake-functions";
  const root = { name, version, license, dependencies };
  return {
    // An empty gcp-build tells Google's buildpack that there is nothing to compile.
    "package.json": {
      ...root,
      private: true,
      type: "module",
      main: "index.js",
      scripts: { "gcp-build": "" },
    },
    "package-lock.json": {
      name,
      version,
      lockfileVersion: 3,
      requires: true,
      packages: { "": root, ...frameworkPackages(packages) },
    },
  };
}
