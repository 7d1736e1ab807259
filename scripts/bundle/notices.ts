import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";

function notice(folder: string): string {
  const manifest = readFileSync(join(folder, "package.json"), "utf8");
  const { name, version, license } = JSON.parse(manifest) as Record<string, string>;
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  // Some packages give their licence only at the end of the README.
  const readme = readdirSync(folder).find((file) => /^readme/i.test(file));
  if (texts.length === 0 && readme)
    texts.push(/^#*\s*licen[cs]e\b.*/ims.exec(readFileSync(join(folder, readme), "utf8"))?.[0] ?? "");
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** The licence of every package that has code in the bundle. */
export function thirdPartyNotices({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  const notices = [...new Set(folders)].map(notice).sort();
  return `${notices.join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
