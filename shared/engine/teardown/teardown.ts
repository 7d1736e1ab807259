// What one incarnation's teardown deletes, waits for and lists. The judge decides; this puts it in the record's terms.
import { type Obstacle, obstacleOf } from "../../clusters/blockers.js";
import { LOAD_BALANCERS_FINALIZER, ROUTES_FINALIZER, standingFinalizers } from "../../clusters/finalizers.js";
import { doubtOf, type Fleet, type Member } from "../../clusters/fleet.js";
import type { Incarnation } from "../../clusters/record.js";
import { nameAll, SERVICE_PROJECTS } from "../../judge/census.js";
import type { Footprints, Holding } from "../../judge/footprints.js";
import { hidesOccupants, matcher, occupantsOf } from "../../judge/occupancy.js";
import { type Gap, perReader } from "../../judge/reader.js";
import { suspectsOf } from "../../judge/unattributed.js";
import { firewalls } from "../../kinds/firewalls.js";
import { routes } from "../../kinds/routes.js";
import { sortedSet } from "../../runtime/collections.js";
import { withAllNeighbours, withoutOthersVms } from "../other-hosts.js";
import { sharersIn } from "../recall.js";
import type { Case, Step } from "../step.js";
import { deepLook, type Survey } from "../survey.js";
import type { Confirmation } from "../write/change.js";
import { freshCensus } from "../write/removal.js";
import { partSteps } from "./parts.js";
import { type Report, reportOn } from "./report.js";
import { routeSteps } from "./routes.js";

export interface Teardown extends Report {
  steps: Step[];
  /** What its incarnation is to remember. */
  learnt: Partial<Incarnation>;
  /** It is occupied, or may be, so none of its rules may go. */
  held: boolean;
  /** The last check that it is not. */
  confirmVacant(): Promise<Confirmation>;
}

/** The last of the clusters that share a tag cleans up for all, wherever their VMs ran. */
const extentOf = perReader((_survey: Survey, fleet: Fleet) => {
  const ending = fleet.members.filter(({ state }) => state === "deleting");
  const uses = new Set(
    ending.flatMap(({ spec }) => spec.nodeTags.map((tag) => fleet.useOf(spec.network, tag))),
  );
  return { projects: sortedSet([...uses].flatMap(({ members }) => members.map(({ project }) => project))) };
});

const recallFor = perReader((survey: Survey, prints: Footprints) =>
  survey.recall(prints.snapshot.hostProject, sharersIn(prints)),
);

/** The deep look that a host project's teardowns share, with every archived cluster that has a say in it. */
export async function lookForTeardowns(survey: Survey, hostProject: string): Promise<Footprints> {
  const fleet = await survey.fleet(hostProject);
  const prints = await deepLook(survey, hostProject, fleet, extentOf(survey, fleet));
  await recallFor(survey, prints);
  return (await survey.fleet(hostProject)) === fleet ? prints : lookForTeardowns(survey, hostProject);
}

/** What all the teardowns of one look work out alike, once. */
const sharedBy = perReader((_survey: Survey, prints: Footprints) => ({
  match: matcher(prints),
  suspects: suspectsOf(prints),
}));

/** The listings that matter to this cluster. When even its rules cannot be listed, that is all there is to say. */
function gapsOf(gaps: Gap[], member: Member): Gap[] {
  const ofHost = gaps.filter(({ collection }) => collection === routes.name || collection === firewalls.name);
  if (ofHost.some(({ collection }) => collection === firewalls.name)) return ofHost;
  return gaps.filter(
    (gap) => ofHost.includes(gap) || (gap.project === member.project && gap.collection !== SERVICE_PROJECTS),
  );
}

function occupiedBy(occupants: { path: string }[]): Obstacle {
  const vms = occupants.filter(({ path }) => path.includes("/instances/"));
  const message =
    vms.length > 0
      ? `The cluster still has ${nameAll(vms)}, so only its dead routes are deleted. The rest goes once it has no VM.`
      : `The ${nameAll(occupants, "managed group")} would make VMs for the cluster, so only its dead routes are deleted.`;
  return { reason: "vm-exists", message };
}

