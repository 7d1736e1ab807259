// What one incarnation's teardown deletes, waits for and lists. The judge decides; this puts it in the record's terms.

import { isDeepStrictEqual } from "node:util";
import { obstacleOf } from "../../clusters/blockers.js";
import {
  LOAD_BALANCER_RULES_FINALIZER,
  LOAD_BALANCERS_FINALIZER,
  ROUTES_FINALIZER,
  standingFinalizers,
} from "../../clusters/finalizers.js";
import { doubtOf, type Fleet, type Member } from "../../clusters/fleet.js";
import type { ClusterRecord, Incarnation } from "../../clusters/record.js";
import type { Footprints, Holding } from "../../footprints/footprints.js";
import { matcher } from "../../footprints/occupancy.js";
import { isMarked } from "../../footprints/owners.js";
import { suspectsOf } from "../../footprints/unattributed.js";
import { gapsOf, holdsOn } from "../../judge/holds.js";
import type { Finding } from "../../judge/judge.js";
import { judge } from "../../judge/judge.js";
import { type Report, reportOn, whatIs } from "../../judge/leftovers.js";
import { doubtAboutHeir, isDue, isInherited, teardownPolicy } from "../../judge/teardown.js";
import { markedOwner } from "../../kinds/owner-mark.js";
import { routes } from "../../kinds/routes.js";
import type { Firewall } from "../../ports/compute/api.js";
import { ownNames, wantedRule } from "../../rules/wanted.js";
import { sameSet, sortedSet } from "../../runtime/collections.js";
import { type Gap, perReader } from "../../snapshot/reader.js";
import { withAllNeighbours, withoutOthersVms } from "../other-hosts.js";
import { sharersIn } from "../recall.js";
import type { Case, Step } from "../step.js";
import { deepLook, type Survey } from "../survey.js";
import { removalsOf } from "../write/removal.js";
import { routeSteps } from "./routes.js";

export interface TeardownState extends Report {
  steps: Step[];
  /** What its incarnation is to remember. */
  learnt: Partial<Incarnation>;
  strayFound: boolean;
  held: boolean;
}

/** The last of the clusters that share a tag cleans up for all, wherever their VMs ran. */
const projectsOfEnding = perReader((_survey: Survey, fleet: Fleet) => {
  const ending = fleet.members.filter(({ state }) => state === "deleting");
  const uses = new Set(
    ending.flatMap(({ spec }) => spec.nodeTags.map((tag) => fleet.useOf(spec.network, tag))),
  );
  return sortedSet([...uses].flatMap(({ members }) => members.map(({ project }) => project)));
});

const recallFor = perReader((survey: Survey, prints: Footprints) =>
  survey.recall(prints.snapshot.hostProject, sharersIn(prints)),
);

/** The deep look that a host project's teardowns share, with every archived cluster that has a say in it. */
export async function lookForTeardowns(subject: Case): Promise<Footprints> {
  const { survey, hostProject, record } = subject;
  const fleet = await survey.fleet(hostProject);
  const projects = sortedSet([...projectsOfEnding(survey, fleet), record.project]);
  const prints = await deepLook(survey, hostProject, fleet, { projects });
  await recallFor(survey, prints);
  return (await survey.fleet(hostProject)) === fleet ? prints : lookForTeardowns(subject);
}

/** What all the teardowns of one look work out alike, once. */
const sharedBy = perReader((_survey: Survey, prints: Footprints) => ({
  match: matcher(prints),
  suspects: suspectsOf(prints),
}));

/** A teardown needs its routes listed. One that opted in to its load balancers' deletion waits for every listing. */
function gapSteps(gaps: Gap[], member: Member): Step[] {
  const standing = standingFinalizers(member.spec);
  return gaps.flatMap(({ collection, listing, error }) => {
    const needed = collection === routes.name ? ROUTES_FINALIZER : LOAD_BALANCERS_FINALIZER;
    const finalizer = standing.find((name) => name === needed);
    const waits = finalizer || needed === ROUTES_FINALIZER;
    return waits ? { resource: listing, obstacle: obstacleOf(error), finalizer } : [];
  });
}

/** The finalizer of an unmarked rule that another tool made under one of the cluster's names, with exactly its tags. */
function ownRuleFinalizer(
  record: ClusterRecord,
  { spec }: Member,
  { items: [rule] }: Holding,
): string | undefined {
  const own = ownNames(record).find(({ name }) => name === rule?.ref.name);
  if (!own || !rule || markedOwner(rule.resource)) return undefined;
  const isCustom = record.customRuleNames?.includes(own.shortName);
  const { targetTags }: Firewall = rule.resource;
  return sameSet(targetTags, isCustom ? wantedRule(record, spec, own)?.targetTags : spec.nodeTags)
    ? own.finalizer
    : undefined;
}

