import type { ComputeReader } from "../ports/compute/caller.js";
import { type ComputeError, computeFailure, ListingError } from "../ports/compute/errors.js";
import type { Clock } from "../runtime/clock.js";
import { memoize } from "../runtime/memo.js";

/** One look at Compute. Each listing is made once for the object, however many ask for it. */
export interface Reader {
  compute: ComputeReader;
  clock: Clock;
}

/** A read that runs once for each reader and key. */
export function perReader<R extends Reader, Key, Value>(
  read: (reader: R, key: Key) => Value,
): (reader: R, key: Key) => Value {
  const reads = new WeakMap<R, (key: Key) => Value>();
  return (reader, key) => {
    const remembered = reads.get(reader) ?? memoize((each: Key) => read(reader, each));
    reads.set(reader, remembered);
    return remembered(key);
  };
}

/** Something that could not be listed in full. What it may hide is not known to be gone or unused. */
export interface Gap {
  /** Like `projects/acme/aggregated/targetPools`. */
  listing: string;
  project: string;
  collection: string;
  error: ComputeError;
}

/** For `catch`: a failure of Compute becomes a gap, and any other is thrown on. */
export function intoGaps(gaps: Gap[], project: string, collection: string): (thrown: unknown) => undefined {
  return (thrown) => {
    const error = computeFailure(thrown);
    const listing = error instanceof ListingError ? error.listing : `projects/${project}/${collection}`;
    gaps.push({ listing, project, collection, error });
    return undefined;
  };
}

/** In a fixed order, or a blocker would change at every sweep. */
export function sortedGaps(gaps: Gap[]): Gap[] {
  return gaps.toSorted((one, other) => (one.listing < other.listing ? -1 : 1));
}
