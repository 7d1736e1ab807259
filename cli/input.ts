import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { InputError, messageOf } from "../shared/errors.js";
import { checkInputSize } from "../shared/input/limits.js";
import { itemsOf, type Located, readDocuments, readText } from "../shared/input/read-documents.js";
import { note } from "./output.js";

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "no such file; check the path, or write - for standard input",
  ENOTDIR: "no such file; part of the path is not a directory",
  EISDIR: "is a directory; name the files in it",
  EACCES: "permission denied; make it readable to this user",
};

let standardInputTaken = false;

/** How messages name a path. */
export function inputName(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** The parser for an option that may be repeated: `.option("-f, --file <file>", "…", repeated)`. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

async function open(path: string): Promise<AsyncIterable<Buffer>> {
  if (path !== "-") {
    checkInputSize((await stat(path)).size, path);
    return createReadStream(path, { highWaterMark: 1024 * 1024 });
  }
  // A second read would find it empty, and pass for an empty list.
  if (standardInputTaken)
    throw new InputError("standard input can be read only once; give the other input as a file");
  standardInputTaken = true;
  if (process.stdin.isTTY) note("Reading standard input; end it with Ctrl-D.");
  return process.stdin;
}

async function loadBytes(path: string): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of await open(path)) {
      size += chunk.length;
      // A pipe has no size to ask for beforehand.
      checkInputSize(size, inputName(path));
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    const problem = FILE_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new InputError(`${inputName(path)}: ${problem}`);
  }
  return Buffer.concat(chunks, size);
}

/** A plain-text file, or standard input for `-`. Line endings are left as they are. */
export async function loadText(path: string): Promise<string> {
  return readText(await loadBytes(path), inputName(path));
}

/** Whole documents, such as a saved plan or an API page with its `nextPageToken`. */
export async function loadDocuments(paths: string | string[]): Promise<Located[]> {
  const files: Located[][] = [];
  for (const path of [paths].flat()) files.push(readDocuments(await loadText(path), inputName(path)));
  return files.flat();
}

/** Every object, with lists opened. */
export async function loadItems(paths: string | string[]): Promise<Located[]> {
  return itemsOf(await loadDocuments(paths));
}