/** `staying` is what it neither deletes nor waits for. */
function partSteps(
  { record, survey, refusalOf }: Case,
  prints: Footprints,
  member: Member,
  owned: Holding[],
): { steps: Step[]; staying: Finding[] } {
  const { key, spec } = member;
  const policy = teardownPolicy(prints, {
    member,
    isOwnRule: (holding) => ownRuleFinalizer(record, member, holding) !== undefined,
    refusalOf: (path) => refusalOf("delete", path),
  });
  const findings = judge(prints, owned, policy);
  const changes = removalsOf(findings, {
    reader: survey,
    prints,
    policy,
    grounds: ({ holding }) => ({
      clusters: [key],
      why: `${whatIs(holding)}, and its deleted cluster has no VM`,
    }),
  });
  const standing = spec.cleanup?.loadBalancers ? LOAD_BALANCERS_FINALIZER : LOAD_BALANCER_RULES_FINALIZER;
  const gap = prints.snapshot.gaps.find(policy.heeds);
  const steps = findings
    .filter((finding) => isDue(finding, member))
    .map((finding): Step => {
      const { path, holding, obstacle } = finding;
      // One blocker is enough for all that waits on the same listing or VMs.
      const resource = obstacle ? (obstacle.reason !== "vm-exists" && gap?.listing) || key : path;
      const finalizer = ownRuleFinalizer(record, member, holding) ?? standing;
      return { resource, finalizer, obstacle, change: changes.get(finding) };
    });
  return { steps, staying: findings.filter((finding) => !isDue(finding, member)) };
}

/** `taken` has the resources that something else answers for: the cluster's own rules, or a newer incarnation. */
export async function assessTeardown(
  subject: Case,
  prints: Footprints,
  member: Member,
  taken: Set<string>,
): Promise<TeardownState> {
  const { survey } = subject;
  const shared = sharedBy(survey, prints);
  const gaps = gapsOf(member, prints.snapshot.gaps);
  const holds = holdsOn(member, prints);
  const held = holds.length > 0;
  const hasRoutes = !gaps.some(({ collection }) => collection === routes.name);
  const ofRoutes = hasRoutes ? await routeSteps(survey, prints, member, held) : undefined;

  const all = prints.ownedBy(member);
  const isItsAffair = (holding: Holding): boolean =>
    !holding.items.some(({ path }) => taken.has(path)) && !isInherited(holding);
  const owned = held ? [] : all.filter(isItsAffair);
  for (const { path } of owned.flatMap(({ items }) => items)) taken.add(path);
  const ofParts = partSteps(subject, prints, member, owned);
  const suspects = held ? undefined : await withAllNeighbours(survey, member, shared.suspects(member));
  const report = reportOn(prints, member, ofParts.staying, suspects, gaps);
  // With nothing to delete it still waits: what it would list may be an unread cluster's.
  const mayList = report.leftovers.length > 0 || Boolean(suspects?.holdings.length);
  const doubt = mayList && ofParts.steps.length === 0 ? doubtOf(prints.fleet) : undefined;
  const inherited = all.filter((holding) => isInherited(holding) && !isMarked(holding));
  const obstacle = doubt ?? inherited.map(doubtAboutHeir).find(Boolean);
  const match = await withoutOthersVms(survey, shared.match(member));
  const strayFound = !isDeepStrictEqual(match.stray, member.incarnation.stray);
  return {
    ...report,
    strayFound,
    held,
    steps: [
      ...holds,
      ...gapSteps(gaps, member),
      ...(held ? standingFinalizers(member.spec) : []).map((finalizer) => ({
        resource: member.key,
        finalizer,
      })),
      ...ofParts.steps,
      ...(ofRoutes?.steps ?? []),
      ...(obstacle ? [{ resource: member.key, obstacle }] : []),
    ],
    leftovers: [...(doubt ? [] : report.leftovers), ...(ofRoutes?.leftovers ?? [])],
    learnt: {
      ...match,
      passedOn: inherited.length > 0 || undefined,
      hadGaps: gaps.length > 0 || undefined,
      ...(ofRoutes && { vmsGoneAt: ofRoutes.vmsGoneAt }),
      // The VMs that were found gone were looked for in the wrong place.
      ...(strayFound && { vmsGoneAt: undefined }),
    },
  };
}
