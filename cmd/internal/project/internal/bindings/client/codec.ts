// Turns the world's bytes into one model's records. Logs, the index and the getters all come through here.
import { type AbiParameter, decodeAbiParameters, encodeAbiParameters, type Hex } from "viem";
import { type Change, numberAt, wordAt } from "./changes.js";
import { abiParameter, fixedWords, type Member, parseSchema, type Schema, type Type, zeroOf } from "./schema.js";
import type { Model, Row } from "./types.js";

/** A key or field with structs flattened, as the world counts them. */
interface Leaf {
  path: string[];
  type: Type;
  parameter: AbiParameter;
  /** The encodings of values that a key has had. Every hook reads its key again at every block. */
  words: Map<unknown, string>;
}

const MAX_WORDS = 10_000;

/** What some of a model's flattened keys must be. A place that is empty takes any key. */
export type Filter = readonly ({ word: string; text: string } | undefined)[];

export function matches(filter: Filter, keys: Hex): boolean {
  return filter.every((wanted, i) => !wanted || keys.startsWith(wanted.word, 2 + i * 64));
}

/** Whether a filter takes every record that another does. */
export function includes(wide: Filter, narrow: Filter): boolean {
  return wide.every((wanted, i) => !wanted || wanted.word === narrow[i]?.word);
}

function flatten(members: Member[], parent: string[] = []): Leaf[] {
  return members.flatMap(({ name, type }) => {
    const path = [...parent, name];
    return type.kind === "struct"
      ? flatten(type.members, path)
      : [{ path, type, parameter: abiParameter(type), words: new Map() }];
  });
}

function valueAt(row: Row, path: string[]): unknown {
  return path.reduce<unknown>((value, name) => (value as Row | undefined)?.[name], row);
}

/** Sets a value in an object that nobody else holds. The structs on its path may be shared, so they are copied. */
function setAt(row: Record<string, unknown>, path: string[], value: unknown, depth = 0): Row {
  const name = path[depth] as string;
  row[name] = depth === path.length - 1 ? value : setAt({ ...(row[name] as Row) }, path, value, depth + 1);
  return row;
}

export class Codec {
  readonly model: Model;
  readonly schema: Schema;
  readonly #keys: Leaf[];
  readonly #fields: Leaf[];
  readonly #zero: Row;

  constructor(model: Model) {
    this.model = model;
    this.schema = parseSchema(model.schema);
    this.#keys = flatten(this.schema.keys);
    this.#fields = flatten(this.schema.fields);
    this.#zero = zeroOf({ kind: "struct", members: [...this.schema.keys, ...this.schema.fields] }) as Row;
  }

  /** Encodes a record's keys. Whatever else the object holds is ignored. */
  encodeKeys(key: Row = {}): Hex {
    return `0x${this.#keys.map((leaf) => this.#encodeKey(leaf, key)).join("")}`;
  }

  filter(keys: Row = {}): Filter {
    const stray = Object.keys(keys).find((name) => !this.schema.keys.some((key) => key.name === name));
    if (stray) throw new Error(`${this.model.name} has no key ${stray}.`);
    const filter = this.#keys.map((leaf) =>
      valueAt(keys, leaf.path.slice(0, 1)) === undefined
        ? undefined
        : { word: this.#encodeKey(leaf, keys), text: String(valueAt(keys, leaf.path)) },
    );
    while (filter.length > 0 && !filter.at(-1)) filter.pop();
    return filter;
  }

  #encodeKey({ path, parameter, words }: Leaf, key: Row): string {
    const value = valueAt(key, path);
    if (value === undefined) throw new Error(`The key ${path.join(".")} of ${this.model.name} is missing.`);
    const word = words.get(value) ?? wordAt(encodeAbiParameters([parameter], [value]), 0).toLowerCase();
    if (words.size >= MAX_WORDS) words.clear();
    words.set(value, word);
    return word;
  }

  /**
   * Returns a record as a change leaves it. The world's version of the model may be older than ours, or newer.
   * An array in `unshared` is changed in place, and one that is copied is added, so that many pushes cost one copy.
   */
  apply(before: Row | undefined, change: Change, unshared: WeakSet<unknown[]>): Row | undefined {
    if (change.op === "delete") return undefined;
    const row = { ...(before ?? this.#zero) };
    if (!before) decodeInto(row, this.#keys, change.keys);
    if (change.op === "record") return decodeInto(row, this.#fieldsIn(change.value), change.value);

    const leaf = this.#fields[change.field];
    if (!leaf) return row;
    if (change.op === "field") return decodeInto(row, [leaf], change.value);
    if (leaf.type.kind !== "array") throw new Error(`${this.model.name}.${leaf.path.join(".")} is no array here.`);

    const old = valueAt(row, leaf.path) as unknown[];
    const array = unshared.has(old) ? old : [...old];
    unshared.add(array);
    // The event's index decides, not our length. So a change can be applied again to a record that already has it.
    while (array.length < change.index) array.push(zeroOf(leaf.type.element));
    if (change.op !== "element") array.length = change.index;
    if (change.op !== "pop")
      [array[change.index]] = decodeAbiParameters([abiParameter(leaf.type.element)], change.value);
    return setAt(row, leaf.path, array);
  }

  /** The fields that an encoding holds. Its head ends with the data, or where its first value of varying size begins. */
  #fieldsIn(values: Hex): Leaf[] {
    let [word, end] = [0, (values.length - 2) / 64];
    return this.#fields.filter(({ type }) => {
      if (word >= end) return false;
      const words = fixedWords(type);
      if (!words) end = Math.min(end, numberAt(values, word) / 32);
      word += words ?? 1;
      return true;
    });
  }
}

function decodeInto(row: Record<string, unknown>, leaves: Leaf[], data: Hex): Row {
  if (leaves.length === 0) return row;
  const parameters = leaves.map((leaf) => leaf.parameter);
  const values = decodeAbiParameters(parameters, data);
  for (const [i, leaf] of leaves.entries()) setAt(row, leaf.path, values[i]);
  return row;
}

const codecs = new WeakMap<Model, Codec>();

export function codecOf(model: Model): Codec {
  let codec = codecs.get(model);
  if (!codec) {
    if (!model?.schema) throw new Error("That is not a model: give one of those in models.js or rooms.js.");
    codec = new Codec(model);
    codecs.set(model, codec);
  }
  return codec;
}
