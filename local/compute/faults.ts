import type { OperationFailure } from "./operations.js";
import { pageNumber } from "./pages.js";
import { notFound, notReady, Refusal, rateLimited } from "./refusals.js";
import {
  CONNECTION_LOST,
  type ComputeRequest,
  isWrite,
  type Method,
  PERMISSIONS,
  type Reply,
  resourcePath,
} from "./requests.js";

const NAMED_REPLIES = {
  throttled: rateLimited,
  "not-ready": (request) => notReady(resourcePath(request)),
  peering: () => new Refusal(400, "badRequest", "There is a peering operation in progress on the network."),
  unavailable: () => new Refusal(503, "backendError", "The service is currently unavailable."),
  "html-502": () => ({ status: 502, body: "<!DOCTYPE html><title>Error 502 (Server Error)</title>" }),
  "connection-lost": () => CONNECTION_LOST,
  unauthenticated: () => new Refusal(401, "authError", "Request had invalid authentication credentials."),
  "project-missing": ({ project }) => notFound(`projects/${project}`),
  "api-disabled": ({ project }) =>
    new Refusal(
      403,
      "accessNotConfigured",
      `Compute Engine API is disabled in ${project}`,
      "SERVICE_DISABLED",
    ),
} satisfies Record<string, (request: ComputeRequest) => Reply>;

export type Failure =
  | keyof typeof NAMED_REPLIES
  /** No reply ever comes. */
  | "hang"
  | { status: number; reason: string; message?: string }
  /** The mutation is accepted, and its operation fails without effect. */
  | { operation: OperationFailure }
  /** 403 for any request that needs one of these permissions. */
  | { deny: readonly string[] }
  /** 403 for any request that needs a permission which is not one of these. */
  | { allowOnly: readonly string[] };

/** Strikes the requests that meet every condition given. */
export interface Fault {
  fail: Failure;
  /** Carry the request out first, so that only its reply is lost or replaced. */
  afterEffect?: boolean;
  method?: Method | Method[];
  project?: string;
  name?: string | RegExp;
  /** Of a listing, counted from 1. */
  page?: number;
  token?: string;
  when?: (request: ComputeRequest) => boolean;
  /** How many matching requests pass before the first is struck. */
  skip?: number;
  /** Default: until it is removed. */
  times?: number;
}

export interface ArmedFault {
  fault: Fault;
  matched: number;
}

function missingPermission(fail: Failure, { method }: ComputeRequest): string | undefined {
  if (typeof fail === "string") return undefined;
  if ("deny" in fail) return PERMISSIONS[method].find((needed) => fail.deny.includes(needed));
  if ("allowOnly" in fail) return PERMISSIONS[method].find((needed) => !fail.allowOnly.includes(needed));
  return undefined;
}

function canFail(fail: Failure, request: ComputeRequest): boolean {
  if (typeof fail === "string" || "status" in fail) return true;
  return "operation" in fail ? isWrite(request.method) : missingPermission(fail, request) !== undefined;
}

function matches(
  { fail, method, project, name, page, token, when }: Fault,
  request: ComputeRequest,
): boolean {
  return (
    (method === undefined || [method].flat().includes(request.method)) &&
    (project === undefined || project === request.project) &&
    (token === undefined || token === request.token) &&
    (name instanceof RegExp ? name.test(request.name ?? "") : name === undefined || name === request.name) &&
    (page === undefined || (request.method.endsWith(".list") && page === pageNumber(request))) &&
    canFail(fail, request) &&
    (when?.(request) ?? true)
  );
}

export function strikingFault(armed: Set<ArmedFault>, request: ComputeRequest): Fault | undefined {
  for (const entry of armed) {
    if (!matches(entry.fault, request)) continue;
    const { skip = 0, times = Number.POSITIVE_INFINITY } = entry.fault;
    const turn = ++entry.matched - skip;
    if (turn >= times) armed.delete(entry);
    if (turn > 0 && turn <= times) return entry.fault;
  }
  return undefined;
}

export function operationFailure(fault: Fault | undefined): OperationFailure | undefined {
  return typeof fault?.fail === "object" && "operation" in fault.fail ? fault.fail.operation : undefined;
}

export function faultyReply({ fail }: Fault, request: ComputeRequest): Reply | Promise<never> {
  if (fail === "hang") return new Promise(() => {});
  if (typeof fail === "string") return NAMED_REPLIES[fail](request);
  if ("status" in fail) return new Refusal(fail.status, fail.reason, fail.message ?? fail.reason);
  const permission = missingPermission(fail, request);
  return new Refusal(403, "forbidden", `Required '${permission}' permission for '${resourcePath(request)}'`);
}
