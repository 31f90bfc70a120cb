import { useLayoutEffect, useState } from "preact/hooks";

/** A value that the whole page shares. */
export class Cell<T> {
  #value: T;
  readonly #watchers = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of [...this.#watchers]) watcher();
  }

  /** Calls `watcher` after each change, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}

/** Reads a cell, and renders again when it changes. */
export function useCell<T>(cell: Cell<T>): T {
  const [, redraw] = useState(0);
  useLayoutEffect(() => cell.watch(() => redraw((count) => count + 1)), [cell]);
  return cell.value;
}

/** A cell that the browser remembers. Where storage is forbidden, it lasts as long as the page. */
export function rememberedCell(name: string, initial: string): Cell<string> {
  const key = `tatami.v1.${name}`;
  const cell = new Cell(initial);
  try {
    cell.set(localStorage.getItem(key) ?? initial);
    cell.watch(() => localStorage.setItem(key, cell.value));
  } catch {}
  return cell;
}
