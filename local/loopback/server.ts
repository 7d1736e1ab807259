import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { InputError, messageOf } from "../../shared/errors.js";

export const LOOPBACK = "127.0.0.1";
export const LOOPBACK_ADDRESS: RegExp = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;
/** Firestore's and Pub/Sub's own limit on a request. */
const MAX_BODY_BYTES = 10 * 1024 * 1024;
/** Room for a client that opens a connection for each of its operations at once. */
const BACKLOG = 4096;

export interface Listening {
  /** `127.0.0.1:PORT` */
  host: string;
  port: number;
  close(): Promise<void>;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Any web page can send a request to loopback, directly or by pointing its own name there. */
function couldBeFromWebPage({ headers }: IncomingMessage): boolean {
  return (
    headers.origin !== undefined ||
    (headers["sec-fetch-site"] ?? "none") !== "none" ||
    !LOOPBACK_ADDRESS.test(headers.host ?? "")
  );
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json; charset=UTF-8" }).end(JSON.stringify(body));
}

export async function readBody(message: IncomingMessage, limit: number = MAX_BODY_BYTES): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > limit) break;
    chunks.push(chunk);
  }
  if (bytes <= limit) return Buffer.concat(chunks).toString();
  message.resume();
  throw new InputError(`The request is over the limit of ${limit / 1024 / 1024} MiB`);
}

/** Port 0 takes a free one. What `handle` throws becomes a 400 for an `InputError`, and otherwise a 500. */
export async function serveOnLoopback(handle: Handler, port: number = 0): Promise<Listening> {
  // An idle connection is never closed from this side, so no client can race with its closing.
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const fail = (code: number, message: string): void =>
      sendJson(response, code, { error: { code, message } });
    if (couldBeFromWebPage(request)) return fail(403, "The local stack takes no requests from web pages");
    try {
      await handle(request, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else fail(error instanceof InputError ? 400 : 500, messageOf(error));
    }
  });
  await once(server.listen(port, LOOPBACK, BACKLOG), "listening");
  const bound = server.address() as AddressInfo;
  return {
    host: `${bound.address}:${bound.port}`,
    port: bound.port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
