// Compute's REST API. Google's client would hide the gaps in an aggregated page, drop a patch's empty lists and set no
// time limit, so it is used only in a test, to check these paths.
import { Agent } from "node:http";
import { type ComputeApi, PROJECT_FIELDS } from "../ports/compute/api.js";
import { asComputeError, ComputeError, errorFromResponse } from "../ports/compute/errors.js";
import { pageFields } from "../ports/compute/pages.js";
import type { Ref } from "../ports/compute/refs.js";
import { lazy } from "../runtime/lazy.js";
import type { Settings } from "../runtime/settings.js";
import type { Credentials } from "./credentials.js";
import { emulatorAddress, whyOffLimits } from "./emulators.js";

/** Compute holds a wait for up to two minutes. */
const WAIT_TIMEOUT_MS = 150_000;
const METHODS = { insert: "POST", patch: "PATCH", delete: "DELETE" } as const;

const SIMULATOR_CREDENTIALS: Credentials = {
  headersFor: async () => ({ authorization: "Bearer simulator" }),
  forget: () => {},
};

/** A project, and the segments of a path below it. */
type Path = [project: string, ...segments: string[]];

interface Request {
  method?: "POST" | "PATCH" | "DELETE";
  query?: Record<string, string | undefined>;
  data?: object;
  timeout?: number;
}

function pathTo({ project, scope }: Pick<Ref, "project" | "scope">, ...rest: string[]): Path {
  return [project, ...scope.split("/"), ...rest];
}

function resourcePath(ref: Ref, ...rest: string[]): Path {
  return pathTo(ref, ref.collection.name, ref.name, ...rest);
}

function urlOf(origin: string, path: Path, query: Request["query"] = {}): string {
  // Such a name would address some other resource, such as its parent.
  if (path.some((segment) => /^\.{0,2}$|\//.test(segment)))
    throw new ComputeError("invalid", "A name is empty, only dots, or has a slash");
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${origin}/compute/v1/projects/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(given)}`;
}

function parseReply<Reply>(text: string): Reply {
  const reply: unknown = JSON.parse(text);
  if (reply && typeof reply === "object" && !Array.isArray(reply)) return reply as Reply;
  throw new Error("The reply is not a JSON object");
}

export function googleCompute(settings: Settings): ComputeApi {
  const connection = lazy(async () => {
    const refusal = whyOffLimits(settings, "compute");
    if (refusal) throw new ComputeError("bad-credentials", refusal);
    const simulator = emulatorAddress(settings, "compute");
    const transporter = (await import("./rest.js")).newTransporter();
    if (!simulator) {
      const credentials = (await import("./credentials.js")).projectCredentials(settings, transporter);
      return { transporter, credentials, origin: "https://compute.googleapis.com" };
    }
    const origin = `http://${simulator.apiEndpoint}:${simulator.port}`;
    // An agent of its own keeps a simulator's traffic away from HTTPS_PROXY.
    return { transporter, credentials: SIMULATOR_CREDENTIALS, origin, agent: new Agent({ keepAlive: true }) };
  });

  async function call<Reply>(path: Path, { query, ...request }: Request = {}): Promise<Reply> {
    const { transporter, credentials, origin, agent } = await connection.get();
    const [project] = path;
    try {
      const { ok, status, data } = await transporter.request<string>({
        url: urlOf(origin, path, query),
        headers: await credentials.headersFor(project),
        agent,
        responseType: "text",
        validateStatus: () => true,
        ...request,
      });
      if (status === 401) credentials.forget(project);
      if (!ok) throw errorFromResponse(status, data);
      return parseReply(data);
    } catch (error) {
      throw asComputeError(error);
    }
  }

  return {
    list(listing, pageToken) {
      const returnPartialSuccess = listing.scope === "aggregated" ? "true" : undefined;
      const query = { pageToken, returnPartialSuccess, fields: pageFields(listing) };
      return call(pathTo(listing, listing.collection.name), { query });
    },
    get: (ref) => call(resourcePath(ref), { query: { fields: ref.collection.fields } }),
    listMembers: (group, pageToken) =>
      call(resourcePath(group, "listInstances"), {
        method: "POST",
        query: { pageToken },
        data: { instanceState: "ALL" },
      }),
    write: ({ verb, ref, body }, requestId) =>
      call(verb === "insert" ? pathTo(ref, ref.collection.name) : resourcePath(ref), {
        method: METHODS[verb],
        query: { requestId },
        data: body,
      }),
    waitOperation: (resource, name) =>
      call(pathTo(resource, "operations", name, "wait"), { method: "POST", timeout: WAIT_TIMEOUT_MS }),
    getProject: (project) => call([project], { query: { fields: PROJECT_FIELDS } }),
    listServiceProjects: (project, pageToken) => call([project, "getXpnResources"], { query: { pageToken } }),
  };
}
