// The judge alone: the simulator only supplies snapshots, and nothing is ever deleted.
import type { ServiceOptions } from "../../local/compute/builders/site.js";
import { fleetOf } from "../../shared/clusters/fleet.js";
import { footprintsOf } from "../../shared/footprints/footprints.js";
import type { Remembered } from "../../shared/footprints/ties.js";
import { type Finding, judge, type Policy } from "../../shared/judge/judge.js";
import { teardownPolicy } from "../../shared/judge/teardown.js";
import { createCaller } from "../../shared/ports/compute/caller.js";
import { observe } from "../../shared/snapshot/snapshot.js";
import { createWorld, PROJECT, shop } from "../support/world.js";

export const TAG = "kubernetes-cluster-shop";
export const HERE = `projects/${PROJECT}`;
export const REGION = `${HERE}/regions/europe-west1`;
export const OPTED_IN = { cleanup: { loadBalancers: true } };
export const ofKind = (paths: string[], collection: string) =>
  paths.filter((path) => path.includes(`/${collection}/`));

/** The record that a creation leaves. It is made in another world, so that this one has no marked rules. */
export async function registered(fields: object = {}) {
  const event = { ...shop, ...fields };
  const elsewhere = createWorld();
  await elsewhere.create(event);
  return elsewhere.cluster(event.name);
}

/** The same, after its deletion and before its teardown. */
export async function ended(fields: object = {}) {
  const record = await registered(fields);
  return { ...record, deletedAt: record.current.createdAt };
}

/** The VMs w1 and w2 have run with shop's tag, and are gone. */
export function createScene() {
  const { cloud, clock, services } = createWorld();
  cloud.addSubnetwork({ project: PROJECT, region: "europe-west1", name: "nodes", network: "vpc-a" });
  const place = { project: PROJECT, network: "vpc-a", tags: [TAG] };
  const nodes = ["w1", "w2"].map((name) => cloud.addVm({ ...place, name }));
  for (const node of nodes) cloud.killVm(node);
  let serial = 0;

  async function look(records = [], remembered?: Remembered) {
    const reader = { compute: createCaller(services), clock };
    const snapshot = await clock.run(observe(reader, PROJECT, { projects: [PROJECT] }));
    return footprintsOf(snapshot, fleetOf(records), remembered);
  }

  return {
    cloud,
    place,
    look,
    wait: (ms: number) => clock.advance(ms),
    addVm: (name: string, fields: object = {}) => cloud.addVm({ ...place, name, ...fields }),
    addService: (options: Partial<ServiceOptions> = {}) =>
      cloud.addService({ ...place, nodes, name: `shop/web-${++serial}`, flavour: "external", ...options }),
    addRule(name: string, fields: object = {}) {
      const rule = { name, network: "vpc-a", allowed: [{ IPProtocol: "tcp" }], targetTags: [TAG], ...fields };
      cloud.addFirewall(PROJECT, rule);
      return `${HERE}/global/firewalls/${name}`;
    },
    /** Everything in the project, under an operator's policy. */
    async judgeAll(policy: Policy, records = []) {
      const prints = await look(records);
      return judge(prints, prints.holdings, policy);
    },
    /** What the first record's cluster is among the owners of, under its teardown's policy. */
    async judgeTeardown(records, { everywhere = true, remembered = undefined } = {}) {
      const prints = await look(records, remembered);
      const [member] = prints.fleet.members;
      prints.snapshot.census.everywhere = everywhere;
      const policy = teardownPolicy(prints, { member, isOwnRule: () => false, refusalOf: () => undefined });
      return judge(prints, prints.ownedBy(member), policy);
    },
  };
}

export type Scene = ReturnType<typeof createScene>;

/** The verdicts that these paths got, each once. `none` stands for no finding. */
export function verdictsOn(paths: string[], findings: Finding[]) {
  const verdicts = paths.map((path) => findings.find((each) => each.path === path)?.verdict ?? "none");
  return [...new Set(verdicts)].sort().join();
}
