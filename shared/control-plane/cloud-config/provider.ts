import type { Credentials } from "../credentials.js";
import type { Fields } from "../fields.js";
import type { Resource } from "../objects.js";

/** What a provider's config is written from. */
export interface ProviderInput {
  cluster: Resource;
  /** The Cluster's `spec.cloud.<provider>`. */
  cloud: Fields;
  /** The datacenter's `spec.<provider>`. */
  datacenter: Fields;
  credentials: Credentials;
}
