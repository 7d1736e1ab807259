import { InputError } from "../errors.js";
import { isObject } from "../input/read-documents.js";

export type Mapping = Record<string, unknown>;

/** A mapping inside an object. An absent or null field reads as empty, as it does in Kubernetes. */
export interface Fields {
  readonly value: Mapping;
  has(name: string): boolean;
  /** Takes a field's spellings, newest first. */
  text(...names: string[]): string;
  required(...names: string[]): string;
  boolean(...names: string[]): boolean | undefined;
  integer(name: string): number;
  texts(...names: string[]): string[];
  at(...path: string[]): Fields;
  /** As `at`, but adds the mappings that are missing, so that the result can be written to. */
  make(...path: string[]): Fields;
  list(name: string): Fields[];
  /** Names the object and the field, and never the value, which may be a secret. */
  error(name: string, problem: string): InputError;
}

export function fieldsOf(value: Mapping, owner: string, prefix: string = ""): Fields {
  const has = (name: string): boolean => Object.hasOwn(value, name) && value[name] != null;
  const spelling = (names: string[]): string =>
    names.find((name) => has(name) && value[name] !== "") ?? names[0] ?? "";
  const error = (name: string, problem: string): InputError =>
    new InputError(`${owner}: ${prefix}${name}: ${problem}`);

  function read<T>(names: string[], is: (found: unknown) => found is T, problem: string): T | undefined {
    const name = spelling(names);
    if (!has(name)) return undefined;
    const found = value[name];
    if (!is(found)) throw error(name, problem);
    return found;
  }

  function child(name: string, found: unknown): Fields {
    if (!isObject(found)) throw error(name, "must be a mapping");
    return fieldsOf(found, owner, `${prefix}${name}.`);
  }

  const items = (names: string[]): unknown[] => read(names, Array.isArray, "must be a list") ?? [];
  const NOT_TEXT = "must be a string; put it in quotes";

  const fields: Fields = {
    value,
    has,
    error,
    text: (...names) => read(names, (found) => typeof found === "string", NOT_TEXT) ?? "",
    required(...names) {
      const text = fields.text(...names);
      if (text === "") throw error(spelling(names), "is required");
      return text;
    },
    boolean: (...names) => read(names, (found) => typeof found === "boolean", "must be true or false"),
    integer: (name) =>
      read([name], (found): found is number => Number.isSafeInteger(found), "must be a whole number") ?? 0,
    texts: (...names) =>
      items(names).map((item, index) => {
        if (typeof item !== "string") throw error(`${spelling(names)}[${index}]`, NOT_TEXT);
        return item;
      }),
    at: (name, ...rest) =>
      name === undefined ? fields : child(name, has(name) ? value[name] : {}).at(...rest),
    make(name, ...rest) {
      if (name === undefined) return fields;
      value[name] ??= {};
      return fields.at(name).make(...rest);
    },
    list: (name) => items([name]).map((item, index) => child(`${name}[${index}]`, item)),
  };
  return fields;
}

/** Unlike `structuredClone`, separates the values that YAML aliases share, so an edit changes one place. */
export function deepCopy<T>(value: T): T {
  if (Array.isArray(value)) return value.map(deepCopy) as T;
  if (!isObject(value) || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, deepCopy(item)])) as T;
}
