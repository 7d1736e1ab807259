import type { Listed } from "../kinds/kind.js";
import { groupBy } from "../runtime/collections.js";
import type { Snapshot } from "../snapshot/snapshot.js";

/** With neither field, it is free. */
export interface Price {
  /** An estimate, from list prices, of what deleting it saves. */
  monthlyUsd?: number;
  priceUnknown?: true;
}

const countsIn = new WeakMap<Snapshot, Map<string, unknown[]>>();

function byFolder(items: Iterable<Listed>): Map<string, unknown[]> {
  return groupBy(items, (item) => (item.kind.sharesCharge?.(item.resource) ? [folderOf(item)] : []));
}

function folderOf({ path }: Listed): string {
  return path.slice(0, path.lastIndexOf("/"));
}

/** What each of these saves if they all go. Some charges are shared, so that depends on what else there is. */
export function pricesOf(going: Listed[], snapshot: Snapshot): (item: Listed) => Price {
  const all = countsIn.get(snapshot) ?? byFolder(snapshot.items.values());
  countsIn.set(snapshot, all);
  const together = byFolder(going);
  return (item) => {
    const [count = 1, share = 1] = [all, together].map((folders) => folders.get(folderOf(item))?.length);
    const usd = item.kind.monthlyUsd?.(item.resource, count, share);
    if (usd === undefined) return {};
    // Finer than a cent, so that the shares of one charge add up to it.
    return Number.isNaN(usd) ? { priceUnknown: true } : { monthlyUsd: Math.round(usd * 10_000) / 10_000 };
  };
}

export function totalUsd(priced: Pick<Price, "monthlyUsd">[]): number {
  return Math.round(priced.reduce((sum, { monthlyUsd = 0 }) => sum + monthlyUsd, 0) * 100) / 100;
}
