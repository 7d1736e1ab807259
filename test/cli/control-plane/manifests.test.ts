import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { toYaml } from "../../../cli/control-plane/kubernetes-yaml.js";
import { readManifest, rewriteManifest } from "../../../cli/control-plane/manifests.js";
import { ensureControlPlane } from "../../../shared/control-plane/index.js";
import { deployments, versions } from "../../control-plane/arbitraries.js";
import { mountedObjects } from "../../control-plane/objects.js";

function rewrite(text: string, change, warn = (message: string) => expect.fail(message)) {
  const manifest = readManifest(text, "file");
  const values = manifest.documents.map(({ value }) => change(JSON.parse(JSON.stringify(value))));
  return rewriteManifest(manifest, values, warn);
}

const readOld = (text: string) => parse(text, { version: "1.1" });

it("reads scalars as Kubernetes does", () => {
  const text =
    "a: [0644, 0o17, 0x1F, 1_000, -12345678901234567890, 1e3, yes, Off, ~, 1:20, 2024-01-01, '1', !!str 2]";
  expect(readManifest(text, "file").documents[0].value).toEqual({
    a: [420, 15, 31, 1000, -12345678901234567890n, 1000, true, false, null, "1:20", "2024-01-01", "1", "2"],
  });
});

describe("an edit", () => {
  it("leaves every other byte as it was", () => {
    const text = (list: string) => `# Source: chart/a.yaml
---
mode:   0644   # octal
quoted: ['yes', "1.0", no]
folded: >-
    one
    two
list:
${list}
# the end
---
# nothing here
`;
    const edited = rewrite(text("- --a=1 # stays\n# about b\n- --b # goes\n- '--c=1'"), (value) => ({
      ...value,
      list: ["--a=2", "--c=2", "on"],
    }));
    expect(edited).toBe(text('- --a=2 # stays\n# about b\n- "--c=2"\n- "on"'));
  });

  it.each([
    ["an anchor", "a: &x\n  k: 1\nb: *x\n", { a: { k: 1, n: 2 } }, 'a: &x\n  k: 1\n  "n": 2\nb:\n  k: 1\n'],
    ["an alias", "b: &x [p]\na: *x\nc: *x\n", { a: ["p", "q"] }, "b: &x [p]\na:\n  - p\n  - q\nc: *x\n"],
    ["a removed anchor", "a:\n- &x --p\n- --q\nb: *x\n", { a: ["--q"] }, "a:\n- --q\nb: --p\n"],
    [
      "a merged anchor",
      "a: &x {k: 0644}\nb:\n  <<: *x\n",
      { a: { k: "v" } },
      'a: &x {k: "v"}\nb:\n  <<: { "k": 420 }\n',
    ],
    [
      "a merged key",
      "b: &x {k: 1, l: 2}\na:\n  <<: *x\n",
      { a: { l: 3 } },
      'b: &x {k: 1, l: 2}\na:\n  <<: { "l": 3 }\n',
    ],
    ["an empty value", "a: # why\nb: 1\n", { a: { k: "v" } }, "a:\n  k: v # why\nb: 1\n"],
    ["a last item", "a:\n- --p\nb: 1\n", { a: [] }, "a: []\nb: 1\n"],
    [
      "a block scalar",
      "a:\n  - >-\n    --p=1\n  - --q\n",
      { a: ["--p=2", "--q"] },
      "a:\n  - --p=2\n  - --q\n",
    ],
    ["a first key", "a:\n- k: 1\n  l: 2\n", { a: [{ l: 2 }] }, "a:\n- \n  l: 2\n"],
    [
      "a flow list",
      "a: [\n  --p,\n  --q, # q\n  --r,\n]\n",
      { a: ["--q", "--s"] },
      'a: [\n  --q,\n  "--s",\n]\n',
    ],
  ])("to %s changes that place alone", (_, text, change, expected) => {
    const edited = rewrite(text, (value) => ({ ...value, ...change }));
    expect(edited).toBe(expected);
    expect(readOld(edited)).toEqual({ ...readOld(text), ...change });
  });

  it("that cannot be made in place prints the file afresh, and says so", () => {
    const warnings: string[] = [];
    const edited = rewrite(
      "? a\n: 0644\n",
      (value) => ({ ...value, b: "x" }),
      (message) => warnings.push(message),
    );
    expect(readOld(edited)).toEqual({ a: 420, b: "x" });
    expect(warnings).toEqual([expect.stringContaining("its layout could not be kept")]);
  });

  it("means what the ensurer meant, in any layout", () => {
    const layouts = fc.record({
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      collectionStyle: fc.constantFrom("any", "flow"),
      defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "BLOCK_LITERAL"),
      lineWidth: fc.constantFrom(0, 40),
    });
    const property = fc.property(deployments, versions, layouts, (target, kubernetesVersion, layout) => {
      // The twin shares the container and volumes through aliases, and must keep them as they were.
      const { containers, volumes } = target.spec.template.spec;
      const twin = {
        kind: "Pod",
        spec: { container: containers[0], command: containers[0].command, volumes },
      };
      const list = { kind: "List", items: [target, twin, ...mountedObjects] };
      const text = `---\n${stringify(list, { version: "1.1", defaultKeyType: "PLAIN", ...layout })}`;
      const ensure = (value) => ensureControlPlane([value], { kubernetesVersion }).result[0];
      const edited = rewrite(text, ensure);
      expect(readOld(edited)).toEqual(ensure(readOld(text)));
      expect(rewrite(edited, ensure)).toBe(edited);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

it("writes any string so that YAML 1.1 and 1.2 both read it back", () => {
  const piece = fc.constantFrom(
    "y",
    "No",
    "0644",
    "0X1F",
    "1e3",
    "1_0",
    "1:20",
    "2024-01-01",
    "~",
    "<<",
    "=",
    "- ",
    ": ",
    " #",
    "\n",
    " ",
    "\t",
    "a",
    "---",
    "\u0085",
    "\u2028",
    "\x7f",
  );
  const texts = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  const property = fc.property(texts, fc.constantFrom("block", "flow"), (text, style) => {
    const value = { key: text, list: [text] };
    const written = toYaml(value, style);
    expect([readOld(written), parse(written)]).toEqual([value, value]);
    expect(written).toMatch(/^[\n -~]*$/);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
