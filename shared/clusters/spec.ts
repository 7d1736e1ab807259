import { InputError } from "../errors.js";
import {
  networkPath,
  parseNetwork,
  parseSubnetwork,
  type SubnetworkRef,
  subnetworkPath,
} from "../names/links.js";
import { regionOfZone } from "../names/locations.js";
import { canonicalRange, type Family, familyOf } from "../names/ranges.js";
import { defaultNodeTag, stemOf } from "../names/resource-names.js";
import { isoTime } from "../runtime/clock.js";
import { sortedSet } from "../runtime/collections.js";
import { GOOGLE_RANGES } from "./events/custom-rules.js";
import type { ClusterCreatedEvent, ClusterDeletedEvent } from "./events/schema.js";
import type { Corrections, Place } from "./incarnation.js";
import type { ClusterKey, ClusterSpec, CustomRule } from "./record.js";

/** What a controller manager calls its cluster when it is given no name. */
export const DEFAULT_ROUTE_PREFIX = "kubernetes";
export const ROUTE_PREFIX_LENGTH = 26;
const EVERYWHERE: Record<Family, string> = { ipv4: "0.0.0.0/0", ipv6: "::/0" };

/** What a controller that is given this cluster name starts its routes with. */
export function routePrefixOf(name: string): string {
  return stemOf(name).slice(0, ROUTE_PREFIX_LENGTH);
}

function rangeSet(ranges: string[]): string[] {
  return sortedSet(ranges.map(canonicalRange));
}

/** A cluster with no pod ranges is IPv4. */
export function familiesOf(podCidrs: string[]): Family[] {
  return podCidrs.length > 0 ? [...new Set(podCidrs.map(familyOf))] : ["ipv4"];
}

function subnetworkOf({ subnetwork, zone }: ClusterDeletedEvent, project: string): SubnetworkRef | undefined {
  if (subnetwork === undefined) return undefined;
  if (subnetwork.includes("/")) return parseSubnetwork(subnetwork, project);
  if (zone === undefined) {
    throw new InputError(
      "subnetwork: a bare name has no region; write regions/REGION/subnetworks/NAME, or set zone",
    );
  }
  return { project, region: regionOfZone(zone), name: subnetwork };
}

function placementOf(event: ClusterDeletedEvent): Place {
  const named = event.network === undefined ? undefined : parseNetwork(event.network, event.project);
  const subnetwork = subnetworkOf(event, named?.project ?? event.project);
  if (!subnetwork) {
    const network = named ?? { project: event.project, name: "default" };
    return { hostProject: network.project, network: networkPath(network) };
  }
  // A subnetwork lives in its network's project, so it supplies the project that a short name leaves out.
  const network = event.network === undefined ? undefined : parseNetwork(event.network, subnetwork.project);
  if (network && network.project !== subnetwork.project) {
    throw new InputError(
      `subnetwork: is in project ${subnetwork.project}, but network is in ${network.project}`,
    );
  }
  return {
    hostProject: subnetwork.project,
    ...(network && { network: networkPath(network) }),
    subnetwork: subnetworkPath(subnetwork),
  };
}

function customRulesOf({ firewall }: ClusterDeletedEvent, nodeTags: string[]): CustomRule[] {
  const rules = (firewall?.rules ?? []).map((rule, index): CustomRule => {
    const { name, allow, sourceRanges = [], sourceTags = [], targetTags, priority = 1000 } = rule;
    const stray = targetTags?.find((tag) => !nodeTags.includes(tag));
    if (stray) throw new InputError(`firewall.rules[${index}].targetTags: ${stray} is not one of nodeTags`);
    return {
      name,
      allow: sortedSet(allow),
      sourceRanges: sortedSet(
        sourceRanges.map((range) => (GOOGLE_RANGES.has(range) ? range : canonicalRange(range))),
      ),
      sourceTags: sortedSet(sourceTags),
      ...(targetTags && { targetTags: sortedSet(targetTags) }),
      priority,
    };
  });
  return rules.sort((one, other) => (one.name < other.name ? -1 : 1));
}

/** An optional setting at its default is left out, so that equal specs compare as equal. */
export function specOf(event: ClusterDeletedEvent): ClusterSpec {
  const { name, zone, expiresAt, cleanup, firewall = {} } = event;
  const nodeTags = sortedSet(event.nodeTags ?? [defaultNodeTag(name)]);
  const rules = customRulesOf(event, nodeTags);
  const podCidrs = rangeSet(event.podCidrs ?? []);
  const namePrefix = routePrefixOf(name);
  return {
    ...placementOf(event),
    ...(zone && { zone }),
    podCidrs,
    nodeTags,
    routePrefixes: sortedSet(event.routePrefixes ?? [DEFAULT_ROUTE_PREFIX, namePrefix]),
    mode: event.mode ?? "manage",
    ...(expiresAt && { expiresAt: isoTime(Date.parse(expiresAt)) }),
    ...(cleanup?.loadBalancers && { cleanup: { loadBalancers: true } }),
    firewall: {
      icmpSourceRanges: rangeSet(
        firewall.icmpSourceRanges ?? familiesOf(podCidrs).map((family) => EVERYWHERE[family]),
      ),
      nodePortSourceRanges: rangeSet(firewall.nodePortSourceRanges ?? []),
      nodePortRange: firewall.nodePortRange ?? "30000-32767",
      allowPodRanges: firewall.allowPodRanges ?? false,
      cleanLoadBalancerRules: firewall.cleanLoadBalancerRules ?? false,
      ...(firewall.logging !== undefined && { logging: firewall.logging }),
      ...(rules.length > 0 && { rules }),
    },
  };
}

/** A deletion that says `observe` may be about a later cluster, whose things must not be taken for this one's. */
export function correctionsOf(event: ClusterDeletedEvent): Corrections {
  if (event.mode === "observe") return {};
  const { nodeTags, podCidrs, routePrefixes } = specOf(event);
  return {
    ...(event.nodeTags && { nodeTags }),
    ...(event.podCidrs && { podCidrs }),
    ...(event.routePrefixes && { routePrefixes }),
    ...((event.network ?? event.subnetwork) && { place: placementOf(event) }),
  };
}

/** The creation that gives this spec. */
export function eventOfSpec(
  { name, project }: ClusterKey,
  uid: string | undefined,
  { hostProject: _, podCidrs, ...spec }: ClusterSpec,
): ClusterCreatedEvent {
  return { name, project, ...(uid && { uid }), ...(podCidrs.length > 0 && { podCidrs }), ...spec };
}
