// What the library needs of a project's generated code, and the types that follow from it.
import type { Abi, Address, Hex } from "viem";

/** One of the objects of models.ts or rooms.ts. */
export interface Model {
  readonly name: string;
  readonly id: Hex;
  readonly schema: Hex;
}

/** A model's keys. A singleton has none. */
export type KeyOf<M> = M extends { decodeKey(keys: Hex): infer Key } ? Key : Record<never, never>;

/** A model's keys and fields, in one object. */
export type RecordOf<M> = Readonly<KeyOf<M> & (M extends { decode(values: Hex): infer Data } ? Data : unknown)>;

/** The arguments that follow a model to name one of its records. */
export type KeyArgs<M> = M extends { decodeKey(keys: Hex): infer Key } ? [key: Key] : [];

/** Some of the keys that these models all have. */
export type KeysOf<Models extends readonly Model[]> = Partial<Pick<KeyOf<Models[number]>, keyof KeyOf<Models[number]>>>;

/** An entity's records, each under its model's name. */
export type Joined<Models extends readonly Model[]> = { readonly [M in Models[number] as M["name"]]: RecordOf<M> };

export interface QueryOptions<Models extends readonly Model[]> {
  keys?: KeysOf<Models> | undefined;
  /** Leaves out the entities that have a record in one of these. */
  without?: readonly Model[] | undefined;
}

/** The copy of the world, for a change that is shown before the chain has made it. */
export interface Draft {
  get<M extends Model>(model: M, ...key: KeyArgs<M>): RecordOf<M> | undefined;
  set<M extends Model>(model: M, record: RecordOf<M>): void;
  delete<M extends Model>(model: M, ...key: KeyArgs<M>): void;
}

/** The ABI of each system, by its name. */
export type Systems = Readonly<Record<string, Abi>>;

export interface Deployment {
  chainId: number;
  name: string;
  world: Address;
  firstBlock: number;
  replaces?: string;
}

/** All that game.ts tells the library. */
export interface Project<S extends Systems = Systems> {
  name: string;
  rpcUrl: string | undefined;
  deployments: readonly Deployment[];
  models: readonly Model[];
  systems: S;
  /** The ABIs of the world and of the project's ordinary contracts, for their errors. */
  others: readonly Abi[];
}

/** A record whose model the type checker does not know. */
export type Row = Readonly<Record<string, unknown>>;
