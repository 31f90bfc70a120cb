// Finds a hash or an address from its shortened form. No node can be asked for one, so the recent past is searched.
import { getContractAddress, type Hex, isAddress, numberToHex } from "viem";
import { range } from "../lib/list";
import { type Connection, graphql, ifIndexed } from "./graphql";
import { accounts, onDevnet, status } from "./node";
import { type Block, rpc } from "./rpc";
import { wallet } from "./wallet";
import type { World } from "./world";

export interface Known {
  kind: "Address" | "Block" | "Transaction" | "Entity";
  hex: Hex;
}

/** Each block is a call, which on another chain costs the index's operator. */
export const blocksSearched = (): number => (onDevnet() ? 200 : 10);

const rowsSearched = 1000;

const known = (kind: Known["kind"], all: (Hex | null | undefined)[]): Known[] =>
  all.flatMap((hex) => (hex ? [{ kind, hex: hex.toLowerCase() as Hex }] : []));

async function inBlocks(): Promise<Known[]> {
  const end = Number(await rpc<Hex>("eth_blockNumber")) + 1;
  const numbers = range(Math.max(end - blocksSearched(), status.value?.fork?.block ?? 0), end);
  const blocks = await Promise.all(numbers.map((n) => rpc<Block | null>("eth_getBlockByNumber", numberToHex(n), true)));
  return blocks.flatMap((block) => [
    ...known("Block", [block?.hash]),
    ...(block?.transactions ?? []).flatMap(({ hash, from, to, nonce }) => [
      ...known("Transaction", [hash]),
      ...known("Address", [from, to ?? getContractAddress({ from, nonce: BigInt(nonce) })]),
    ]),
  ]);
}

async function inIndex(world: World): Promise<Known[]> {
  const { transactions, changes } = await graphql<{
    transactions: Pick<Connection<{ transactionHash: Hex; senderAddress: Hex }>, "edges">;
    changes: Pick<Connection<{ entityId: Hex; keys: string[] }>, "edges">;
  }>(
    world.address,
    `{
      transactions(first: ${rowsSearched}) { edges { node { transactionHash senderAddress } } }
      changes(first: ${rowsSearched}) { edges { node { entityId keys } } }
    }`,
  );
  const isAddressKey = (key: string): key is Hex => isAddress(key, { strict: false });
  return [
    ...transactions.edges.flatMap(({ node }) => [
      ...known("Transaction", [node.transactionHash]),
      ...known("Address", [node.senderAddress]),
    ]),
    ...changes.edges.flatMap(({ node }) => [
      ...known("Entity", [node.entityId]),
      ...known("Address", node.keys.filter(isAddressKey)),
    ]),
  ];
}

const addressesIn = (world: World): Hex[] => [
  ...[world, ...world.all, ...world.systems].map(({ address }) => address),
  ...[...world.systems, ...world.models].map((each) => each.class),
];

/** Whatever starts and ends with these lower-case hex digits. */
export async function findShortened(world: World | undefined, start: string, end: string): Promise<Known[]> {
  const own = known("Address", [...accounts.value, wallet.value, ...(world ? addressesIn(world) : [])]);
  const [blocks, indexed = []] = await Promise.all([inBlocks(), world && ifIndexed(inIndex(world))]);
  const found = [...own, ...blocks, ...indexed].filter(({ hex }) => hex.startsWith(`0x${start}`) && hex.endsWith(end));
  return [...new Map(found.map((each) => [each.hex, each])).values()];
}
