// Follows one transaction from the node's pool until the copy shows it.
import {
  type Abi,
  type Address,
  formatTransactionReceipt,
  type Hash,
  type Hex,
  numberToHex,
  type TransactionReceipt,
} from "viem";
import type { Backlog, Pending } from "./backlog.js";
import { explainRevert, type RevertError, revertDataOf, UnknownFate } from "./errors.js";
import type { Session } from "./session.js";

export interface Request {
  /** What errors call it, such as "actions.move". */
  name: string;
  to: Address;
  data: Hex;
  /** Its errors are known beside the project's. */
  abi?: Abi;
  value?: bigint | undefined;
  gas?: bigint | undefined;
  /** In place of the fees that the node suggests. */
  gasPrice?: bigint | undefined;
  timeout?: number | undefined;
  /** Hears of each hash before the node does. */
  onSigned?: (hash: Hash) => void;
}

export interface Sent extends Pending {
  from: Address;
  gas: bigint;
}

export const TIMEOUT = 120_000;
/** A transaction that the node has not known for this long is given up. A provider is sent it again meanwhile. */
const LOST_AFTER = { dev: 200, remote: 20_000 };

export function callOf(from: Address, { to, data, value = 0n }: Request) {
  return { from, to, data, value: numberToHex(value) };
}

export function reverted(
  { chain, errors, world }: Session,
  { name, abi = [] }: Request,
  data: Hex = "0x",
  mined?: { hash: Hash; silent: string | undefined },
): Promise<RevertError> {
  return explainRevert(chain, world(), [...abi, ...errors], { call: name, data, ...mined });
}

export async function waitUntilShown(
  session: Session,
  backlog: Backlog,
  sent: Sent,
  request: Request,
): Promise<TransactionReceipt> {
  const { chain, follower } = session;
  const { name, timeout = TIMEOUT } = request;
  const deadline = Date.now() + timeout;
  const newest = () => backlog.hashesOf(sent)[0] as Hash;
  let unknownSince: number | undefined;

  async function look(isFirst: boolean): Promise<TransactionReceipt | "lost" | undefined> {
    const hashes = backlog.hashesOf(sent);
    for (const hash of hashes) {
      const found = await chain.client.request({ method: "eth_getTransactionReceipt", params: [hash] });
      if (!found) continue;
      unknownSince = undefined;
      const receipt = formatTransactionReceipt(found);
      return (await isShown(session, receipt)) ? receipt : undefined;
    }
    const known = await Promise.all(hashes.map((hash) => chain.knows(hash)));
    const isKnown = known.includes(true) || newest() !== hashes[0]; // it may have been replaced just now
    unknownSince = isKnown ? undefined : (unknownSince ?? Date.now());
    if (unknownSince && Date.now() - unknownSince > LOST_AFTER[chain.dev ? "dev" : "remote"]) return "lost";
    if (!isFirst && (isKnown || !chain.dev)) await backlog.reprice();
    if (!isKnown && !chain.dev) await chain.request("eth_sendRawTransaction", sent.versions.at(-1));
    return undefined;
  }

  try {
    for (let isFirst = true; ; isFirst = false) {
      let trouble: string | undefined;
      const found = await look(isFirst).catch((error) => {
        trouble = chain.explain(error); // the node may be back before the deadline
      });
      if (found) {
        const hash = newest();
        backlog.remove(sent);
        if (found === "lost") throw new Error(`${name} was dropped by the chain: ${hash}`);
        if (found.status === "success") return found;
        throw await explainFailure(session, found, sent, request);
      }
      if (Date.now() > deadline || follower.isClosed)
        throw new UnknownFate(name, newest(), trouble ?? backlog.obstacle);
      await follower.nextBlock(chain.dev ? 100 : 1_000);
    }
  } finally {
    sent.onSigned = undefined;
  }
}

async function isShown({ chain, follower, replica }: Session, receipt: TransactionReceipt): Promise<boolean> {
  const { trail } = replica;
  const block = { number: Number(receipt.blockNumber), hash: receipt.blockHash };
  if (!trail.has(block.hash)) await follower.catchUp(false);
  // The copy may have passed the block without stopping there.
  return trail.has(block.hash) || (!!trail.tip && chain.leadsTo(block, trail.tip));
}

/** A receipt has no revert data. A dev chain traces the transaction, and any other runs the call once more. */
async function explainFailure(session: Session, receipt: TransactionReceipt, { from, gas }: Sent, request: Request) {
  const { chain } = session;
  const hash = receipt.transactionHash;
  const trace = () => chain.request<{ output?: Hex }>("debug_traceTransaction", hash, { tracer: "callTracer" });
  const rerun = (block: bigint) =>
    chain.request("eth_call", callOf(from, request), numberToHex(block)).then(() => undefined, revertDataOf);
  const traced = chain.dev ? await trace().catch(() => undefined) : undefined;
  const data = traced ? traced.output : ((await rerun(receipt.blockNumber)) ?? (await rerun(receipt.blockNumber - 1n)));
  const silent = receipt.gasUsed > gas - gas / 8n ? "out of gas" : undefined;
  return reverted(session, request, data, { hash, silent });
}
