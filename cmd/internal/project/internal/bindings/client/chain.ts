// Reads blocks from a node, or from a provider whose replicas may lag.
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
  type Transport,
} from "viem";
import { detailsOf } from "./errors.js";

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

  /** Why a request failed. viem's own messages hold the node's whole URL, in which there may be an API key. */
  explain(error: unknown): string {
    return isUnreachable(error) ? `No node answers at ${new URL(this.url).host}.` : detailsOf(error);
  }

  /** The error to give the game for something that it asked for. One that is not viem's stays as it is. */
  failure(what: string, error: unknown): unknown {
    return error instanceof BaseError ? new Error(`${what} failed: ${this.explain(error)}`) : error;
  }

  /** Whether the node has a transaction, mined or not. */
  async knows(hash: Hash): Promise<boolean> {
    return !!(await this.request("eth_getTransactionByHash", hash));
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
}
