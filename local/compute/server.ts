import { type Listening, readBody, serveOnLoopback } from "../loopback/server.js";
import { answerBatch, BATCH_CONTENT_TYPE } from "./batch.js";
import { CONNECTION_LOST } from "./requests.js";
import { answerHttp, type HttpRequest, serialise } from "./rest.js";
import type { ComputeSimulator } from "./simulator.js";

/** Serves the simulator as Compute's REST API. The result's `host` is a `COMPUTE_EMULATOR_HOST`. */
export function serveCompute(simulator: ComputeSimulator, port: number = 0): Promise<Listening> {
  return serveOnLoopback(async (incoming, response) => {
    const { method: verb = "", url = "", headers } = incoming;
    const request: HttpRequest = {
      verb,
      url,
      authorization: headers.authorization,
      fieldMask: headers["x-goog-fieldmask"]?.toString(),
      body: await readBody(incoming),
    };
    if (verb === "POST" && url.split("?")[0] === "/batch/compute/v1") {
      const text = await answerBatch(simulator, request, headers["content-type"] ?? "");
      return response.writeHead(200, { "content-type": BATCH_CONTENT_TYPE }).end(text);
    }
    const reply = await answerHttp(simulator, request);
    if (reply === CONNECTION_LOST) return response.destroy();
    const { contentType, text } = serialise(reply);
    return response.writeHead(reply.status, { "content-type": contentType }).end(text);
  }, port);
}
