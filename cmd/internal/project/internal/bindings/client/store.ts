// The copy of the world: what the chain holds, with optimistic changes on top.
import type { Hex } from "viem";
import { codecOf, type Filter } from "./codec.js";
import { Table } from "./table.js";
import type { Draft, Model, Row } from "./types.js";
import type { Wanted } from "./wanted.js";

/** What some writes replaced, by model id and keys. */
export type Undo = Map<Hex, Map<Hex, Row | undefined>>;

export type Optimistic = (draft: Draft) => void;

function note(undo: Undo, model: Hex, keys: Hex, before: Row | undefined): void {
  const rows = undo.get(model) ?? new Map<Hex, Row | undefined>();
  undo.set(model, rows);
  if (!rows.has(keys)) rows.set(keys, before);
}

function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => isEqual((a as Row)[name], (b as Row)[name]));
}

export class Store {
  /** Applied in order at the end of each commit, and undone at the start of the next. */
  readonly guesses = new Set<{ run: Optimistic; onError(error: unknown): void }>();
  commits = 0;
  readonly #tables = new Map<Hex, Table>();
  #guessed: Undo[] = [];
  #shown: Undo = new Map();
  readonly #wanted: Wanted;

  constructor(wanted: Wanted) {
    this.#wanted = wanted;
  }

  /** A model's table, for one who reads the records that match. It fails if they are not all copied. */
  read(model: Model, filter: Filter): Table {
    this.#wanted.require(model, filter);
    return this.table(model.id);
  }

  table(model: Hex): Table {
    let table = this.#tables.get(model);
    if (!table) {
      table = new Table();
      this.#tables.set(model, table);
    }
    return table;
  }

  get(model: Model, key?: Row): Row | undefined {
    const keys = codecOf(model).encodeKeys(key);
    const row = this.table(model.id).rows.get(keys);
    if (!row) this.#wanted.require(model, codecOf(model).filter(key));
    return row;
  }

  /** Writes or deletes a record, during a commit. */
  put(model: Hex, keys: Hex, row: Row | undefined, undo?: Undo): void {
    const table = this.table(model);
    const before = table.rows.get(keys);
    note(this.#shown, model, keys, before);
    if (undo) note(undo, model, keys, before);
    table.put(keys, row);
  }

  /** Takes some writes back, during a commit. */
  restore(undo: Undo, isWanted: (model: Hex, keys: Hex) => boolean = () => true): void {
    for (const [model, rows] of undo) {
      for (const [keys, row] of rows) if (isWanted(model, keys)) this.put(model, keys, row);
    }
  }

  /** Runs `write` on the records as the chain has them. A record that ends up as it was stays the same object. */
  commit(write: () => void = () => {}): void {
    this.commits++;
    for (const undo of this.#guessed.reverse()) this.restore(undo);
    try {
      write();
    } finally {
      this.#guessed = [...this.guesses].map(({ run, onError }) => this.#guess(run, onError));
      for (const [model, shown] of this.#shown) {
        const { rows } = this.table(model);
        for (const [keys, row] of shown) if (row && isEqual(row, rows.get(keys))) rows.set(keys, row);
      }
      this.#shown = new Map();
    }
  }

  #guess(run: Optimistic, onError: (error: unknown) => void): Undo {
    const undo: Undo = new Map();
    const put = (model: Model, key?: Row, row?: Row) => this.put(model.id, codecOf(model).encodeKeys(key), row, undo);
    try {
      run({
        get: (model: Model, key?: Row) => this.get(model, key),
        set: (model: Model, row: Row) => put(model, row, row),
        delete: (model: Model, key?: Row) => put(model, key),
      } as Draft);
    } catch (error) {
      this.restore(undo);
      onError(error);
    }
    return undo;
  }
}
