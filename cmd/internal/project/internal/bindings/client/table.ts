// One model's records.
import type { Hex } from "viem";
import { type Filter, matches } from "./codec.js";
import type { Row } from "./types.js";

/** Up to this many new or deleted keys are moved into place one by one. For more, all are sorted again. */
const MAX_MOVES = 64;

export class Table {
  readonly rows = new Map<Hex, Row>();
  /** Grows with every change. */
  version = 0;
  /** The keys in order, as they were before those in #moved came or went. It is made when it is first needed. */
  #sorted: Hex[] | undefined;
  #moved: Hex[] = [];

  put(keys: Hex, row: Row | undefined): void {
    const size = this.rows.size;
    if (row) this.rows.set(keys, row);
    else this.rows.delete(keys);
    this.version++;
    if (this.#sorted && this.rows.size !== size && this.#moved.push(keys) > MAX_MOVES) this.#sorted = undefined;
  }

  /** The keys that match, in order. A filter on the first keys costs only what it finds. */
  select(filter: Filter): Hex[] {
    const sorted = this.#sort();
    let prefix = "0x";
    for (const wanted of filter) {
      if (!wanted) break;
      prefix += wanted.word;
    }
    // "g" sorts after every hex digit.
    return sorted.slice(placeOf(sorted, prefix), placeOf(sorted, `${prefix}g`)).filter((keys) => matches(filter, keys));
  }

  #sort(): Hex[] {
    const moved = this.#moved.splice(0);
    this.#sorted ??= [...this.rows.keys()].sort();
    for (const keys of moved) {
      const place = placeOf(this.#sorted, keys);
      const listed = this.#sorted[place] === keys;
      if (listed && !this.rows.has(keys)) this.#sorted.splice(place, 1);
      if (!listed && this.rows.has(keys)) this.#sorted.splice(place, 0, keys);
    }
    return this.#sorted;
  }
}

/** The place of the first text that is not less than the one given. */
function placeOf(sorted: readonly string[], text: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as string) < text) low = middle + 1;
    else high = middle;
  }
  return low;
}
