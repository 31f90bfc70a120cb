// The funded accounts of Tatami, anvil and Hardhat's node.
import { mnemonicToAccount } from "viem/accounts";
import type { Identity } from "./player.js";
import { browserLocks, browserStorage, type Session } from "./session.js";

const MNEMONIC = "test test test test test test test test test test test junk";
/** Account 0 owns the world, and `tatami dev` sends from it. Players get the others. */
const PLAYERS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
/** After a reload, the old page may hold its lock a moment longer. */
const RELEASE_TIME = 1_000;
const SAVED = "tatami:dev-account";

let ofThisTab: Promise<number> | undefined;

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

/** The account that this tab had before a reload, or else the first that is free. */
async function choose(): Promise<number> {
  const saved = Number(browserStorage("sessionStorage")?.getItem(SAVED));
  if (PLAYERS.includes(saved) && (await claim(saved, true))) return saved;
  for (const index of PLAYERS) if (await claim(index, false)) return index;
  throw new Error("Each dev account is in use in another tab: close one.");
}

export async function devIdentity({ chain }: Session, chosen?: number): Promise<Identity> {
  // Everyone knows these keys. On any other chain, whatever they are sent is stolen.
  if (!chain.dev) throw new Error(`Chain ${chain.id} is not a dev chain, so no dev key is used.`);
  let addressIndex = chosen;
  if (addressIndex === undefined) {
    ofThisTab ??= choose().catch((error) => {
      ofThisTab = undefined;
      throw error;
    });
    addressIndex = await ofThisTab;
    browserStorage("sessionStorage")?.setItem(SAVED, String(addressIndex));
  }
  const account = mnemonicToAccount(MNEMONIC, { addressIndex });
  return { player: account.address, account };
}
