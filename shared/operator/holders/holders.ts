import { join } from "shlex";
import { claimantKeys } from "../../clusters/claims.js";
import { checkAllowed } from "../../engine/events/record-event.js";
import { messageOf } from "../../errors.js";
import type { Footprint, Footprints } from "../../footprints/footprints.js";
import { described } from "../../kinds/controller-names.js";
import { type FirewallPolicy, firewallPolicies, HOLDER_KINDS, subnets, vms } from "../../kinds/holders.js";
import { deleteCommand } from "../../kinds/leftovers.js";
import { type ManagedGroup, managedGroups } from "../../kinds/managed-groups.js";
import { type NetworkRef, networkPath } from "../../names/links.js";
import { parseLink } from "../../ports/compute/refs.js";
import { SERVICE_PROJECTS } from "../../snapshot/census.js";
import type { Gap } from "../../snapshot/reader.js";
import { type Owner, ownerAmong, ownerOf } from "../planning/findings.js";
import { type Known, readKnown } from "../planning/open-host.js";
import { type Reach, reaching } from "../planning/reach.js";
import { findRegistry } from "../planning/registry.js";
import { anchorRemedies } from "./anchors.js";
import { type Held, type Peering, searchHolders } from "./search.js";
import { usersOf } from "./users.js";

export interface Holder extends Owner {
  resource: string;
  /** The collection in its path, or `peerings` for a peered network. */
  kind: string;
  reason: string;
  /** Absent when it is a VM, is in use, or goes with another holder. */
  remedy?: string;
}

export interface HolderReport {
  network: string;
  /** In an order in which their remedies work. */
  holders: Holder[];
  /** The listings that may hide more. */
  gaps: Gap[];
  /** The dead clusters that have a holder. */
  dead: string[];
  /** The host project and its service projects. */
  projects: string[];
  /** Why holders may lack their cluster's name. */
  warnings: string[];
}

const NOUNS = new Map(HOLDER_KINDS.map(({ name, noun }) => [name, noun]));

/** Nothing that goes wrong with Firestore stops the search. */
async function readRegistered(
  reach: Reach,
  hostProject: string,
  wanted: boolean,
): Promise<[Known, string[]]> {
  try {
    const known = await readKnown(
      reach,
      hostProject,
      wanted && "registry" in (await findRegistry(reach.services)),
    );
    return [known, known.fleet.unreadable];
  } catch (error) {
    return [await readKnown(reach, hostProject, false), [messageOf(error)]];
  }
}

interface Ownership extends Owner {
  footprint: Footprint | undefined;
  /** Its cluster may be alive. */
  living: boolean;
}

function ownershipOf({ path, nodeRoute }: Held, prints: Footprints): Ownership {
  const holding = prints.at(path);
  const footprint = holding ? holding.footprint : prints.footprintOf(nodeRoute ?? path);
  const claim = nodeRoute && prints.claimOf(nodeRoute);
  const registered = footprint?.registered.map(({ key }) => key) ?? [];
  const keys =
    claim?.claimed && (nodeRoute?.dead || registered.length === 0) ? claimantKeys(claim, 2) : registered;
  const living =
    footprint?.state === "live" ||
    footprint?.state === "stopped" ||
    claim?.alive ||
    holding?.owners.some(({ state }) => state === "alive");
  return {
    ...(holding ? ownerOf(holding) : ownerAmong(keys, footprint)),
    footprint,
    living: Boolean(living),
  };
}

function reasonOf({ kind, held, resource }: Held, network: string): string {
  const { collection = "", name } = parseLink(held) ?? {};
  const { service } = described(resource.description);
  const what = service?.includes("/") ? `${kind.noun} of Service ${service}` : kind.noun;
  return held === network ? `${what} on the network` : `${what} that uses ${NOUNS.get(collection)} ${name}`;
}

/** A policy may serve other networks, so only its association with this one is removed. */
function policyRemedy({ ref, resource }: Held, network: string): string {
  const { associations = [] }: FirewallPolicy = resource;
  const association = associations.find(
    ({ attachmentTarget }) => parseLink(attachmentTarget)?.path === network,
  );
  const [, region] = ref.scope.split("/");
  return join([
    ...["gcloud", "compute", firewallPolicies.gcloud, "associations", "delete"],
    `--name=${association?.name}`,
    `--firewall-policy=${ref.name}`,
    `--project=${ref.project}`,
    region ? `--firewall-policy-region=${region}` : "--global-firewall-policy",
    "--quiet",
  ]);
}

