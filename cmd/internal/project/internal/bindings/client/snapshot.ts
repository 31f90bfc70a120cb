// Loads the records of a scope: from an index, from logs, or from the world's getters.
import { createPublicClient, type Hash, type Hex, http, isAddressEqual, type RpcLog } from "viem";
import { worldAbi } from "./abi.js";
import { type Block, type Chain, pause } from "./chain.js";
import { changeOf, storeTopics } from "./changes.js";
import { isRevert } from "./errors.js";
import type { World } from "./locate.js";
import { readLogs } from "./logs.js";
import { type Part, Records, type Scope } from "./part.js";

/** Records as they were at a block or after it. The logs that follow the block bring them up to date. */
export interface Snapshot {
  records: Records;
  block: Block;
}

const PAGE = 1_000;
const INDEX_TIMEOUT = 60_000;
const INDEX_TRIES = 3;
const GETTER_BATCH = 250;

/** Applies the logs from a block up to `head`. */
export async function replay(chain: Chain, world: World, records: Records, from: number, head: Block): Promise<void> {
  const models = records.scope.models.map(({ id }) => id);
  if (models.length === 0) return;
  for await (const logs of readLogs(chain, { address: world.address, topics: [storeTopics, models] }, from, head)) {
    for (const log of logs) records.apply(changeOf(log));
  }
}

export async function fromLogs(chain: Chain, world: World, scope: Scope): Promise<Snapshot> {
  const records = new Records(scope);
  const block = await chain.head();
  if (chain.tatami) {
    // What a node has from its genesis, or from a state that it loaded, is in no block.
    for (const log of await chain.request<RpcLog[]>("tatami_genesisLogs")) {
      if (isAddressEqual(log.address, world.address)) records.apply(changeOf(log));
    }
  }
  await replay(chain, world, records, world.firstBlock, block);
  return { records, block };
}

/** Reads each record of a snapshot again, since a cheat changes storage with no log. */
export async function correct(chain: Chain, world: World, { records }: Snapshot): Promise<void> {
  const client = createPublicClient({ transport: http(chain.url, { batch: chain.dev }) });
  for (const [model, rows] of records.byModel) {
    const read = async (keys: Hex) => {
      const call = { address: world.address, abi: worldAbi, args: [model, keys] } as const;
      const [values, exists] = await Promise.all([
        client.readContract({ ...call, functionName: "entity" }),
        // A world of version 1 cannot tell.
        client
          .readContract({ ...call, functionName: "has" })
          .catch((error) => isRevert(error) || Promise.reject(error)),
      ]);
      if (exists) records.set(model, keys, values);
      else rows.delete(keys);
    };
    const all = [...rows.keys()];
    for (let i = 0; i < all.length; i += GETTER_BATCH) await Promise.all(all.slice(i, i + GETTER_BATCH).map(read));
  }
}

interface Page {
  pageInfo: { hasNextPage: boolean; endCursor: string };
  edges: { node: { packedKeys: Hex; packedFields: Hex } }[];
}

const pageQuery = `query($model: String!, $keys: [String!], $at: String!, $after: String) {
  records(model: $model, keyPrefix: $keys, at: $at, after: $after, first: ${PAGE}) {
    pageInfo { hasNextPage endCursor }
    edges { node { packedKeys packedFields } }
  }
}`;

/** A reorg or a dropped connection spoils one reading of the index, and logs would take far longer than another. */
export async function fromIndex(chain: Chain, index: string, world: World, scope: Scope): Promise<Snapshot> {
  for (let tries = 1; ; tries++) {
    try {
      return await readIndex(chain, index, world, scope);
    } catch (error) {
      if (tries === INDEX_TRIES || (error as Error).name === "TimeoutError") throw error;
    }
  }
}

async function readIndex(chain: Chain, index: string, world: World, scope: Scope): Promise<Snapshot> {
  const url = new URL(index);
  url.pathname = url.pathname.replace(/(\/graphql)?\/?$/, "/graphql");
  url.searchParams.set("world", world.address);

  async function ask<Data>(query: string, variables = {}): Promise<Data> {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(INDEX_TIMEOUT),
    });
    if (!response.ok) throw new Error(`The index answered with status ${response.status}.`);
    const { data, errors } = (await response.json()) as { data: Data; errors?: { message: string }[] };
    if (errors) throw new Error(`The index answered: ${errors[0]?.message}`);
    return data;
  }

  const models = scope.models.map(({ name }) => `has${name}: model(id: "${name}") { id }`);
  const { status, ...has } = await ask<
    { status: { blockNumber: number; blockHash: Hash; snapshot: string } } & Record<string, unknown>
  >(`{ status { blockNumber blockHash snapshot } ${models.join(" ")} }`);

  const records = new Records(scope);
  async function load({ model, filter }: Part): Promise<void> {
    const keys = filter.length > 0 ? filter.map((wanted) => wanted?.text ?? "*") : undefined;
    const page = (after?: string) =>
      ask<{ records: Page }>(pageQuery, { model: model.name, keys, at: status.snapshot, after });
    for (let next: ReturnType<typeof page> | undefined = page(); next; ) {
      const { pageInfo, edges }: Page = (await next).records;
      next = pageInfo.hasNextPage ? page(pageInfo.endCursor) : undefined;
      for (const { node } of edges) records.set(model.id, node.packedKeys, node.packedFields);
    }
  }
  await Promise.all(scope.parts.filter(({ model }) => has[`has${model.name}`]).map(load));

  // The index may be a moment ahead of our node. It may also follow another chain.
  const block = { number: status.blockNumber, hash: status.blockHash };
  for (let tries = chain.dev ? 0 : 8; tries > 0 && !(await chain.block(block.number)); tries--) await pause(250);
  if ((await chain.block(block.number))?.hash !== block.hash) throw new Error("The index's block is not the node's.");
  return { records, block };
}
