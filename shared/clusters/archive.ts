// A cluster that finished clean is archived: its record leaves the queries for open records, and is found only by what
// it may still claim. So the work of a sweep or a teardown grows with what is alive, and not with a month's history.

import { parseRange, type Range, widen } from "../names/ranges.js";
import { sortedSet } from "../runtime/collections.js";
import { prefixOf, tagKey } from "./claims.js";
import { placesOf } from "./incarnation.js";
import { type ClusterRecord, incarnationsOf, keyOf } from "./record.js";
import { DEFAULT_ROUTE_PREFIX } from "./spec.js";

/** A range is filed under the longest of these that contains it, so that a route has few keys to try. */
const LENGTHS = { ipv4: [20, 16, 12, 8, 0], ipv6: [56, 48, 32, 0] };

export function isArchivable(record: ClusterRecord): boolean {
  const { phase, leftovers, unchecked, heldUpdate, lease } = record;
  const isChecked = !unchecked && !record.predecessors.some(({ hadGaps }) => hadGaps);
  return phase === "deleted" && leftovers.length === 0 && isChecked && !heldUpdate && !lease;
}

/** Longest first. A prefix other than the default is rare enough by itself. */
function rangeKeys(network: string, prefix: string, range: Range): string[] {
  if (prefix !== DEFAULT_ROUTE_PREFIX) return [`${network} ${prefix}`];
  return LENGTHS[range.family]
    .filter((length) => length <= range.prefixLength)
    .map((length) => `${network} ${range.family} ${widen(range, length).first.toString(16)}/${length}`);
}

/** Where the archived clusters that may claim a route are filed. */
export function routeKeys(
  route: { name: string; network: string; destination: Range },
  vmTags: string[] = [],
): string[] {
  const { name, network, destination } = route;
  return [
    ...vmTags.map((tag) => tagKey(network, tag)),
    ...rangeKeys(network, prefixOf(name) ?? DEFAULT_ROUTE_PREFIX, destination),
  ];
}

/** What an archived record is filed under: its host projects, its own `project/name`, its tags and its ranges. */
export function archiveKeys(record: ClusterRecord): string[] {
  const places = incarnationsOf(record).flatMap(placesOf);
  const claims = places.flatMap(({ network = "", nodeTags, podCidrs, routePrefixes }) => [
    ...nodeTags.map((tag) => tagKey(network, tag)),
    ...podCidrs.flatMap((range) =>
      routePrefixes.flatMap((prefix) => rangeKeys(network, prefix, parseRange(range)).slice(0, 1)),
    ),
  ]);
  return sortedSet([...record.hostProjects, keyOf(record), ...claims]);
}
