// Which clusters a cleanup is for. One name that cannot be honoured stops it all.

import { type ClusterRecord, keyOf } from "../../clusters/record.js";
import { InputError } from "../../errors.js";
import { answersTo, timesOf } from "../../footprints/clusters.js";
import type { Footprint } from "../../footprints/footprints.js";
import { canBeAssumedDead } from "../../judge/operator-policies.js";
import { projectOf } from "../../names/links.js";
import { lastComponent, stemOf } from "../../names/resource-names.js";
import { formatDuration } from "../../runtime/clock.js";
import { groupBy, sortedSet } from "../../runtime/collections.js";
import { nearMiss } from "../../runtime/suggest.js";
import { narrowing } from "../planning/narrow.js";
import type { Host } from "../planning/open-host.js";

const MAX_NEAR_MISSES = 5;

export interface Choice {
  /** Each is `NAME` or `PROJECT/NAME`. */
  names: string[] | "all-dead";
  /** Only the clusters on these networks. */
  network?: string[];
  /** The named clusters are dead, though they look stopped. */
  assumeDead?: boolean;
  /** Spares a cluster that has anything newer. */
  olderThanMs?: number;
}

export interface Candidate extends Pick<Footprint, "name" | "project" | "network" | "manager"> {
  /** One for each host project that sees it. None for a registered cluster to which nothing is tied any more. */
  footprints: Footprint[];
  /** Those of the registered clusters that it has been. */
  records: ClusterRecord[];
}

/** A service project that is opened as a host sees its clusters again, without their network. */
export function candidatesIn(hosts: Host[]): Candidate[] {
  const records = new Map(
    hosts.flatMap((host) => host.records.map((record) => [keyOf(record), record] as const)),
  );
  const views = hosts.flatMap(({ hostProject, prints }) =>
    prints.clusters.map((footprint) => ({
      footprint,
      isHome: projectOf(footprint.network) === hostProject,
    })),
  );
  const byKey = groupBy(views, ({ footprint: { project, name } }) => [`${project}/${stemOf(name)}`]);
  const seen = [...byKey.values()].flatMap((same) => {
    const [home = [], away = []] = [true, false].map((at) =>
      same.flatMap(({ footprint, isHome }) => (isHome === at ? footprint : [])),
    );
    return (home.length > 0 ? home.map((footprint) => [footprint, ...away]) : [away]).map(
      (footprints): Candidate => {
        const [{ name, project, network, manager }] = footprints as [Footprint];
        const past = footprints.flatMap(({ state, registered }) => (state === "dead" ? registered : []));
        const keys = sortedSet([keyOf({ project, name }), ...past.map((member) => member.key)]);
        return {
          name,
          project,
          network,
          manager,
          footprints,
          records: keys.flatMap((each) => records.get(each) ?? []),
        };
      },
    );
  });
  const shown = new Set(seen.flatMap((each) => each.records));
  const finished = [...records.values()].flatMap((record): Candidate[] => {
    const { name, project, current, phase } = record;
    if (shown.has(record) || phase !== "deleted") return [];
    return [
      { name, project, network: current.spec?.network, manager: "none", footprints: [], records: [record] },
    ];
  });
  return [...seen, ...finished];
}

function refusalOf(footprint: Footprint, assumeDead: boolean): string | undefined {
  const { name, manager, state, why, registered } = footprint;
  if (manager === "gke") return `${name} is GKE's, and clusterwake deletes nothing of GKE's`;
  const ending = registered.find((member) => member.state === "deleting");
  if (state === "dead")
    return ending && `${name} is still being torn down; see clusterwake status ${ending.name}`;
  if (!canBeAssumedDead(footprint)) return `${name} is ${state}, not dead: ${why}`;
  return assumeDead
    ? undefined
    : `${name} is ${state}, not dead: ${why}. If you know that it is gone for good, add --assume-dead`;
}

function whyRefused({ footprints }: Candidate, assumeDead: boolean): string | undefined {
  return footprints.map((footprint) => refusalOf(footprint, assumeDead)).find(Boolean);
}

function named(typed: string, candidates: Candidate[]): Candidate {
  const stem = stemOf(lastComponent(typed));
  const inProject = candidates.filter(
    ({ project }) => !typed.includes("/") || typed === `${project}/${lastComponent(typed)}`,
  );
  const exact = inProject.filter(({ name }) => stemOf(name) === stem);
  const matches =
    exact.length > 0
      ? exact
      : inProject.filter(({ footprints }) => footprints.some((each) => answersTo(each, stem)));
  if (matches.length === 1) return matches[0] as Candidate;
  if (matches.length > 1) {
    const places = matches.map(
      ({ project, name, network = "no network" }) => `${project}/${name} on ${lastComponent(network)}`,
    );
    throw new InputError(
      `several clusters are named ${typed} (${places.sort().join(", ")}); choose one with PROJECT/NAME or --network. Nothing was deleted.`,
    );
  }
  const near = sortedSet(candidates.map(({ name }) => name)).filter(
    (name) => name.includes(stem) || stem.includes(name) || nearMiss(stem, [name]),
  );
  const hint = near.length > 0 ? `; did you mean ${near.slice(0, MAX_NEAR_MISSES).join(" or ")}?` : ".";
  throw new InputError(
    `no cluster named ${typed} was found${hint} clusterwake discover lists them. Nothing was deleted.`,
  );
}

/** `spared` says why each cluster that `olderThanMs` spares is too young. */
export function chooseClusters(
  hosts: Host[],
  choice: Choice,
  now: number,
): { chosen: Candidate[]; spared: string[] } {
  const { names, network, assumeDead = false, olderThanMs } = choice;
  const { keeps } = narrowing({ network });
  const candidates = candidatesIn(hosts).filter((each) =>
    keeps({ verdict: "delete", network: each.network }),
  );
  const asked =
    names === "all-dead"
      ? candidates.filter((each) => each.footprints.length > 0 && !whyRefused(each, false))
      : [...new Set(names.map((name) => named(name, candidates)))];
  const refusals = asked.flatMap((each) => whyRefused(each, assumeDead) ?? []);
  if (refusals.length > 0) throw new Error(`${refusals.join(". ")}. Nothing was deleted.`);

  const ageOf = ({ footprints }: Candidate): number =>
    now - Math.max(...footprints.map((each) => timesOf(each).at(-1) ?? now));
  const young = asked.filter((each) => olderThanMs !== undefined && ageOf(each) < olderThanMs);
  return {
    chosen: asked.filter((each) => !young.includes(each)),
    spared: young.map(
      (each) =>
        `${each.name} is spared by --older-than: something of it was made ${formatDuration(ageOf(each))} ago.`,
    ),
  };
}
