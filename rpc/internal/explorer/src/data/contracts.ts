// What the node knows of contracts, from the project's artifacts and the token standards.
import type { Hex } from "viem";
import { visible } from "../lib/format";
import { type Field, type Item, readAbi, tryDecode } from "./abi";
import { lookUp } from "./lookup";
import { build, revision } from "./node";
import { rpc, type Transaction } from "./rpc";

interface Description {
  /** Missing for a proxy of which only the implementation's address is known. */
  name?: string;
  file?: string;
  standard?: string;
  implementation?: Hex;
}

export interface KnownContract extends Description {
  abi: Item[];
  abiHash: Hex;
}

/** A name from an artifact, fit for a line of text. */
export const briefName = (name: string): string => visible(name.length > 32 ? `${name.slice(0, 31)}…` : name);

/** Leaves out an entry that cannot be read, and a proxy's function that its implementation has too. */
function readEntries(entries: unknown[]): Item[] {
  const items = entries.flatMap((entry) => {
    try {
      return readAbi([entry]);
    } catch {
      return [];
    }
  });
  const isFirst = (item: Item): boolean =>
    items.find(({ type, selector }) => type === item.type && selector === item.selector) === item;
  return items.filter((item) => item.type !== "function" || isFirst(item));
}

const abis = new Map<Hex, Item[]>();

/** The contract at an address now. For a proxy, that is the one behind it. */
export function contractAt(address: string): KnownContract | undefined {
  return lookUp<KnownContract>(address.toLowerCase(), revision, async (held) => {
    type Reply = Description & { abiHash: Hex; abi?: unknown[] };
    const reply = await rpc<Reply | null>("tatami_contract", address, "latest", held?.abiHash);
    if (!reply) return undefined;
    const abi = abis.get(reply.abiHash) ?? readEntries(reply.abi ?? []);
    abis.set(reply.abiHash, abi);
    const same = (["name", "file", "standard", "implementation", "abiHash"] as const).every(
      (key) => reply[key] === held?.[key],
    );
    return same ? held : { ...reply, abi };
  });
}

export interface Creation {
  name: string;
  file: string;
  /** The constructor's arguments. */
  fields: Field[];
}

/** The contract that init code makes. */
export function createdBy(initCode: Hex): Creation | undefined {
  return lookUp<Creation>(`creation ${initCode}`, build, async () => {
    type Reply = { name: string; file: string; arguments: Hex; abi: ({ type?: string } | null)[] | null };
    const reply = await rpc<Reply | null>("tatami_createdContract", initCode);
    if (!reply) return undefined;
    const entry = reply.abi?.find((entry) => entry?.type === "constructor");
    const [item] = entry ? readEntries([{ ...entry, type: "function" }]) : [];
    return { name: reply.name, file: reply.file, fields: tryDecode(item?.inputs ?? [], reply.arguments) ?? [] };
  });
}

/** The errors, of any artifact, that revert data may be. */
export function errorsFor(data: Hex): Item[] {
  const read = async (): Promise<Item[] | undefined> => {
    const reply = await rpc<{ abi: unknown[] } | null>("tatami_decodeError", data);
    return reply ? readEntries(reply.abi) : undefined;
  };
  return (data.length >= 10 && lookUp(`error ${data}`, build, read)) || [];
}

export type ListedContract = Description & { address: Hex; name: string };

export const readContracts = (): Promise<{ contracts: ListedContract[]; truncated: boolean }> =>
  rpc("tatami_contracts");

export interface TokenBalance {
  token: Hex;
  standard: string;
  id?: Hex;
  amount: Hex;
  symbol?: string;
  decimals?: number;
}

export const readTokenBalances = (holder: Hex): Promise<{ balances: TokenBalance[]; truncated: boolean }> =>
  rpc("tatami_tokenBalances", holder);

/** A transaction's place in the chain. */
export interface Position {
  block: number;
  index: number;
}

export interface AddressTransactions {
  transactions: { transaction: Transaction; timestamp: Hex; failed: boolean }[];
  next: Position | null;
}

export const readAddressTransactions = (address: Hex, from?: Position): Promise<AddressTransactions> =>
  rpc("tatami_addressTransactions", address, from);
