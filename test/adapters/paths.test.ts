// No test reaches Compute, so every request is held to the description of the API that Google's own client is made from.
import { createRequire } from "node:module";
import { afterAll, expect, it } from "vitest";
import { googleCompute } from "../../shared/adapters/compute.js";
import { firewalls } from "../../shared/kinds/firewalls.js";
import { instanceGroups } from "../../shared/kinds/groups.js";
import { httpHealthChecks } from "../../shared/kinds/health-checks.js";
import { HOLDER_KINDS } from "../../shared/kinds/holders.js";
import { KINDS } from "../../shared/kinds/kinds.js";
import { instances, networks, snapshots, subnetworks } from "../../shared/ports/compute/api.js";
import { listingsOf } from "../../shared/ports/compute/refs.js";
import { readSettings } from "../../shared/runtime/settings.js";
import { serve } from "./stand-in.js";

const described = createRequire(import.meta.url)("@google-cloud/compute/build/protos/protos.json");
const types = ["google", "cloud", "compute", "v1"].reduce(
  (parent, name) => parent.nested[name],
  described,
).nested;
const METHODS = Object.values(types).flatMap(({ methods = {} }) =>
  Object.entries(methods).flatMap(([name, { options, requestType }]) =>
    ["get", "post", "patch", "delete"].flatMap((verb) => {
      const path = options[`(google.api.http).${verb}`];
      // A name may be anything but another method's word.
      const pattern = new RegExp(`^${verb.toUpperCase()} ${path?.replace(/\{\w+\}/g, "[a-z]")}$`);
      return path ? { name, pattern, fields: ["fields", ...Object.keys(types[requestType].fields)] } : [];
    }),
  ),
);

const { host, requests } = await serve(() => [200, {}], afterAll);
const api = googleCompute(readSettings({ GOOGLE_CLOUD_PROJECT: "p", COMPUTE_EMULATOR_HOST: host }));
const SCOPES = { global: "global", region: "regions/r", zone: "zones/z" };
const refTo = (collection, scope = "global") => ({
  collection,
  project: "p",
  scope: SCOPES[scope],
  name: "a",
});

/** Google's name for the method that the call reaches, if that takes all of its parameters. */
async function methodOf(call: Promise<unknown>) {
  await call;
  const { method, path, query } = requests.pop();
  const found = METHODS.find(({ pattern }) => pattern.test(`${method} ${path}`));
  return Object.keys(query).every((field) => found?.fields.includes(field)) && found?.name;
}

// The description has nothing on legacy health checks. gcloud's requests for them reach the same simulator.
const DESCRIBED_KINDS = KINDS.filter((kind) => kind !== httpHealthChecks);

it.each([...DESCRIBED_KINDS, ...HOLDER_KINDS, instances, networks])("lists $name", async (collection) => {
  for (const listing of listingsOf(collection, "p"))
    expect(await methodOf(api.list(listing, "next"))).toBe(
      listing.scope === "global" ? "List" : "AggregatedList",
    );
});

it.each([...DESCRIBED_KINDS, instances, networks, subnetworks, snapshots])(
  "reads and deletes $name in each scope, and waits there",
  async (collection) => {
    for (const ref of collection.scopes.map((scope) => refTo(collection, scope))) {
      expect(await methodOf(api.get(ref))).toBe("Get");
      expect(await methodOf(api.write({ verb: "delete", ref }, "id"))).toBe("Delete");
      expect(await methodOf(api.waitOperation(ref, "o"))).toBe("Wait");
    }
  },
);

it.each([
  ["Insert", () => api.write({ verb: "insert", ref: refTo(firewalls), body: {} }, "id")],
  ["Insert", () => api.write({ verb: "insert", ref: refTo(snapshots), body: {} }, "id")],
  ["Patch", () => api.write({ verb: "patch", ref: refTo(firewalls), body: {} }, "id")],
  ["ListInstances", () => api.listMembers(refTo(instanceGroups, "zone"), "next")],
  ["ListInstances", () => api.listMembers(refTo(instanceGroups, "region"), "next")],
  ["Get", () => api.getProject("p")],
  ["GetXpnResources", () => api.listServiceProjects("p", "next")],
])("calls %s", async (name, call) => {
  expect(await methodOf(call())).toBe(name);
});
