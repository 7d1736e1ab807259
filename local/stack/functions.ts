import { cloudEvent } from "@google-cloud/functions-framework";
import { getTestServer } from "@google-cloud/functions-framework/testing";
import type { FunctionName, Handler } from "../../functions/handlers.js";
import type { Settings } from "../../shared/runtime/settings.js";
import { type Listening, serveOnLoopback } from "../loopback/server.js";

export interface ServedFunction extends Listening {
  name: FunctionName;
  topic: string;
  /** Its path names the topic, which is how the framework learns where a raw push came from. */
  url: string;
}

export function functionTopics({ topics }: Settings): [FunctionName, string][] {
  return [
    ["clusterCreated", topics.created],
    ["clusterDeleted", topics.deleted],
    ["sweepRoutes", topics.sweep],
  ];
}

/** The framework's own command listens on every interface, so its server is put behind one of ours. */
export async function serveFunction(
  project: string,
  name: FunctionName,
  topic: string,
  handler: Handler,
): Promise<ServedFunction> {
  cloudEvent(name, handler);
  const framework = getTestServer(name);
  const server = await serveOnLoopback((request, response) => framework.emit("request", request, response));
  return {
    ...server,
    name,
    topic,
    url: encodeURI(`http://${server.host}/projects/${project}/topics/${topic}`),
  };
}
