// What Kubernetes and other teams do to VMs and routes while clusterwake works.
import type { VmOptions } from "../../local/compute/world.js";
import { sleep } from "../../shared/runtime/clock.js";
import type { StepOf } from "./history.js";
import { claims, type Life } from "./model.js";
import type { Node, Stage } from "./stage.js";
import { killTenant } from "./tenants.js";
import { isSameSet, picked, projectOf } from "./words.js";

export const ZONES = ["europe-west1-b", "europe-west1-c"];

const vmPath = ({ project, zone = ZONES[0], name }: VmOptions) =>
  `projects/${project}/zones/${zone}/instances/${name}`;

export function createNodes(stage: Stage, sweep: (project: string) => void) {
  const { cloud, clock, counts, model, nodes, births, deaths, vmTags, groups } = stage;
  const foreignVms: VmOptions[] = [];

  function addRoute(host: string, fields: Parameters<typeof cloud.addRoute>[1]) {
    const route = cloud.addRoute(host, { description: "k8s-node-route", ...fields });
    stage.routeMadeAt.set(route.id, clock.now());
    return route;
  }

  function start(vm: VmOptions) {
    cloud.addVm(vm);
    births.set(vmPath(vm), clock.now());
    vmTags.set(vmPath(vm), [...(vmTags.get(vmPath(vm)) ?? []), ...(vm.tags ?? [])]);
  }

  function add(life: Life) {
    const { project, host, network, tags, prefixes, podCidrs } = life.last;
    const index = nodes.length + 1;
    const range = podCidrs[index % podCidrs.length];
    const destRange = range.includes(":")
      ? `fd00:25:0:${index}::/64`
      : range.replace(/0\.0\/\d+$/, `${(index * 50) % (range.endsWith("/17") ? 128 : 256)}.0/24`);
    const vm = { project, zone: ZONES[index % 2], name: `node-${index}`, network, tags };
    start(vm);
    const name = `${prefixes[index % prefixes.length]}-${clock.uuid()}`;
    const route = addRoute(host, { name, network, destRange, nextHopInstance: vmPath(vm) });
    const node = { ...vm, life, host, route, path: vmPath(vm) };
    nodes.push(node);
    return node;
  }

  function kill(vm: VmOptions) {
    if (!cloud.vm(vm)) return;
    cloud.killVm(vm);
    deaths.set(vmPath(vm), { first: deaths.get(vmPath(vm))?.first ?? clock.now(), last: clock.now() });
  }

  function revive(node: Node) {
    if (cloud.vm(node)) return;
    counts["VMs returned"]++;
    start(node);
  }

  // Each step resolves when whatever it began is over.
  const steps = {
    async vm({ pick, what }: StepOf<"vm">) {
      // Kubernetes takes a while to make a route again, by when the old one may have been deleted.
      if (what === "gets its route back") await sleep(clock, 200_000);
      const hasNoRoute = ({ host, route }: Node) => !cloud.route(host, route.name);
      const isDead = (node: Node) => !cloud.vm(node);
      const node = picked(
        nodes.filter((one) =>
          what === "gets its route back" ? hasNoRoute(one) : isDead(one) === (what === "returns"),
        ),
        pick,
      );
      if (!node) return;
      if (what === "stops") cloud.stopVm(node);
      else if (what === "returns") revive(node);
      else if (what === "gets its route back") {
        counts["routes returned"]++;
        const { name, network, destRange, nextHopInstance } = node.route;
        if (pick % 2) revive(node);
        addRoute(node.host, { name, network, destRange, nextHopInstance });
      } else kill(node);
      if (what !== "blinks") return;
      // The worst case: one sweep starts the grace period, and another ends it while the warning is out of date.
      await sleep(clock, stage.history.warningLagMs);
      sweep(node.host);
      await sleep(clock, stage.history.graceSeconds * 1000 * (pick % 3 ? 1.1 : 0.5) + pick * 20);
      revive(node);
      sweep(node.host);
    },

    async "foreign VM"({ pick, what }: StepOf<"foreign VM">) {
      const { project, host, network, tags } = (picked(model.lives, pick) as Life).last;
      const dead = picked(
        nodes.filter((node) => !cloud.vm(node)),
        pick,
      );
      const name = `stranger-${foreignVms.length}`;
      const vm = {
        "has the tags": { project, zone: ZONES[1], name, network, tags },
        "has the tags in the host project": { project: host, name, network, tags },
        "takes a node's name": dead && { ...dead, tags: ["database"] },
      }[what];
      if (!vm) return;
      counts["foreign VMs"]++;
      foreignVms.push(vm);
      start(vm);
    },

    async "managed group"({ pick, size }: StepOf<"managed group">) {
      const life = picked(model.lives, pick) as Life;
      const { project, network, tags } = life.last;
      const name = `pool-${stage.touchedAt.size}`;
      const [path, template, , ...vms] = cloud.addManagedGroup({ project, network, tags, size, name });
      for (const vm of vms) cloud.removeResource(vm);
      counts["managed groups"]++;
      groups.set(path, { life, tags, size });
      life.groupMadeAt = clock.now();
      for (const made of [path, template]) stage.touchedAt.set(made, clock.now());
    },

    async "foreign route"({ network, what, pick }: StepOf<"foreign route">) {
      counts["foreign routes and rules"]++;
      const host = projectOf(network);
      const base = {
        name: `kubernetes-${clock.uuid()}`,
        network,
        destRange: "172.25.7.0/24",
        nextHopInstance: vmPath({ project: host, name: "appliance" }),
      };
      const victim = picked(
        nodes.filter((node) => node.host === host),
        pick,
      );
      const differences = {
        "by hand": { description: "to the VPN appliance" },
        gke: { name: `gke-${clock.uuid()}` },
        "other range": { destRange: "172.24.0.0/15" },
        "other prefix": { name: `shop-eu-${clock.uuid()}` },
        gateway: { nextHopInstance: undefined, nextHopIp: "10.0.0.9" },
        "takes a name": { name: victim?.route.name ?? base.name, description: "made again by hand" },
      };
      addRoute(host, { ...base, ...differences[what] });
    },
  };

  return {
    steps,
    add,
    kill,
    removeVmsOf(life: Life) {
      for (const node of nodes) if (node.life === life) kill(node);
      for (const tenant of stage.tenants) if (tenant.life === life) killTenant(stage, tenant);
    },

    /** Managed groups go. Ended clusters lose their VMs, and live ones those that their spec no longer describes. */
    removeOutdatedVms() {
      foreignVms.forEach(kill);
      for (const path of groups.keys()) cloud.removeResource(path);
      groups.clear();
      for (const tenant of stage.tenants) if (tenant.life?.ended) killTenant(stage, tenant);
      for (const node of nodes) {
        const { ended, last } = node.life;
        if (ended || !claims(last, node.route) || !isSameSet(last.tags, node.tags)) kill(node);
      }
    },
  };
}

export type Nodes = ReturnType<typeof createNodes>;