function hidesVacancy(gap: Gap, member: Member): boolean {
  return hidesOccupants(gap, member) || gap.collection === firewalls.name;
}

/** A cluster that opted in to its load balancers' deletion waits for every listing. Any other leaves most unchecked. */
function gapSteps(gaps: Gap[], member: Member): Step[] {
  const standing = standingFinalizers(member.spec);
  return gaps.flatMap((gap) => {
    const needed = gap.collection === routes.name ? ROUTES_FINALIZER : LOAD_BALANCERS_FINALIZER;
    const finalizer = standing.find((name) => name === needed);
    const waits = finalizer || needed === ROUTES_FINALIZER || hidesVacancy(gap, member);
    return waits ? { resource: gap.listing, obstacle: obstacleOf(gap.error), finalizer } : [];
  });
}

async function confirmVacant(survey: Survey, prints: Footprints, member: Member): Promise<Confirmation> {
  const census = await freshCensus(survey, prints.snapshot);
  const gap = census.gaps.find((each) => hidesOccupants(each, member));
  const occupants = occupantsOf(member, prints, census, []);
  return gap ? obstacleOf(gap.error) : occupants.length > 0 ? occupiedBy(occupants) : {};
}

/** `taken` has the resources that something else answers for: the cluster's own rules, or a newer incarnation. */
export async function assessTeardown(
  subject: Case,
  prints: Footprints,
  member: Member,
  taken: Set<string>,
): Promise<Teardown> {
  const { survey } = subject;
  const { fleet, snapshot } = prints;
  const shared = sharedBy(survey, prints);
  const occupants = occupantsOf(member, prints, snapshot.census, snapshot.groups);
  const gaps = gapsOf(snapshot.gaps, member);
  const held = occupants.length > 0 || gaps.some((gap) => hidesVacancy(gap, member));
  const hasRoutes = !gaps.some(({ collection }) => collection === routes.name);
  const ofRoutes = hasRoutes ? await routeSteps(survey, prints, member, held) : undefined;

  const isInherited = ({ owners }: Holding): boolean => owners.some(({ state }) => state === "alive");
  const isItsAffair = (holding: Holding): boolean =>
    !holding.items.some(({ path }) => taken.has(path)) && !isInherited(holding);
  const passedOn = prints
    .ownedBy(member)
    .some((holding) => isInherited(holding) && holding.ties[0]?.by !== "mark");
  const owned = held ? [] : prints.ownedBy(member).filter(isItsAffair);
  for (const { path } of owned.flatMap(({ items }) => items)) taken.add(path);
  const ofParts = partSteps(subject, prints, member, owned);
  const suspects = held ? undefined : await withAllNeighbours(survey, member, shared.suspects(member));
  const report = reportOn(prints, member, ofParts.staying, suspects, gaps);
  // With nothing to delete it still waits: what it would list may be an unread cluster's.
  const doubt = report.leftovers.length > 0 && ofParts.steps.length === 0 ? doubtOf(fleet) : undefined;
  return {
    ...report,
    steps: [
      ...occupants.slice(0, 1).map(({ path }) => ({ resource: path, obstacle: occupiedBy(occupants) })),
      ...gapSteps(gaps, member),
      ...(held
        ? standingFinalizers(member.spec).map((finalizer) => ({ resource: member.key, finalizer }))
        : []),
      ...ofParts.steps,
      ...(ofRoutes?.steps ?? []),
      ...(doubt ? [{ resource: member.key, obstacle: doubt }] : []),
    ],
    leftovers: [...(doubt ? [] : report.leftovers), ...(ofRoutes?.leftovers ?? [])],
    learnt: {
      ...(await withoutOthersVms(survey, shared.match(member))),
      passedOn: passedOn || undefined,
      ...(ofRoutes && { vmsGoneAt: ofRoutes.vmsGoneAt }),
    },
    held,
    confirmVacant: () => confirmVacant(survey, prints, member),
  };
}
