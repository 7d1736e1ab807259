import { isDeepStrictEqual } from "node:util";
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import type { Mapping } from "../../shared/control-plane/fields.js";
import { isObject } from "../../shared/input/read-documents.js";
import { isMerge, readAsKubernetes, toYaml } from "./kubernetes-yaml.js";
import {
  type Collection,
  endOf,
  type Item,
  replacePair,
  type Splice,
  spliceBlock,
  spliceFlow,
  startOf,
} from "./yaml-layout.js";

/** What an item of a list stays the same in when it is edited: a flag's name, or an entry's. */
function identityOf(value: unknown): unknown {
  if (isObject(value)) return value.name;
  return typeof value === "string" && value.startsWith("-") ? value.split("=", 1)[0] : "";
}

/** For each old item, the index of the new one that it becomes, or -1 when it goes. */
function align(before: unknown[], after: unknown[]): number[] {
  let next = 0;
  return before.map((value) =>
    next < after.length && identityOf(value) === identityOf(after[next]) ? next++ : -1,
  );
}

/** What a `<<` must merge for the mapping to come out as `after`. */
function mergeFor(source: unknown, own: Set<string>, before: Mapping, after: Mapping): unknown {
  if (Array.isArray(source)) return source.map((item) => mergeFor(item, own, before, after));
  const kept = Object.entries(source as Mapping).filter(([key]) => Object.hasOwn(after, key));
  const stays = (key: string): boolean => own.has(key) || isDeepStrictEqual(before[key], after[key]);
  return Object.fromEntries(kept.map(([key, value]) => [key, stays(key) ? value : after[key]]));
}

/**
 * The smallest changes to `text` that make one of its documents mean `wanted`. Editing the text, rather
 * than printing the document again, leaves every other byte as it was.
 */
export function splicesFor(text: string, document: Document, wanted: unknown): Splice[] {
  const { meaningOf, targets } = readAsKubernetes(document);
  const splices: Splice[] = [];
  /** Nodes that change or go. An alias to one is written out, so that it keeps its meaning. */
  const stale = new Set<unknown>();

  function discard(item: unknown): void {
    stale.add(item);
    if (isPair(item)) [item.key, item.value].forEach(discard);
    if (isCollection(item)) item.items.forEach(discard);
  }

  function replace(node: Node, value: unknown, parent: Collection | undefined, pair?: Pair): void {
    discard(node);
    const inBlock = parent !== undefined && !parent.flow;
    const [from, to] = [startOf(text, node), endOf(node)];
    const simple = inBlock && typeof value === "string" && !value.includes("\n");
    const keepsPlain = simple && !(isScalar(node) && node.type?.startsWith("QUOTE"));
    if (inBlock && pair && (typeof value === "object" || from === to) && !isMerge(pair)) {
      discard(pair.key);
      splices.push(replacePair(text, pair, toYaml({ [String(meaningOf(pair.key))]: value })));
    } else {
      const written = keepsPlain ? toYaml(value).trimEnd() : toYaml(value, "flow");
      splices.push({ from, to, text: text[to - 1] === "\n" ? `${written}\n` : written });
    }
  }

  function resize(node: Collection, removed: Item[], added: unknown[] | Mapping): void {
    const singles = Array.isArray(added)
      ? added.map((item) => [item])
      : Object.entries(added).map(([key, item]) => ({ [key]: item }));
    if (removed.length === 0 && singles.length === 0) return;
    if (node.flow) {
      const items = singles.map((single) => toYaml(single, "flow").slice(1, -1).trim());
      splices.push(...spliceFlow(text, node, removed, items));
    } else {
      splices.push(...spliceBlock(text, node, removed, singles.map((single) => toYaml(single)).join("")));
    }
  }

  function editList(node: YAMLSeq, after: unknown[]): boolean {
    const places = align(node.items.map(meaningOf), after);
    const removed = node.items.filter((_, index) => places[index] === -1) as Item[];
    const kept = node.items.length - removed.length;
    if (kept === 0 && (node.flow || after.length === 0)) return false;
    removed.forEach(discard);
    for (const [index, place] of places.entries())
      if (place >= 0) edit(node.items[index], after[place], node);
    resize(node, removed, after.slice(kept));
    return true;
  }

  function editMap(node: YAMLMap, after: Mapping): boolean {
    const before = meaningOf(node) as Mapping;
    const keyOf = (pair: Pair): string => String(meaningOf(pair.key));
    const removed = node.items.filter((pair) => !isMerge(pair) && !Object.hasOwn(after, keyOf(pair)));
    const empties = Object.keys(after).length === 0;
    if (removed.length === node.items.length && (node.flow || empties)) return false;
    removed.forEach(discard);
    const own = new Set(node.items.map(keyOf));
    for (const pair of node.items) {
      if (removed.includes(pair)) continue;
      edit(pair.key, meaningOf(pair.key), node);
      const value = isMerge(pair) ? mergeFor(meaningOf(pair.value), own, before, after) : after[keyOf(pair)];
      edit(pair.value, value, node, pair);
    }
    resize(
      node,
      removed,
      Object.fromEntries(Object.entries(after).filter(([key]) => !Object.hasOwn(before, key))),
    );
    return true;
  }

  function edit(node: unknown, after: unknown, parent?: Collection, pair?: Pair): void {
    if (!isNode(node)) return;
    const same = isDeepStrictEqual(meaningOf(node), after);
    if (!same) stale.add(node);
    if (same && (stale.size === 0 || !isCollection(node) || node.items.length === 0)) {
      if (isAlias(node) && stale.has(targets.get(node))) replace(node, after, parent, pair);
      return;
    }
    if (isSeq(node) && Array.isArray(after) && editList(node, after)) return;
    if (isMap(node) && isObject(after) && editMap(node, after)) return;
    replace(node, after, parent, pair);
  }

  edit(document.contents, wanted);
  return splices;
}
