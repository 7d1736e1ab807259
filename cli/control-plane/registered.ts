import { clusterCreatedSchema } from "../../shared/clusters/events/schema.js";
import { isAlive } from "../../shared/clusters/record.js";
import { gcpCloudConfig } from "../../shared/control-plane/cloud-config/gcp.js";
import { within } from "../../shared/control-plane/objects.js";
import { requireCluster } from "../../shared/engine/repository.js";
import { networkOfSubnetwork, placedOn } from "../../shared/engine/subnetworks.js";
import { InputError } from "../../shared/errors.js";
import { impliedSubnetwork, networkType } from "../../shared/library/gce/networks.js";
import { type NetworkRef, parseNetwork, parseSubnetwork } from "../../shared/names/links.js";
import { regionOfZone } from "../../shared/names/locations.js";
import { networks, subnetworks } from "../../shared/ports/compute/api.js";
import { type ComputeCaller, createCaller } from "../../shared/ports/compute/caller.js";
import { globalRef, regionalRef } from "../../shared/ports/compute/refs.js";
import type { Services } from "../../shared/ports/services.js";

/** Empty on a legacy network, and on an auto-mode one when no zone gives the region. */
async function findSubnetwork(
  caller: ComputeCaller,
  { project, name }: NetworkRef,
  region: string = "",
): Promise<string> {
  const network = await caller.get(globalRef(networks, project, name));
  const auto = networkType(network) === "AUTO";
  if (auto && !region) return "";
  const local = (auto ? (network.subnetworks ?? []) : []).flatMap((link) => {
    const ref = parseSubnetwork(link, project);
    return ref?.region === region ? [ref.name] : [];
  });
  const candidates = await Promise.all(
    local.map((each) => caller.get(regionalRef(subnetworks, { project, region, name: each }))),
  );
  const advice = "publish the cluster again with a subnetwork";
  return within(advice, () => impliedSubnetwork(network, candidates, region))?.name ?? "";
}

/** The GCP config of a registered cluster, with the very network and tags that the reconciler uses. */
export async function registeredConfig(
  services: Services,
  name: string,
  options: { project?: string; zone?: string },
  warn: (message: string) => void,
): Promise<string> {
  if (!clusterCreatedSchema.shape.zone.safeParse(options.zone).success) {
    throw new InputError("--zone: must be a zone, like europe-west1-b");
  }
  const record = await requireCluster(services.store, name, options.project);
  const { current } = record;
  if (!current.spec) throw new Error(`only a deletion of ${name} is known, which names no network`);
  if (!isAlive(record)) warn(`${name} is ${record.phase}`);
  const caller = createCaller(services);
  const { hostProject, nodeTags } = current.spec;
  let { spec } = current;
  if (spec.subnetwork && (current.unverified || !spec.network)) {
    spec = placedOn({ spec }, await networkOfSubnetwork(caller, spec.subnetwork)).spec;
  }
  const network = parseNetwork(spec.network ?? "");
  if (!network) throw new Error(`the record of ${name} names no network`);
  const zone = options.zone ?? spec.zone;
  const region = zone && regionOfZone(zone);
  const named = parseSubnetwork(spec.subnetwork ?? "");
  if (named && region && named.region !== region) {
    throw new InputError(`the zone ${zone} is not in ${named.region}, the region of ${name}'s subnetwork`);
  }
  const subnetwork = named?.name ?? (await findSubnetwork(caller, network, region));
  if (!zone) warn(`${name} has no zone, so its controllers will use that of the VM they run on; set --zone`);
  return gcpCloudConfig({
    project: record.project,
    networkProject: hostProject,
    zone: zone ?? "",
    network: network.name,
    subnetwork,
    nodeTags,
  });
}
