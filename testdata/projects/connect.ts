// Plain viem clients, for the projects that use the generated readers and ABIs without the client library.
import { readFileSync } from "node:fs";
import { type Address, createPublicClient, createWalletClient, type Hash, http, publicActions } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { rpcUrl } from "../generated/systems.js";

// The dev accounts of Tatami and anvil. Everyone knows these keys: never use them on a real chain.
const mnemonic = "test test test test test test test test test test test junk";

// The node that the tatami command would choose.
const transport = http(process.env.TATAMI_RPC_URL || process.env.ETH_RPC_URL || rpcUrl);
const node = createPublicClient({ chain: foundry, transport });
const chain = { ...foundry, id: await node.getChainId() };

// Tatami, anvil and Hardhat's node say what they are. On any other chain, whatever these keys are sent is stolen.
const software = await node.request({ method: "web3_clientVersion" }).catch(() => "");
if (!/^(anvil|HardhatNetwork)/.test(software)) {
  throw new Error(
    `Chain ${chain.id} is not a dev chain, so no dev key is used: give connect() an account of your own.`,
  );
}

/** A client of the local devnet that signs as one of its accounts. */
export function connect(addressIndex: number) {
  return createWalletClient({
    account: mnemonicToAccount(mnemonic, { addressIndex }),
    chain,
    transport,
    pollingInterval: 50,
  }).extend(publicActions);
}

const client = connect(0);

/** Waits until a transaction is mined, and returns its receipt. */
export async function mined(sent: Promise<Hash>) {
  const receipt = await client.waitForTransactionReceipt({ hash: await sent });
  if (receipt.status !== "success") throw new Error(`Transaction ${receipt.transactionHash} reverted.`);
  return receipt;
}

/** The world that `tatami migrate` last deployed on this chain. */
export function deployedWorld(): Address {
  const { worlds }: { worlds: { chainId: number; address: Address }[] } = JSON.parse(
    readFileSync("deployments.json", "utf8"),
  );
  const world = worlds.findLast(({ chainId }) => chainId === chain.id);
  if (!world) throw new Error("The game is not on this chain yet: run tatami migrate.");
  return world.address;
}
