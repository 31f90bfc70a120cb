// Calls a contract as the chosen account.
import { type Hex, isHex, numberToHex } from "viem";
import { rememberedCell, useCell } from "../lib/cell";
import { decode, encodeCall, type Field, type Item, isRead, type Value } from "./abi";
import { readCallStack, type StackFrame } from "./failures";
import { accounts, onDevnet } from "./node";
import { type Frame, type Receipt, RpcError, rpc, type Transaction } from "./rpc";
import { sendByWallet, wallet } from "./wallet";

/** A dev account's index, or "wallet". */
export const actor = rememberedCell("actor", "0");

export function senderAddress(): Hex | undefined {
  return actor.value === "wallet" ? wallet.value : (accounts.value[Number(actor.value)] ?? accounts.value[0]);
}

export function useSender(): Hex | undefined {
  useCell(actor);
  return senderAddress();
}

export type Outcome =
  | { kind: "read"; fields: Field[] }
  | { kind: "refused"; to: Hex; data: Hex; stack: StackFrame[] }
  | { kind: "sent"; hash: Hex; item: Item };

const reverted = 3;

/** What an error says of a failed call or send. In Hardhat's dialect that is an object, and in anvil's only the data. */
function failureOf(error: unknown): { data?: unknown; txHash?: unknown } {
  if (!(error instanceof RpcError)) return {};
  if (error.code === reverted) return { data: error.data ?? "0x" };
  return typeof error.data === "object" ? { ...error.data } : {};
}

/** Resolves with the hash even of a transaction that failed, which Hardhat's dialect answers with an error. */
async function sendByNode(call: object): Promise<Hex> {
  try {
    return await rpc<Hex>("eth_sendTransaction", call);
  } catch (error) {
    const { txHash } = failureOf(error);
    if (isHex(txHash)) return txHash;
    throw error;
  }
}

/** A transaction is tried as a call first. If that reverts, nothing is sent. */
export async function invoke(to: Hex, item: Item, args: Value[], wei = 0n): Promise<Outcome> {
  const from = senderAddress();
  if (!from && !isRead(item)) throw new Error("There is no account to send from. Connect a wallet under Act.");
  const call = { from, to, data: encodeCall(item, args), value: numberToHex(wei) };
  const block = isRead(item) ? "latest" : "pending";
  try {
    const output = await rpc<Hex>("eth_call", call, block);
    if (isRead(item)) return { kind: "read", fields: decode(item.outputs, output) };
  } catch (error) {
    const { data } = failureOf(error);
    if (!isHex(data)) throw error;
    return { kind: "refused", to, data, stack: await readCallStack(call, block) };
  }
  const hash = await (actor.value === "wallet" ? sendByWallet(call) : sendByNode(call));
  return { kind: "sent", hash, item };
}

export interface Sent {
  transaction: Transaction | null;
  receipt: Receipt | null;
}

export async function readSent(hash: Hex): Promise<Sent> {
  const [transaction, receipt] = await Promise.all([
    rpc<Transaction | null>("eth_getTransactionByHash", hash),
    rpc<Receipt | null>("eth_getTransactionReceipt", hash),
  ]);
  return { transaction, receipt };
}

let traced: { key: string; frame: Promise<Frame> } | undefined;

/** A trace replays the transaction, so the last one is kept for as long as its block stands. */
export function trace({ transactionHash, blockHash, status, gasUsed }: Receipt, onlyTopCall: boolean): Promise<Frame> {
  if (!onDevnet()) {
    // `tatami index` makes no traces, so all that is known is whether it failed.
    const error = status === "0x1" ? undefined : "the chain gives no reason";
    return Promise.resolve({ type: "CALL", from: "0x", input: "0x", gasUsed, error });
  }
  const key = [transactionHash, blockHash, onlyTopCall].join();
  if (traced?.key !== key) {
    const frame = rpc<Frame>("debug_traceTransaction", transactionHash, {
      tracer: "callTracer",
      tracerConfig: { onlyTopCall },
    });
    frame.catch(() => (traced = undefined));
    traced = { key, frame };
  }
  return traced.frame;
}
