// Stand-ins for browser wallets. Each holds a key, and passes reads on to its own node, as a real one does.
import { createWalletClient, http } from "viem";
import { devChain } from "../harness/viem.mjs";

/**
 * The wallet's `url` and `chainId` may be changed, and `asked` lists the methods that the page called. It declines to
 * switch chains. Unless it is `permissive`, it passes on only eth_ methods.
 */
export function makeWallet(account, { name, url, chainId = "0x7a69", permissive = false }) {
  const wallet = { name, url, chainId, asked: [] };
  wallet.request = async ({ method, params }) => {
    wallet.asked.push(method);
    const [first] = params;
    if (method === "eth_requestAccounts" || method === "eth_accounts") return { result: [account.address] };
    if (method === "eth_chainId") return { result: wallet.chainId };
    if (method === "wallet_switchEthereumChain") return { error: { code: 4001, message: "The user declined." } };
    if (method === "wallet_addEthereumChain") {
      Object.assign(wallet, { url: first.rpcUrls[0], chainId: first.chainId });
      return { result: null };
    }
    if (!method.startsWith("eth_") && !permissive) return { error: { code: 4200, message: "Unsupported method." } };
    const client = createWalletClient({ account, chain: devChain, transport: http(wallet.url) });
    if (method !== "eth_sendTransaction") return { result: await client.request({ method, params }) };
    return { result: await client.sendTransaction({ to: first.to, data: first.data }) };
  };
  return wallet;
}

/** Returns a `prepare` for `open`. A wallet with a name announces itself; one without is window.ethereum. */
export function installWallets(...wallets) {
  return async (page) => {
    await page.exposeFunction("askWallet", (i, call) => wallets[i].request(call));
    const install = (names) => {
      for (const [i, name] of names.entries()) {
        const provider = {
          async request(call) {
            const { result, error } = await window.askWallet(i, call);
            if (error) throw error;
            return result;
          },
        };
        const detail = { info: { name, rdns: `example.wallet${i}`, uuid: String(i), icon: "" }, provider };
        const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
        if (name) addEventListener("eip6963:requestProvider", announce);
        else window.ethereum = provider;
      }
    };
    await page.addInitScript(
      install,
      wallets.map(({ name }) => name),
    );
  };
}
