import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { InputError, messageOf } from "../../shared/errors.js";

/** The same for every name that a file has. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return resolve(path);
  }
}

/** `outputs` is by flag. Refuses one that would spoil an input or another output. */
export function checkOutputs(outputs: Record<string, string | undefined>, inputs: string[]): void {
  const taken = new Set(inputs.map(identityOf));
  for (const [flag, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    if (path === "-" || path === "")
      throw new InputError(`${flag}: needs a file's name; --json prints to standard output`);
    if (taken.has(identityOf(path)))
      throw new InputError(`${flag}: this command already uses ${path}; choose another file`);
    taken.add(identityOf(path));
  }
}

function* withLineEnds(pieces: Iterable<string>): Generator<string> {
  for (const piece of pieces) yield `${piece}\n`;
}

export async function save(flag: string, path: string, pieces: Iterable<string>): Promise<void> {
  try {
    await writeFile(path, withLineEnds(pieces));
  } catch (error) {
    throw new InputError(`${flag}: ${path} cannot be written: ${messageOf(error)}`);
  }
}
