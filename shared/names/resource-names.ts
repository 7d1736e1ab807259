import { createHash } from "node:crypto";

/** Compute's pattern for resource names and network tags. */
export const RESOURCE_NAME: RegExp = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** With the `example.com:` prefix that older, domain-scoped projects have. */
export const PROJECT_ID: RegExp = /^([a-z0-9][-a-z0-9.]{0,62}:)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

const MAX_NAME_LENGTH = 63;
const HASH_LENGTH = 10;

/**
 * Joins the parts into a valid name. A stem that is too long or has dots is cut and given a hash of
 * itself, so that it stays distinct. Rules are found again by this name: the result must never change.
 */
export function fitName(prefix: string, stem: string, suffix: string = ""): string {
  const plain = `${prefix}${stem}${suffix}`;
  if (RESOURCE_NAME.test(plain)) return plain;
  const hash = createHash("sha256").update(stem).digest("hex").slice(0, HASH_LENGTH);
  const room = MAX_NAME_LENGTH - prefix.length - suffix.length - HASH_LENGTH - 1;
  return `${prefix}${stemOf(stem).slice(0, room)}-${hash}${suffix}`;
}

/** A cluster's name as it is spelt in Compute's names and labels. */
export function stemOf(clusterName: string): string {
  return clusterName.replaceAll(".", "-");
}

export function defaultNodeTag(clusterName: string): string {
  return fitName("kubernetes-cluster-", clusterName);
}

export function lastComponent(link: string): string {
  return link.slice(link.lastIndexOf("/") + 1);
}
