// One viem client with the public, wallet and test actions.
import assert from "node:assert/strict";
import { createTestClient, defineChain, getContract, http, publicActions, walletActions } from "viem";
import { devAccount } from "./accounts.mjs";
import { deadline } from "./run.mjs";

/** viem's `foundry`. To import that would load hundreds of chains, in half a second for each suite. */
export const devChain = defineChain({
  id: 31337,
  name: "Foundry",
  nativeCurrency: { decimals: 18, name: "Ether", symbol: "ETH" },
  rpcUrls: { default: { http: [] } },
});

/**
 * Connects to a node as `account`. Beside viem's actions the client has:
 *
 * - `mined(hash)`: waits for a hash (or the promise of one), asserts success and resolves with the receipt;
 * - `deploy({abi, bytecode}, args)`: resolves with the deployed contract, as `getContract` gives it.
 */
export function connect(node, { account = devAccount(0), mode = "anvil", transport } = {}) {
  const client = createTestClient({
    chain: devChain,
    mode,
    account,
    transport: transport ?? http(node.url, { timeout: deadline }),
    pollingInterval: 20,
    cacheTime: 0,
  })
    .extend(publicActions)
    .extend(walletActions);
  const mined = async (hash) => {
    const receipt = await client.waitForTransactionReceipt({ hash: await hash, timeout: deadline });
    assert.equal(receipt.status, "success");
    return receipt;
  };
  const deploy = async ({ abi, bytecode }, args = []) => {
    const { contractAddress } = await mined(client.deployContract({ abi, bytecode, args }));
    return getContract({ abi, address: contractAddress, client });
  };
  return client.extend(() => ({ mined, deploy }));
}
