import type { CallOptions } from "google-gax";
import type { ComputeApi, Operation, Page } from "../compute/api.js";
import { ComputeError, errorFromClient, failedWith } from "../compute/errors.js";
import type { Settings } from "../runtime/settings.js";
import type { ComputeClients } from "./compute-clients.js";
import type { Credentials } from "./credentials.js";
import { emulatorAddress, whyOffLimits } from "./emulators.js";
import { lazy } from "./lazy.js";

/** Undoes what the client's decoder adds: a `_field` marker for each field, nulls and empty lists. */
function asRest(decoded: unknown): unknown {
  if (Array.isArray(decoded)) return decoded.map(asRest);
  if (decoded === null || typeof decoded !== "object") return decoded;
  const plain: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(decoded)) {
    const absent = value === null || (Array.isArray(value) && value.length === 0);
    if (!absent && !key.startsWith("_")) plain[key] = asRest(value);
  }
  return plain;
}

type Send<Reply> = (clients: ComputeClients, options: CallOptions) => Promise<Reply>;

const SIMULATOR_CREDENTIALS: Credentials = {
  headersFor: async () => ({ authorization: "Bearer simulator" }),
  forget: () => {},
};

export function googleCompute(settings: Settings): ComputeApi {
  const connection = lazy(async () => {
    const refusal = whyOffLimits(settings, "compute");
    if (refusal) throw new ComputeError("bad-credentials", refusal);
    const simulator = emulatorAddress(settings, "compute");
    const { newTransporter, restSender } = await import("./rest.js");
    const { computeClients } = await import("./compute-clients.js");
    const transporter = newTransporter();
    const sender = restSender(transporter);
    return {
      sender,
      clients: computeClients({
        ...sender.clientOptions,
        ...(simulator && { ...simulator, protocol: "http" }),
      }),
      credentials: simulator
        ? SIMULATOR_CREDENTIALS
        : (await import("./credentials.js")).projectCredentials(settings, transporter),
    };
  });

  async function call<T>(project: string, reply: "decoded" | "json", send: Send<unknown>): Promise<T> {
    const { clients, credentials, sender } = await connection.get();
    try {
      const headers = await credentials.headersFor(project);
      return (await sender[reply](headers, (options) => send(clients, options))) as T;
    } catch (thrown) {
      const error = errorFromClient(thrown);
      if (failedWith(error, "unauthenticated")) credentials.forget(project);
      throw error;
    }
  }

  async function read<T>(project: string, send: Send<[unknown, ...unknown[]]>): Promise<T> {
    const [resource] = await call<[unknown]>(project, "decoded", send);
    return asRest(resource) as T;
  }

  function list<T>(project: string, send: Send<unknown>): Promise<Page<T>> {
    return call(project, "json", send);
  }

  async function change(
    project: string,
    send: Send<[{ latestResponse: unknown }, ...unknown[]]>,
  ): Promise<Operation> {
    return (await read<{ latestResponse: Operation }>(project, send)).latestResponse;
  }

  return {
    listRoutes: (project, pageToken) =>
      list(project, (api, options) => api.routes().list({ project, pageToken }, options)),
    getRoute: (project, route) =>
      read(project, (api, options) => api.routes().get({ project, route }, options)),
    deleteRoute: (project, route, requestId) =>
      change(project, (api, options) => api.routes().delete({ project, route, requestId }, options)),
    listFirewalls: (project, pageToken) =>
      list(project, (api, options) => api.firewalls().list({ project, pageToken }, options)),
    getFirewall: (project, firewall) =>
      read(project, (api, options) => api.firewalls().get({ project, firewall }, options)),
    insertFirewall: (project, firewallResource, requestId) =>
      change(project, (api, options) =>
        api.firewalls().insert({ project, firewallResource, requestId }, options),
      ),
    updateFirewall: (project, firewall, firewallResource, requestId) =>
      change(project, (api, options) =>
        api.firewalls().update({ project, firewall, firewallResource, requestId }, options),
      ),
    patchFirewall: (project, firewall, firewallResource, requestId) =>
      change(project, (api, options) =>
        api.firewalls().patch({ project, firewall, firewallResource, requestId }, options),
      ),
    deleteFirewall: (project, firewall, requestId) =>
      change(project, (api, options) => api.firewalls().delete({ project, firewall, requestId }, options)),
    waitOperation: (project, operation) =>
      read(project, (api, options) => api.operations().wait({ project, operation }, options)),
    getInstance: (project, zone, instance) =>
      read(project, (api, options) => api.instances().get({ project, zone, instance }, options)),
    getNetwork: (project, network) =>
      read(project, (api, options) => api.networks().get({ project, network }, options)),
    getSubnetwork: (project, region, subnetwork) =>
      read(project, (api, options) => api.subnetworks().get({ project, region, subnetwork }, options)),
    getProject: (project) => read(project, (api, options) => api.projects().get({ project }, options)),
  };
}
