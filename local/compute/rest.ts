import { Refusal } from "./refusals.js";
import { type ComputeRequest, type Method, PERMISSIONS, type Reply } from "./requests.js";
import type { ComputeSimulator } from "./simulator.js";

export interface HttpRequest {
  verb: string;
  url: string;
  authorization: string | undefined;
  fieldMask: string | undefined;
  body: string;
}

const PATH =
  /^\/compute\/v1\/projects\/([^/]+)(?:\/(global|zones|regions)(?:(?<!global)\/([^/]+))?\/(\w+)(?:\/([^/]+)(\/wait)?)?)?$/;
const SCOPES: Record<string, string> = { instances: "zones", subnetworks: "regions" };
const ON_COLLECTION: Record<string, string> = { GET: "list", POST: "insert" };
const ON_RESOURCE: Record<string, string> = { GET: "get", PUT: "update", PATCH: "patch", DELETE: "delete" };

function locate(verb: string, path: string): ComputeRequest | undefined {
  const [, project, scope, location, collection = "projects", name, wait] = PATH.exec(path) ?? [];
  if (!project || (scope && scope !== (SCOPES[collection] ?? "global"))) return undefined;
  const actions = wait ? { POST: "wait" } : name || !scope ? ON_RESOURCE : ON_COLLECTION;
  const method = `${collection === "operations" ? "globalOperations" : collection}.${actions[verb]}`;
  return method in PERMISSIONS ? { method: method as Method, project, location, name } : undefined;
}

function parse({ verb, url, authorization, fieldMask, body }: HttpRequest): ComputeRequest | undefined {
  const { pathname, searchParams } = new URL(url, "http://simulator");
  const request = locate(verb, decodeURIComponent(pathname));
  if (!request) return undefined;
  for (const name of ["requestId", "pageToken", "maxResults", "filter", "fields"] as const) {
    request[name] = searchParams.get(name) || undefined;
  }
  request.fields ??= searchParams.get("$fields") ?? fieldMask;
  request.token = authorization?.replace(/^Bearer /i, "");
  if (body.trim() !== "") request.body = JSON.parse(body);
  const named = (request.body as { name?: unknown } | undefined)?.name;
  if (typeof named === "string") request.name ??= named;
  return request;
}

export async function answerHttp(simulator: ComputeSimulator, http: HttpRequest): Promise<Reply> {
  let request: ComputeRequest | undefined;
  try {
    request = parse(http);
  } catch {
    return new Refusal(400, "parseError", "Parse Error");
  }
  // Not a 404, which a caller could take to mean that a resource is gone.
  const unknown = `The simulator does not implement ${http.verb} ${http.url.split("?")[0]}`;
  return request ? simulator.handle(request) : new Refusal(400, "notImplemented", unknown);
}

export function serialise({ body }: Reply): { contentType: string; text: string } {
  return typeof body === "string"
    ? { contentType: "text/html; charset=UTF-8", text: body }
    : { contentType: "application/json; charset=UTF-8", text: JSON.stringify(body) };
}
