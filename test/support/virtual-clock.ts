import type { Clock } from "../../shared/runtime/clock.js";

interface Timer {
  at: number;
  callback: (() => void) | undefined;
}

/** A seeded clock that jumps to the next timer whenever nothing else can run. */
export class VirtualClock implements Clock {
  #now = Date.parse("2026-01-05T10:00:00Z");
  #state: number;
  /** Latest first, so that the next timer is popped from the end. */
  #timers: Timer[] = [];

  constructor(seed = 1) {
    this.#state = seed;
  }

  now() {
    return this.#now;
  }

  after(ms: number, callback: () => void) {
    const timer: Timer = { at: this.#now + Math.max(0, Math.ceil(ms)), callback };
    let index = this.#timers.length;
    while (index > 0 && this.#timers[index - 1].at <= timer.at) index--;
    this.#timers.splice(index, 0, timer);
    return () => {
      timer.callback = undefined;
    };
  }

  random() {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  uuid() {
    const hex = (digits: number) =>
      Math.floor(this.random() * 16 ** digits)
        .toString(16)
        .padStart(digits, "0");
    return `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(6)}${hex(6)}`;
  }

  /** Moves time on until `work` settles. The work must wait on nothing but this clock. */
  async run<T>(work: Promise<T>): Promise<T> {
    let settled = false;
    const finish = () => {
      settled = true;
    };
    work.then(finish, finish);
    for (let turn = 0; ; turn++) {
      // A tick asked for by a promise callback runs once all of those have, at far less cost than a turn of the event loop.
      await new Promise(turn % 256 === 0 || this.#timers.length === 0 ? setImmediate : process.nextTick);
      if (settled) return work;
      let timer = this.#timers.pop();
      while (timer && !timer.callback) timer = this.#timers.pop();
      if (!timer) throw new Error("The work is waiting, but no timer is set");
      this.#now = timer.at;
      timer.callback?.();
    }
  }

  advance(ms: number) {
    return this.run(new Promise<void>((resolve) => this.after(ms, resolve)));
  }
}
