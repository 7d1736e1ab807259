// Checks an event without publishing it, as an admission webhook or a CI job might.
import { InputError, validateClusterCreated } from "clusterwake";

try {
  validateClusterCreated({ name: "shop", project: "acme-prod", podCidrs: ["172.25.0.0"] });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.log(error.message);
}
