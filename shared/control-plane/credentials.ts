import type { Fields } from "./fields.js";
import { type Resource, within } from "./objects.js";
import { referencedSecret, secretKeys, secretText } from "./secrets.js";

/** One provider's credentials: inline in the Cluster, or in the Secret that it refers to. */
export interface Credentials {
  /** Whether the reference names a Secret. */
  referenced: boolean;
  /** The inline field, else the first of `keys` that the Secret has. Both are lists of spellings. */
  get(fields: string[], keys?: string[]): string;
  /** Empty when no Secret is named or it lacks the key. */
  optional(key: string): string;
}

export function credentialsOf(resources: Resource[], cloud: Fields): Credentials {
  const given = cloud.at("credentialsReference");
  const reference = cloud.has("credentialsReference")
    ? { name: given.text("name"), namespace: given.text("namespace") }
    : undefined;
  const referenced = Boolean(reference?.name);

  function fromSecret(field: string, keys: string[], required: boolean): string {
    const [usual = ""] = keys;
    return within(cloud.error(field, "not set, and credentialsReference cannot supply it").message, () => {
      const secret = referencedSecret(resources, reference, usual);
      const present = keys.filter((key) => secretKeys(secret).includes(key));
      if (present.length === 0 && required) return secretText(secret, usual);
      return present.map((key) => secretText(secret, key)).find(Boolean) ?? "";
    });
  }

  return {
    referenced,
    get: (fields, keys = fields) => cloud.text(...fields) || fromSecret(fields[0] ?? "", keys, true),
    optional: (key) => (referenced ? fromSecret(key, [key], false) : ""),
  };
}

export function awsCredentials({ get }: Credentials): { accessKeyId: string; secretAccessKey: string } {
  return {
    accessKeyId: get(["accessKeyID", "accessKeyId"], ["accessKeyId"]),
    secretAccessKey: get(["secretAccessKey"]),
  };
}
