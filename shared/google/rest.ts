import { Agent } from "node:http";
import { gaxios } from "google-auth-library";
import type { CallOptions, ClientOptions } from "google-gax";
import { ComputeError } from "../compute/errors.js";

const TIMEOUT_MS = 30_000;
/** Compute holds a wait for up to two minutes. */
const WAIT_TIMEOUT_MS = 150_000;

export type Transporter = gaxios.Gaxios;

export function newTransporter(): Transporter {
  return new gaxios.Gaxios({ timeout: TIMEOUT_MS });
}

/** An agent of its own keeps an emulator's traffic away from HTTPS_PROXY. */
const direct = new Agent({ keepAlive: true });

/**
 * Options for one of Google's generated REST clients. Its usual sender has no time limit and may send
 * a request again after a 401 or 403. This one sends once, with the headers that the call brings.
 */
export function restOptions(transporter: Transporter): ClientOptions {
  const sender = {
    getClient: async (): Promise<object> => ({}),
    async fetch(url: string, request: gaxios.GaxiosOptions): Promise<unknown> {
      // A name of dots would address its parent instead.
      if (/\/\.{1,2}[/?]/.test(url)) throw new ComputeError("invalid", "A name cannot consist of dots");
      return transporter.request({
        ...request,
        url,
        agent: url.startsWith("http:") ? direct : undefined,
        timeout: /\/operations\/[^/]+\/wait\?/.test(url) ? WAIT_TIMEOUT_MS : TIMEOUT_MS,
        redirect: "manual",
      });
    },
  };
  return { fallback: true, auth: sender as unknown as ClientOptions["auth"] };
}

export function oneRequest(headers: Record<string, string>): CallOptions {
  return { retry: null, autoPaginate: false, otherArgs: { headers: { ...headers } } };
}
