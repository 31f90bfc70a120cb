// Reads logs from a node, or from a provider that limits ranges and whose replicas may lag.
import type { RpcLog } from "viem";
import { type Block, type Chain, ChainMoved, isUnreachable, type LogFilter } from "./chain.js";
import { readRange } from "./ranges.js";

/** A replica answers a range that it has not reached with too few logs. So the newest blocks are read by hash. */
const BLOCKS_BY_HASH = 8;
const FIRST_SPAN = 2_000;
/** A range grows while it gives fewer logs than this. */
const FEW_LOGS = 5_000;

/** Gives the logs from a block up to `head`, oldest first and in parts. It fails if `head` leaves the chain. */
export async function* readLogs(chain: Chain, filter: LogFilter, from: number, head: Block): AsyncGenerator<RpcLog[]> {
  const byHash = chain.dev ? Number(from === head.number) : BLOCKS_BY_HASH;
  const newest: Block[] = [];
  for (let n = head.number; n >= from && newest.length < byHash; n--) {
    const child = newest[0];
    if (!child) newest.push(head);
    else if (n === from && child.parentHash) newest.unshift({ number: n, hash: child.parentHash });
    else newest.unshift(await parentOf(chain, child));
  }
  const to = head.number - newest.length;
  yield* inRanges(chain, filter, from, to, head.number);
  if (from <= to) await chain.confirm(head);
  yield* await Promise.all(
    newest.map(({ hash }) => chain.request<RpcLog[]>("eth_getLogs", { ...filter, blockHash: hash })),
  );
}

async function parentOf(chain: Chain, child: Block): Promise<Block> {
  const parent = await chain.block(child.number - 1);
  if (!parent || parent.hash !== child.parentHash) throw new ChainMoved();
  return parent;
}

/** Halves a range that is refused, and tries a wider one again only after a while. */
async function* inRanges(
  chain: Chain,
  filter: LogFilter,
  first: number,
  last: number,
  head: number,
): AsyncGenerator<RpcLog[]> {
  let [span, wait] = [FIRST_SPAN, 0];
  for (let from = first; from <= last; ) {
    const to = Math.min(last, from + span - 1);
    let logs: RpcLog[];
    try {
      logs = await readRange(chain, filter, from, to, head);
    } catch (error) {
      if (from === to || error instanceof ChainMoved || isUnreachable(error)) throw error;
      [span, wait] = [Math.ceil((to - from) / 2), 16];
      continue;
    }
    yield logs;
    from = to + 1;
    if (logs.length < FEW_LOGS && --wait < 0) span *= 2;
  }
}
