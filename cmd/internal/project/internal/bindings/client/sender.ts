// Sends one account's transactions in order, each with the right nonce.
import { type Address, type Hex, keccak256, type LocalAccount, type TransactionReceipt } from "viem";
import { Backlog } from "./backlog.js";
import { pause } from "./chain.js";
import { detailsOf, isAnswer, isRevert, lacksFunds, RevertError, revertDataOf, UnknownFate } from "./errors.js";
import { type Fees, feesOf, readMarket } from "./fees.js";
import { exclusively, type Session } from "./session.js";
import { callOf, type Request, reverted, type Sent, TIMEOUT, waitUntilShown } from "./transaction.js";

/** Lets a play key be renewed when it can no longer send. */
export interface Sponsor {
  /** Whether the key may be used as it is. */
  isGranted(): Promise<boolean>;
  renew(value: bigint): Promise<void>;
}

/** The most gas that a transaction may have since EIP-7825. */
const GAS_CAP = 2n ** 24n;
/** A provider may count from a replica that lags, so for this long our own last nonce counts too. */
const NONCE_MEMORY = 30_000;
const NONCE_TRIES = 50;

const isNonceTaken = (error: unknown) => /nonce|replacement|already (known|imported)/i.test(detailsOf(error));
const needsRenewal = (error: unknown) =>
  lacksFunds(error) || (error instanceof RevertError && /^PlayKey(Expired|NotAllowed)$/.test(error.errorName ?? ""));

export class Sender {
  readonly #session: Session;
  readonly #account: LocalAccount;
  readonly #backlog: Backlog;
  readonly #inFlight = new Set<Promise<unknown>>();
  #queue: Promise<unknown> = Promise.resolve();
  #last: { nonce: number; time: number } | undefined;

  constructor(session: Session, account: LocalAccount) {
    this.#session = session;
    this.#account = account;
    this.#backlog = new Backlog(session, account);
  }

  /** Resolves when all that was sent so far has ended. */
  async idle(): Promise<void> {
    await this.#queue;
    await Promise.allSettled(this.#inFlight);
  }

  async send(request: Request, sponsor?: Sponsor): Promise<TransactionReceipt> {
    const turn = this.#queue.then(async () => {
      const sent = await this.#submit(request, sponsor);
      const mined = waitUntilShown(this.#session, this.#backlog, sent, request);
      const onFailure = (error: unknown) => {
        if (!(error instanceof RevertError)) this.#last = undefined; // its nonce may be free again
      };
      const ended: Promise<unknown> = mined.catch(onFailure).then(() => this.#inFlight.delete(ended));
      this.#inFlight.add(ended);
      return { mined };
    });
    this.#queue = turn.catch(() => {});
    try {
      return await (await turn).mined;
    } catch (error) {
      throw this.#session.chain.failure(request.name, error);
    }
  }

  async #submit(request: Request, sponsor?: Sponsor): Promise<Sent> {
    const renew = async () => {
      await sponsor?.renew(request.value ?? 0n);
      return this.#submit(request);
    };
    if (this.#session.follower.isClosed) throw new Error("The game has been closed.");
    if (sponsor && !(await sponsor.isGranted())) return renew();
    const hadCompany = this.#inFlight.size > 0;
    try {
      return await this.#broadcast(request, await this.#prepare(request));
    } catch (error) {
      if (hadCompany && (error instanceof RevertError || lacksFunds(error))) {
        // It may need the effect of an earlier call, which not every node puts in its pending state.
        await Promise.all(this.#inFlight);
        return this.#submit(request, sponsor);
      }
      if (sponsor && needsRenewal(error)) return renew();
      throw error;
    }
  }

  async #prepare(request: Request): Promise<Terms> {
    const { chain } = this.#session;
    const estimate = async () => {
      try {
        return BigInt(await chain.request<Hex>("eth_estimateGas", callOf(this.#account.address, request), "pending"));
      } catch (error) {
        if (!isRevert(error)) throw error;
        throw await reverted(this.#session, request, revertDataOf(error));
      }
    };
    const [needed, market] = await Promise.all([request.gas ?? estimate(), readMarket(chain)]);

    // Another player may act first, and make the call dearer. The random part gives two tabs' like calls two hashes.
    const roomy = needed + needed / 2n + 50_000n + BigInt(Math.floor(Math.random() * 4_096));
    const most = market.gasLimit < GAS_CAP ? market.gasLimit : GAS_CAP;
    const gas = request.gas ?? (roomy <= most ? roomy : needed > most ? needed : most);
    const { gasPrice } = request;
    return gasPrice === undefined ? { gas, ...feesOf(market) } : { gas, type: "legacy", gasPrice };
  }

  async #broadcast(request: Request, terms: Terms): Promise<Sent> {
    const { chain } = this.#session;
    const { address } = this.#account;
    const { to, data, value = 0n, onSigned = () => {} } = request;
    const attempts = async () => {
      let least = !chain.dev && this.#last && Date.now() - this.#last.time < NONCE_MEMORY ? this.#last.nonce + 1 : 0;
      for (let tries = 1; ; tries++) {
        const nonce = Math.max(least, await chain.client.getTransactionCount({ address, blockTag: "pending" }));
        const raw = await this.#account.signTransaction({ ...terms, chainId: chain.id, to, data, value, nonce });
        const sent = { nonce, versions: [raw], from: address, gas: terms.gas, onSigned };
        onSigned(keccak256(raw));
        try {
          await this.#deliver(sent, request);
          this.#backlog.add(sent);
          this.#last = { nonce, time: Date.now() };
          return sent;
        } catch (error) {
          if (!isNonceTaken(error) || tries === NONCE_TRIES) throw error;
          // Someone else who has the key took the nonce.
          least = chain.dev || /too high/i.test(detailsOf(error)) ? 0 : nonce + 1;
          await pause(Math.random() * 10 * tries);
        }
      }
    };
    return exclusively(`tatami:nonce:${chain.id}:${address}`, attempts);
  }

  /** Hands a transaction to the node. It fails only if the node refused it, so that no call is made twice. */
  async #deliver({ nonce, versions }: Sent, { name, timeout = TIMEOUT }: Request): Promise<void> {
    const { chain, follower } = this.#session;
    const raw = versions[0] as Hex;
    const hash = keccak256(raw);
    const deadline = Date.now() + timeout;
    for (let unanswered = false; ; unanswered = true) {
      try {
        await chain.client.request({ method: "eth_sendRawTransaction", params: [raw] }, { retryCount: 0 });
        return;
      } catch (error) {
        if (isAnswer(error)) {
          // An attempt that got no answer may be what took the nonce. Hardhat's node fails for a revert that it mines.
          const known = (unanswered && isNonceTaken(error)) || (await chain.knows(hash).catch(() => undefined));
          if (known) return;
          if (known === false || !unanswered) throw error;
        }
        if (Date.now() > deadline || follower.isClosed) {
          this.#backlog.add({ nonce, versions });
          throw new UnknownFate(name, hash, chain.explain(error));
        }
        await pause(250);
      }
    }
  }
}

type Terms = { gas: bigint } & Fees;

const senders = new WeakMap<Session, Map<Address, Sender>>();

/** An account has one queue in a game, however often it signs in. */
export function senderOf(session: Session, account: LocalAccount): Sender {
  const known = senders.get(session) ?? new Map<Address, Sender>();
  const sender = known.get(account.address) ?? new Sender(session, account);
  senders.set(session, known.set(account.address, sender));
  return sender;
}
