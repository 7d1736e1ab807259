const MAX_DOCUMENT_BYTES = 1024 * 1024;
const MAX_ID_BYTES = 1500;
const MAX_DEPTH = 20;
/** Firestore charges a document 32 bytes, and its name 16 more than the text of its path. */
const OVERHEAD_BYTES = 32 + 16 + 32;

export function checkId(id: string): string {
  if (/^(\.{0,2}|__.*__)$|\//.test(id) || Buffer.byteLength(id) > MAX_ID_BYTES) {
    throw new Error(`${JSON.stringify(id.slice(0, 100))} is not a valid Firestore document ID`);
  }
  return id;
}

/** Keys come back sorted, because Firestore does not keep their order either. */
function normalise(value: unknown, depth: number, inArray: boolean): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH) throw new Error(`Firestore nests at most ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) {
    if (inArray) throw new Error("Firestore does not store an array directly inside an array");
    return value.filter((item) => item !== undefined).map((item) => normalise(item, depth + 1, true));
  }
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw new Error(`A document holds only JSON, not a ${value.constructor.name}`);
  }
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) {
    if (key === "" || (key.startsWith("__") && key.endsWith("__"))) {
      throw new Error(`"${key}" is not a valid Firestore field name`);
    }
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) copy[key] = normalise(field, depth + 1, false);
  }
  return copy;
}

function storedBytes(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value) + 1;
  if (typeof value === "number") return 8;
  if (typeof value !== "object" || value === null) return 1;
  const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.reduce<number>((sum, part) => sum + storedBytes(part), 0);
}

/** Refuses what Firestore would refuse. */
export function encodeDocument(id: string, data: object): { json: string; fields: Record<string, unknown> } {
  checkId(id);
  const fields = normalise(data, 0, false) as Record<string, unknown>;
  const json = JSON.stringify(fields);
  // No character of JSON stands for more than four stored bytes, so most documents need no count.
  if (json.length > MAX_DOCUMENT_BYTES / 5) {
    const bytes = OVERHEAD_BYTES + storedBytes(id) + storedBytes(fields);
    if (bytes > MAX_DOCUMENT_BYTES) {
      throw new Error(`Document ${id} is ${bytes} bytes, over Firestore's maximum size of 1 MiB`);
    }
  }
  return { json, fields };
}
