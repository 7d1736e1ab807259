// What was asked for, worked out from the manual. It shares no code with the product.
import { BlockList } from "node:net";
import type { Firewall, Route } from "../../shared/ports/compute/api.js";
import { rulesFor } from "./rules.js";
import type { Spec } from "./steps.js";
import { isV6, overlap, pathOf } from "./words.js";

export interface Asked extends Spec {
  key: string;
  project: string;
  name: string;
  host: string;
  tags: string[];
  prefixes: string[];
  rules: Firewall[];
  publishedAt: number;
  /** Infinity when it has no expiry. */
  expiresAt: number;
}

/** One cluster from its creation to its deletion or replacement, in the order of publication. */
export interface Life {
  uid: string | undefined;
  specs: Asked[];
  last: Asked;
  ended: boolean;
  /** When its first deletion was published, or it expired or was replaced. */
  deletedAt?: number;
  /** When it was abandoned. */
  abandoned?: number;
  /** Nobody has published its deletion: it expired, or a listing lacked it. */
  inferred?: boolean;
  /** How many specs it had when it was last taken for gone. A later one brings it back. */
  specsAtEnd: number;
  /** A deletion has carried its last spec. That corrects the one stored for the name, if it is deleted already. */
  isCorrected?: boolean;
  /** When a teardown of it first finished. */
  cleanedAt?: number;
  /** When a managed group with its tags was last made. */
  groupMadeAt?: number;
  /** It ended over 30 days ago, and clusterwake need not remember it. */
  old?: boolean;
  /** The cluster that its creation ended, with no deletion. */
  replaces?: Life;
}

function askedOf(key: string, spec: Spec, publishedAt: number): Asked {
  const [project, name] = key.split("/");
  const tags = spec.nodeTags ?? [`kubernetes-cluster-${name}`];
  const prefixes = spec.routePrefixes ?? ["kubernetes", name];
  const host = spec.network.split("/")[1];
  const expiresAt = publishedAt + (spec.expiresInMs ?? Infinity);
  const rules = rulesFor(name, spec, tags);
  return { ...spec, key, project, name, host, tags, prefixes, rules, publishedAt, expiresAt };
}

/** The fields of the event that asks for it. */
export function eventFields(asked: Asked) {
  const { mode, podCidrs, nodeTags, routePrefixes, network } = asked;
  const { icmpSourceRanges, nodePortSourceRanges, nodePortRange, allowPodRanges, cleanLoadBalancerRules } =
    asked;
  return {
    ...(asked.bySubnetwork
      ? { subnetwork: network.replace("global/networks", "regions/europe-west1/subnetworks") }
      : { network }),
    mode,
    podCidrs: podCidrs.length > 0 ? podCidrs : undefined,
    nodeTags,
    routePrefixes,
    expiresAt: asked.expiresInMs && new Date(asked.expiresAt).toISOString(),
    cleanup: { loadBalancers: asked.cleanLoadBalancers },
    firewall: {
      logging: asked.logging,
      rules: asked.customRules,
      icmpSourceRanges,
      nodePortSourceRanges,
      nodePortRange,
      allowPodRanges,
      cleanLoadBalancerRules,
    },
  };
}

const containment = new Map<string, boolean>();

function contains(outer: string, inner: string) {
  const pair = `${outer} ${inner}`;
  if (!containment.has(pair)) {
    const [[base, length], [address, innerLength]] = [outer.split("/"), inner.split("/")];
    const family = isV6(outer) ? "ipv6" : "ipv4";
    const range = new BlockList();
    range.addSubnet(base, Number(length), family);
    containment.set(pair, Number(innerLength) >= Number(length) && range.check(address, family));
  }
  return containment.get(pair);
}

export function isNodeRoute({ description, nextHopInstance, name = "" }: Route) {
  return description === "k8s-node-route" && nextHopInstance !== undefined && !name.startsWith("gke-");
}

