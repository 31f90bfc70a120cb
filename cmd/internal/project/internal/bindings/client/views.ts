// Lists and queries. Each gives the same array, with the same objects in it, until what it holds changes.
import { codecOf, type Filter } from "./codec.js";
import type { Store } from "./store.js";
import type { Model, Row } from "./types.js";

type Rows = readonly Row[];

const textOf = (filter: Filter) => filter.map((wanted) => wanted?.word).join();

export class Views {
  readonly #store: Store;
  /** A result is kept for as long as its reader holds it. */
  readonly #results = new Map<string, { version: number; rows: WeakRef<Rows> }>();
  readonly #cleanup = new FinalizationRegistry<string>((name) => {
    if (!this.#results.get(name)?.rows.deref()) this.#results.delete(name);
  });

  constructor(store: Store) {
    this.#store = store;
  }

  list(model: Model, keys?: Row): Rows {
    const filter = codecOf(model).filter(keys);
    const table = this.#store.read(model, filter);
    return this.#cached(`list ${model.name} ${textOf(filter)}`, table.version, () =>
      table.select(filter).map((keys) => table.rows.get(keys) as Row),
    );
  }

  query(models: readonly Model[], keys?: Row, without: readonly Model[] = []): Rows {
    const [first] = models;
    if (!first) throw new Error("A query needs a model.");
    const all = [...models, ...without];
    const keyTypes = (model: Model) => JSON.stringify(codecOf(model).schema.keys.map((key) => key.type));
    const odd = all.find((model) => keyTypes(model) !== keyTypes(first));
    if (odd) throw new Error(`${first.name} and ${odd.name} have other types of keys, so they share no entity.`);

    const filter = codecOf(first).filter(keys);
    const tableOf = (model: Model) => this.#store.table(model.id);
    const name = `query ${models.length} ${all.map((model) => model.name)} ${textOf(filter)}`;
    const version = all.reduce((sum, model) => sum + this.#store.read(model, filter).version, 0);
    return this.#cached(name, version, (previous) => {
      const known = new Map(previous.map((entity) => [entity[first.name], entity]));
      return tableOf(first)
        .select(filter)
        .filter((keys) => all.every((model, i) => tableOf(model).rows.has(keys) === i < models.length))
        .map((keys) => {
          const entity = Object.fromEntries(models.map((model) => [model.name, tableOf(model).rows.get(keys)]));
          const old = known.get(entity[first.name]);
          return old && models.every(({ name }) => old[name] === entity[name]) ? old : entity;
        });
    });
  }

  #cached(name: string, version: number, compute: (previous: Rows) => Rows): Rows {
    const kept = this.#results.get(name);
    const previous = kept?.rows.deref();
    if (previous && kept?.version === version) return previous;
    const rows = compute(previous ?? []);
    if (kept && previous?.length === rows.length && rows.every((row, i) => row === previous[i])) {
      kept.version = version;
      return previous;
    }
    this.#results.set(name, { version, rows: new WeakRef(rows) });
    this.#cleanup.register(rows, name);
    return rows;
  }
}
