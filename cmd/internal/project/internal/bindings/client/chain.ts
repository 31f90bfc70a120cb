// Reads blocks and logs from a node, or from a provider that limits ranges and whose replicas may lag.
import {
  type Address,
  BaseError,
  createPublicClient,
  type Hash,
  type Hex,
  HttpRequestError,
  http,
  numberToHex,
  type PublicClient,
  type RpcLog,
  type Transport,
} from "viem";

export interface Block {
  number: number;
  hash: Hash;
  parentHash?: Hash;
}

export interface RpcCall {
  method: string;
  params?: unknown;
}

export interface LogFilter {
  address?: Address;
  topics?: (Hex | Hex[])[];
}

/** A replica answers a range that it has not reached with too few logs. So the newest blocks are read by hash. */
const BLOCKS_BY_HASH = 8;
const FIRST_SPAN = 2_000;
/** A range grows while it gives fewer logs than this. */
const FEW_LOGS = 5_000;

/** The chain changed during a read, which must be made again. */
export class ChainMoved extends Error {
  constructor() {
    super("The chain changed while it was read.");
  }
}

export const pause = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export function blockOf(header: { number: Hex | null; hash: Hash | null; parentHash: Hash }): Block {
  return { number: Number(header.number), hash: header.hash as Hash, parentHash: header.parentHash };
}

/** Whether a request got no answer at all. */
export function isUnreachable(error: unknown): boolean {
  return error instanceof BaseError && !!error.walk((cause) => cause instanceof HttpRequestError && !cause.status);
}

export class Chain {
  readonly url: string;
  readonly client: PublicClient;
  id = 0;
  /** Tatami, anvil and Hardhat's node say what they are. */
  dev = false;
  tatami = false;
  /** A quicker way than HTTP to a dev chain. It gives undefined while it is shut. */
  shortcut: ((call: RpcCall, byHttp: () => Promise<unknown>) => Promise<unknown> | undefined) | undefined;

  constructor(url: string) {
    if (!/^https?:\/\//i.test(url)) throw new Error("The node's URL must begin with http:// or https://.");
    this.url = url;
    const options = { retryDelay: 50, maxResponseBodySize: false } as const;
    const transport: Transport = (config) => {
      const overHttp = http(url, options)(config);
      const request = (call: RpcCall, options?: object) => {
        const byHttp = () => overHttp.request(call, options);
        return (this.dev && this.shortcut?.(call, byHttp)) || byHttp();
      };
      return { ...overHttp, request } as ReturnType<Transport>;
    };
    this.client = createPublicClient({ transport, cacheTime: 0 });
  }

  /** Calls a method that viem has no type for. */
  request<Result>(method: string, ...params: unknown[]): Promise<Result> {
    return this.client.request({ method, params } as never);
  }

  async identify(): Promise<void> {
    const id = await this.client.getChainId();
    if (this.id && id !== this.id) throw new Error(`The node was on chain ${this.id}, and is now on chain ${id}.`);
    const software = await this.request<string>("web3_clientVersion").catch((error) => {
      if (isUnreachable(error)) throw error;
      return "";
    });
    this.id = id;
    this.dev = /^(anvil|HardhatNetwork)/.test(software);
    this.tatami = this.dev && software.includes("/tatami/");
  }

  async block(number?: number): Promise<Block | undefined> {
    const tag = number === undefined ? "latest" : numberToHex(number);
    const header = await this.client.request({ method: "eth_getBlockByNumber", params: [tag, false] });
    return header ? blockOf(header) : undefined;
  }

  async head(): Promise<Block> {
    const head = await this.block();
    if (!head) throw new ChainMoved();
    return head;
  }

  /** Whether a block is one of those that lead to `head`. */
  async leadsTo(block: Block, head: Block): Promise<boolean> {
    if (block.number >= head.number) return block.hash === head.hash;
    if (block.number === head.number - 1 && head.parentHash) return block.hash === head.parentHash;
    const found = await this.block(block.number);
    if (!found) throw new ChainMoved();
    return found.hash === block.hash;
  }

  /** Fails unless a block is still on the chain. */
  async confirm(block: Block): Promise<void> {
    if ((await this.block(block.number))?.hash !== block.hash) throw new ChainMoved();
  }

  /** Gives the logs from a block up to `head`, oldest first and in parts. It fails if `head` leaves the chain. */
  async *logs(filter: LogFilter, from: number, head: Block): AsyncGenerator<RpcLog[]> {
    const byHash = this.dev ? Number(from === head.number) : BLOCKS_BY_HASH;
    const newest: Block[] = [];
    for (let n = head.number; n >= from && newest.length < byHash; n--) {
      const child = newest[0];
      if (!child) newest.push(head);
      else if (n === from && child.parentHash) newest.unshift({ number: n, hash: child.parentHash });
      else newest.unshift(await this.#parent(child));
    }
    const to = head.number - newest.length;
    yield* this.#range(filter, from, to);
    if (from <= to) await this.confirm(head);
    yield* await Promise.all(
      newest.map(({ hash }) => this.request<RpcLog[]>("eth_getLogs", { ...filter, blockHash: hash })),
    );
  }

  async #parent(child: Block): Promise<Block> {
    const parent = await this.block(child.number - 1);
    if (!parent || parent.hash !== child.parentHash) throw new ChainMoved();
    return parent;
  }

  /** Halves a range that is refused, and tries a wider one again only after a while. */
  async *#range(filter: LogFilter, first: number, last: number): AsyncGenerator<RpcLog[]> {
    let [span, wait] = [FIRST_SPAN, 0];
    for (let from = first; from <= last; ) {
      const to = Math.min(last, from + span - 1);
      let logs: RpcLog[];
      try {
        logs = await this.request("eth_getLogs", { ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) });
      } catch (error) {
        if (from === to || isUnreachable(error)) throw error;
        [span, wait] = [Math.ceil((to - from) / 2), 16];
        continue;
      }
      yield logs;
      from = to + 1;
      if (logs.length < FEW_LOGS && --wait < 0) span *= 2;
    }
  }
}
