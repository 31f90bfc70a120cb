// JSON-RPC to the node that served the page. Calls made in one tick travel as one batch.
import type { Hex } from "viem";

export class RpcError extends Error {
  constructor(
    message: string,
    readonly code: number,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** The node gave no answer at all, as while it restarts. */
export class NoAnswer extends Error {
  constructor() {
    super("The node does not answer.");
  }
}

export interface Header {
  number: Hex;
  hash: Hex;
  parentHash: Hex;
  stateRoot: Hex;
  timestamp: Hex;
  gasUsed: Hex;
  gasLimit: Hex;
  baseFeePerGas?: Hex;
}

export interface Block<T = Transaction> extends Header {
  transactions: T[];
}

export interface Transaction {
  hash: Hex;
  from: Hex;
  to: Hex | null;
  input: Hex;
  value: Hex;
  nonce: Hex;
  gas: Hex;
  blockNumber: Hex | null;
}

export interface Log {
  address: Hex;
  topics: Hex[];
  data: Hex;
  logIndex: Hex;
  transactionHash: Hex;
}

export interface Receipt {
  transactionHash: Hex;
  transactionIndex: Hex;
  blockNumber: Hex;
  blockHash: Hex;
  status: Hex;
  gasUsed: Hex;
  effectiveGasPrice: Hex;
  contractAddress: Hex | null;
  logs: Log[];
}

/** A frame of go-ethereum's callTracer. */
export interface Frame {
  type: string;
  from: Hex;
  to?: Hex;
  input: Hex;
  output?: Hex;
  value?: Hex;
  gasUsed: Hex;
  error?: string;
  calls?: Frame[];
}

interface Call {
  method: string;
  params: unknown[];
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Reply {
  id: number;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

const batchSize = 100;
let waiting: Call[] = [];

export function rpc<T>(method: string, ...params: unknown[]): Promise<T> {
  if (waiting.length === 0) queueMicrotask(flush);
  return new Promise((resolve, reject) => waiting.push({ method, params, resolve, reject }));
}

function flush(): void {
  const calls = waiting;
  waiting = [];
  for (let start = 0; start < calls.length; start += batchSize) void post(calls.slice(start, start + batchSize));
}

async function post(calls: Call[]): Promise<void> {
  try {
    const body = JSON.stringify(calls.map(({ method, params }, id) => ({ jsonrpc: "2.0", id, method, params })));
    const response = await fetch("./", { method: "POST", headers: { "content-type": "application/json" }, body });
    const replies: Reply[] = [await response.json()].flat();
    calls.forEach((call, id) => {
      // A batch that is refused whole has one reply.
      const { result, error } = replies.find((reply) => reply.id === id) ?? (replies[0] as Reply);
      if (error) call.reject(new RpcError(error.message, error.code, error.data));
      else call.resolve(result);
    });
  } catch {
    for (const call of calls) call.reject(new NoAnswer());
  }
}
