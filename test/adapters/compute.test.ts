import { once } from "node:events";
import { inspect } from "node:util";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { googleCompute } from "../../shared/adapters/compute.js";
import { googleServices } from "../../shared/adapters/connect.js";
import { instanceGroups } from "../../shared/kinds/groups.js";
import { httpHealthChecks } from "../../shared/kinds/health-checks.js";
import { instances, snapshots } from "../../shared/ports/compute/api.js";
import { readSettings } from "../../shared/runtime/settings.js";
import { callsOf } from "../support/compute-calls.js";
import { type Answer, googleError, serve, standInForGoogle } from "./stand-in.js";

let answer: Parameters<typeof serve>[0];
const { host, requests } = await serve((request, response) => answer(request, response), afterAll);
const api = googleCompute(readSettings({ GOOGLE_CLOUD_PROJECT: "p", COMPUTE_EMULATOR_HOST: host }));
const compute = callsOf(api);

function answerWith(reply: Answer) {
  answer = () => reply;
}

afterEach(() => {
  requests.length = 0;
  vi.restoreAllMocks();
});

const rule = { name: "a", disabled: false, priority: 0, allowed: [{ IPProtocol: "tcp", ports: ["80"] }] };

const legacyCheck = { collection: httpHealthChecks, project: "p", scope: "global", name: "a" } as const;
const cleared = { disabled: false, sourceRanges: [] };

const vms = { collection: { ...instances, fields: "name,tags/items" }, project: "p" };
const group = { collection: instanceGroups, project: "p", name: "a" };
const snapshot = { name: "a", sourceDisk: "projects/p/zones/z/disks/d" };

const CALLS: [string, () => Promise<unknown>, object?][] = [
  ["GET /global/routes pageToken=next", () => compute.listRoutes("p", "next")],
  ["GET /global/routes/a", () => compute.getRoute("p", "a")],
  ["DELETE /global/routes/a requestId=id", () => compute.deleteRoute("p", "a", "id")],
  ["POST /global/firewalls requestId=id", () => compute.insertFirewall("p", rule, "id"), rule],
  ["PATCH /global/firewalls/a requestId=id", () => compute.patchFirewall("p", "a", cleared, "id"), cleared],
  ["POST /global/operations/op/wait", () => compute.waitOperation("p", "op")],
  ["POST /zones/z/operations/op/wait", () => api.waitOperation({ project: "p", scope: "zones/z" }, "op")],
  ["GET /zones/z/instances/a fields=name,tags/items", () => api.get({ ...vms, scope: "zones/z", name: "a" })],
  [
    "POST /zones/z/instanceGroups/a/listInstances pageToken=next",
    () => api.listMembers({ ...group, scope: "zones/z" }, "next"),
    { instanceState: "ALL" },
  ],
  [
    "POST /regions/r/instanceGroups/a/listInstances",
    () => api.listMembers({ ...group, scope: "regions/r" }),
    { instanceState: "ALL" },
  ],
  [
    "POST /global/snapshots requestId=id",
    () =>
      api.write(
        {
          verb: "insert",
          ref: { collection: snapshots, project: "p", scope: "global", name: "a" },
          body: snapshot,
        },
        "id",
      ),
    snapshot,
  ],
  [
    "GET /global/httpHealthChecks fields=items(name),warning,nextPageToken",
    () => api.list({ ...legacyCheck, collection: { ...httpHealthChecks, fields: "name" } }),
  ],
  [
    "GET /aggregated/instances returnPartialSuccess=true&fields=items/*/instances(name,tags/items),items/*/warning,unreachables,warning,nextPageToken",
    () => api.list({ ...vms, scope: "aggregated" }),
  ],
  ["GET /global/httpHealthChecks pageToken=a%26b", () => api.list(legacyCheck, "a&b")],
  [
    "DELETE /global/httpHealthChecks/a requestId=id",
    () => api.write({ verb: "delete", ref: legacyCheck }, "id"),
  ],
  ["GET /getXpnResources", () => api.listServiceProjects("p")],
  ["GET  fields=quotas", () => api.getProject("p")],
];

