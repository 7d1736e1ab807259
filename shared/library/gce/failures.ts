import { messageOf } from "../../errors.js";

/** Takes a `ComputeError`, or an error of the caller's own Google client. From google-gax 6 that has `httpStatusCode`. */
function statusOf(error: unknown): unknown {
  const { httpStatusCode, status } = (error ?? {}) as { httpStatusCode?: unknown; status?: unknown };
  return httpStatusCode ?? status;
}

/** Also true when the whole project is missing, so it does not prove that one resource is gone. */
export function isNotFound(error: unknown): boolean {
  return statusOf(error) === 404;
}

/** Also true when Compute throttles a caller, which it does with a 403. */
export function isForbidden(error: unknown): boolean {
  return statusOf(error) === 403;
}

export function isAlreadyExists(error: unknown): boolean {
  return statusOf(error) === 409;
}

export function isInUse(error: unknown): boolean {
  return statusOf(error) === 400 && messageOf(error).includes("being used by");
}
