import { type Clock, systemClock } from "../../shared/runtime/clock.js";

interface Closable {
  close(): Promise<void>;
}

export interface Lifetime extends Closable {
  /** Real time, whose timers all stop at the close. Work in progress then simply never goes on. */
  clock: Clock;
  /** Returns `part`, which is closed with the rest, newest first. */
  own<Part extends Closable>(part: Part): Part;
}

export function lifetime(): Lifetime {
  const parts: Closable[] = [];
  const timers = new Set<() => void>();
  let closing: Promise<void> | undefined;

  function after(ms: number, callback: () => void): () => void {
    if (closing) return () => {};
    const cancel = (): void => {
      timers.delete(cancel);
      stop();
    };
    const stop = systemClock.after(ms, () => {
      timers.delete(cancel);
      callback();
    });
    timers.add(cancel);
    return cancel;
  }

  async function closeAll(): Promise<void> {
    for (const cancel of timers) cancel();
    // One part that fails to close must not leave the others running.
    for (const part of parts.reverse()) await part.close().catch(() => {});
  }

  return {
    clock: { ...systemClock, after },
    own(part) {
      parts.push(part);
      return part;
    },
    close() {
      closing ??= closeAll();
      return closing;
    },
  };
}
