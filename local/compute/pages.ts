import { parseFilter } from "./filter.js";
import type { NamedTable } from "./named-table.js";
import { invalid } from "./refusals.js";
import type { ComputeRequest } from "./requests.js";
import { type Identity, LINK_ROOT, type State, sample } from "./state.js";

const MAX_RESULTS = 500;

/** A token holds the last name seen, so a listing is no snapshot: changes between its pages show. */
function readToken(token: string | undefined): { page: number; after: string } {
  if (!token) return { page: 1, after: "" };
  const [, page, after = ""] = /^(\d+):(.*)$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (!page) throw invalid("pageToken", token, "Supplied page token is invalid.");
  return { page: Number(page), after };
}

/** Counted from 1. */
export function pageNumber({ pageToken }: ComputeRequest): number {
  return readToken(pageToken).page;
}

function pageSize(state: State, request: ComputeRequest): number {
  const { maxResults = "0" } = request;
  if (!/^\d+$/.test(maxResults) || Number(maxResults) > MAX_RESULTS) {
    throw invalid("maxResults", maxResults, `Must be between 0 and ${MAX_RESULTS}`);
  }
  return Math.min(Number(maxResults) || MAX_RESULTS, sample(state.behaviour.pageSize, request));
}

export function listPage<Item extends Identity>(
  state: State,
  request: ComputeRequest,
  table: NamedTable<Item>,
  show: (item: Item) => Item = (item) => item,
): object {
  const { method, project, location, filter } = request;
  const wanted = filter?.trim() ? parseFilter(filter) : undefined;
  const { page, after } = readToken(request.pageToken);
  const size = pageSize(state, request);
  const items: Item[] = [];
  let nextPageToken: string | undefined;
  for (const item of table.after(after)) {
    if (wanted && !wanted(item)) continue;
    if (items.length >= size) {
      nextPageToken = Buffer.from(`${page + 1}:${items.at(-1)?.name ?? after}`).toString("base64url");
      break;
    }
    items.push(show(item));
  }
  const collection = method.slice(0, method.indexOf("."));
  const id = `projects/${project}/${location ? `regions/${location}` : "global"}/${collection}`;
  return {
    kind: `compute#${collection.slice(0, -1)}List`,
    id,
    ...(items.length > 0 && { items }),
    ...(nextPageToken && { nextPageToken }),
    selfLink: LINK_ROOT + id,
  };
}
