// The clusters that Compute shows, as things to import.
import { validateClusterCreated } from "../../clusters/events/validate.js";
import { InputError } from "../../errors.js";
import type { Footprint } from "../../footprints/footprints.js";
import { ordinaryTagsOf } from "../../kinds/managers.js";
import { lastComponent } from "../../names/resource-names.js";
import { isoTime } from "../../runtime/clock.js";
import { openHosts, sightingsIn, uncheckedIn } from "../discovery/discover.js";
import type { Reach } from "../planning/reach.js";
import { type Candidate, withoutRepeats } from "./find-clusters.js";

function candidateOf(footprint: Footprint): Candidate {
  const { name, project, network, manager, state, why, routePrefixes, vms, groups } = footprint;
  const where = `${project}/${name}${network ? ` on ${lastComponent(network)}` : ""}`;
  const subject = { where, object: `cluster ${name}`, name };
  const skipped = (reason: string): Candidate => ({ ...subject, outcome: "skipped", reason });
  // A hibernated cluster may show none of its tags.
  const nodeTags =
    footprint.nodeTags.length > 0 ? footprint.nodeTags : ordinaryTagsOf({ manager, stem: name });
  if (manager === "gke") return skipped("it is GKE's");
  if (state !== "live" && state !== "stopped") return skipped(`it is ${state}: ${why}`);
  if (!network || nodeTags.length === 0)
    return skipped(
      `Compute shows no ${network ? "tag of its own" : "network"}; use clusterwake publish created`,
    );
  const oldest = [...vms, ...groups].reduce((time, { madeAt }) => Math.min(time, madeAt), Infinity);
  try {
    const prefixes = routePrefixes.length > 0 && { routePrefixes };
    const event = validateClusterCreated({ name, project, network, nodeTags, ...prefixes });
    const createdAt = Number.isFinite(oldest) ? isoTime(oldest) : undefined;
    return { ...subject, system: "compute", event, createdAt, notes: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...subject, outcome: "wrong", reason: error.message };
  }
}

/** Each has the name that Compute gives it. The import itself compares them with what is registered. */
export async function discoverCandidates(reach: Reach, project: string): Promise<Candidate[]> {
  const hosts = await openHosts(reach, { projects: [project], registered: false });
  const [gap] = uncheckedIn(hosts);
  if (gap)
    throw new Error(`nothing was imported, since a listing that failed may hide a cluster's tags: ${gap}`);
  const candidates = sightingsIn(hosts, [project]).map(({ footprint }) => candidateOf(footprint));
  return withoutRepeats(candidates.sort((one, other) => (one.where < other.where ? -1 : 1)));
}
