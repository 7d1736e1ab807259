// What controllers make for Services, and what users and other tools then do to it.
import type { StepOf } from "./history.js";
import type { Life } from "./model.js";
import type { Anchor, Service, Stage } from "./stage.js";
import { HIDDEN_PROJECT, NETWORKS } from "./steps.js";
import { nameOf, picked, projectOf } from "./words.js";

/** The cluster ID in the name of something that Services share. It may be empty. */
export function sharedIdOf(path: string) {
  const match = /^(?:k8s-(\w*)-node|k8s-(?:ig|fw-l7)(?:--(\w+))?$|k8s2-(\w+)-l4-shared)/.exec(nameOf(path));
  return match ? (match[1] ?? match[2] ?? match[3] ?? "") : undefined;
}

export const isShared = (path: string) => sharedIdOf(path) !== undefined;
const isRule = (path: string) => path.includes("/firewalls/");

export function serviceSteps({
  cloud,
  clock,
  counts,
  model,
  nodes,
  services,
  touchedAt,
  disks,
  history,
}: Stage) {
  const idOf = (life: Life) => `c${model.lives.indexOf(life)}`.padEnd(16, "e");

  function addForeign(path: string, fields: object) {
    cloud.addResource(path, fields);
    touchedAt.set(path, clock.now());
  }

  function meddle(service: Service, what: StepOf<"meddle">["what"], pick: number) {
    const { life, project, parts, rules } = service;
    const partIn = (...collections: string[]) => {
      const path = parts.find((each) => collections.includes(each.split("/").at(-2) ?? ""));
      return path ? cloud.resource(path) : undefined;
    };
    const region = `projects/${project}/regions/europe-west1`;
    const name = `by-hand-${touchedAt.size}`;
    const own = rules.map(({ path }) => path).filter((path) => !isShared(path) && cloud.resource(path));
    const [frontEnd, address, group, backend] = [
      partIn("forwardingRules"),
      partIn("addresses"),
      partIn("instanceGroups", "networkEndpointGroups"),
      partIn("targetPools", "backendServices"),
    ];

    if (what === "removes the rules") {
      counts["Services whose rules another tool removed"]++;
      for (const { path } of rules) cloud.removeResource(path);
      for (const rule of services.flatMap((each) => each.rules))
        if (rules.some(({ path }) => path === rule.path)) rule.removedAt ??= clock.now();
    } else if (what === "removes the Service") {
      for (const path of [...parts, ...own]) if (!isShared(path)) cloud.removeResource(path);
    } else if (what === "retargets a rule" && own.length > 0) {
      const path = picked(own, pick) as string;
      cloud.editFirewall(projectOf(path), nameOf(path), { targetTags: ["database"] });
      touchedAt.set(path, clock.now());
      service.disturbed = true;
    } else if (what === "reserves its IP" && frontEnd) {
      counts["users' own addresses"]++;
      addForeign(`${region}/addresses/${name}`, { address: frontEnd.IPAddress });
    } else if (what === "reuses its address" && address) {
      counts["users' own addresses"]++;
      if (frontEnd) cloud.removeResource(frontEnd.selfLink);
      addForeign(`${region}/forwardingRules/${name}`, { IPAddress: address.address });
      service.disturbed = true;
    } else if (what === "builds on its group" && group) {
      counts["users' own backends and forwarding rules"]++;
      addForeign(`${region}/backendServices/${name}`, { backends: [{ group: group.selfLink }] });
      service.disturbed ||= !isShared(group.selfLink);
    } else if (what === "forwards to its backend" && backend) {
      counts["users' own backends and forwarding rules"]++;
      const field = backend.selfLink.includes("/targetPools/") ? "target" : "backendService";
      addForeign(`${region}/forwardingRules/${name}`, { [field]: backend.selfLink });
      service.disturbed = true;
    } else if (what === "adds a disk") {
      const path = cloud.addDisk({ project, name, labels: { "k8s-io-cluster-name": life.last.name } });
      disks.set(path, `${project}/${life.last.name}`);
      touchedAt.set(path, clock.now());
    }
  }

  return {
    async service({ pick, flavour, local, ipv6, withAddress, stopsAfter, ...step }: StepOf<"service">) {
      const life = picked(model.lives, pick) as Life;
      const { network } = life.last;
      const hidden = step.where === "hidden project" && history.hasHiddenProject && network === NETWORKS[0];
      const project = hidden ? HIDDEN_PROJECT : life.last.project;
      const tags = step.where === "on wider tags" ? [...life.last.tags, "database"] : life.last.tags;
      const clusterId = { own: idOf(life), copied: idOf(model.lives[0]), empty: "" }[step.clusterId];
      const members = nodes.filter((node) => node.life === life && !hidden);
      const made = cloud.addService({
        ...{ project, network, tags, flavour, local, ipv6, withAddress, clusterId },
        withoutRules: step.withoutRules,
        name: `shop/web-${services.length}`,
        systemUid: clusterId || idOf(life),
        region: "europe-west1",
        nodes: members,
      });
      const unmade = made.splice(stopsAfter ?? made.length);
      for (const path of unmade) cloud.removeResource(path);

      const madeAt = clock.now();
      for (const path of made) touchedAt.set(path, madeAt);
      const rules = made.filter(isRule).map((path) => ({ path, network, tags, madeAt }));
      const parts = made.filter((path) => !isRule(path));
      const isIngress = flavour === "ingress";
      services.push({ life, project, clusterId, isIngress, madeAt, parts, rules, members });
      if (step.withoutRules) counts["Services with no rule"]++;
      counts[`${flavour} Services`]++;
      if (unmade.length > 0) counts["half-made Services"]++;
      if (hidden) counts["Services in a hidden project"]++;
      if (clusterId && clusterId !== idOf(life)) counts["Services with a copied cluster ID"]++;
    },

    async meddle({ pick, what }: StepOf<"meddle">) {
      const service = picked(services, pick);
      if (service) meddle(service, what, pick);
    },
  };
}

/** The rules, present or gone, that tie a part to some tags. */
export function anchorsOf({ services }: Stage, path: string): Anchor[] {
  const id = sharedIdOf(path);
  if (id === undefined) {
    const { rules = [] } = services.find(({ parts }) => parts.includes(path)) ?? {};
    return rules.filter((rule) => !isShared(rule.path));
  }
  return id ? services.flatMap(({ rules }) => rules.filter((rule) => rule.path.includes(id))) : [];
}
