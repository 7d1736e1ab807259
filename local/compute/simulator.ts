import { type Clock, sleep } from "../../shared/runtime/clock.js";
import { type ArmedFault, type Fault, faultyReply, operationFailure, strikingFault } from "./faults.js";
import { fieldMask } from "./field-mask.js";
import { METHODS } from "./methods.js";
import { type OperationFailure, repeatedOperation } from "./operations.js";
import { Refusal, rateLimited } from "./refusals.js";
import { type ComputeRequest, isWrite, type Method, type Reply } from "./requests.js";
import { type Behaviour, type ProjectState, projectOf, sample } from "./state.js";
import { World } from "./world.js";

const DEFAULT_BEHAVIOUR: Behaviour = {
  operationMs: 0,
  latencyMs: 0,
  waitMs: 120_000,
  warningLagMs: 0,
  pageSize: 500,
  earlyInsertChance: 0,
  maxOperationsInFlight: 500,
  readsPerMinute: Number.POSITIVE_INFINITY,
  writesPerMinute: Number.POSITIVE_INFINITY,
  logRequests: true,
};

export interface LoggedRequest extends ComputeRequest {
  at: number;
  /** Absent until it is answered. */
  status?: number;
}

function asReply(error: unknown): Reply {
  if (error instanceof Refusal) return error;
  throw error;
}

/** Compute Engine's API without a transport. All time and chance come from the clock. */
export class ComputeSimulator extends World {
  readonly behaviour: Behaviour;
  readonly requests: LoggedRequest[] = [];
  readonly #counts = new Map<Method, number>();
  readonly #faults = new Set<ArmedFault>();

  constructor(clock: Clock, options: Partial<Behaviour> = {}) {
    const behaviour = { ...DEFAULT_BEHAVIOUR, ...options };
    super({ clock, behaviour, projects: new Map(), vms: new Map(), serial: 0, inFlight: 0, peakInFlight: 0 });
    this.behaviour = behaviour;
  }

  get operationsInFlight(): number {
    return this.state.inFlight;
  }

  get peakOperationsInFlight(): number {
    return this.state.peakInFlight;
  }

  /** Requests received, by method. A method that was never called is absent. */
  counts(): Partial<Record<Method, number>> {
    return Object.fromEntries(this.#counts);
  }

  /** The logged requests that asked for a change, whether or not it was made. */
  writes(): LoggedRequest[] {
    return this.requests.filter(({ method }) => isWrite(method));
  }

  /** Forgets the request log, the counts and the peak. */
  resetCounts(): void {
    this.requests.length = 0;
    this.#counts.clear();
    this.state.peakInFlight = this.state.inFlight;
  }

  /** Returns a function that removes the fault. Of several that match, the oldest strikes. */
  inject(fault: Fault): () => void {
    const armed = { fault, matched: 0 };
    this.#faults.add(armed);
    return () => this.#faults.delete(armed);
  }

  clearFaults(): void {
    this.#faults.clear();
  }

  /** The reply's body is the simulator's own data: serialise or copy it. */
  async handle(request: ComputeRequest): Promise<Reply> {
    const { clock } = this.state;
    const inboundMs = sample(this.behaviour.latencyMs, request);
    if (inboundMs > 0) await sleep(clock, inboundMs);
    this.#counts.set(request.method, (this.#counts.get(request.method) ?? 0) + 1);
    const logged: LoggedRequest | undefined = this.behaviour.logRequests
      ? { ...request, at: clock.now() }
      : undefined;
    if (logged) this.requests.push(logged);
    const reply = await this.#answer(request).catch(asReply);
    if (logged) logged.status = reply.status;
    const outboundMs = sample(this.behaviour.latencyMs, request);
    if (outboundMs > 0) await sleep(clock, outboundMs);
    return reply;
  }

  async #answer(request: ComputeRequest): Promise<Reply> {
    const fault = strikingFault(this.#faults, request);
    const failure = operationFailure(fault);
    if (!fault || failure) return this.#carryOut(request, failure);
    if (fault.afterEffect) await this.#carryOut(request).catch(asReply);
    return faultyReply(fault, request);
  }

  async #carryOut(request: ComputeRequest, failure?: OperationFailure): Promise<Reply> {
    const project = projectOf(this.state, request.project);
    const writing = isWrite(request.method);
    this.#spendRate(project, writing);
    const trim = request.fields ? fieldMask(request.fields) : undefined;
    const call = { state: this.state, project, request, failure };
    const body = (writing && repeatedOperation(call)) || (await METHODS[request.method](call));
    return { status: 200, body: trim ? trim(body) : body };
  }

  /** Rate quotas refill on the minute, so every retry before then fails too. */
  #spendRate(project: ProjectState, writing: boolean): void {
    const minute = Math.floor(this.state.clock.now() / 60_000);
    if (project.rate.minute !== minute) project.rate = { minute, reads: 0, writes: 0 };
    const over = writing
      ? ++project.rate.writes > this.behaviour.writesPerMinute
      : ++project.rate.reads > this.behaviour.readsPerMinute;
    if (over) throw rateLimited();
  }
}
