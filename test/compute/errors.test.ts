import { expect, it } from "vitest";
import { asComputeError, errorFromOperation, errorFromResponse } from "../../shared/ports/compute/errors.js";

const body = (reason: string, message = "no") => JSON.stringify({ error: { message, errors: [{ reason }] } });
const missing = (path: string) => body("notFound", `The resource '${path}' was not found`);

it.each([
  [403, body("rateLimitExceeded", "Quota exceeded for quota metric 'Queries'"), "rate-limited"],
  [403, body("userRateLimitExceeded"), "rate-limited"],
  [429, "", "rate-limited"],
  [403, body("quotaExceeded"), "quota-exceeded"],
  [403, body("accessNotConfigured"), "api-disabled"],
  [403, body("forbidden"), "permission-denied"],
  [400, body("resourceNotReady"), "not-ready"],
  [400, body("badRequest", "There is a peering operation in progress"), "not-ready"],
  [400, body("invalid"), "invalid"],
  [409, body("alreadyExists"), "already-exists"],
  [404, missing("projects/p/global/routes/r"), "not-found"],
  [404, missing("projects/p/zones/z/instances/project-1"), "not-found"],
  [404, missing("projects/p/global/networks/n"), "network-not-found"],
  [404, missing("projects/p"), "project-not-found"],
  [404, body("notFound", "Failed to find project p"), "project-not-found"],
  [404, "<html>Not Found</html>", "unavailable"],
  [502, "<html>", "unavailable"],
])("reads HTTP %i with %s as %s", (status, text, reason) => {
  expect(errorFromResponse(status, text).reason).toBe(reason);
});

it.each([
  ["QUOTA_EXCEEDED", 403, "quota-exceeded"],
  ["RESOURCE_OPERATION_RATE_EXCEEDED", 403, "rate-limited"],
  ["RESOURCE_ALREADY_EXISTS", undefined, "already-exists"],
  ["INTERNAL_ERROR", 503, "unavailable"],
])("reads %s inside a finished operation", (code, httpErrorStatusCode, reason) => {
  expect(
    errorFromOperation({ status: "DONE", httpErrorStatusCode, error: { errors: [{ code }] } })?.reason,
  ).toBe(reason);
});

it("keeps nothing of a client's error that could hold a token", () => {
  const thrown = Object.assign(new Error("socket hang up"), {
    config: { headers: { authorization: "Bearer hunter2" } },
  });
  const error = asComputeError(thrown);
  expect([error.reason, error.cause, JSON.stringify(error).includes("hunter2")]).toEqual([
    "unavailable",
    undefined,
    false,
  ]);
});
