// The funded accounts of Tatami, anvil and Hardhat's node.
import { type HDAccount, mnemonicToAccount } from "viem/accounts";
import type { Chain } from "./chain.js";
import type { Identity } from "./player.js";
import { browserLocks, browserStorage, type Session } from "./session.js";

const MNEMONIC = "test test test test test test test test test test test junk";
/** Account 0 owns the world, and `tatami dev` sends from it. A program in Node plays as account 1. */
const OF_PROGRAMS = 1;
const OF_TABS = [2, 3, 4, 5, 6, 7, 8, 9];
/** After a reload, the old page may hold its lock a moment longer. */
const RELEASE_TIME = 1_000;
const SAVED = "tatami:dev-account";

let ofThisTab: Promise<number> | undefined;
const accounts: HDAccount[] = [];

/** Deriving a key is slow, so each is derived once. */
function accountAt(addressIndex: number): HDAccount {
  accounts[addressIndex] ??= mnemonicToAccount(MNEMONIC, { addressIndex });
  return accounts[addressIndex];
}

/** Takes an account for as long as this page lives, unless another tab has it. */
function claim(index: number, wait: boolean): Promise<boolean> {
  const locks = browserLocks();
  if (!locks) return Promise.resolve(true);
  return new Promise((resolve) => {
    const hold = (lock: unknown) => {
      resolve(!!lock);
      return lock && new Promise(() => {});
    };
    const options = wait ? { signal: AbortSignal.timeout(RELEASE_TIME) } : { ifAvailable: true };
    locks.request(`${SAVED}:${index}`, options, hold).catch(() => resolve(false));
  });
}

async function isUsed({ client }: Chain, index: number): Promise<boolean> {
  return (await client.getTransactionCount({ address: accountAt(index).address, blockTag: "pending" })) > 0;
}

/** A private window shares only the node with this one, so the account's nonce tells it that the account is taken. */
async function markUsed(chain: Chain, index: number): Promise<void> {
  if (!(await isUsed(chain, index))) await chain.request("hardhat_setNonce", accountAt(index).address, "0x1");
}

/** The account that this tab had before a reload, or one that this browser had, or one that nobody has used. */
async function choose(chain: Chain): Promise<number> {
  const saved = Number(browserStorage("sessionStorage")?.getItem(SAVED));
  if (OF_TABS.includes(saved) && (await claim(saved, true))) return saved;
  const isOurs = (index: number) => browserStorage("localStorage")?.getItem(`${SAVED}:${index}`);
  for (const index of OF_TABS) if (isOurs(index) && (await claim(index, false))) return index;
  for (const index of OF_TABS) if (!(await isUsed(chain, index)) && (await claim(index, false))) return index;
  for (const index of OF_TABS.slice().reverse()) if (await claim(index, false)) return index;
  throw new Error("Each dev account is in use in another tab: close one.");
}

async function indexOfTab(chain: Chain): Promise<number> {
  ofThisTab ??= choose(chain).catch((error) => {
    ofThisTab = undefined;
    throw error;
  });
  const index = await ofThisTab;
  browserStorage("sessionStorage")?.setItem(SAVED, String(index));
  browserStorage("localStorage")?.setItem(`${SAVED}:${index}`, "used");
  await markUsed(chain, index).catch(() => {}); // a node that refuses the cheat can still be played on
  return index;
}

export async function devIdentity({ chain }: Session, chosen?: number): Promise<Identity> {
  // Everyone knows these keys. On any other chain, whatever they are sent is stolen.
  if (!chain.dev) throw new Error(`Chain ${chain.id} is not a dev chain, so no dev key is used.`);
  const account = accountAt(chosen ?? ("document" in globalThis ? await indexOfTab(chain) : OF_PROGRAMS));
  return { player: account.address, account };
}
