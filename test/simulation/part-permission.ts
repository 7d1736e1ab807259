// Invariants 1 and 5 for the parts of load balancers.
import type { Firewall } from "../../shared/ports/compute/api.js";
import type { Knowledge } from "./knowledge.js";
import { checkVacant } from "./occupancy.js";
import { anchorsOf, isShared } from "./services.js";
import type { Anchor, Service, Stage } from "./stage.js";
import { ownersOf, sharerObjection, type Targets, vmInTheWay } from "./tag-permission.js";
import { nameOf, pathOf, projectOf } from "./words.js";

/** The paths that a resource links to, whatever the field. */
function linksIn(resource: object | undefined): string[] {
  const { selfLink: _self, users: _users, ...fields } = { ...resource } as Record<string, unknown>;
  return JSON.stringify(fields).match(/projects\/[^"]+/g) ?? [];
}

const isAddress = (path: string) => path.includes("/addresses/");

/** What would lose its traffic. An address that a user keeps holds back only itself, as a shared part does. */
export function userOf({ cloud, services }: Stage, knowledge: Knowledge, path: string, service: Service) {
  const own = service.parts.filter((part) => !isShared(part));
  const chain = isShared(path) || isAddress(path) ? [path] : own.filter((part) => !isAddress(part));
  const isMadeByHand = (other: string) => !services.some(({ parts }) => parts.includes(other));
  const stranger = cloud
    .resources(projectOf(path))
    .filter(({ selfLink }) => isMadeByHand(pathOf(selfLink)) && knowledge.knowsResource(pathOf(selfLink)))
    .find((other) => linksIn(other).some((link) => chain.includes(link) && cloud.resource(link)));
  if (stranger) return stranger.name;

  const { users = [] } = (cloud.resource(path) ?? {}) as { users?: string[] };
  const holder = users.map(pathOf).find(knowledge.knowsResource);
  if (holder) return nameOf(holder);
  const members = [path, ...chain].flatMap((part) => linksIn(cloud.resource(part)));
  const member = members.find(
    (link) => link.includes("/instances/") && cloud.resource(link) && knowledge.knowsVm(link),
  );
  return member && nameOf(member);
}

/** A part that serves VMs is tied to any one of their tags. A shared part serves those of every Service with its ID. */
function membersOf({ services }: Stage, service: Service): Targets[] {
  const isServed = (other: Service) =>
    other !== service && other.project === service.project && other.clusterId === service.clusterId;
  // Its own come first, since a copied ID may bring in those of another network.
  return [service, ...services.filter(isServed)]
    .flatMap(({ members }) => members)
    .flatMap(({ life, tags = [] }) =>
      tags.map((tag) => ({ network: life.last.network, tags: [tag], madeAt: service.madeAt })),
    );
}

export function checkPartDeletion(stage: Stage, knowledge: Knowledge, path: string, actor: string) {
  const { cloud, services, fail } = stage;
  const refuse = (why: string) => fail("foreign", `deleted ${path} for ${actor} ${why}`);
  const service = services.findLast(({ parts }) => parts.includes(path));
  if (!service || service.isIngress) return refuse("which no Service made");

  const anchors = anchorsOf(stage, path);
  const targetsOthers = (rule: Anchor) =>
    knowledge.knowsEvidence(rule.path) &&
    (cloud.resource(rule.path) as Firewall)?.targetTags?.join() === "database";
  if (!isShared(path) && anchors.some(targetsOthers)) return refuse("whose rule now targets others");

  const proofs = [...anchors, ...membersOf(stage, service)].flatMap((anchor) =>
    ownersOf(stage, actor, anchor).flatMap((owner) => (owner.cleanLoadBalancers ? [{ anchor, owner }] : [])),
  );
  if (proofs.length === 0) return refuse("which nothing proves to be that of a cluster that opted in");
  checkVacant(stage, knowledge, path, actor, proofs[0].anchor.network);
  const vetoes = proofs.map(({ anchor }) =>
    sharerObjection(stage, knowledge, anchor, ({ cleanup }) => cleanup?.loadBalancers),
  );
  if (vetoes.every(Boolean)) return refuse(`${vetoes[0]}`);

  const vms = proofs.map(({ anchor, owner }) => vmInTheWay(stage, knowledge, owner, anchor));
  if (vms.every(Boolean)) fail("in use", `${path} was deleted while ${vms[0]} had the tags of ${actor}`);
  const user = userOf(stage, knowledge, path, service);
  if (user) fail("in use", `${path} was deleted while ${user} used it`);
}
