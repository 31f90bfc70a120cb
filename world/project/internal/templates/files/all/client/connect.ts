import { readFileSync } from "node:fs";
import { type Address, createWalletClient, type Hash, http, publicActions } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { foundry } from "viem/chains";

// The dev accounts of Tatami and anvil. Everyone knows these keys: never use them on a real chain.
const mnemonic = "test test test test test test test test test test test junk";

/** A client of the local devnet that signs as one of its accounts. */
export function connect(addressIndex: number) {
  return createWalletClient({
    account: mnemonicToAccount(mnemonic, { addressIndex }),
    chain: foundry,
    transport: http(process.env.TATAMI_RPC_URL),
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
  const world = worlds.findLast(({ chainId }) => chainId === client.chain.id);
  if (!world) throw new Error("The game is not on this chain yet: run tatami migrate.");
  return world.address;
}
