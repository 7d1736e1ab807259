import { Document, isAlias, isMap, isScalar, isSeq, type Node, type Pair, type Scalar, visit } from "yaml";

// Kubernetes reads YAML 1.1 as Go does: `0644` is octal and `yes` is true, but `1:20` and dates are text.

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** What an unquoted word means. An integer that a number cannot hold exactly is a `bigint`. */
function plainValue(source: string): unknown {
  if (NULL.test(source)) return null;
  if (TRUE.test(source) || FALSE.test(source)) return TRUE.test(source);
  const digits = /^[-+.\d]/.test(source) ? source.replaceAll("_", "") : "";
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude === undefined) return FLOAT.test(digits) && Number.isFinite(+digits) ? +digits : source;
  const integer = BigInt(magnitude.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

function scalarValue({ source = "", tag = "", type }: Scalar): unknown {
  if (tag.endsWith(":binary")) return Buffer.from(source, "base64").toString();
  const typed = tag ? /:(int|float|bool|null)$/.test(tag) : type === "PLAIN";
  return typed ? plainValue(source) : source;
}

export function isMerge({ key }: Pair): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

/** A parsed document, as Kubernetes would read it. */
export interface Reading {
  value: unknown;
  meaningOf(node: unknown): unknown;
  /** The anchored node that each alias stands for. */
  targets: Map<Node, Node>;
}

export function readAsKubernetes(document: Document): Reading {
  const values = new Map<unknown, unknown>();
  const anchors = new Map<string, Node>();
  const targets = new Map<Node, Node>();

  function convert(node: unknown): unknown {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) targets.set(node, target);
      return values.get(target);
    }
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    if (node.anchor) anchors.set(node.anchor, node);
    if (isScalar(node)) return scalarValue(node);
    if (isSeq(node)) return node.items.map(read);
    const pairs = node.items.map((pair) => ({ pair, key: String(read(pair.key)), value: read(pair.value) }));
    const merged = pairs.flatMap(({ pair, value }) => (isMerge(pair) ? [value].flat() : []));
    return Object.fromEntries([
      ...merged.reverse().flatMap((source) => Object.entries(source as object)),
      ...pairs.filter(({ pair }) => !isMerge(pair)).map(({ key, value }) => [key, value]),
    ]);
  }

  function read(node: unknown): unknown {
    const value = convert(node);
    values.set(node, value);
    return value;
  }

  return { value: read(document.contents), meaningOf: (node) => values.get(node), targets };
}

/** YAML 1.1 takes some of these for line breaks, and refuses the others unless they are escaped. */
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/gu;

function styleOf(text: string, flow: boolean): Scalar.Type {
  if (flow) return "QUOTE_DOUBLE";
  if (/^[-\w/][-\w./=,:@+ ]*$/.test(text) && plainValue(text) === text) return "PLAIN";
  const tidy = /^[!-~][ -~]*\n[ -~\n]*$/.test(text) && !/ $/m.test(text);
  return tidy ? "BLOCK_LITERAL" : "QUOTE_DOUBLE";
}

/** YAML that means the same in versions 1.1 and 1.2. The flow style is one line, with no line break after it. */
export function toYaml(value: unknown, style: "block" | "flow" = "block"): string {
  const flow = style === "flow";
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string") node.type = styleOf(node.value, flow);
    },
  });
  const text = document
    .toString({ collectionStyle: flow ? "flow" : "any", doubleQuotedAsJSON: true, lineWidth: 0 })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return flow ? text.trimEnd() : text;
}
