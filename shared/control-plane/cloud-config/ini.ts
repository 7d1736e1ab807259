import { InputError } from "../../errors.js";
import { within } from "../objects.js";

/** A key, its value and the width to pad the key to. An undefined value leaves the line out. */
export type Entry = [key: string, value: string | boolean | number | undefined, width?: number];

export interface Section {
  name: string;
  subsection?: string;
  entries: Entry[];
}

/** The consumers drop a carriage return and stop at NUL, so neither could be read back. */
function quote(key: string, text: string): string {
  const found = /[\r\0\p{Surrogate}]/u.exec(text)?.[0];
  if (found === undefined) return `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const what = { "\r": "a carriage return", "\0": "a NUL character" }[found] ?? "invalid Unicode";
  throw new InputError(`${key}: holds ${what}, which a cloud-config cannot carry`);
}

function heading({ name, subsection }: Section): string {
  if (subsection === undefined) return `[${name}]\n`;
  if (subsection.includes("\n")) throw new InputError(`${name}: its name must be one line`);
  return `[${name} ${quote(name, subsection)}]\n`;
}

/** `owner` is what an error blames. */
export function writeIni(owner: string, sections: Section[], equals: string = " = "): string {
  const line = ([key, value, width = 0]: Entry): string => {
    if (value === undefined) return "";
    return `${key.padEnd(width)}${equals}${typeof value === "string" ? quote(key, value) : value}\n`;
  };
  return within(owner, () =>
    sections.map((section) => heading(section) + section.entries.map(line).join("")).join("\n"),
  );
}

export function padded(width: number, entries: Entry[]): Entry[] {
  return entries.map(([key, value]) => [key, value, width]);
}
