import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, it } from "vitest";

/** Each layer may import those named beside it, and whatever they may import. */
const RESTS_ON = {
  cli: ["local"],
  local: ["functions"],
  functions: ["shared/library"],
  "shared/library": ["shared/operator"],
  "shared/operator": ["shared/engine", "shared/adapters", "shared/control-plane"],
  "shared/engine": ["shared/judge", "shared/rules"],
  "shared/rules": ["shared/kinds"],
  "shared/judge": ["shared/footprints"],
  "shared/footprints": ["shared/snapshot"],
  "shared/snapshot": ["shared/kinds"],
  "shared/kinds": ["shared/clusters"],
  "shared/clusters": ["shared/ports"],
  "shared/adapters": ["shared/ports"],
  "shared/ports": ["shared/runtime", "shared/input"],
  "shared/control-plane": ["shared/runtime", "shared/input"],
  "shared/runtime": ["shared/names"],
  "shared/input": ["shared/names"],
  "shared/names": ["shared/errors"],
  "shared/errors": [],
};

const files = ["cli", "functions", "local", "shared"]
  .flatMap((root) => readdirSync(root, { recursive: true }).map((file) => `${root}/${file}`))
  .filter((file) => file.endsWith(".ts"));

/** Read from the source, since the compiler drops imports of types. */
const imports = files.flatMap((from) =>
  [...readFileSync(from, "utf8").matchAll(/\b(?:from |import ?\(?\s*)"(\.[^"]+)"/g)].map(([, path]) => ({
    from,
    to: posix.join(posix.dirname(from), path),
  })),
);

const layerOf = (file) => /^(shared\/)?[^/.]+/.exec(file)[0];

function reachableFrom(start, edges) {
  const reached = new Set(edges[start]);
  for (const each of reached) for (const next of edges[each] ?? []) reached.add(next);
  return reached;
}

/** The two sibling folders between which an import crosses, if it does. */
function crossing({ from, to }) {
  const paths = [from, to].map((file) => posix.dirname(file).split("/"));
  const fork = paths[0].findIndex((folder, depth) => folder !== paths[1][depth]);
  return fork !== -1 && paths[1][fork] ? [paths.map((path) => path.slice(0, fork + 1).join("/"))] : [];
}

it("gives every file a layer", () => {
  expect(files.filter((file) => !(layerOf(file) in RESTS_ON))).toEqual([]);
});

it("imports only from the same layer and those below it", () => {
  const across = imports.filter(({ from, to }) => layerOf(from) !== layerOf(to));
  expect(across).not.toEqual([]);
  expect(across.filter(({ from, to }) => !reachableFrom(layerOf(from), RESTS_ON).has(layerOf(to)))).toEqual(
    [],
  );
});

it("keeps the store and Compute's caller out of the pure layers", () => {
  const pure = ["shared/clusters", "shared/footprints", "shared/judge", "shared/rules"];
  const doesIo = (file) => /ports\/(store\/|services|compute\/caller)/.test(file);
  expect(imports.filter(({ from, to }) => pure.includes(layerOf(from)) && doesIo(to))).toEqual([]);
});

it("has no circle of imports between sibling folders", () => {
  const edges = {};
  for (const [from, to] of imports.flatMap(crossing)) edges[from] = [...(edges[from] ?? []), to];
  expect(Object.keys(edges).filter((folder) => reachableFrom(folder, edges).has(folder))).toEqual([]);
});
