// The dev methods.
import { encodeDeployData, pad, toHex, zeroAddress } from "viem";
import { alice, bob, calldata, dave, genesisTime, nobody, Probe } from "./fixtures.mjs";

export async function controls(ask, probe) {
  await cheats(ask, probe);
  await accounts(ask, probe);
  await mining(ask);
  await history(ask, probe);
}

async function cheats(ask, probe) {
  const id = await ask("", "evm_snapshot");
  await ask("", "anvil_setBalance", nobody, "0xde0b6b3a7640000");
  await ask("", "anvil_setNonce", nobody, "0x5");
  await ask("", "anvil_setCode", nobody, "0x00");
  await ask("", "anvil_setStorageAt", probe, "0x0", pad("0x1"));
  await ask("after cheats", "eth_getAccountInfo", nobody, "latest");
  await ask("", "anvil_setCoinbase", nobody);
  await ask("", "anvil_setNextBlockBaseFeePerGas", "0x1234");
  await ask("", "evm_setBlockGasLimit", "0x2000000");
  await ask("", "evm_setNextBlockTimestamp", genesisTime + 100_000);
  await ask("", "anvil_mine", "0x1");
  await ask("after cheats", "eth_getBlockByNumber", "latest", false);
  await ask("in the past", "evm_setNextBlockTimestamp", genesisTime);
  await ask("", "anvil_impersonateAccount", nobody);
  await ask("impersonating", "eth_accounts");
  const hash = await ask("impersonated", "eth_sendTransaction", { from: nobody, to: alice.address, gas: "0x5208" });
  await ask("impersonated", "eth_getTransactionReceipt", hash);
  await ask("", "anvil_stopImpersonatingAccount", nobody);
  await ask("", "evm_revert", id);
  await ask("again", "evm_revert", id);
  await ask("reverted", "eth_getAccountInfo", nobody, "latest");
  await ask("reverted", "eth_coinbase");
  await ask("reverted", "anvil_nodeInfo");
  await ask("as it was", "anvil_setCoinbase", zeroAddress);
  await ask("as it was", "evm_setBlockGasLimit", toHex(30_000_000));
  await ask("", "anvil_rollback", 2);
  await ask("after a rollback", "anvil_setNextBlockBaseFeePerGas", toHex(1e8));
  await ask("rolled back", "eth_blockNumber");
}

async function accounts(ask, probe) {
  await ask("", "hardhat_setBalance", nobody, "0x1000000000000000");
  await ask("", "hardhat_addBalance", nobody, "0x1");
  await ask("", "evm_setAccountNonce", nobody, "0x7");
  await ask("", "hardhat_setStorageAt", probe, "0x0", pad("0x2"));
  await ask("after Hardhat's cheats", "eth_getAccountInfo", nobody, "latest");
  await ask("after Hardhat's cheats", "eth_call", { to: probe, data: calldata("count") }, "latest");
  const transfer = { from: nobody, to: alice.address, gas: "0x5208" };
  await ask("", "eth_sendUnsignedTransaction", transfer);
  await ask("on", "anvil_autoImpersonateAccount", true);
  await ask(
    "impersonated unasked",
    "eth_getTransactionByHash",
    await ask("impersonated unasked", "eth_sendTransaction", transfer),
  );
  await ask("off", "anvil_autoImpersonateAccount", false);
  await ask("no longer impersonated", "eth_sendTransaction", transfer);
  await ask("", "eth_sendTransactionSync", { ...transfer, from: alice.address });
  await ask("", "anvil_setLoggingEnabled", true);
  await ask("", "anvil_setMinGasPrice", "0x1");
  await ask("", "anvil_getGenesisTime");
  await ask("", "anvil_nodeInfo");
  await ask("", "anvil_metadata");
}

async function mining(ask) {
  const head = (label) => ask(label, "eth_getBlockByNumber", "latest", false);
  await ask("at a time", "evm_mine", genesisTime + 200_000);
  await head("mined at a time");
  await ask("two at a time", "evm_mine", { timestamp: genesisTime + 300_000, blocks: 2 });
  await head("two mined at a time");
  await ask("none", "anvil_mine", "0x0");
  await ask("default", "hardhat_mine");
  await ask("", "evm_mine_detailed");
  await ask("", "evm_setIntervalMining", 3600);
  await ask("on a timer", "anvil_getIntervalMining");
  await ask("on a timer", "anvil_getAutomine");
  await ask("off", "evm_setIntervalMining", 0);
  await ask("with no timer", "anvil_getAutomine");
  const pooled = (label, from) => ask(label, "eth_sendTransaction", { from: from.address, to: nobody, gas: "0x5208" });
  await ask("pooled", "anvil_dropTransaction", await pooled("to drop", alice));
  await pooled("to remove", bob);
  await ask("", "anvil_removePoolTransactions", bob.address);
  await ask("emptied", "txpool_status");
  await ask("on", "anvil_setAutomine", true);
}

async function history(ask, probe) {
  const add = { from: dave.address, to: probe, data: calldata("add", 1n), gas: "0x20000" };
  await ask("", "anvil_reorg", 2, [[add, 1]]);
  await ask("reorganised", "eth_blockNumber");
  await ask("reorganised", "eth_call", { to: probe, data: calldata("count") }, "latest");
  await ask("too deep", "anvil_reorg", 999, []);
  await ask("too deep", "anvil_rollback", 999);

  await ask("", "anvil_reset");
  await ask("reset", "eth_blockNumber");
  await ask("reset", "eth_getAccountInfo", probe, "latest");
  await ask("reset sender", "eth_getAccountInfo", alice.address, "latest");
  await ask("again", "anvil_setBlockTimestampInterval", 12);
  await ask("after a reset", "anvil_setNextBlockTimestamp", genesisTime + 400_000);
  await ask("after a reset", "anvil_setNextBlockBaseFeePerGas", toHex(1e9));
  const data = encodeDeployData({ ...Probe, args: [7n] });
  await ask("before a dump", "eth_sendTransaction", { from: alice.address, data, gas: "0x200000" });
  const state = await ask("", "anvil_dumpState");
  await ask("", "anvil_loadState", state);
  await ask("rubbish", "anvil_loadState", "0x1234");
  await ask("loaded", "eth_blockNumber");
}

/** The controls that read the wall clock, or change the chain for good. */
export async function lastControls(ask) {
  await ask("", "anvil_removeBlockTimestampInterval");
  await ask("again", "anvil_removeBlockTimestampInterval");
  await ask("", "evm_setTime", genesisTime + 1_000_000);
  await ask("", "evm_increaseTime", 1000);
  await ask("", "anvil_setChainId", 5);
  await ask("changed", "eth_chainId");
}
