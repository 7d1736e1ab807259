// A project's clusters can be on its own networks and on a Shared VPC. A look knows only one host project's fleet, so
// the others are read before a neighbour's VMs or resources could be held against a cluster.
import type { Member } from "../clusters/fleet.js";
import type { Match } from "../footprints/occupancy.js";
import { lifeOf, type Suspects } from "../footprints/unattributed.js";
import { projectOf } from "../names/links.js";
import type { Survey } from "./survey.js";

/** VMs are not a cluster's strays if a live cluster has their tags. */
export async function withoutOthersVms(survey: Survey, match: Match): Promise<Match> {
  if (!match.stray) return match;
  const { network, nodeTags } = match.stray;
  const fleet = await survey.fleet(projectOf(network));
  return nodeTags.some((tag) => fleet.useOf(network, tag).alive) ? { ...match, stray: undefined } : match;
}

export async function withAllNeighbours(
  survey: Survey,
  member: Member,
  suspects: Suspects,
): Promise<Suspects> {
  if (!suspects.holdings.some(({ madeAt }) => suspects.wasAlone(madeAt))) return suspects;
  const fleets = await Promise.all(survey.settings.projects.map((host) => survey.fleet(host)));
  if (fleets.some(({ unreadable }) => unreadable.length > 0)) return { ...suspects, wasAlone: () => false };
  const lives = fleets
    .flatMap(({ members }) => members)
    .filter(({ project, key }) => project === member.project && key !== member.key)
    .map(lifeOf);
  return {
    ...suspects,
    wasAlone: (time) => suspects.wasAlone(time) && lives.every(({ from, to }) => time < from || time > to),
  };
}
