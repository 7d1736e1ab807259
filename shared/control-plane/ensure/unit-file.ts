import { InputError } from "../../errors.js";
import type { Word } from "./flags.js";

export interface UnitOption {
  section: string;
  name: string;
  /** With its line continuations, as written. */
  value: string;
}

function continues(line: string): boolean {
  let backslashes = 0;
  while (line.at(-1 - backslashes) === "\\") backslashes++;
  return backslashes % 2 === 1;
}

export function parseUnit(text: string): UnitOption[] {
  const options: UnitOption[] = [];
  let section: string | undefined;
  let open: UnitOption | undefined;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.trim();
    // systemd skips a comment even in the middle of a continued value.
    if (/^[#;]/.test(line) || (line === "" && !open)) continue;
    if (open) {
      open.value += `\n${raw.trimEnd()}`;
    } else if (/^\[.+\]$/.test(line)) {
      section = line.slice(1, -1);
    } else {
      const equals = line.indexOf("=");
      if (equals < 1) throw new InputError(`line ${index + 1}: must be [Section] or Name=value`);
      if (section === undefined) throw new InputError(`line ${index + 1}: comes before any [Section]`);
      open = { section, name: line.slice(0, equals).trim(), value: line.slice(equals + 1).trim() };
      options.push(open);
    }
    if (!continues(line)) open = undefined;
  }
  for (const option of options) {
    // A continuation that leads nowhere would swallow the option written after it.
    option.value = option.value.trimEnd();
    while (continues(option.value)) option.value = option.value.slice(0, -1).trimEnd();
  }
  return options;
}

export function writeUnit(options: UnitOption[]): string {
  const sections = new Map<string, string>();
  for (const { section, name, value } of options) {
    sections.set(section, `${sections.get(section) ?? `[${section}]\n`}${name}=${value}\n`);
  }
  return [...sections.values()].join("\n");
}

/** A word of `ExecStart`, which is written back as it came unless it was edited. */
interface UnitWord extends Word {
  source?: string;
}

const ESCAPE = /\\./gs;
const QUOTED = /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'/gs;
const WORD = new RegExp(`(?:[^\\s\\\\"']+|\\\\\\S|${QUOTED.source})+`, "gs");

/** Escapes stay as they are: only the quotes go. */
function unquote(source: string): string {
  const pattern = new RegExp(`${ESCAPE.source}|${QUOTED.source}`, "gs");
  return source.replace(pattern, (match, double?: string, single?: string) => double ?? single ?? match);
}

export function splitCommand(value: string): Word[] {
  if (/["']/.test(value.replace(WORD, ""))) throw new InputError("ExecStart: a quote is never closed");
  return [...value.matchAll(WORD)].map(([source]): UnitWord => ({ text: unquote(source), source }));
}

function spell({ text, source }: UnitWord): string {
  if (source !== undefined && unquote(source) === text) return source;
  return /[\s"']/.test(text)
    ? `"${text.replace(/\\.|"/gs, (found) => (found === '"' ? '\\"' : found))}"`
    : text;
}

export function joinCommand(words: Word[]): string {
  const [program = "", ...rest] = words.map(spell);
  return `${program} ${rest.join(" \\\n    ")}`.trimEnd();
}
