import { InputError } from "../../shared/errors.js";
import { sendLocally } from "./client.js";
import { type Listening, readBody, sendJson, serveOnLoopback } from "./server.js";

/** Functions that another process may call, each with one JSON argument. */
export type Calls = Record<string, (input: never) => unknown>;

export type Caller<Offered extends Calls> = <Name extends keyof Offered & string>(
  name: Name,
  input: Parameters<Offered[Name]>[0],
) => Promise<Awaited<ReturnType<Offered[Name]>>>;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Requests wait until `offered` resolves. */
export function serveCalls(offered: Calls | Promise<Calls>, port: number = 0): Promise<Listening> {
  return serveOnLoopback(async (request, response) => {
    const calls = await offered;
    const name = request.url?.slice(1) ?? "";
    const call = request.method === "POST" && Object.hasOwn(calls, name) ? calls[name] : undefined;
    if (!call) throw new InputError("This port is for the clusterwake command: set CLUSTERWAKE_LOCAL to it");
    const input = parseJson(await readBody(request));
    if (typeof input !== "object" || input === null) throw new InputError("The body must be a JSON object");
    sendJson(response, 200, { result: (await call(input as never)) ?? null });
  }, port);
}

/** Calls a `serveCalls` server. What the function threw is thrown again here. */
export function callerOf<Offered extends Calls>(host: string): Caller<Offered> {
  return async (name, input): Promise<never> => {
    const reply = await sendLocally("POST", `http://${host}/${name}`, input).catch(() => undefined);
    const { result, error } = (parseJson(reply?.text ?? "") ?? {}) as {
      result?: unknown;
      error?: { message?: string };
    };
    if (result !== undefined) return (result ?? undefined) as never;
    if (reply && error?.message) throw new (reply.status === 400 ? InputError : Error)(error.message);
    throw new Error(
      `No local stack answers at ${host}. Start one with clusterwake dev, or unset CLUSTERWAKE_LOCAL.`,
    );
  };
}