/** `vmTags` are those that the route's VM has had. */
export function claims(
  asked: Pick<Asked, "network" | "prefixes" | "podCidrs" | "tags">,
  route: Route,
  vmTags: string[] = [],
) {
  const { name = "", destRange = "" } = route;
  const hasPrefix = (prefix: string) =>
    name.startsWith(`${prefix}-`) && (prefix === "kubernetes" || name.length === prefix.length + 37);
  return (
    isNodeRoute(route) &&
    pathOf(route.network) === asked.network &&
    (overlap(asked.tags, vmTags) ||
      (asked.prefixes.some(hasPrefix) && asked.podCidrs.some((range) => contains(range, destRange))))
  );
}

/** The publisher's side of the story. */
export function createModel() {
  const lives: Life[] = [];
  const unacknowledged = new Map<string, number>();
  const acknowledgedAt = new Map<string, number>();
  const latest = (key: string) => lives.findLast(({ last }) => last.key === key);
  const isKnownBy = (key: string, time: number) =>
    !unacknowledged.get(key) && (acknowledgedAt.get(key) ?? time) < time;

  const correctionsOf = (key: string) =>
    lives.flatMap(({ isCorrected, last }) => (isCorrected && last.key === key ? last : []));

  function end(life: Life, now: number, inferred = false) {
    Object.assign(life, { ended: true, inferred, specsAtEnd: life.specs.length });
    life.deletedAt ??= now;
  }

  return {
    lives,
    latest,
    correctionsOf,
    end,
    keys: () => [...new Set(lives.map(({ last }) => last.key))],
    /** The specs under which a teardown may run, or have run. */
    endedSpecs: () =>
      lives.flatMap(({ specs, specsAtEnd, last: { key } }) => {
        const ended = specs.slice(0, specsAtEnd);
        return [
          ...ended,
          ...correctionsOf(key).flatMap(({ tags }) => ended.map((asked) => ({ ...asked, tags }))),
        ];
      }),
    /** Without a uid, the events of a name's clusters can pass for updates of one. */
    kinOf: (life: Life) => (life.uid ? [life] : lives.filter(({ last }) => last.key === life.last.key)),
    specs: () => lives.flatMap(({ specs }) => specs),
    /** Whether all of the cluster's events had been handled by then, which leaves no doubt about what is wanted. */
    isKnownBy,
    aliveBy: (time: number) =>
      lives.filter(({ ended, last }) => !ended && isKnownBy(last.key, time)).map(({ last }) => last),

    create(key: string, spec: Spec, newUid: boolean, withoutUid: boolean, now: number) {
      const before = latest(key);
      const revives = before?.inferred && !before.old && !withoutUid;
      const updates = before && (!before.ended || revives) && (withoutUid || !newUid);
      const network = before && (updates || withoutUid) ? before.last.network : spec.network;
      const last = askedOf(key, { ...spec, network }, now);
      const alive = { ended: false, inferred: false, deletedAt: undefined, cleanedAt: undefined };
      if (updates) return Object.assign(before, { ...alive, last, specs: [...before.specs, last] });
      const replaces = before?.ended ? undefined : before;
      if (replaces) end(replaces, now);
      const life: Life = {
        uid: withoutUid ? undefined : `uid-${lives.length}`,
        specs: [last],
        last,
        ended: false,
        specsAtEnd: 0,
        replaces,
      };
      lives.push(life);
      return life;
    },

    /** Ends the cluster that has this spec. An update that is on its way revives it or, with no uid, may start another. */
    expire(asked: Asked, now: number) {
      const life = lives.find(({ specs }) => specs.includes(asked)) as Life;
      const specsAtEnd = life.specs.indexOf(asked) + 1;
      life.specsAtEnd = Math.max(life.specsAtEnd, specsAtEnd);
      if (asked === life.last && !life.ended) end(life, now, true);
    },

    /** Notes an event on its way, and returns the function to call whenever a copy of it has been handled. */
    published(key: string) {
      let handled = false;
      unacknowledged.set(key, (unacknowledged.get(key) ?? 0) + 1);
      return (now: number) => {
        if (handled) return;
        handled = true;
        unacknowledged.set(key, (unacknowledged.get(key) ?? 0) - 1);
        acknowledgedAt.set(key, now);
      };
    },
  };
}
