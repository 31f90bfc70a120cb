// Chooses who plays, and remembers that across reloads.
import type { Address, LocalAccount } from "viem";
import { devIdentity } from "./devaccounts.js";
import type { Identity } from "./player.js";
import { type GrantOptions, PlayKey } from "./playkey.js";
import { browserStorage, type Session } from "./session.js";
import { accountsOf, findWallets, type Wallet } from "./wallets.js";

export interface SignInOptions extends GrantOptions {
  /** One of `findWallets()`. It plays through a play key. */
  wallet?: Wallet | undefined;
  /** The number of a dev account. */
  devAccount?: number | undefined;
  /** An account of your own. */
  account?: LocalAccount | undefined;
}

type Saved = { devAccount?: number | undefined } | { wallet: string; player: Address; fund?: string; seconds?: number };

/** A tab remembers its own player. A wallet's player is kept for new tabs as well. */
function memoryOf({ project, chain, storage }: Session) {
  const name = `tatami:player:${project.name}:${chain.id}`;
  const tab = browserStorage("sessionStorage");
  return {
    read: () => JSON.parse(tab?.getItem(name) ?? storage?.getItem(name) ?? "null") as Saved | null,

    /** Returns the identity, which is forgotten when it ends. */
    keep(identity: Identity, saved: Saved): Identity {
      const text = JSON.stringify(saved);
      const places = "wallet" in saved ? [tab, storage] : [tab];
      for (const place of places) place?.setItem(name, text);
      const { player, account, sponsor } = identity;
      const end = async () => {
        await identity.end?.();
        for (const place of places) if (place?.getItem(name) === text) place.removeItem(name);
      };
      return { player, account, end, ...(sponsor && { sponsor }) };
    },
  };
}

export async function signIn(session: Session, options: SignInOptions): Promise<Identity> {
  const { account, devAccount, fund, seconds } = options;
  if ([account, devAccount, options.wallet].filter((given) => given !== undefined).length > 1) {
    throw new Error("Give only one of wallet, devAccount and account.");
  }
  if (account) return { player: account.address, account };
  if (devAccount !== undefined || (session.chain.dev && !options.wallet)) {
    return memoryOf(session).keep(await devIdentity(session, devAccount), { devAccount });
  }

  const wallet = options.wallet ?? (await findWallets())[0];
  if (!wallet)
    throw new Error(`Chain ${session.chain.id} is not a dev chain, so no dev key is used, and there is no wallet.`);
  const [player] = await accountsOf(wallet);
  if (!player) throw new Error(`${wallet.name} gave no account.`);
  const key = new PlayKey(session, player, async () => wallet, options);
  // Remembered first, in case the page is reloaded while the grant is mined.
  const terms = { ...(fund !== undefined && { fund: String(fund) }), ...(seconds !== undefined && { seconds }) };
  const identity = memoryOf(session).keep(key, { wallet: wallet.id, player, ...terms });
  if (!(await key.isLive())) await key.renew(0n);
  return identity;
}

export async function resume(session: Session): Promise<Identity | undefined> {
  const memory = memoryOf(session);
  const saved = memory.read();
  if (!saved) return undefined;
  if (!("wallet" in saved)) {
    return session.chain.dev ? memory.keep(await devIdentity(session, saved.devAccount), saved) : undefined;
  }
  const wallet = async () => {
    const found = (await findWallets()).find(({ id }) => id === saved.wallet);
    if (!found) throw new Error(`The play key must be renewed, and the wallet ${saved.wallet} is not there.`);
    return found;
  };
  const fund = saved.fund === undefined ? undefined : BigInt(saved.fund);
  const key = new PlayKey(session, saved.player, wallet, { fund, seconds: saved.seconds });
  return (await key.isLive()) ? memory.keep(key, saved) : undefined;
}
