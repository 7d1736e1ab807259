import { createHash } from "node:crypto";
import { goJson } from "../go-json.js";
import type { Resource } from "../objects.js";
import { secretBytes, secretKeys } from "../secrets.js";

/** What Gardener computes: SHA-256 of the data, as Go writes a map. */
export function checksumOf(resource: Resource): string {
  const isSecret = resource.kind === "Secret";
  const data = resource.at("data");
  const keys = isSecret ? secretKeys(resource) : Object.keys(data.value);
  const pairs = keys
    .sort((left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right)))
    .map((key): [string, string] => [
      key,
      isSecret ? secretBytes(resource, key).toString("base64") : data.text(key),
    ]);
  const json = pairs.length > 0 || resource.has("data") ? goJson(pairs) : "null";
  return createHash("sha256").update(json).digest("hex");
}
