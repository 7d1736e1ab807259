import { expect, it } from "vitest";
import { readSettings } from "../../shared/runtime/settings.js";

const GOOGLE_CLOUD_PROJECT = "acme-dev";

it("has careful defaults, and reads an empty variable as unset", () => {
  expect(readSettings({ GOOGLE_CLOUD_PROJECT, CLUSTERWAKE_GRACE_SECONDS: "" })).toMatchObject({
    projects: ["acme-dev"],
    graceSeconds: 600,
    unownedRoutes: "report",
    maxDeletes: 500,
    concurrency: 100,
    leaseSeconds: 60,
    dryRun: false,
    topics: { created: "cluster-created", deleted: "cluster-deleted", sweep: "route-sweep" },
  });
});

it("reads a list of projects with spaces and repeats", () => {
  expect(readSettings({ GOOGLE_CLOUD_PROJECT, CLUSTERWAKE_PROJECTS: "a-1, b-2,a-1," }).projects).toEqual([
    "a-1",
    "b-2",
  ]);
});

it.each([
  ["GOOGLE_CLOUD_PROJECT", ""],
  ["CLUSTERWAKE_PROJECTS", ","],
  ["CLUSTERWAKE_GRACE_SECONDS", "10m"],
  ["CLUSTERWAKE_GRACE_SECONDS", "-1"],
  ["CLUSTERWAKE_UNOWNED_ROUTES", "yes"],
  ["CLUSTERWAKE_CONCURRENCY", "0"],
  ["CLUSTERWAKE_LEASE_SECONDS", "0"],
  ["CLUSTERWAKE_DRY_RUN", "ture"],
  ["COMPUTE_EMULATOR_HOST", "http://127.0.0.1:8080"],
  ["CLUSTERWAKE_CREDENTIALS", "{hunter2"],
  ["CLUSTERWAKE_CREDENTIALS", '{"acme-dev": {"private_key": "hunter2"}}'],
  ["CLUSTERWAKE_CREDENTIALS", '{"acme-typo": {"impersonate": "a@b.example"}}'],
])("refuses %s=%s by name, without repeating a secret", (name, value) => {
  const read = () => readSettings({ GOOGLE_CLOUD_PROJECT, [name]: value });
  expect(read).toThrow(new RegExp(`^${name}: (?!.*hunter2)`, "s"));
});
