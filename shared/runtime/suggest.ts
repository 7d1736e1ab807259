import { closest } from "fastest-levenshtein";

/** The known word that `typed` was most likely meant to be. */
export function nearest(typed: string, known: readonly string[]): string {
  const lowered = known.map((word) => word.toLowerCase());
  const start = typed.slice(0, 64).toLowerCase();
  return known[lowered.indexOf(closest(start, lowered))] ?? "";
}
