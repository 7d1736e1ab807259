import type { Incarnation } from "../clusters/record.js";
import { InputError } from "../errors.js";
import { canonicalNetwork, parseSubnetwork } from "../names/links.js";
import { subnetworks } from "../ports/compute/api.js";
import type { ComputeReader } from "../ports/compute/caller.js";
import { ComputeError } from "../ports/compute/errors.js";
import { regionalRef } from "../ports/compute/refs.js";

export async function networkOfSubnetwork(compute: ComputeReader, subnetwork: string): Promise<string> {
  const ref = parseSubnetwork(subnetwork);
  const found = ref && (await compute.get(regionalRef(subnetworks, ref)));
  const network = canonicalNetwork(found?.network, ref?.project);
  if (network === undefined) throw new ComputeError("invalid", `${subnetwork} names no network`);
  return network;
}

/** Settles an incarnation on its subnetwork's network. Throws an `InputError` if it named another. */
export function placedOn<T extends Incarnation>(incarnation: T, network: string): T {
  const { spec } = incarnation;
  if (spec?.network !== undefined && spec.network !== network) {
    throw new InputError(`subnetwork: ${spec.subnetwork} belongs to ${network}, not to ${spec.network}`);
  }
  return { ...incarnation, spec: { ...spec, network }, unverified: undefined };
}
