// Reads a range of logs whole. A provider's replica that lags may cut one short at its own head, and say nothing. So an
// answer counts only as far as the replica is known to have come: to a block that it gave in the same request, or else
// to the answer's last log.
import { type Hex, HttpRequestError, numberToHex, type RpcLog } from "viem";
import { getHttpRpcClient } from "viem/utils";
import { type Chain, ChainMoved, isUnreachable, type LogFilter, pause } from "./chain.js";

/** This many blocks cost no more to read by hash than to find a later log. */
const SHORT_TAIL = 3;
/** The factor by which a search for a later log widens. */
const GROWTH = 16;
/** The blocks that are read by hash at once. */
const AT_ONCE = 8;
const RATE_LIMIT_TRIES = 6;

const ranged = (filter: LogFilter, from: number, to: number) => ({
  ...filter,
  fromBlock: numberToHex(from),
  toBlock: numberToHex(to),
});

/** Gives the logs from one block to another, oldest first. It fails as the provider does if the range is too wide. */
export async function readRange(chain: Chain, filter: LogFilter, from: number, to: number, head: number) {
  const ask = () => chain.request<RpcLog[]>("eth_getLogs", ranged(filter, from, to));
  if (chain.dev) return ask(); // it has no replicas
  const whole = await withLastBlock(chain, filter, from, to);
  if (whole) return whole;

  const tail = new Tail(chain, filter, from, to);
  tail.take(await ask());
  if (tail.length > SHORT_TAIL) await tail.askWithOtherContract();
  if (tail.length > SHORT_TAIL) await tail.askPastEnd(head);
  return tail.finish();
}

/** Asks for a range and its last block in one batch. It gives undefined if the provider fails the batch as a whole. */
async function withLastBlock(chain: Chain, filter: LogFilter, from: number, to: number): Promise<RpcLog[] | undefined> {
  const body = [
    { id: 0, method: "eth_getBlockByNumber", params: [numberToHex(to), false] },
    { id: 1, method: "eth_getLogs", params: [ranged(filter, from, to)] },
  ];
  for (let tries = 1; ; tries++) {
    const replies: unknown = await getHttpRpcClient(chain.url, { maxResponseBodySize: false })
      .request({ body })
      .catch((error) => error);
    if (isUnreachable(replies)) throw replies;
    if (replies instanceof HttpRequestError && replies.status === 429 && tries < RATE_LIMIT_TRIES) {
      await pause(100 * 2 ** tries);
      continue;
    }
    if (!Array.isArray(replies)) return undefined;
    const [block, logs] = body.map(({ id }) => replies.find((reply) => reply?.id === id)?.result);
    if (block === null) throw new ChainMoved();
    return block && Array.isArray(logs) ? logs : undefined;
  }
}

/**
 * The end of a range, whose logs are still in doubt. It shrinks with each answer that holds a later log, wanted or not.
 * The searches for one only save reading the tail block by block, so one that fails is no error.
 */
class Tail {
  readonly #chain: Chain;
  readonly #filter: LogFilter;
  readonly #to: number;
  #from: number;
  /** The logs before `#from`, in parts. */
  readonly #parts: RpcLog[][] = [];

  constructor(chain: Chain, filter: LogFilter, from: number, to: number) {
    this.#chain = chain;
    this.#filter = filter;
    this.#from = from;
    this.#to = to;
  }

  get length(): number {
    return this.#to + 1 - this.#from;
  }

  /** Accepts the answer to a range that begins with the tail, as far as its last log. */
  take(answer: RpcLog[]): void {
    this.#parts.push(answer.filter((log) => Number(log.blockNumber) <= this.#to && matches(this.#filter, log)));
    for (const log of answer) this.#from = Math.max(this.#from, Math.min(Number(log.blockNumber), this.#to) + 1);
  }

  #ask(filter: object, from: number, to: number): Promise<RpcLog[] | undefined> {
    return this.#chain.request<RpcLog[]>("eth_getLogs", ranged(filter, from, to)).catch(() => undefined);
  }

  /** Finds any log near the tail's end, and asks for the tail with a filter that matches that log too. */
  async askWithOtherContract(): Promise<void> {
    for (let size = 1; size < this.length * GROWTH; size *= GROWTH) {
      const found = await this.#ask({}, this.#to + 1 - Math.min(size, this.length), this.#to);
      if (!found) return;
      const witness = found.filter((log) => log.topics.length > 0).at(-1);
      if (!witness) continue;
      const { address, topics: [first] = [] } = this.#filter;
      const wider = {
        ...(address && { address: [address, witness.address] }),
        ...(first?.length && { topics: [[first, witness.topics[0]].flat()] }),
      };
      return this.take((await this.#ask(wider, this.#from, this.#to)) ?? []);
    }
  }

  /** Asks for the tail and ever more blocks after it, until the answer has a later log. */
  async askPastEnd(head: number): Promise<void> {
    for (let end = this.#to; this.length > 0 && end < head; ) {
      end = Math.min(this.#from + (end + 1 - this.#from) * GROWTH, head);
      const answer = await this.#ask(this.#filter, this.#from, end);
      if (!answer) return;
      this.take(answer);
    }
  }

  /** Reads what is left by hash, and gives the whole range's logs. */
  async finish(): Promise<RpcLog[]> {
    const read = async (number: number) => {
      const block = await this.#chain.block(number);
      if (!block) throw new ChainMoved();
      return this.#chain.request<RpcLog[]>("eth_getLogs", { ...this.#filter, blockHash: block.hash });
    };
    while (this.length > 0) {
      const numbers = Array.from({ length: Math.min(this.length, AT_ONCE) }, (_, i) => this.#from + i);
      this.#parts.push(...(await Promise.all(numbers.map(read))));
      this.#from += numbers.length;
    }
    return this.#parts.flat();
  }
}

function matches({ address, topics = [] }: LogFilter, log: RpcLog): boolean {
  const isAmong = (choices: Hex | Hex[], value?: Hex) =>
    [choices].flat().some((choice) => choice.toLowerCase() === value?.toLowerCase());
  // No choices at a position means any topic.
  return (
    (!address || isAmong(address, log.address)) &&
    topics.every((choices, i) => choices.length === 0 || isAmong(choices, log.topics[i]))
  );
}
