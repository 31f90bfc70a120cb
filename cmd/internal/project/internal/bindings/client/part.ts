// The parts of a world that are copied.
import type { Hex } from "viem";
import type { Change } from "./changes.js";
import { codecOf, type Filter, includes, matches } from "./codec.js";
import type { Model, Row } from "./types.js";

/** The records of one model whose keys match. */
export interface Part {
  model: Model;
  filter: Filter;
}

/** Some parts, arranged to say quickly whether they hold a record. */
export class Scope {
  readonly parts: readonly Part[];
  readonly models: readonly Model[];
  readonly #byModel = new Map<Hex, Part[]>();

  constructor(parts: readonly Part[] = []) {
    this.parts = parts;
    this.models = [...new Set(parts.map((part) => part.model))];
    for (const part of parts) this.#byModel.set(part.model.id, [...(this.#byModel.get(part.model.id) ?? []), part]);
  }

  with(parts: readonly Part[]): Scope {
    return new Scope([...new Set([...this.parts, ...parts])]);
  }

  /** Whether it holds every record of a part. */
  includes({ model, filter }: Part): boolean {
    return this.parts.some((own) => own.model === model && includes(own.filter, filter));
  }

  /** A part that holds the record, if any does. */
  find(model: Hex, keys: Hex): Part | undefined {
    return this.#byModel.get(model)?.find(({ filter }) => matches(filter, keys));
  }
}

/** The records of a scope, while they are loaded and before the copy shows them. */
export class Records {
  readonly scope: Scope;
  readonly byModel: ReadonlyMap<Hex, Map<Hex, Row>>;
  readonly #unshared = new WeakSet<unknown[]>();

  constructor(scope: Scope) {
    this.scope = scope;
    this.byModel = new Map(scope.models.map(({ id }) => [id, new Map()]));
  }

  apply(change: Change | undefined): void {
    const part = change && this.scope.find(change.model, change.keys);
    const rows = change && this.byModel.get(change.model);
    if (!part || !rows) return;
    const row = codecOf(part.model).apply(rows.get(change.keys), change, this.#unshared);
    if (row) rows.set(change.keys, row);
    else rows.delete(change.keys);
  }

  /** Sets all of a record's fields from their encoding. */
  set(model: Hex, keys: Hex, value: Hex): void {
    this.apply({ op: "record", model, keys, value, field: 0, index: 0 });
  }
}
