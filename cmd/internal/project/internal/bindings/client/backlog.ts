// One account's transactions that are not mined yet. It replaces those that a rise in fees has stranded, since each
// blocks all that come after it.
import {
  type Hash,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
  recoverTransactionAddress,
  type TransactionSerializable,
} from "viem";
import { isAnswer } from "./errors.js";
import { feesOf, isUnderpriced, type Market, readMarket } from "./fees.js";
import type { Session } from "./session.js";

/** One call at one nonce. */
export interface Pending {
  readonly nonce: number;
  /** The call as it has been signed, at ever higher fees. Any one of them may be mined. */
  versions: Hex[];
  /** Hears of each hash before the node does. It is there for as long as the caller waits. */
  onSigned?: ((hash: Hash) => void) | undefined;
}

/** The storage has this many places for an account, which nonces take in turn. So what a page leaves there is bounded. */
const PLACES = 64;
/** Milliseconds between looks at the fees. */
const INTERVAL = { dev: 100, remote: 2_000 };

export class Backlog {
  /** Why the oldest transaction is stuck, if it is and nothing can be done. */
  obstacle: string | undefined;
  readonly #session: Session;
  readonly #account: LocalAccount;
  readonly #own = new Map<number, Pending>();
  #nextLook = 0;

  constructor(session: Session, account: LocalAccount) {
    this.#session = session;
    this.#account = account;
  }

  add(pending: Pending): void {
    this.#own.set(pending.nonce, pending);
    this.#store(pending);
  }

  /** Forgets one that has been mined or dropped. One that is only given up stays, since it still holds its nonce. */
  remove(pending: Pending): void {
    if (this.#own.get(pending.nonce) === pending) this.#own.delete(pending.nonce);
    if (this.#stored(pending.nonce)[0] === pending.versions[0])
      this.#session.storage?.removeItem(this.#place(pending.nonce));
  }

  /** The hashes that a call may be mined under, the newest first. Another tab may have added to them. */
  hashesOf(pending: Pending): Hash[] {
    const stored = this.#stored(pending.nonce);
    if (stored[0] === pending.versions[0]) pending.versions = [...new Set([...pending.versions, ...stored])];
    return pending.versions.map((raw) => keccak256(raw)).reverse();
  }

  /** Replaces each transaction that offers too little for the next block. Calls that come close together share one look. */
  async reprice(): Promise<void> {
    const { chain } = this.#session;
    if (Date.now() < this.#nextLook) return;
    this.#nextLook = Number.POSITIVE_INFINITY;
    try {
      const { address } = this.#account;
      const [market, mined] = await Promise.all([readMarket(chain), chain.client.getTransactionCount({ address })]);
      for (const { nonce, onSigned } of this.#own.values()) if (nonce < mined && !onSigned) this.#own.delete(nonce);
      const awaited = [...this.#own.values()].filter((own) => own.onSigned).map((own) => own.nonce);
      const [first, last] = [Math.min(...this.#own.keys()) - PLACES, Math.max(...awaited)];
      let obstacle: string | undefined;
      for (let nonce = Math.max(mined, first); nonce <= last; nonce++) {
        const found = await this.#reprice(this.#own.get(nonce) ?? { nonce, versions: this.#stored(nonce) }, market);
        obstacle ??= found;
      }
      this.obstacle = obstacle;
    } finally {
      this.#nextLook = Date.now() + INTERVAL[chain.dev ? "dev" : "remote"];
    }
  }

  /** Returns the obstacle, if there is one. */
  async #reprice(pending: Pending, market: Market): Promise<string | undefined> {
    const { chain } = this.#session;
    const { nonce, versions, onSigned } = pending;
    const foreign = `It waits for the account's transaction with nonce ${nonce}, which this client did not send.`;
    if (!versions[0]) return foreign;
    if (!isUnderpriced(parseTransaction(versions[0]), market)) return undefined;
    // A call that nobody waits for is not brought back if the node has dropped it.
    const held = (await this.#held(versions)) ?? (onSigned && versions.at(-1));
    if (!held) return foreign;
    const old = parseTransaction(held);
    if (!isUnderpriced(old, market)) return undefined;
    const signer = await recoverTransactionAddress({ serializedTransaction: held as never });
    if (signer.toLowerCase() !== this.#account.address.toLowerCase()) return foreign;

    const { to, data, value, gas } = old;
    const next = { chainId: chain.id, nonce, to, data, value, gas, ...feesOf(market, old) };
    const raw = await this.#account.signTransaction(next as TransactionSerializable);
    const isNew = !pending.versions.includes(raw);
    if (isNew) pending.versions = [...pending.versions, raw];
    this.#store(pending);
    onSigned?.(keccak256(raw));
    try {
      await chain.client.request({ method: "eth_sendRawTransaction", params: [raw] }, { retryCount: 0 });
      return undefined;
    } catch (error) {
      if (!isAnswer(error) || (await chain.knows(keccak256(raw)))) return undefined;
      if (isNew) pending.versions = pending.versions.filter((version) => version !== raw);
      this.#store(pending);
      return `Fees have risen, and the node refused nonce ${nonce} at a higher fee: ${chain.explain(error)}`;
    }
  }

  /** The newest version that the node has. */
  async #held(versions: Hex[]): Promise<Hex | undefined> {
    for (const raw of [...versions].reverse()) if (await this.#session.chain.knows(keccak256(raw))) return raw;
    return undefined;
  }

  #place(nonce: number): string {
    return `tatami:pending:${this.#session.chain.id}:${this.#account.address}:${nonce % PLACES}`;
  }

  /** The versions that this tab, another, or the page before a reload has stored for a nonce. */
  #stored(nonce: number): Hex[] {
    const [owner, ...versions] = this.#session.storage?.getItem(this.#place(nonce))?.split(" ") ?? [];
    return owner === String(nonce) ? (versions as Hex[]) : [];
  }

  #store({ nonce, versions }: Pending): void {
    try {
      this.#session.storage?.setItem(this.#place(nonce), [nonce, ...versions].join(" "));
    } catch {
      // A storage that is full must not fail a call that the node has taken.
    }
  }
}
