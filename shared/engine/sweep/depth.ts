// When a sweep looks at everything, and not only at routes and rules.
import { createHash } from "node:crypto";
import { isNoNodesDue } from "../../clusters/expiry.js";
import { type ClusterRecord, isAlive, keyOf } from "../../clusters/record.js";
import type { Footprints } from "../../footprints/footprints.js";
import { forwardingRules } from "../../kinds/forwarding-rules.js";
import { markedOwner } from "../../kinds/owner-mark.js";
import type { Firewall } from "../../ports/compute/api.js";
import { lacksAccess } from "../../ports/compute/errors.js";
import { HOUR_MS } from "../../runtime/clock.js";
import type { NotedRoutes } from "../survey.js";
import type { TurnState } from "../turns.js";

const YOUNG_INTERVAL_MS = 4 * 60_000;
/** A controller makes a Service's rule first, and its other parts within this time. */
const HALF_MADE_MS = 10 * 60_000;

/** Changes when a spec is stored, or when a rule that is not ours comes, goes or gets other targets. */
export function digestOf(records: ClusterRecord[], rules: Map<string, Firewall> = new Map()): string {
  const specs = records.filter(isAlive).map((record) => `${keyOf(record)} ${record.current.publishedAt}`);
  const others = [...rules.values()].flatMap((rule) =>
    markedOwner(rule) ? [] : `${rule.id} ${rule.targetTags}`,
  );
  return createHash("sha256")
    .update([...specs, ...others].sort().join())
    .digest("base64url");
}

/** A cluster is built in its first hour, and its leftovers are most likely cleared in the hour after its teardown. */
function isYoung(record: ClusterRecord, now: number): boolean {
  const { createdAt = "", registeredAt = createdAt, cleanedAt = "" } = record.current;
  const since = isAlive(record) ? registeredAt : record.leftovers.length > 0 ? cleanedAt : "";
  return now - Date.parse(since) < HOUR_MS;
}

export function isDeepLookDue(
  { vmsListedAt = "", digest }: TurnState,
  found: {
    digest: string;
    records: ClusterRecord[];
    routes: NotedRoutes | undefined;
    allowedProjects: string[];
  },
  now: number,
): boolean {
  const ageMs = Math.abs(now - Date.parse(vmsListedAt));
  const live = found.records.filter(isAlive).map(({ current }) => current);
  const { nodeRoutes = [], ledger, hasNewDead = false } = found.routes ?? {};
  return (
    !(ageMs < HOUR_MS) ||
    digest !== found.digest ||
    hasNewDead ||
    found.records.some((record) => isNoNodesDue(record, now)) ||
    live.some(({ spec }) => Date.parse(spec?.expiresAt ?? "") <= now) ||
    (ageMs >= YOUNG_INTERVAL_MS && found.records.some((record) => isYoung(record, now))) ||
    nodeRoutes.some(({ id, dead, instance }) => {
      const { vmTags, goneSince } = ledger?.get(id) ?? {};
      return !dead && !vmTags && !goneSince && found.allowedProjects.includes(instance.project);
    })
  );
}

/** False when the next sweep should look again: a listing failed by chance, or a load balancer is still being made. */
export function isConclusive({ snapshot, holdings, provenBy }: Footprints): boolean {
  const isHalfMade = ({ sort, service, items: [rule], madeAt }: Footprints["holdings"][number]): boolean =>
    sort === "anchor" &&
    service !== undefined &&
    snapshot.begunAt - madeAt < HALF_MADE_MS &&
    !(rule && provenBy(rule).some(({ items }) => items.some(({ kind }) => kind === forwardingRules)));
  return snapshot.gaps.every(({ error }) => lacksAccess(error)) && !holdings.some(isHalfMade);
}
