const ESCAPES: Record<string, string> = { "\\": "\\", '"': '"', n: "\n", t: "\t" };

function readValue(source: string) {
  let value = "";
  let quoted = false;
  const characters = [...source.trim()];
  for (let character = characters.shift(); character !== undefined; character = characters.shift()) {
    if (character === '"') quoted = !quoted;
    else if (!quoted && ";#".includes(character)) break;
    else if (character !== "\\") value += character;
    else {
      const escaped = ESCAPES[characters.shift() ?? ""];
      if (!quoted || escaped === undefined) throw new Error("illegal escape");
      value += escaped;
    }
  }
  if (quoted) throw new Error("string not terminated");
  return value;
}

/** Reads a config by the rules of Go's gcfg, which the cloud controllers use: `[section.key, value]` pairs. */
export function readGcfg(config: string) {
  const text = Buffer.from(config).toString();
  if (text.includes("\0")) throw new Error("illegal character NUL");
  const pairs: [string, string][] = [];
  let section = "";
  for (const line of text.replaceAll("\r", "").split("\n")) {
    if (/^\s*([;#]|$)/.test(line)) continue;
    const heading = /^\[(\w+)(?: (".*"))?\]$/.exec(line);
    const entry = /^([-\w]+) *=(.*)$/s.exec(line);
    if (heading)
      section = [heading[1].toLowerCase(), ...(heading[2] ? [readValue(heading[2])] : [])].join(" ");
    else if (entry) pairs.push([`${section}.${entry[1].toLowerCase()}`, readValue(entry[2])]);
    else throw new Error("expected a section or a variable");
  }
  return pairs;
}
