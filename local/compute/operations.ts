import { STATUS_CODES } from "node:http";
import type { NamedTable } from "./named-table.js";
import { alreadyExists, invalid, notFound, notReady, tooManyOperations } from "./refusals.js";
import { type ComputeRequest, resourcePath } from "./requests.js";
import {
  LINK_ROOT,
  type Mutation,
  nextId,
  type ProjectState,
  type Quotas,
  type RunningOperation,
  type State,
  type StoredFirewall,
  type StoredRoute,
  sample,
  timestamp,
} from "./state.js";

export interface OperationFailure {
  /** Like `INTERNAL_ERROR`. */
  code: string;
  status?: number;
  message?: string;
}

export interface Call {
  state: State;
  project: ProjectState;
  request: ComputeRequest;
  /** Makes the operation end this way, without its effect. */
  failure?: OperationFailure;
}

type Resource = StoredFirewall | StoredRoute;

export interface Change<Item extends Resource> {
  table: NamedTable<Item>;
  quota: keyof Quotas;
  before: Item | undefined;
  after: Item | undefined;
}

const RETENTION_MS = 3_600_000;
const UUID = /^(?![0-]+$)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

function pathOf({ selfLink }: Resource): string {
  return selfLink.slice(LINK_ROOT.length);
}

function forgetOldOperations({ state, project }: Call): void {
  for (const [name, { endedAt, requestId }] of project.operations) {
    if (endedAt === undefined || state.clock.now() - endedAt < RETENTION_MS) return;
    project.operations.delete(name);
    if (requestId) project.byRequestId.delete(requestId);
  }
}

/** The operation that an earlier request with the same ID began, even if it failed. */
export function repeatedOperation(call: Call): object | undefined {
  const { requestId } = call.request;
  if (requestId === undefined) return undefined;
  if (!UUID.test(requestId)) throw invalid("requestId", requestId, "Must be a non-zero UUID");
  forgetOldOperations(call);
  return call.project.byRequestId.get(requestId)?.resource;
}

/** What went wrong while the operation ran. */
function lateFailure<Item extends Resource>(
  project: ProjectState,
  { table, quota, before, after }: Change<Item>,
): OperationFailure | undefined {
  const target = (after ?? before) as Item;
  const existing = table.get(target.name);
  const missing = (path: string): OperationFailure => ({
    code: "RESOURCE_NOT_FOUND",
    status: 404,
    message: notFound(path).message,
  });
  if (before) return existing?.id === before.id ? undefined : missing(pathOf(target));
  if (existing) {
    return { code: "RESOURCE_ALREADY_EXISTS", status: 409, message: alreadyExists(pathOf(target)).message };
  }
  if (!project.networks.has(target.network.slice(target.network.lastIndexOf("/") + 1))) {
    return missing(target.network.slice(LINK_ROOT.length));
  }
  const limit = project.quotas[quota];
  if (table.size < limit) return undefined;
  return {
    code: "QUOTA_EXCEEDED",
    status: 403,
    message: `Quota '${quota}' exceeded. Limit: ${limit}.0 globally.`,
  };
}

function register({ state, project, request }: Call, target: Resource): RunningOperation {
  const id = nextId(state);
  const name = `operation-${state.clock.now()}-${state.serial.toString(16)}`;
  const now = timestamp(state);
  const operation: RunningOperation = {
    requestId: request.requestId,
    waiters: new Set(),
    resource: {
      kind: "compute#operation",
      id,
      name,
      ...(request.requestId && { clientOperationId: request.requestId }),
      operationType: request.method.slice(request.method.indexOf(".") + 1),
      targetLink: target.selfLink,
      targetId: target.id,
      status: "RUNNING",
      user: `simulator@${project.id}.iam.gserviceaccount.com`,
      progress: 0,
      insertTime: now,
      startTime: now,
      selfLink: `${LINK_ROOT}projects/${project.id}/global/operations/${name}`,
    },
  };
  project.operations.set(name, operation);
  if (request.requestId) project.byRequestId.set(request.requestId, operation);
  return operation;
}

function finish(state: State, operation: RunningOperation, failure: OperationFailure | undefined): void {
  const { code, status = 503, message = code } = failure ?? {};
  operation.endedAt = state.clock.now();
  operation.resource = {
    ...operation.resource,
    status: "DONE",
    progress: 100,
    endTime: timestamp(state),
    ...(failure && {
      httpErrorStatusCode: status,
      httpErrorMessage: STATUS_CODES[status]?.toUpperCase(),
      error: { errors: [{ code, message }] },
    }),
  };
  for (const wake of operation.waiters) wake();
}

export function startOperation<Item extends Resource>(call: Call, change: Change<Item>): object {
  const { state, project, request } = call;
  const { behaviour, clock } = state;
  const { table, before, after } = change;
  const target = (after ?? before) as Item;
  const path = pathOf(target);
  if (!before && table.get(target.name)) throw alreadyExists(path);
  if (project.busy.has(path)) throw notReady(path);
  if (project.busy.size >= behaviour.maxOperationsInFlight) throw tooManyOperations();

  const mutation: Mutation = { request, project: project.id, name: target.name, before, after };
  const apply = (): OperationFailure | undefined => {
    const failure = call.failure ?? lateFailure(project, change);
    if (failure) return failure;
    if (after) table.set(after);
    else table.delete(target.name);
    behaviour.onApplied?.(mutation);
    return undefined;
  };

  const operation = register(call, target);
  project.busy.add(path);
  state.peakInFlight = Math.max(state.peakInFlight, ++state.inFlight);
  behaviour.onAccepted?.(mutation);
  const early = !before && behaviour.earlyInsertChance > 0 && clock.random() < behaviour.earlyInsertChance;
  const earlyFailure = early ? apply() : undefined;
  clock.after(sample(behaviour.operationMs, request), () => {
    project.busy.delete(path);
    state.inFlight--;
    finish(state, operation, early ? earlyFailure : apply());
  });
  return operation.resource;
}

export function findOperation(call: Call): RunningOperation {
  forgetOldOperations(call);
  const operation = call.project.operations.get(call.request.name ?? "");
  if (!operation) throw notFound(resourcePath(call.request));
  return operation;
}

export function waitForOperation(call: Call): object | Promise<object> {
  const operation = findOperation(call);
  if (operation.endedAt !== undefined) return operation.resource;
  const waitMs = sample(call.state.behaviour.waitMs, undefined);
  if (waitMs <= 0) return operation.resource;
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      operation.waiters.delete(wake);
      resolve(operation.resource);
    };
    const cancel = call.state.clock.after(waitMs, wake);
    operation.waiters.add(wake);
  });
}
