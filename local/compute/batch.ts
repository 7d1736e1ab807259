import { STATUS_CODES } from "node:http";
import { InputError } from "../../shared/errors.js";
import { answerHttp, type HttpRequest, serialise } from "./rest.js";
import type { ComputeSimulator } from "./simulator.js";

const MAX_PARTS = 1000;
const BOUNDARY = "batch_clusterwake_simulator";

export const BATCH_CONTENT_TYPE: string = `multipart/mixed; boundary=${BOUNDARY}`;

function header(block: string, name: string): string | undefined {
  // A long header is folded over several lines.
  return new RegExp(`^${name}:(.*)$`, "im").exec(block.replace(/\r?\n[ \t]+/g, " "))?.[1]?.trim();
}

async function answerPart(simulator: ComputeSimulator, outer: HttpRequest, part: string): Promise<string> {
  const [envelope = "", head = "", ...body] = part.trim().split(/\r?\n\r?\n/);
  const [verb = "", url = ""] = head.split(/\s/);
  const reply = await answerHttp(simulator, {
    verb,
    url,
    authorization: header(head, "authorization") ?? outer.authorization,
    fieldMask: header(head, "x-goog-fieldmask"),
    body: body.join("\n\n"),
  });
  const { contentType, text } = serialise(reply);
  const status = reply.status || 503;
  return [
    `--${BOUNDARY}`,
    "Content-Type: application/http",
    `Content-ID: <response-${header(envelope, "content-id")?.replace(/^<|>$/g, "") ?? ""}>`,
    "",
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    `Content-Type: ${contentType}`,
    `Content-Length: ${Buffer.byteLength(text)}`,
    "",
    text,
  ].join("\r\n");
}

/** The multipart endpoint that gcloud uses for several resources at once. Its parts run side by side. */
export async function answerBatch(
  simulator: ComputeSimulator,
  request: HttpRequest,
  contentType: string,
): Promise<string> {
  const boundary = /boundary="?([^";]+)/i.exec(contentType)?.[1];
  const parts = boundary ? request.body.split(`--${boundary}`).slice(1, -1) : [];
  if (parts.length === 0 || parts.length > MAX_PARTS) {
    throw new InputError(`A batch is multipart/mixed with 1 to ${MAX_PARTS} parts`);
  }
  const answers = await Promise.all(parts.map((part) => answerPart(simulator, request, part)));
  return `${answers.join("\r\n")}\r\n--${BOUNDARY}--\r\n`;
}
