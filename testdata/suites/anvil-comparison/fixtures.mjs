// The accounts and contracts that the script's parts share.
import { encodeFunctionData, pad } from "viem";
import { devAccount } from "../../harness/accounts.mjs";
import { compile } from "../../harness/solidity.mjs";

export const { Probe } = compile("Probe.sol");
export const [alice, bob, carol, dave] = [0, 1, 2, 3].map(devAccount);
export const nobody = "0x00000000000000000000000000000000000dead1";
export const unknownHash = pad("0x1234");
export const genesisTime = 2_000_000_000;

/** For a send that follows a high tip, after which the two nodes would fill in different fees. */
export const fees = { maxFeePerGas: "0x77359400", maxPriorityFeePerGas: "0x3b9aca00" };

export const calldata = (functionName, ...args) => encodeFunctionData({ abi: Probe.abi, functionName, args });

/** Asks for everything that a node says about a mined transaction, and resolves with the receipt. */
export async function inspect(ask, label, hash) {
  const receipt = await ask(label, "eth_getTransactionReceipt", hash);
  await ask(label, "eth_getTransactionByHash", hash);
  await ask(label, "eth_getRawTransactionByHash", hash);
  await ask(label, "eth_getBlockByHash", receipt?.blockHash, true);
  await ask(label, "debug_traceTransaction", hash, { tracer: "callTracer" });
  return receipt;
}
