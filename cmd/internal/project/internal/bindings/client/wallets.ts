// Browser wallets, found as EIP-6963 says.
import { type Address, getAddress, type Hash, type Hex, numberToHex } from "viem";
import { type Chain, pause } from "./chain.js";

export interface Wallet {
  /** Its reverse domain name, such as "io.metamask". */
  id: string;
  name: string;
  /** A data URL. */
  icon: string;
  /** As in EIP-1193. */
  provider: { request(request: { method: string; params?: unknown }): Promise<unknown> };
}

interface Announcement {
  detail?: { info?: { rdns: string; name: string; icon: string }; provider?: Wallet["provider"] };
}

/** Wallets answer at once, unless they are still loading. */
const ANSWER_TIME = 100;
const REFUSED = 4001;
const UNKNOWN_CHAIN = 4902;

/** The wallets that the browser has. In Node there are none. */
export async function findWallets(): Promise<Wallet[]> {
  const page = globalThis as unknown as Partial<EventTarget>;
  const found = new Map<string, Wallet>();
  const onAnnounce = (event: Event) => {
    const { info, provider } = (event as Announcement).detail ?? {};
    if (info && provider) found.set(info.rdns, { id: info.rdns, name: info.name, icon: info.icon, provider });
  };
  if (!page.dispatchEvent) return [];
  page.addEventListener?.("eip6963:announceProvider", onAnnounce);
  page.dispatchEvent(new Event("eip6963:requestProvider"));
  await pause(ANSWER_TIME);
  page.removeEventListener?.("eip6963:announceProvider", onAnnounce);
  return [...found.values()];
}

/** A wallet may reject with a plain object. This rejects with an Error, which keeps the `code` of EIP-1193. */
async function ask({ name, provider }: Wallet, method: string, ...params: unknown[]): Promise<unknown> {
  try {
    return await provider.request({ method, params });
  } catch (cause) {
    const { code, message = String(cause) } = (cause ?? {}) as { code?: number; message?: string };
    const text = code === REFUSED ? `The request was refused in ${name}.` : `${name} failed: ${message}`;
    throw Object.assign(new Error(text, { cause }), { code });
  }
}

/** The accounts that the wallet shows this site. The first time, it asks its user to connect. */
export async function accountsOf(wallet: Wallet): Promise<Address[]> {
  return ((await ask(wallet, "eth_requestAccounts")) as string[]).map((account) => getAddress(account));
}

/** Has the wallet send a transaction on our chain. */
export async function prompt(
  wallet: Wallet,
  chain: Chain,
  { value, ...call }: { from: Address; to: Address; data: Hex; value: bigint },
): Promise<Hash> {
  const request = (method: string, ...params: unknown[]) => ask(wallet, method, ...params);
  const chainId = numberToHex(chain.id);
  const isThere = async () => Number(await request("eth_chainId")) === chain.id;
  if (!(await isThere())) {
    await request("wallet_switchEthereumChain", { chainId }).catch((error) => {
      // The URL of any other chain may hold an API key, which is not for the wallet to keep.
      if (error?.code !== UNKNOWN_CHAIN || !chain.dev) throw error;
      const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
      return request("wallet_addEthereumChain", { chainId, chainName: "Devnet", nativeCurrency, rpcUrls: [chain.url] });
    });
    if (!(await isThere())) throw new Error(`Switch ${wallet.name} to chain ${chain.id}.`);
  }
  return (await request("eth_sendTransaction", { ...call, chainId, value: numberToHex(value) })) as Hash;
}