/** One in consensus mode can be deleted only once both sides have asked for that. */
function peeringHolder(peering: Peering, { project, name }: NetworkRef, user: string | undefined): Holder {
  const command = (verb: string): string =>
    join([
      ...["gcloud", "compute", "networks", "peerings", verb, peering.name ?? ""],
      ...[`--network=${name}`, `--project=${project}`, "--quiet"],
    ]);
  const byConsensus = (peering.connectionStatus ?? peering).updateStrategy === "CONSENSUS";
  const what = `network that is peered with it as ${peering.name}`;
  return {
    resource: parseLink(peering.network)?.path ?? peering.network ?? "",
    kind: "peerings",
    ...advice(
      byConsensus ? `${what}, by consensus, so its side must request the deletion too` : what,
      user,
      byConsensus ? `${command("request-delete")} && ${command("delete")}` : command("delete"),
    ),
  };
}

function advice(what: string, user: string | undefined, remedy: string): Pick<Holder, "reason" | "remedy"> {
  return user ? { reason: `${what}; used by ${user}` } : { reason: what, remedy };
}

/** Says which managed group a VM or an instance group goes with. A VM is named after its group, with four more characters. */
function managersIn(found: Held[]): (holder: Held) => Held | undefined {
  const managers = new Map<string | undefined, Held>();
  for (const manager of found.filter(({ kind }) => kind === managedGroups)) {
    const { instanceGroup, baseInstanceName }: ManagedGroup = manager.resource;
    managers
      .set(parseLink(instanceGroup)?.path, manager)
      .set(`${manager.ref.project} ${baseInstanceName}`, manager);
  }
  return ({ kind, ref, path }) =>
    managers.get(kind === vms ? `${ref.project} ${/^(.+)-\w{4}$/.exec(ref.name)?.[1] ?? ""}` : path);
}

/** Reads Compute, and Firestore if it can. It writes to neither. */
export async function findHolders(
  reach: Reach,
  ref: NetworkRef,
  withoutFirestore: boolean,
): Promise<HolderReport> {
  const network = networkPath(ref);
  checkAllowed(reaching(reach, [ref.project]).settings, "--project", ref.project);
  const [known, warnings] = await readRegistered(reach, ref.project, !withoutFirestore);
  const {
    network: { peerings = [] },
    found,
    gaps,
    host: { prints },
  } = await searchHolders(reach, known, ref);
  const managerOf = managersIn(found);
  const { users, anyVm } = usersOf(found, {
    items: prints.snapshot.items,
    vmsUnlisted: gaps.some(({ collection }) => collection === vms.name || collection === SERVICE_PROJECTS),
    livingOwnerOf(holder) {
      const { cluster, discovered, living } = ownershipOf(holder, prints);
      const name = cluster ?? discovered;
      return living ? (name ? `cluster ${name}` : "a live cluster") : undefined;
    },
  });
  const remedyOf = anchorRemedies(
    prints,
    new Set(found.flatMap(({ path }) => (users.has(path) ? [] : path))),
  );
  // A rule that a cluster's Services share comes after theirs, as its parts come after theirs.
  const rank = ({ kind, path }: Held): number =>
    kind === subnets ? 2 : Number(prints.at(path)?.sort === "anchor" && !prints.at(path)?.service);
  const dead = new Set<string>();
  const holders = found
    .toSorted((one, other) => rank(one) - rank(other))
    .map((holder): Holder => {
      const { path, kind } = holder;
      const manager = managerOf(holder);
      const { footprint, living, ...owner } = ownershipOf((kind !== vms && manager) || holder, prints);
      if (footprint?.state === "dead" && footprint.manager !== "gke") dead.add(footprint.name);
      const row = { resource: path, kind: kind.name, ...owner };
      const what = reasonOf(holder, network);
      if (manager)
        return { ...row, reason: `${what}; it goes with ${managedGroups.noun} ${manager.ref.name}` };
      if (kind === vms) return { ...row, reason: what };
      const command =
        kind === firewallPolicies ? policyRemedy(holder, network) : deleteCommand(kind, holder.ref);
      const { first = [], staying } = users.has(path) ? {} : remedyOf(path);
      if (staying) return { ...row, reason: `${what}; it must stay, since ${staying}` };
      return { ...row, ...advice(what, users.get(path), [...first, command].join(" && ")) };
    });
  return {
    network,
    holders: [...peerings.map((peering) => peeringHolder(peering, ref, anyVm)), ...holders],
    gaps,
    dead: [...dead].sort(),
    projects: prints.snapshot.projects,
    warnings,
  };
}
