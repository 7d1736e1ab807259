function goString(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** An object as Go's encoding/json writes it. It takes pairs, since JavaScript reorders integer-like keys. */
export function goJson(pairs: [string, string | boolean][]): string {
  const members = pairs.map(
    ([key, value]) => `${goString(key)}:${typeof value === "string" ? goString(value) : value}`,
  );
  return `{${members.join(",")}}`;
}
