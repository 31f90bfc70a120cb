// The browser's wallets: those that announce themselves (EIP-6963), or else the one at window.ethereum (EIP-1193).
import { type Hex, numberToHex } from "viem";
import { Cell, rememberedCell } from "../lib/cell";
import { onDevnet, status } from "./node";
import { type Header, rpc } from "./rpc";

interface Provider {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
  on?(event: "accountsChanged", listener: (accounts: Hex[]) => void): void;
}

export interface Installed {
  /** Its maker's domain in reverse, which stays the same from one visit to the next. */
  id: string;
  name: string;
  provider: Provider;
}

/** The wallets that have announced themselves. */
export const installed = new Cell<Installed[]>([]);

/** The id of the wallet that the user chose, or "". */
export const chosen = rememberedCell("wallet", "");

/** The wallet's account, once it is connected. */
export const wallet = new Cell<Hex | undefined>(undefined);

const unknownChain = 4902;

/** How far a wallet's provider may lag behind the index's, in blocks. */
const longestLag = 128;

/** Asks the wallets to announce themselves. One that starts later does so unasked. */
export function findWallets(): void {
  addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = (event as CustomEvent<{ info: { rdns: string; name: string }; provider: Provider }>)
      .detail;
    if (installed.value.some(({ id }) => id === info.rdns)) return;
    installed.set([...installed.value, { id: info.rdns, name: String(info.name), provider }]);
  });
  dispatchEvent(new Event("eip6963:requestProvider"));
}

export const chosenWallet = (): Installed | undefined =>
  installed.value.find(({ id }) => id === chosen.value) ?? installed.value[0];

const provider = (): Provider | undefined => chosenWallet()?.provider ?? (window as { ethereum?: Provider }).ethereum;

/** Ends the connection to any other wallet. */
export function chooseWallet(id: string): void {
  chosen.set(id);
  wallet.set(undefined);
}

function ask<T>(method: string, ...params: unknown[]): Promise<T> {
  const found = provider();
  if (!found) throw new Error("This browser has no wallet. Install one, such as MetaMask or Rabby, and reload.");
  return found.request({ method, params }) as Promise<T>;
}

const chainId = (): Hex => numberToHex(status.value?.chainId ?? 0);

const listening = new WeakSet<Provider>();

/** `eth_requestAccounts` asks the user; `eth_accounts` takes up a connection that they granted before. */
export async function connectWallet(method: "eth_requestAccounts" | "eth_accounts"): Promise<void> {
  const asked = provider();
  const take = ([account]: Hex[]): void => {
    if (asked === provider()) wallet.set(account);
  };
  take(await ask<Hex[]>(method));
  if (!asked || listening.has(asked)) return;
  listening.add(asked);
  asked.on?.("accountsChanged", take);
}

export async function addNetwork(): Promise<void> {
  await ask("wallet_addEthereumChain", {
    chainId: chainId(),
    chainName: "Tatami",
    nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
    rpcUrls: [location.origin],
    blockExplorerUrls: [location.origin],
  });
}

/**
 * Devnets share their chain id, so it does not tell that a wallet reaches this one. The node's own id does. A wallet
 * that will not pass that call on must at least know a recent block of this chain.
 */
async function reachesThisChain(): Promise<boolean> {
  type Metadata = { instanceId?: Hex } | null;
  const theirs = onDevnet() ? await ask<Metadata>("anvil_metadata").catch(() => null) : null;
  if (theirs?.instanceId) return theirs.instanceId === (await rpc<Metadata>("anvil_metadata"))?.instanceId;
  const shared = onDevnet() ? "latest" : numberToHex(Math.max(Number(status.value?.head.number) - longestLag, 0));
  const { hash } = await rpc<Header>("eth_getBlockByNumber", shared, false);
  return !!(await ask<Header | null>("eth_getBlockByHash", hash, false));
}

/** Sends through the wallet, but never while it is on another chain, where the money may be real. */
export async function sendByWallet(transaction: object): Promise<Hex> {
  const id = Number(chainId());
  const hasThisId = async (): Promise<boolean> => Number(await ask<Hex>("eth_chainId")) === id;
  if (!(await hasThisId())) {
    await ask("wallet_switchEthereumChain", { chainId: chainId() }).catch((error) => {
      if (error?.code !== unknownChain || !onDevnet()) throw error;
      return addNetwork();
    });
    if (!(await hasThisId())) throw new Error(`Switch the wallet to chain ${id}, then try again.`);
  }
  if (!(await reachesThisChain())) {
    const mend = onDevnet() ? `Set that network's RPC URL to ${location.origin}` : "Check that network's RPC URL";
    throw new Error(`The wallet's chain ${id} is another node, so nothing was sent. ${mend} in the wallet.`);
  }
  return ask<Hex>("eth_sendTransaction", { ...transaction, chainId: chainId() });
}
