// Which transactions failed, why, and at which line.
import { useEffect, useState } from "preact/hooks";
import type { Hex } from "viem";
import { useCell } from "../lib/cell";
import { build, onDevnet } from "./node";
import { type Frame, type Receipt, rpc } from "./rpc";

/** A function on a Solidity stack. What the node cannot know is missing. */
export interface StackFrame {
  address: Hex;
  contract?: string;
  function?: string;
  file?: string;
  line?: number;
  /** That line of the source. */
  text?: string;
  /** Why its call failed with no data, if not by the contract's own revert. */
  cause?: string;
}

export const isRevert = (frame: Frame): boolean => frame.error === "execution reverted";

/** Follows a revert with no data down to the call that halted, as for lack of gas, if that is what it passes on. */
export function haltBelow(frame: Frame): Frame | undefined {
  const last = frame.calls?.at(-1);
  if (!isRevert(frame) || (frame.output ?? "0x") !== "0x" || !last?.error) return undefined;
  return isRevert(last) ? haltBelow(last) : last;
}

/** The calls of a tree, in the order in which they began. */
function callsOf(frame: Frame, all: Frame[] = []): Frame[] {
  all.push(frame);
  for (const inner of frame.calls ?? []) callsOf(inner, all);
  return all;
}

export interface Sources {
  /** Innermost first. It is empty for a success. */
  stack: StackFrame[];
  /** Where each failed call of the tree was when it ended. */
  places: Map<Frame, StackFrame>;
}

const noSources: Sources = { stack: [], places: new Map() };

async function readSources(hash: Hex, tree: Frame): Promise<Sources> {
  const calls = callsOf(tree);
  if (!onDevnet() || !calls.some((call) => call.error)) return noSources;
  const [stack, failed] = await Promise.all([
    tree.error ? rpc<StackFrame[]>("tatami_stackTrace", hash) : [],
    rpc<(StackFrame & { call: number })[]>("tatami_failedCalls", hash),
  ]);
  return { stack, places: new Map(failed.map((place) => [calls[place.call] as Frame, place])) };
}

/** Each answer runs the transaction again, so it is read once for a tree and a build, and not after every block. */
export function useSources(hash: Hex, tree: Frame | null | undefined): Sources {
  const [sources, setSources] = useState(noSources);
  const built = useCell(build);
  useEffect(() => {
    let wanted = true;
    const show = (read: Sources): unknown => wanted && setSources(read);
    // The failure itself is shown all the same.
    if (tree) readSources(hash, tree).then(show, () => show(noSources));
    return () => {
      wanted = false;
    };
  }, [hash, tree, built]);
  return tree?.error || tree?.calls ? sources : noSources;
}

/** The stack of a call that reverts. */
export function readCallStack(call: object, block: string): Promise<StackFrame[]> {
  return onDevnet() ? rpc<StackFrame[]>("tatami_stackTraceCall", call, block).catch(() => []) : Promise.resolve([]);
}

/** Receipts from a provider cost its operator, and one in a given block never changes. */
const hasFailed = new Map<string, boolean>();
const mostRemembered = 5000;

async function readFailure(block: Hex, hash: Hex): Promise<Hex[]> {
  let failed = hasFailed.get(block + hash);
  if (failed === undefined) {
    const receipt = await rpc<Receipt | null>("eth_getTransactionReceipt", hash);
    failed = receipt?.status === "0x0";
    if (hasFailed.size >= mostRemembered) hasFailed.clear();
    if (receipt) hasFailed.set(block + hash, failed);
  }
  return failed ? [hash] : [];
}

/** The failed transactions of a block. Of another chain's block, only those that are `shown` are asked about. */
export async function readFailed(block: Hex, shown: Hex[]): Promise<Hex[]> {
  if (shown.length === 0) return [];
  const own = onDevnet() ? await rpc<Hex[] | null>("tatami_failedTransactions", block) : null;
  return own ?? (await Promise.all(shown.map((hash) => readFailure(block, hash)))).flat();
}
