// A key that plays for a wallet. The browser keeps it, and the wallet is asked only to grant and fund it.
import { type Address, encodeFunctionData, type Hex, type LocalAccount, parseEther } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { worldAbi } from "./abi.js";
import { lacksFunds } from "./errors.js";
import type { Identity } from "./player.js";
import { type Sponsor, senderOf } from "./sender.js";
import type { KeyStorage, Session } from "./session.js";
import { accountsOf, prompt, type Wallet } from "./wallets.js";

export interface GrantOptions {
  /** The wei that the key gets, for gas and for the `value` of calls: by default 0.01 ether. */
  fund?: bigint | undefined;
  /** How long the key lasts: by default a day. */
  seconds?: number | undefined;
}

const FUND = parseEther("0.01");
const DAY = 86_400;
const GRANT_TIMEOUT = 600_000;

const consentTypes = {
  PlayKey: [
    { name: "player", type: "address" },
    { name: "expires", type: "uint256" },
    { name: "systems", type: "address[]" },
    { name: "nonce", type: "uint256" },
  ],
} as const;

export class PlayKey implements Identity, Sponsor {
  readonly player: Address;
  readonly account: LocalAccount;
  readonly sponsor = this;
  readonly #session: Session;
  readonly #storage: KeyStorage;
  readonly #name: string;
  readonly #secret: Hex;
  readonly #wallet: () => Promise<Wallet>;
  readonly #options: GrantOptions;

  /** Takes the player's key from storage, or makes one. It is stored before it can be sent anything. */
  constructor(session: Session, player: Address, wallet: () => Promise<Wallet>, options: GrantOptions) {
    if (!session.storage) throw new Error("A play key holds ether, so it must be kept: give connect a storage.");
    this.#session = session;
    this.#storage = session.storage;
    this.#wallet = wallet;
    this.#options = options;
    this.#name = `tatami:play-key:${session.project.name}:${session.chain.id}:${player}`;
    this.#secret = (this.#storage.getItem(this.#name) as Hex | null) ?? generatePrivateKey();
    this.#storage.setItem(this.#name, this.#secret);
    this.player = player;
    this.account = privateKeyToAccount(this.#secret);
  }

  async #read() {
    const { chain, world } = this.#session;
    const call = { address: world(), abi: worldAbi, functionName: "playKey", args: [this.account.address] } as const;
    const [[player, expires, allowed, nonce], block] = await Promise.all([
      chain.client.readContract(call),
      chain.client.getBlock(),
    ]);
    // The last block of an idle chain may be old, and a dev chain's clock may be ahead.
    const now = BigInt(Math.max(Number(block.timestamp), Math.floor(Date.now() / 1_000)));
    return { isOurs: player === this.player, expires, allowed, nonce, now };
  }

  /** Whether the key can play now, in every system. */
  async isLive(): Promise<boolean> {
    const { isOurs, expires, allowed, now } = await this.#read();
    return isOurs && expires > now && [...this.#session.replica.systems.values()].every((s) => allowed.includes(s));
  }

  /** A key that the world does not know would play as a stranger. On a dev chain, a fresh world does not know it. */
  async isGranted(): Promise<boolean> {
    this.#requireStored();
    return !this.#session.chain.dev || (await this.#read()).isOurs;
  }

  #requireStored(): void {
    if (this.#storage.getItem(this.#name) !== this.#secret) throw new Error("The player has signed out.");
  }

  /** Asks the wallet for the one transaction that grants the key, and sends it its fund and `value`. */
  async renew(value: bigint): Promise<void> {
    const { chain, follower, replica } = this.#session;
    const { fund = FUND, seconds = DAY } = this.#options;
    const { player, account } = this;
    const wallet = await this.#wallet();
    if (!(await accountsOf(wallet)).includes(player))
      throw new Error(`Choose the account ${player} in ${wallet.name}.`);

    const world = this.#session.world();
    const { nonce, now } = await this.#read();
    const terms = { player, expires: now + BigInt(seconds), systems: [...replica.systems.values()], nonce };
    const domain = { name: "Tatami", chainId: chain.id, verifyingContract: world };
    const consent = await account.signTypedData({
      domain,
      types: consentTypes,
      primaryType: "PlayKey",
      message: terms,
    });
    const args = [account.address, terms.expires, terms.systems, consent] as const;
    const data = encodeFunctionData({ abi: worldAbi, functionName: "grantPlayKey", args });
    this.#requireStored();
    const hash = await prompt(wallet, chain, { from: player, to: world, data, value: fund + value });

    // A wallet may send the transaction again under another hash, so it is the grant that is waited for.
    for (const deadline = Date.now() + GRANT_TIMEOUT; Date.now() < deadline && !follower.isClosed; ) {
      const receipt = await chain.client.getTransactionReceipt({ hash }).catch(() => undefined);
      const grant = await this.#read().catch(() => undefined);
      if (grant && grant.nonce > nonce) return;
      if (receipt?.status === "reverted") throw new Error(`The grant of a play key reverted: ${hash}`);
      await follower.nextBlock(1_000);
    }
    throw new Error(`The grant of a play key has not been seen mined, though it may yet be: ${hash}`);
  }

  /** Ends the key, returns its ether to the player, and only then forgets it. */
  async end(): Promise<void> {
    const sender = senderOf(this.#session, this.account);
    if ((await this.#read()).isOurs) {
      const data = encodeFunctionData({ abi: worldAbi, functionName: "revokePlayKey", args: [this.account.address] });
      await sender.send({ name: "world.revokePlayKey", to: this.#session.world(), data }).catch((error) => {
        if (!lacksFunds(error)) throw error;
      });
    }
    await this.#refund();
    if (this.#storage.getItem(this.#name) === this.#secret) this.#storage.removeItem(this.#name);
  }

  async #refund(): Promise<void> {
    const { client } = this.#session.chain;
    const [balance, price, gas] = await Promise.all([
      client.getBalance({ address: this.account.address }),
      client.getGasPrice(),
      client.estimateGas({ account: this.account.address, to: this.player }),
    ]);
    const gasPrice = price + price / 4n;
    // A rollup charges for data besides, so more is left behind until the node takes the transaction.
    for (let fee = gas * gasPrice; fee < balance; fee = fee * 4n + 1n) {
      const refund = { name: "The play key's refund", to: this.player, data: "0x", value: balance - fee } as const;
      try {
        await senderOf(this.#session, this.account).send({ ...refund, gas, gasPrice });
        return;
      } catch (error) {
        if (!lacksFunds(error)) throw error;
      }
    }
  }
}
