interface Named {
  id: string;
  name: string;
}

/** Resources in name order. The order is brought up to date only when a listing needs it. */
export class NamedTable<Item extends Named> {
  readonly #byName = new Map<string, Item>();
  /** Sorted, and may hold names that have since been deleted. */
  #order: string[] = [];
  #unsorted: string[] = [];

  get size(): number {
    return this.#byName.size;
  }

  get(nameOrId: string): Item | undefined {
    if (!/^\d+$/.test(nameOrId)) return this.#byName.get(nameOrId);
    for (const item of this.#byName.values()) if (item.id === nameOrId) return item;
    return undefined;
  }

  set(item: Item): void {
    if (!this.#byName.has(item.name)) this.#unsorted.push(item.name);
    this.#byName.set(item.name, item);
  }

  delete(name: string): void {
    this.#byName.delete(name);
  }

  /** Yields the items whose names sort after `name`. */
  *after(name: string = ""): Generator<Item> {
    const order = this.#sorted();
    let start = 0;
    for (let end = order.length; start < end; ) {
      const middle = (start + end) >>> 1;
      if ((order[middle] as string) <= name) start = middle + 1;
      else end = middle;
    }
    for (let index = start; index < order.length; index++) {
      const item = this.#byName.get(order[index] as string);
      if (item) yield item;
    }
  }

  #sorted(): string[] {
    if (this.#unsorted.length > 0) {
      // The engine's merge sort takes linear time over the part that is already in order.
      const merged = this.#order.concat(this.#unsorted).sort();
      this.#order = merged.filter((name, index) => name !== merged[index - 1] && this.#byName.has(name));
      this.#unsorted = [];
    }
    return this.#order;
  }
}
