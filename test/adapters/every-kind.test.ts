// The adapter against the simulator over HTTP.
import { afterAll, expect, it } from "vitest";
import { serveCompute } from "../../local/compute/server.js";
import { ComputeSimulator } from "../../local/compute/simulator.js";
import { googleCompute } from "../../shared/adapters/compute.js";
import { disks } from "../../shared/kinds/disks.js";
import { instanceGroups, networkEndpointGroups } from "../../shared/kinds/groups.js";
import { KINDS } from "../../shared/kinds/kinds.js";
import { snapshots } from "../../shared/ports/compute/api.js";
import { createCaller } from "../../shared/ports/compute/caller.js";
import { systemClock } from "../../shared/runtime/clock.js";
import { readSettings } from "../../shared/runtime/settings.js";

const project = "acme-dev";
const SCOPES = { global: "global", region: "regions/europe-west1", zone: "zones/europe-west1-b" };
const cloud = new ComputeSimulator(systemClock, { operationMs: 5, pageSize: 1 });
cloud.addProject(project);
const server = await serveCompute(cloud);
afterAll(() => server.close());
const settings = readSettings({ GOOGLE_CLOUD_PROJECT: project, COMPUTE_EMULATOR_HOST: server.host });
const compute = createCaller({
  settings,
  compute: googleCompute(settings),
  clock: systemClock,
  log: () => {},
});

it.each(
  KINDS.flatMap((kind) =>
    [true, false].map(
      (aggregatedListsIncludeGlobal) => [kind.name, aggregatedListsIncludeGlobal, kind] as const,
    ),
  ),
)(
  "lists each of the %s once, reads it and deletes it (aggregated lists include global ones: %s)",
  async (_, aggregatedListsIncludeGlobal, collection) => {
    Object.assign(cloud.behaviour, { aggregatedListsIncludeGlobal });
    const refs = collection.scopes.flatMap((type) =>
      ["a", "b"].map((name) => ({ collection, project, scope: SCOPES[type], name })),
    );
    const ids = refs.map(
      ({ scope, name }) => cloud.addResource(`projects/${project}/${scope}/${collection.name}/${name}`).id,
    );
    expect((await compute.list(collection, project, ({ id }) => id)).sort()).toEqual(ids);
    for (const [index, ref] of refs.entries()) {
      expect((await compute.find(ref))?.id).toBe(ids[index]);
      expect(await compute.mutate({ verb: "delete", ref, check: async () => true })).toMatchObject({
        outcome: "done",
      });
      expect(await compute.find(ref)).toBeUndefined();
    }
  },
);

it.each(["unreachables", "scope-warning", "page-warning"] as const)(
  "sees a gap that is reported by %s",
  async (gapsReportedBy) => {
    Object.assign(cloud.behaviour, { gapsReportedBy });
    const mend = cloud.inject({ fail: { unreachable: SCOPES.zone } });
    const hurried = createCaller({
      settings,
      compute: googleCompute(settings),
      clock: { ...systemClock, after: (ms, then) => systemClock.after(ms < 10_000 ? 0 : ms, then) },
      log: () => {},
    });
    await expect(hurried.list(disks, project).finally(mend)).rejects.toThrow("The listing is incomplete");
  },
);

it.each([SCOPES.region, SCOPES.global])("deletes an endpoint group in %s", async (scope) => {
  const { selfLink } = cloud.addResource(`projects/${project}/${scope}/networkEndpointGroups/outside`);
  const ref = { collection: networkEndpointGroups, project, scope, name: "outside" };
  await compute.mutate({ verb: "delete", ref, check: async () => true });
  expect(cloud.resource(selfLink)).toBeUndefined();
});

it.each([SCOPES.zone, SCOPES.region])("lists the members of an instance group in %s", async (scope) => {
  const members = ["a", "b"].map((name) => `projects/${project}/${SCOPES.zone}/instances/${name}`);
  for (const name of ["a", "b"]) cloud.addVm({ project, name });
  cloud.addResource(`projects/${project}/${scope}/instanceGroups/nodes`, { members });
  expect(await compute.listMembers({ collection: instanceGroups, project, scope, name: "nodes" })).toEqual(
    members,
  );
});

it("makes a snapshot of a disk, and reads it", async () => {
  const sourceDisk = cloud.addDisk({ project, name: "data" });
  const ref = { collection: snapshots, project, scope: "global", name: "saved" };
  const body = { name: "saved", sourceDisk, labels: { cluster: "shop" } };
  await compute.mutate({ verb: "insert", ref, body, check: async () => true });
  expect(await compute.get(ref)).toMatchObject({
    sourceDisk: expect.stringContaining(sourceDisk),
    labels: body.labels,
  });
});

it("lists a Shared VPC's service projects, and is refused for any other project", async () => {
  await expect(compute.listServiceProjects(project)).rejects.toMatchObject({ reason: "invalid" });
  cloud.shareVpc(project, ["acme-app", "acme-web"]);
  expect(await compute.listServiceProjects(project)).toEqual(["acme-app", "acme-web"]);
});
