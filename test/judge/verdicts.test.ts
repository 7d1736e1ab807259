import { describe, expect, it } from "vitest";
import { cleanupPolicy, UNOWNED } from "../../shared/judge/operator-policies.js";
import { PROJECT } from "../support/world.js";
import {
  createScene,
  ended,
  HERE,
  OPTED_IN,
  ofKind,
  REGION,
  registered,
  type Scene,
  TAG,
  verdictsOn,
} from "./scene.js";

const CLEANUP = cleanupPolicy({ assumeDead: [], disks: false });
const withoutRules = (paths: string[]) => paths.filter((path) => !path.includes("/firewalls/"));
const OPERATORS = [
  ["apply", UNOWNED],
  ["cleanup", CLEANUP],
] as const;

function addApiServer({ cloud }: Scene) {
  const [rule, pool] = ["forwardingRules", "targetPools"].map((kind) => `${REGION}/${kind}/api-shop`);
  cloud.addResource(pool);
  cloud.addResource(rule, { target: pool, labels: { "k8s-io-cluster-name": "shop" } });
  return [rule, pool];
}

function addNamedEndpoints(scene: Scene) {
  const [group] = ofKind(scene.addService({ flavour: "l4-internal" }), "networkEndpointGroups");
  const { description, network } = scene.cloud.resource(group);
  const path = `${HERE}/zones/europe-west1-b/networkEndpointGroups/gateway`;
  scene.cloud.addResource(path, { description, network, networkEndpointType: "GCE_VM_IP_PORT" });
  return [path];
}

const addVolume = ({ cloud }: Scene, fields: object = {}) => [
  cloud.addDisk({ project: PROJECT, name: "data", labels: { "k8s-io-cluster-name": "shop" }, ...fields }),
];

describe("what a dead cluster left", () => {
  const service = (options: object) => (scene: Scene) => withoutRules(scene.addService(options));
  // The verdicts of: a teardown, one with cleanLoadBalancerRules, one with cleanup.loadBalancers, apply, cleanup.
  const SORTS: [string, (scene: Scene) => string[], string][] = [
    ["an external Service", service({ withAddress: true }), "list list delete delete delete"],
    ["an internal Service", service({ flavour: "internal" }), "list list delete delete delete"],
    [
      "an instance group that only a link ties to it",
      (scene) => ofKind(scene.addService({ flavour: "internal", local: true }), "instanceGroups"),
      "list list list list delete",
    ],
    [
      "ingress-gce's dual-stack Service",
      service({ flavour: "l4-internal", ipv6: true, withAddress: true }),
      "list list delete delete delete",
    ],
    [
      "a Service's rules",
      (scene) => ofKind(scene.addService(), "firewalls"),
      "list delete delete delete delete",
    ],
    [
      "an Ingress, with its rule",
      (scene) => scene.addService({ flavour: "ingress" }),
      "list list list list delete",
    ],
    [
      "a check that has no cluster ID",
      (scene) => ofKind(scene.addService({ clusterId: "" }), "httpHealthChecks"),
      "list list list list list",
    ],
    ["an endpoint group that a user named", addNamedEndpoints, "list list list list delete"],
    ["its API server's load balancer", addApiServer, "list list list list delete"],
    [
      "a rule that a person made for its tag",
      (scene) => [scene.addRule("office")],
      "list list list list list",
    ],
    ["a volume with its label", addVolume, "list list list list list"],
  ];

  it.each(SORTS)("%s gets the verdict of whoever asks", async (_, add, expected) => {
    const scene = createScene();
    const paths = add(scene);
    // For an hour after its manager has made something, a cluster may be being built.
    await scene.wait(2 * 3_600_000);
    const findings = [];
    for (const fields of [{}, { firewall: { cleanLoadBalancerRules: true } }, OPTED_IN])
      findings.push(await scene.judgeTeardown([await ended(fields)]));
    for (const [, policy] of OPERATORS) findings.push(await scene.judgeAll(policy));
    expect(findings.map((each) => verdictsOn(paths, each)).join(" ")).toBe(expected);
  });

  it.each(SORTS)("%s is deleted by nobody while a stopped VM has the tag", async (_, add) => {
    const scene = createScene();
    scene.addService({ local: true });
    const paths = add(scene);
    scene.cloud.stopVm(scene.addVm("w3", { labels: { "k8s-io-cluster-name": "shop" } }));
    expect(verdictsOn(paths, await scene.judgeTeardown([await ended(OPTED_IN)]))).toMatch(
      /^(keep|wait|keep,wait)$/,
    );
    for (const [, policy] of OPERATORS) expect(verdictsOn(paths, await scene.judgeAll(policy))).toBe("keep");
  });

  it.each(SORTS)("%s is only listed when the cluster was only observed", async (_, add) => {
    const scene = createScene();
    const paths = add(scene);
    expect(verdictsOn(paths, await scene.judgeTeardown([await ended({ mode: "observe" })]))).toBe("list");
  });

  it.each(SORTS)("%s is kept from operators while its cluster is registered as live", async (_, add) => {
    const scene = createScene();
    const paths = add(scene);
    const records = [await registered()];
    for (const [, policy] of OPERATORS)
      expect(verdictsOn(paths, await scene.judgeAll(policy, records))).toBe("keep");
  });

  it.each([
    ["a detached volume", {}, "delete"],
    ["a volume that a stranger's VM has", { users: ["wiki"] }, "keep"],
    ["a volume with no label", { labels: undefined, description: "" }, "list"],
    ["GKE's volume", { labels: { "goog-gke-volume": "" } }, "keep"],
  ])("%s, when cleanup is to take disks: %s", async (_, fields, expected) => {
    const scene = createScene();
    scene.addVm("wiki", { tags: [] });
    const paths = addVolume(scene, fields);
    const findings = await scene.judgeAll(cleanupPolicy({ assumeDead: [], disks: true }));
    expect(verdictsOn(paths, findings)).toBe(expected);
  });
});

