import { isCollection, isNode, isPair, type Node, type Pair, type YAMLMap, type YAMLSeq } from "yaml";

/** Replaces the text from one offset up to another. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

export type Collection = YAMLMap | YAMLSeq;
export type Item = Node | Pair;

/** Where an item starts, with its anchor and tag. */
export function startOf(text: string, item: Item): number {
  if (isPair(item)) return startOf(text, item.key as Node);
  const start = item.range?.[0] ?? 0;
  const anchor = item.anchor ? text.lastIndexOf(`&${item.anchor}`, start) : start;
  const tag = item.tag ? text.slice(0, text.lastIndexOf("!", start)).replace(/!$/, "").length : start;
  return Math.min(start, anchor, tag);
}

/** Where an item's content ends. A block collection's own range may take in the comments after it. */
export function endOf(item: Item): number {
  if (isPair(item)) return endOf((isNode(item.value) ? item.value : item.key) as Node);
  const last = isCollection(item) && !item.flow ? item.items.at(-1) : undefined;
  return last ? endOf(last as Item) : (item.range?.[1] ?? 0);
}

function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** Just after the line on which content ends. A block scalar already ends with its line break. */
function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset - 1) + 1;
}

function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}

function indented(block: string, column: number): string {
  return block.replace(/^(?=.)/gm, " ".repeat(column));
}

/** Puts `block` where a pair of a block mapping is. A comment after the pair stays. */
export function replacePair(text: string, pair: Pair, block: string): Splice {
  const from = startOf(text, pair);
  let to = endOf(pair);
  while (/\s/.test(text.charAt(to - 1))) to--;
  return { from, to, text: indented(block, columnOf(text, from)).trim() };
}

function blockStart(text: string, item: Item, column: number): number {
  if (isPair(item)) return startOf(text, item);
  let line = lineStart(text, startOf(text, item));
  while (line > 0 && text[line + column] !== "-") line = lineStart(text, line - 1);
  return line + column;
}

export function spliceBlock(text: string, node: Collection, removed: Item[], added: string): Splice[] {
  const first = node.items[0] as Item;
  const column = columnOf(text, isPair(first) ? startOf(text, first) : (node.range?.[0] ?? 0));
  const removals = removed.map((item): Splice => {
    const [start, to] = [blockStart(text, item, column), lineEnd(text, endOf(item))];
    const line = lineStart(text, start);
    // The first key of `- name: x` shares its line with a dash, which must stay.
    return text.slice(line, start).trim() ? { from: start, to, text: "\n" } : { from: line, to, text: "" };
  });
  const end = lineEnd(text, endOf(node));
  return [...removals, { from: end, to: end, text: indented(added, column) }];
}

/** At least one item must stay. */
export function spliceFlow(text: string, node: Collection, removed: Item[], added: string[]): Splice[] {
  const items = node.items as Item[];
  const lastKept = items.findLastIndex((item) => !removed.includes(item));
  const removals = items.slice(0, lastKept).flatMap((item, index): Splice[] => {
    const next = items[index + 1] as Item;
    return removed.includes(item) ? [{ from: startOf(text, item), to: startOf(text, next), text: "" }] : [];
  });
  const kept = items[lastKept] as Item;
  const before = text.slice(lineStart(text, startOf(text, kept)), startOf(text, kept));
  const separator = before.trim() ? ", " : `,\n${before}`;
  const appended = added.map((item) => separator + item).join("");
  return [...removals, { from: endOf(kept), to: endOf(items.at(-1) as Item), text: appended }];
}

/** Splices that start at one offset are applied in the order given. */
export function applySplices(text: string, splices: Splice[]): string {
  let result = "";
  let copied = 0;
  for (const splice of splices.toSorted((left, right) => left.from - right.from || left.to - right.to)) {
    result += text.slice(copied, splice.from) + splice.text;
    copied = splice.to;
  }
  return result + text.slice(copied);
}
