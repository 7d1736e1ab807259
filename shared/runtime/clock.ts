/** Time and chance, passed in so that a whole history can be replayed from a seed. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls back once after `ms`, and returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
  /** Uniform in [0, 1). For jitter. */
  random(): number;
  uuid(): string;
}

export const HOUR_MS = 3_600_000;
/** Covers the difference between two machines' clocks. */
export const CLOCK_MARGIN_MS = 60_000;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
  uuid: () => crypto.randomUUID(),
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** Gives up on `work` after `ms`. The work itself may go on, so its outcome is then unknown. */
export function withDeadline<T>(clock: Clock, ms: number, work: Promise<T>, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => reject(late()));
    work.then(resolve, reject).finally(cancel);
  });
}

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}
