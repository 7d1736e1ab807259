/**
 * Why a key cannot join the others of its object, if it cannot. Parsers differ on which of two equal
 * keys wins, and JavaScript drops `__proto__` when it copies, so either would be misread in silence.
 */
export function keyProblem(key: string, repeated: boolean): string | undefined {
  if (key === "__proto__") return "the key __proto__ is not allowed; remove it";
  return repeated ? "this key appears twice in one object; keep one" : undefined;
}
