import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { split } from "shlex";
import { expect, it } from "vitest";
import { clusterwake } from "../../support/cli.js";

const root = new URL("../../../", import.meta.url);
const page = readFileSync(new URL("docs/control-plane.md", root), "utf8");
const examples = [...page.matchAll(/```console\n\$ (.*?[^|])\n(.*?)```/gs)].map((match) => match.slice(1));

it.each(examples)("the manual shows what %s prints", async (pipeline, shown) => {
  let output = "";
  for (const command of pipeline.split("|\n")) {
    const run = await clusterwake(split(command).slice(1), { input: output, cwd: fileURLToPath(root) });
    expect(run).toMatchObject({ status: 0, stderr: "" });
    output = run.stdout;
  }
  for (const part of shown.split("…\n").filter(Boolean)) expect(output).toContain(part);
});
