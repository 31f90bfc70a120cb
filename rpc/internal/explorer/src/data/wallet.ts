// The browser's wallet (EIP-1193).
import { type Hex, numberToHex } from "viem";
import { Cell } from "../lib/cell";
import { onDevnet, status } from "./node";

interface Provider {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
  on?(event: "accountsChanged", listener: (accounts: Hex[]) => void): void;
}

/** The wallet's account, once it is connected. */
export const wallet = new Cell<Hex | undefined>(undefined);

const unknownChain = 4902;

const provider = (): Provider | undefined => (window as { ethereum?: Provider }).ethereum;

function ask<T>(method: string, ...params: unknown[]): Promise<T> {
  const found = provider();
  if (!found) throw new Error("This browser has no wallet. Install one, such as MetaMask or Rabby, and reload.");
  return found.request({ method, params }) as Promise<T>;
}

const chainId = (): Hex => numberToHex(status.value?.chainId ?? 0);

let listening = false;

/** `eth_requestAccounts` asks the user; `eth_accounts` takes up a connection that they granted before. */
export async function connectWallet(method: "eth_requestAccounts" | "eth_accounts"): Promise<void> {
  wallet.set((await ask<Hex[]>(method))[0]);
  if (!listening) provider()?.on?.("accountsChanged", ([account]) => wallet.set(account));
  listening = true;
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

/** Sends through the wallet, but never while it is on another chain, where the money may be real. */
export async function sendByWallet(transaction: object): Promise<Hex> {
  const onThisChain = async (): Promise<boolean> => Number(await ask<Hex>("eth_chainId")) === Number(chainId());
  if (!(await onThisChain())) {
    await ask("wallet_switchEthereumChain", { chainId: chainId() }).catch((error) => {
      if (error?.code !== unknownChain || !onDevnet()) throw error;
      return addNetwork();
    });
    if (!(await onThisChain())) throw new Error(`Switch the wallet to chain ${Number(chainId())}, then try again.`);
  }
  return ask<Hex>("eth_sendTransaction", { ...transaction, chainId: chainId() });
}