describe("a dead cluster's Service", () => {
  type Change = (scene: Scene, made: { rule: string; pool: string; anchor: string }) => unknown;
  function rewrite({ cloud }: Scene, path: string, fields: object) {
    const before = cloud.resource(path);
    cloud.removeResource(path);
    cloud.addResource(path, { ...before, ...fields });
  }

  // The verdicts on its forwarding rule and pool of: a teardown, apply, cleanup.
  it.each<[string, Change, string, RegExp]>([
    [
      "has a member that was made again without the tag",
      (scene) => scene.addVm("w1", { tags: [] }),
      "keep keep keep",
      /VM w1/,
    ],
    [
      "has a managed group that wants VMs",
      ({ cloud, place }) => {
        for (const path of ofKind(cloud.addManagedGroup({ ...place, name: "pool", size: 1 }), "instances"))
          cloud.removeResource(path);
      },
      "wait keep keep",
      /managed group pool/,
    ],
    [
      "has a managed group of size 0",
      ({ cloud, place }) => cloud.addManagedGroup({ ...place, name: "pool", size: 0 }),
      "delete keep keep",
      /managed group pool/,
    ],
    [
      "has its tag on a VM on another network",
      (scene) => scene.addVm("elsewhere", { network: "vpc-a2" }),
      "delete wait wait",
      /VM elsewhere/,
    ],
    [
      "has a pool that a person's forwarding rule uses",
      ({ cloud }, { pool }) => cloud.addResource(`${REGION}/forwardingRules/wiki`, { target: pool }),
      "keep keep keep",
      /forwardingRules\/wiki uses/,
    ],
    [
      "has a person's pool as its backup",
      (scene, { pool }) =>
        rewrite(scene, pool, { backupPool: scene.cloud.addResource(`${REGION}/targetPools/wiki`).selfLink }),
      "keep keep keep",
      /which Kubernetes did not make/,
    ],
    [
      "has a pool that describes another Service",
      (scene, { pool }) => rewrite(scene, pool, { description: '{"kubernetes.io/service-name":"wiki/web"}' }),
      "keep keep keep",
      /does not agree/,
    ],
    [
      "has a member in a project that was not listed",
      (scene, { pool }) => rewrite(scene, pool, { instances: ["projects/other/zones/z/instances/w9"] }),
      "keep keep keep",
      /could not be checked/,
    ],
    [
      "has a rule that was pointed at GKE's nodes",
      (scene, { anchor }) => rewrite(scene, anchor, { targetTags: ["gke-web-1a2b3c4d-node"] }),
      "none keep keep",
      /GKE's/,
    ],
    [
      "is in a project whose backend services cannot be listed",
      ({ cloud }) => cloud.inject({ method: "backendServices.aggregatedList", fail: "permission-denied" }),
      "wait keep keep",
      /backendServices could not be listed in full/,
    ],
  ])("that %s", async (_, change, expected, reason) => {
    const scene = createScene();
    const paths = scene.addService({ local: true });
    const [[rule], [pool]] = [ofKind(paths, "forwardingRules"), ofKind(paths, "targetPools")];
    const anchor = paths.find((path) => path.includes("/k8s-fw-"));
    scene.cloud.removeResource(paths.find((path) => path.endsWith("-http-hc")));
    change(scene, { rule, pool, anchor });
    const findings = [await scene.judgeTeardown([await ended(OPTED_IN)])];
    for (const [, policy] of OPERATORS) findings.push(await scene.judgeAll(policy));
    expect(findings.map((each) => verdictsOn([rule, pool, anchor], each)).join(" ")).toBe(expected);
    expect(findings[1].find(({ path }) => path === rule).reason).toMatch(reason);
  });

  it("keeps the check that it shares while another Service stays, and goes itself", async () => {
    const scene = createScene();
    const going = scene.addService();
    const staying = scene.addService({ nodes: [scene.addVm("wiki", { tags: [] })] });
    const findings = await scene.judgeTeardown([await ended(OPTED_IN)]);
    const verdicts = [
      ofKind(going, "targetPools"),
      ofKind(staying, "targetPools"),
      ofKind(going, "httpHealthChecks"),
    ];
    expect(verdicts.map((paths) => verdictsOn(paths, findings))).toEqual(["delete", "keep", "keep"]);
  });

  it("goes without its address, when another forwarding rule has taken that over", async () => {
    const scene = createScene();
    const paths = scene.addService({ withAddress: true });
    const [address] = ofKind(paths, "addresses");
    scene.cloud.removeResource(ofKind(paths, "forwardingRules")[0]);
    scene.cloud.addResource(`${REGION}/forwardingRules/wiki`, {
      IPAddress: scene.cloud.resource(address).address,
    });
    const findings = await scene.judgeTeardown([await ended(OPTED_IN)]);
    expect([[address], ofKind(paths, "targetPools")].map((some) => verdictsOn(some, findings))).toEqual([
      "keep",
      "delete",
    ]);
  });

  it.each([
    ["is live", () => registered({ name: "twin", nodeTags: [TAG] }), "keep"],
    ["has ended without opting in", () => ended({ name: "twin", nodeTags: [TAG] }), "keep"],
    ["has ended and opted in", () => ended({ name: "twin", nodeTags: [TAG], ...OPTED_IN }), "delete"],
    [
      "is live on another network",
      () => registered({ name: "twin", nodeTags: [TAG], network: "vpc-a2" }),
      "delete",
    ],
  ])("whose tag a cluster shares that %s", async (_, twin, expected) => {
    const scene = createScene();
    const paths = scene.addService();
    expect(verdictsOn(paths, await scene.judgeTeardown([await ended(OPTED_IN), await twin()]))).toBe(
      expected,
    );
  });

  describe("that never had a rule", () => {
    const network = `${HERE}/global/networks/vpc-a`;

    it.each([
      ["nothing", undefined, "none"],
      ["the cluster's VMs", [[TAG, "ssh"]], "delete"],
      ["the cluster's VMs and another's", [[TAG], ["wiki"]], "none"],
      ["VMs that had no tag", [[]], "none"],
    ])("and was seen holding %s", async (_, tags, expected) => {
      const scene = createScene();
      const paths = scene.addService({ withoutRules: true, local: true });
      const remembered = () => tags && { ties: [{ by: "vms", network, tags }] };
      const findings = await scene.judgeTeardown([await ended(OPTED_IN)], { remembered });
      expect(verdictsOn(paths, findings)).toBe(expected);
    });

    it.each([
      ["its own network", "vpc-a", ["vms"]],
      ["another network, through a group whose cluster ID was copied", "vpc-a2", []],
    ])("and sends traffic to a VM on %s", async (_, own, expected) => {
      const scene = createScene();
      const paths = scene.addService({ flavour: "internal", withoutRules: true, network: own, nodes: [] });
      const other = scene.addService({ flavour: "internal", withoutRules: true, nodes: [scene.addVm("w3")] });
      const [rule] = ofKind(paths, "forwardingRules");
      const [backend] = ofKind(paths, "backendServices");
      const [group] = ofKind(other, "instanceGroups");
      scene.cloud.resource(backend).backends = [{ group: scene.cloud.resource(group).selfLink }];
      const { ties } = (await scene.look()).at(rule);
      expect(ties.map(({ by }) => by).filter((by) => by !== "link")).toEqual(expected);
    });

    it("is unattributed, and no operator's to delete unasked", async () => {
      const scene = createScene();
      const paths = scene.addService({ withoutRules: true, local: true });
      const { unattributed } = await scene.look();
      expect(unattributed.flatMap(({ items }) => items.map(({ path }) => path)).sort()).toEqual(paths.sort());
      expect(verdictsOn(paths, await scene.judgeAll(UNOWNED))).toBe("list");
    });
  });

  it("leaves a rule whose load balancer may be in a project that cannot be listed", async () => {
    const scene = createScene();
    const anchor = scene.addRule(`k8s-fw-a${"1".repeat(31)}`);
    const records = [await ended(OPTED_IN)];
    expect(verdictsOn([anchor], await scene.judgeTeardown(records, { everywhere: false }))).toBe("list");
    expect(verdictsOn([anchor], await scene.judgeTeardown(records))).toBe("delete");
  });
});

it("an operator keeps a Service whose tag is on a group of size 0, though several clusters have that tag", async () => {
  const scene = createScene();
  const service = scene.addService({ tags: [TAG, "one"], clusterId: "a1".repeat(8) });
  scene.addService({ tags: [TAG, "other"], clusterId: "b2".repeat(8) });
  scene.cloud.addManagedGroup({ ...scene.place, name: "pool", size: 0 });
  expect(verdictsOn(service, await scene.judgeAll(UNOWNED))).toBe("wait");
});
