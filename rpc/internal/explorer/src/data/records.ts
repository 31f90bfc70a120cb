// What the page asks of the index: records and their history.
import type { Hex } from "viem";
import { elementOf, type Field, type Param, type Value } from "./abi";
import {
  type Connection,
  graphql,
  type Page,
  type Paging,
  pageArguments,
  pageOf,
  pageVariables,
  readPage,
} from "./graphql";
import { status } from "./node";

/** A record as the index gives it: structs are objects, enums are names and wide integers are strings. */
export type Json = string | number | boolean | Json[] | { [member: string]: Json };

export interface Row {
  model: string;
  entityId: Hex;
  value: Json;
  updatedAt: string;
  transactionHash: Hex | null;
  /** The block of its last write. It is read only on a fork, to tell what is remote. */
  blockNumber?: number;
}

export interface Change {
  id: string;
  model: string;
  entityId: Hex;
  before: Json | null;
  after: Json | null;
  blockNumber: number;
  transactionHash: Hex | null;
  createdAt: string;
}

/** A transaction in which the world logged something, with the first of its changes. */
export interface Activity {
  transactionHash: Hex;
  senderAddress: Hex;
  to: Hex | null;
  calldata: Hex;
  blockNumber: number;
  createdAt: string;
  changes: Connection<Change>;
}

/** What the index knows of a transaction. */
export type Origin = Omit<Activity, "changes">;

export interface Condition {
  field: string;
  op: string;
  value: Json;
}

export interface Order {
  field: string;
  direction: "ASC" | "DESC";
}

const rowFields = "model entityId value updatedAt transactionHash";
const changeFields = "id model entityId before after blockNumber transactionHash createdAt";
const originFields = "transactionHash senderAddress to calldata blockNumber createdAt";
const activityFields = (changes: number): string =>
  `${originFields} changes(first: ${changes}) { totalCount edges { node { ${changeFields} } } }`;

function fromJson(param: Param, json: Json): Value {
  const element = elementOf(param)?.element;
  if (element) return (json as Json[]).map((part) => fromJson(element, part));
  if (param.components) return fieldsOf(param.components, json).map(({ value }) => value);
  // An upgrade may have added a variant since the page read the schema. Its name then shows as text.
  if (param.variants?.includes(json as string)) return param.variants.indexOf(json as string);
  return json as Value;
}

/** Picks flattened members out of a record. One that the model lacked when the record was written is left out. */
export function fieldsOf(params: Param[], record: Json | null): Field[] {
  return params.flatMap((param) => {
    let json: Json | undefined = record ?? undefined;
    for (const name of param.name.split(".")) {
      json = typeof json === "object" && Object.hasOwn(json, name) ? (json as Record<string, Json>)[name] : undefined;
    }
    return json === undefined ? [] : [{ param, value: fromJson(param, json) }];
  });
}

export async function readRows(
  world: Hex,
  model: string,
  paging: Paging,
  where: Condition[] = [],
  order?: Order,
): Promise<Page<Row>> {
  const { records } = await graphql<{ records: Connection<Row> }>(
    world,
    `query($model: String!, $where: [World__Condition!], $order: World__Order, ${pageVariables}) {
      records(model: $model, where: $where, order: $order, ${pageArguments}) ${pageOf(rowFields)}
    }`,
    { model, where, order, ...paging },
  );
  const page = readPage(records);
  return { ...page, nodes: await withBlocks(world, page.nodes) };
}

/** Reads the same fields of many transactions in one query, and gives each by its hash. */
async function readEach<T>(world: Hex, hashes: (Hex | null)[], fields: string): Promise<Map<Hex | null, T>> {
  const wanted = [...new Set(hashes)].filter((hash) => hash !== null);
  if (wanted.length === 0) return new Map();
  const parts = wanted.map((hash, i) => `t${i}: transaction(hash: ${JSON.stringify(hash)}) { ${fields} }`);
  const found = await graphql<Record<string, T | null>>(world, `{ ${parts.join(" ")} }`);
  return new Map(wanted.flatMap((hash, i) => (found[`t${i}`] ? [[hash, found[`t${i}`] as T]] : [])));
}

export const readOrigins = (world: Hex, hashes: (Hex | null)[]): Promise<Map<Hex | null, Origin>> =>
  readEach(world, hashes, originFields);

/** Transactions, each with the first `count` of its changes. */
export const readEffects = (world: Hex, hashes: (Hex | null)[], count: number): Promise<Map<Hex | null, Activity>> =>
  readEach(world, hashes, activityFields(count));

async function withBlocks(world: Hex, rows: Row[]): Promise<Row[]> {
  if (!status.value?.fork) return rows;
  const hashes = rows.map((row) => row.transactionHash);
  const blocks = await readEach<{ blockNumber: number }>(world, hashes, "blockNumber");
  return rows.map((row) => ({ ...row, ...blocks.get(row.transactionHash) }));
}

/** An entity's records: none, if it has been deleted or never was. */
export async function readEntity(world: Hex, id: Hex): Promise<Row[]> {
  const query = `query($id: ID!) { entity(id: $id) { records { ${rowFields} } } }`;
  const { entity } = await graphql<{ entity: { records: Row[] } | null }>(world, query, { id });
  return withBlocks(world, entity?.records ?? []);
}

/** An entity's changes, newest first, or a transaction's, oldest first. */
export async function readChanges(
  world: Hex,
  of: { entity: Hex } | { transaction: Hex },
  paging: Paging,
): Promise<Page<Change>> {
  const direction = "entity" in of ? "DESC" : "ASC";
  const { changes } = await graphql<{ changes: Connection<Change> }>(
    world,
    `query($entity: ID, $transaction: ID, ${pageVariables}) {
      changes(entity: $entity, transaction: $transaction, direction: ${direction}, ${pageArguments}) ${pageOf(changeFields)}
    }`,
    { ...of, ...paging },
  );
  return readPage(changes);
}

export async function readActivity(world: Hex, paging: Paging): Promise<Page<Activity>> {
  const query = `query(${pageVariables}) { transactions(${pageArguments}) ${pageOf(activityFields(4))} }`;
  return readPage((await graphql<{ transactions: Connection<Activity> }>(world, query, paging)).transactions);
}

/** The number of records in each model. */
export async function readCounts(world: Hex): Promise<Map<string, number>> {
  type Count = { name: string; count: number };
  const query = `query(${pageVariables}) { models(${pageArguments}) ${pageOf("name count")} }`;
  const counts = new Map<string, number>();
  let after: string | undefined;
  do {
    const page = readPage((await graphql<{ models: Connection<Count> }>(world, query, { first: 100, after })).models);
    for (const { name, count } of page.nodes) counts.set(name, count);
    after = page.next;
  } while (after);
  return counts;
}
