import { messageOf } from "../../errors.js";
import type { Operation } from "./api.js";
import type { Ref } from "./refs.js";

/** Why a call failed. The status alone misleads: throttling is a 403, and a missing project a 404. */
export type FailureReason =
  | "not-found"
  | "network-not-found"
  | "project-not-found"
  | "already-exists"
  | "rate-limited"
  | "not-ready"
  | "unavailable"
  | "permission-denied"
  | "unauthenticated"
  | "bad-credentials"
  | "api-disabled"
  | "quota-exceeded"
  | "in-use"
  | "org-policy"
  | "invalid"
  | "project-not-allowed"
  | "out-of-time";

export class ComputeError extends Error {
  override readonly name: string = "ComputeError";
  readonly reason: FailureReason;
  /** The HTTP status, when Compute answered. */
  readonly status: number | undefined;

  constructor(reason: FailureReason, message: string, status?: number) {
    super(message.slice(0, 1000));
    this.reason = reason;
    this.status = status;
  }
}

/** A listing that failed, or that has a gap. Either way it proves nothing gone or unused. */
export class ListingError extends ComputeError {
  /** Like `projects/acme/global/routes`. */
  readonly listing: string;

  constructor(listing: string, { reason, message, status }: ComputeError) {
    super(reason, message, status);
    this.listing = listing;
  }
}

/** For `catch`: a failure of Compute becomes a value, and any other is thrown on. */
export function computeFailure(error: unknown): ComputeError {
  if (error instanceof ComputeError) return error;
  throw error;
}

/** Only a 404 that names this very resource says that it is gone. */
export function saysGone(error: unknown, { scope, collection, name }: Ref): boolean {
  if (!failedWith(error, "not-found") && !failedWith(error, "network-not-found")) return false;
  const path = `/${scope}/${collection.name}/${name}`;
  return messageOf(error)
    .split(/['"\s]/)
    .some((word) => word.endsWith(path));
}

/** Trying again will not help until someone grants something. */
export function lacksAccess({ reason }: ComputeError): boolean {
  const reasons: FailureReason[] = [
    "permission-denied",
    "project-not-allowed",
    "api-disabled",
    "bad-credentials",
    "unauthenticated",
  ];
  return reasons.includes(reason);
}

export function failedWith(error: unknown, reason: FailureReason): boolean {
  return error instanceof ComputeError && error.reason === reason;
}

function whatIsMissing(message: string): FailureReason {
  if (/projects\/[^/'"\s]+\/global\/networks\//.test(message)) return "network-not-found";
  if (/projects\/[^/'"\s]+\/(global|zones\/[^/'"\s]+|regions\/[^/'"\s]+)\/\w+\//.test(message))
    return "not-found";
  return /project/i.test(message) ? "project-not-found" : "unavailable";
}

function classify(status: number | undefined, codes: string, message: string): FailureReason {
  const says = (pattern: RegExp): boolean => pattern.test(codes.replaceAll("_", "").toLowerCase());
  if (status === 429 || says(/ratelimitexceeded|rateexceeded|concurrentoperations/)) return "rate-limited";
  if (says(/notready/) || /operation in progress/i.test(message)) return "not-ready";
  if (says(/accessnotconfigured|servicedisabled/)) return "api-disabled";
  if (says(/quotaexceeded/)) return "quota-exceeded";
  if (says(/inusebyanotherresource/)) return "in-use";
  // No status or code is promised for a policy's refusal, so it is known by its words.
  if (/Operation denied by .*org policy|Constraint constraints\/\S+ violated/is.test(message))
    return "org-policy";
  if (status === 409 || says(/alreadyexists/)) return "already-exists";
  if (status === 404 || says(/notfound/)) return whatIsMissing(message);
  if (status === 401) return "unauthenticated";
  if (status === 403) return "permission-denied";
  return status !== undefined && status >= 400 && status < 500 && status !== 408 ? "invalid" : "unavailable";
}

interface ErrorBody {
  error?: { message?: string; errors?: { reason?: string }[]; details?: { reason?: string }[] };
}

/** `body` is the response's text: usually Google's JSON, but HTML from a front end. */
export function errorFromResponse(status: number, body: string): ComputeError {
  try {
    const { error } = JSON.parse(body) as ErrorBody;
    const codes = [...(error?.errors ?? []), ...(error?.details ?? [])].map((item) => item.reason).join();
    const message = error?.message ?? `HTTP ${status}`;
    return new ComputeError(classify(status, codes, message), message, status);
  } catch {
    return new ComputeError(classify(status, "", ""), `Compute answered HTTP ${status}`, status);
  }
}

/** A finished operation reports its failure inside an HTTP 200. */
export function errorFromOperation(operation: Operation): ComputeError | undefined {
  const errors = operation.error?.errors ?? [];
  const status = operation.httpErrorStatusCode || undefined;
  if (errors.length === 0 && (status ?? 0) < 400) return undefined;
  const codes = errors.map((item) => item.code).join();
  const message = errors.map((item) => item.message ?? item.code).join("; ") || `HTTP ${status}`;
  return new ComputeError(classify(status, codes, message), message, status);
}

/** Keeps only the text of any other error, since its fields may hold the request's token. */
export function asComputeError(error: unknown): ComputeError {
  return error instanceof ComputeError ? error : new ComputeError("unavailable", messageOf(error));
}