describe("the Compute adapter", () => {
  it.each(CALLS)("sends %s once, even when it fails", async (line, call, body) => {
    answerWith(googleError(503, "backendError", "Try again"));
    await expect(call()).rejects.toMatchObject({ reason: "unavailable", status: 503 });
    const sent = requests.map(({ method, path, query }) =>
      `${method} ${path.replace("/compute/v1/projects/p", "")} ${String(new URLSearchParams(query)).replace(/%(2[89CF])/g, decodeURIComponent)}`.trim(),
    );
    expect(sent).toEqual([line.trim()]);
    const [{ method, headers, body: text }] = requests;
    if (body) expect([headers["content-type"], JSON.parse(text)]).toEqual(["application/json", body]);
    // Google's front end answers 411 to a POST that states no length.
    if (method === "POST") expect(headers["content-length"]).toBe(String(text.length));
  });

  it("returns resources as Compute spelt them, with every digit of an id", async () => {
    const route = {
      id: "18446744073709551615",
      description: "",
      priority: 0,
      warnings: [{ code: "NEXT_HOP_NOT_RUNNING" }],
    };
    answerWith([200, route]);
    expect(await compute.getRoute("p", "a")).toStrictEqual(route);
    answerWith([200, rule]);
    expect(await compute.getFirewall("p", "a")).toStrictEqual(rule);
  });

  it("returns a failed operation as it is", async () => {
    const operation = {
      id: "81",
      name: "operation-1",
      status: "DONE",
      error: { errors: [{ code: "QUOTA_EXCEEDED" }] },
    };
    answerWith([200, operation]);
    expect(await compute.deleteRoute("p", "a", "id")).toStrictEqual(operation);
  });

  it("gives each of many concurrent listings its own single page", async () => {
    answer = ({ query }) => [200, { items: [{ name: query.pageToken }], nextPageToken: "more" }];
    const tokens = Array.from({ length: 20 }, (_, index) => `page-${index}`);
    const pages = await Promise.all(tokens.map((token) => compute.listRoutes("p", token)));
    expect(pages).toEqual(tokens.map((name) => ({ items: [{ name }], nextPageToken: "more" })));
    expect(requests).toHaveLength(20);
  });

  it.each(["", "<html>", '{"items": [', "null", "[]"])(
    "never takes the body %j for an empty list",
    async (body) => {
      answerWith([200, body]);
      await expect(compute.listRoutes("p")).rejects.toMatchObject({ reason: "unavailable" });
    },
  );

  it.each([
    ["rate-limited", googleError(403, "rateLimitExceeded", "Rate Limit Exceeded")],
    ["not-found", googleError(404, "notFound", "The resource 'projects/p/global/routes/a' was not found")],
    ["project-not-found", googleError(404, "notFound", "The resource 'projects/p' was not found")],
    ["unavailable", [502, "<html>Bad gateway</html>"] as Answer],
  ])("reports %s, without the request's token", async (reason, reply) => {
    answerWith(reply);
    const error = await compute.getRoute("p", "a").catch((thrown) => thrown);
    expect(error.reason).toBe(reason);
    expect(inspect(error, { depth: null })).not.toContain("Bearer");
  });

  it("does not follow a redirect, which would send a change again", async () => {
    answer = (_, response) => {
      response.setHeader("location", "/elsewhere");
      return [307, ""];
    };
    await expect(compute.deleteRoute("p", "a", "id")).rejects.toMatchObject({ reason: "unavailable" });
    expect(requests).toHaveLength(1);
  });

  it.each(["..", ".", "", "a/../../firewalls/b"])("sends nothing for the name %j", async (name) => {
    answerWith([200, {}]);
    await expect(compute.deleteRoute("p", name, "id")).rejects.toMatchObject({ name: "ComputeError" });
    await expect(api.write({ verb: "delete", ref: { ...legacyCheck, name } }, "id")).rejects.toMatchObject({
      name: "ComputeError",
    });
    expect(requests).toEqual([]);
  });

  it.each([
    [30_000, () => compute.getRoute("p", "wait")],
    [30_000, () => compute.listRoutes("p")],
    [150_000, () => compute.waitOperation("p", "op")],
  ])("closes the socket of a reply that is unfinished after %i ms", async (limit, call) => {
    const timer = new AbortController();
    const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValue(timer.signal);
    let closed: Promise<unknown> | undefined;
    answer = (_, response) => {
      closed = once(response, "close");
      response.write("{", () => setImmediate(() => timer.abort()));
      return undefined;
    };
    await expect(call()).rejects.toMatchObject({ reason: "unavailable" });
    await closed;
    expect(timeout.mock.calls).toEqual([[limit]]);
  });
});

describe("with only some emulator hosts set", () => {
  it("contacts none of the other services, and names the missing variable", async () => {
    const google = await standInForGoogle();
    const withOnly = (name: string) =>
      googleServices(readSettings({ GOOGLE_CLOUD_PROJECT: "p", [name]: host }), () => {});
    await expect(withOnly("FIRESTORE_EMULATOR_HOST").compute.getProject("p")).rejects.toThrow(
      "set COMPUTE_EMULATOR_HOST too",
    );
    const { store, publisher } = withOnly("COMPUTE_EMULATOR_HOST");
    await expect(store.get("clusters", "a")).rejects.toThrow("set FIRESTORE_EMULATOR_HOST too");
    await expect(publisher.publish("topic", {})).rejects.toThrow("set PUBSUB_EMULATOR_HOST too");
    expect(google.requests).toEqual([]);
  });
});
