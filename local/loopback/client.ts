import { Agent, type IncomingMessage, request } from "node:http";
import { readBody } from "./server.js";

/** Our own, because the global one may be set to use a proxy. */
const agent = new Agent();

/** Sends JSON to a server on this machine, and returns its answer whatever the status. */
export async function sendLocally(
  method: string,
  url: string,
  body: unknown,
  timeoutMs: number = 30_000,
): Promise<{ status: number; text: string }> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { "content-type": "application/json" };
    request(url, { method, headers, agent, signal: AbortSignal.timeout(timeoutMs) }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });
  return { status: response.statusCode ?? 0, text: await readBody(response, Number.POSITIVE_INFINITY) };
}
