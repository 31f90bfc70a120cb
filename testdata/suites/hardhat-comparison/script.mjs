// One script of JSON-RPC calls: the standard parts of the script for anvil, and then what is particular to Hardhat.
import { concat, encodeErrorResult, pad, parseAbi, parseGwei, size, toHex } from "viem";
import { alice, bob, calldata, dave, genesisTime, nobody, unknownHash } from "../anvil-comparison/fixtures.mjs";
import { calls, filters, pool, reads, signatures, transactions } from "../anvil-comparison/script.mjs";
import { subscriptions } from "../anvil-comparison/subscriptions.mjs";
import { silentReverts } from "./silent.mjs";

/** `ask` is as in the script for anvil. The steps share the chain, so their order matters. */
export async function script(ask) {
  await facts(ask);
  const probe = await transactions(withoutAnvilSteps(ask));
  for (const part of [reads, calls, signatures, filters, subscriptions, pool])
    await part(withoutAnvilSteps(ask), probe);
  const [gapped] = await ask("left behind", "eth_pendingTransactions");
  await ask("left behind", "hardhat_dropTransaction", gapped.hash);
  await failures(ask);
  await silentReverts(ask);
  await refusals(ask);
  await unfunded(ask);
  await traces(ask, probe);
  await cheats(ask, probe);
  await mining(ask);
  await reset(ask);
}

/** The methods of the shared parts that Hardhat's node lacks. The comparison with anvil covers them. */
const lacking = new RegExp(
  "^(anvil_|txpool_|eth_(getRaw|getAccount|getUncle|getBlockReceipts|getTransactionBySenderAndNonce|" +
    "createAccessList|fillTransaction|signTransaction|sendRawTransactionSync))",
);

function withoutAnvilSteps(ask) {
  const filtered = async (label, method, ...params) => {
    if (method === "eth_sendRawTransactionSync") return ask("for a receipt", "eth_sendRawTransaction", ...params);
    if (lacking.test(method) || params[1]?.tracer) return undefined;
    const result = await ask(label, method, ...params);
    if (result || method !== "eth_sendTransaction") return result;
    // Those parts go on with the hash of a send that failed.
    return (await ask(`after ${label}`, "eth_getBlockByNumber", "latest", false)).transactions[0];
  };
  return Object.assign(filtered, ask);
}

async function facts(ask) {
  const methods = `web3_clientVersion net_version net_listening net_peerCount eth_chainId eth_accounts eth_blockNumber
    eth_syncing eth_coinbase eth_mining eth_gasPrice eth_maxPriorityFeePerGas eth_blobBaseFee eth_pendingTransactions
    hardhat_getAutomine hardhat_metadata txpool_status no_suchMethod`;
  for (const method of methods.split(/\s+/)) await ask("at genesis", method);
  await ask("genesis", "eth_getBlockByNumber", "earliest", false);
  await ask("CREATE2 deployer", "eth_getCode", "0x4e59b44847b379578588920cA78FbF26c0B4956C", "latest");
  await ask("of the first block", "hardhat_setNextBlockBaseFeePerGas", toHex(parseGwei("1")));
}

/** Returns creation code that reverts with data. */
function revertWith(data) {
  const length = toHex(size(data), { size: 1 });
  return concat(["0x60", length, "0x600a5f3960", length, "0x5ffd", data]);
}

async function failures(ask) {
  const abi = parseAbi(["error Error(string)", "error Panic(uint256)"]);
  const error = (errorName, argument) => revertWith(encodeErrorResult({ abi, errorName, args: [argument] }));
  for (const code of [0, 0x01, 0x11, 0x12, 0x21, 0x22, 0x31, 0x32, 0x41, 0x51, 0x99]) {
    await ask(`panic ${code}`, "eth_call", { data: error("Panic", code) });
  }
  const codes = {
    "a reason": error("Error", "it's no"),
    "an empty reason": error("Error", ""),
    "a custom error": revertWith("0xdeadbeef"),
    "one byte": revertWith("0xde"),
    "no data": "0x5f5ffd",
    "the invalid opcode": "0xfe",
    "an unassigned opcode": "0x0c",
    "an empty stack": "0x01",
    "a bad jump": "0x5f56",
    "too much memory": "0x5f63ffffffff52",
    "memory past 2^64": "0x5f5f1952",
    "too much code": "0x6160015ff3",
    "code that begins with 0xef": "0x60ef5f5360015ff3",
  };
  for (const [what, data] of Object.entries(codes)) {
    const label = `fails with ${what}`;
    await ask(label, "eth_call", { data });
    await ask(label, "eth_estimateGas", { data });
    await ask(label, "eth_sendTransaction", { from: alice.address, data, gas: "0x600000" });
  }
  await ask("no gas for the code", "eth_sendTransaction", {
    from: alice.address,
    data: "0x6110005ff3",
    gas: "0x20000",
  });
  await ask("fails with no gas given", "eth_sendTransaction", { from: alice.address, data: codes["a reason"] });
  await ask("failed with no gas given", "eth_getBlockByNumber", "latest", true);
  const signed = { chainId: 31337, nonce: 0, gas: 100_000n, gasPrice: parseGwei("2"), data: codes["a reason"] };
  await ask("fails", "eth_sendRawTransaction", await dave.signTransaction(signed));
  const { transactions } = await ask("failed", "eth_getBlockByNumber", "latest", false);
  await ask("failed", "eth_getTransactionReceipt", transactions[0]);
}

async function refusals(ask) {
  const valid = { chainId: 31337, to: nobody, nonce: 1, gas: 21_000n, maxFeePerGas: parseGwei("2") };
  const faults = {
    "used nonce": { nonce: 0 },
    "a gap in the nonces": { nonce: 3 },
    "no funds": { value: 10n ** 30n },
    "low fee cap": { maxFeePerGas: 1n },
    "low gas price": { maxFeePerGas: undefined, gasPrice: 1n },
    "low gas": { gas: 20_000n },
    "wrong chain": { chainId: 1 },
  };
  for (const [label, fault] of Object.entries(faults)) {
    await ask(label, "eth_sendRawTransaction", await dave.signTransaction({ ...valid, ...fault }));
  }
  const send = (label, fields) => ask(label, "eth_sendTransaction", { from: dave.address, to: nobody, ...fields });
  await send("used nonce", { nonce: "0x0" });
  await send("a gap in the nonces", { nonce: "0x3" });
  await send("no funds", { value: toHex(10n ** 30n) });
  await send("low gas", { gas: "0x10" });
  await send("low gas price", { gasPrice: "0x1" });
  await send("tip over cap", { maxPriorityFeePerGas: toHex(parseGwei("3")) });
  await send("no key", { from: nobody });
  const id = await ask("before small blocks", "evm_snapshot");
  await ask("small", "evm_setBlockGasLimit", "0x100000");
  await send("over the block's gas", { gas: "0x100001" });
  await ask("to large blocks", "evm_revert", id);
  await ask("no arguments", "eth_getBalance");
}

async function unfunded(ask) {
  const report = "0x335f523a602052476040524860605260805ff3"; // returns the sender, gas price, own balance and base fee
  await ask("from nobody in particular", "eth_call", { data: report });
  const poor = pad("0xabcd", { size: 20 });
  await ask("with a value that it lacks", "eth_call", { from: poor, data: report, value: "0x100" });
  await ask("with a value that it lacks", "eth_estimateGas", { from: poor, to: bob.address, value: "0x100" });
  await ask("with a price that it cannot pay", "eth_call", { from: poor, data: report, gasPrice: "0xffffffff" });
  await ask("of the unfunded caller", "eth_getBalance", poor, "latest");
}

async function traces(ask, to) {
  const send = (label, data) => ask(label, "eth_sendTransaction", { from: alice.address, to, data, gas: "0x20000" });
  const hash = await send("to trace", calldata("addNested", 1n));
  await ask("steps", "debug_traceTransaction", hash);
  await ask("bare steps", "debug_traceTransaction", hash, {
    disableMemory: true,
    disableStack: true,
    disableStorage: true,
  });
  await ask("steps of a revert", "debug_traceCall", { to, data: calldata("failWithReason"), gas: "0x20000" }, "latest");
  await ask("steps of a halt", "debug_traceCall", { data: "0x5f5f55fe", gas: "0x20000" }, "latest");
  await ask("steps out of gas", "debug_traceCall", { data: "0x60015f55", gas: "0xe000" }, "latest");
}

async function cheats(ask, probe) {
  const id = await ask("", "evm_snapshot");
  await ask("", "hardhat_setBalance", nobody, "0xde0b6b3a7640000");
  await ask("", "hardhat_setNonce", nobody, "0x5");
  await ask("", "hardhat_setCode", nobody, "0x00");
  await ask("", "hardhat_setStorageAt", probe, "0x0", pad("0x1"));
  await ask("after cheats", "eth_call", { to: probe, data: calldata("count") });
  await ask("", "hardhat_setCoinbase", nobody);
  await ask("", "hardhat_setPrevRandao", pad("0x7"));
  await ask("", "hardhat_setNextBlockBaseFeePerGas", "0x1234");
  await ask("", "hardhat_setLoggingEnabled", true);
  await ask("", "evm_setBlockGasLimit", "0x2000000");
  const cheated = await ask("at the cheats", "eth_blockNumber");
  await ask("", "hardhat_mine");
  for (const block of [toHex(BigInt(cheated) - 1n), cheated]) {
    await ask(`at ${block}`, "eth_getBalance", nobody, block);
    await ask(`at ${block}`, "eth_getStorageAt", probe, "0x0", block);
    await ask(`at ${block}`, "eth_call", { to: probe, data: calldata("count") }, block);
  }
  await ask("in the block after cheats", "eth_call", { to: probe, data: calldata("environment") });
  for (const tag of ["latest", "safe", "finalized"])
    await ask(`${tag} after cheats`, "eth_getBlockByNumber", tag, false);
  await ask("", "hardhat_impersonateAccount", nobody);
  await ask("impersonating", "eth_accounts");
  const hash = await ask("impersonated", "eth_sendTransaction", { from: nobody, to: alice.address, gas: "0x5208" });
  await ask("impersonated", "eth_getTransactionReceipt", hash);
  await ask("", "hardhat_stopImpersonatingAccount", nobody);
  await ask("again", "hardhat_stopImpersonatingAccount", nobody);
  await ask("downwards", "hardhat_setNonce", nobody, "0x1");
  await ask("", "evm_revert", id);
  await ask("again", "evm_revert", id);
  await ask("reverted", "eth_getBalance", nobody, "latest");
  await ask("reverted", "eth_coinbase");
}

async function mining(ask) {
  const send = (label, fields) =>
    ask(label, "eth_sendTransaction", { from: dave.address, to: nobody, gas: "0x20000", ...fields });
  const head = async (label) => ask(label, "eth_getBlockByNumber", "latest", false);
  await ask("an hour", "evm_setIntervalMining", 3_600_000);
  await ask("beside a timer", "hardhat_getAutomine");
  await ask("a range", "evm_setIntervalMining", [3_600_000, 7_200_000]);
  await ask("off", "evm_setIntervalMining", 0);
  await ask("with no timer", "hardhat_getAutomine");
  await ask("mined", "hardhat_dropTransaction", await send("to keep"));
  await ask("unknown", "hardhat_dropTransaction", unknownHash);

  await ask("off again", "evm_setAutomine", false);
  await send("used nonce, for the pool", { nonce: "0x0" });
  const waiting = [await send("under the base fee", { gasPrice: "0x1" }), await send("behind a gap", { nonce: "0x9" })];
  await ask("waiting", "eth_pendingTransactions");
  for (const [i, hash] of waiting.entries()) await ask(`waiting ${i}`, "hardhat_dropTransaction", hash);
  await send("pooled to fail", { to: undefined, data: "0x5f5ffd" });
  await send("pooled to succeed");
  await ask("on, over a pool", "evm_setAutomine", true);
  await head("with the pool still waiting");
  await send("after the pool");
  await head("of the pool and one more");

  await ask("no blocks", "hardhat_mine", "0x0");
  await ask("five blocks", "hardhat_mine", "0x5");
  await head("after five");
  await ask("five spaced blocks", "hardhat_mine", "0x5", "0x64");
  await head("after five spaced");
  await ask("three blocks with no interval", "hardhat_mine", "0x3", "0x0");
  const { timestamp } = await head("after three with no interval");
  await ask("the parent's", "evm_setNextBlockTimestamp", timestamp);
  await ask("in the past", "evm_setNextBlockTimestamp", genesisTime);
  await ask("in the past", "evm_mine", genesisTime);
  await ask("at the parent's time", "evm_mine", timestamp);
  await head("mined at the parent's time");
  await ask("in the future", "evm_setNextBlockTimestamp", genesisTime + 100_000);
  await ask("at a time", "evm_mine", genesisTime + 200_000);
  await head("mined at a time");
}

async function reset(ask) {
  // Tatami mines this one, so it comes last.
  await ask("over the cap of EIP-7825", "eth_sendTransaction", { from: bob.address, to: nobody, gas: "0x1000001" });
  await ask("before a reset", "evm_setAutomine", false);
  await ask("before a reset", "hardhat_impersonateAccount", nobody);
  await ask("", "hardhat_reset");
  await ask("reset", "eth_blockNumber");
  await ask("reset", "hardhat_getAutomine");
  await ask("reset", "hardhat_stopImpersonatingAccount", nobody);
  await ask("reset", "eth_getTransactionCount", alice.address, "latest");
}

/** The steps that read the wall clock. They record the least that must hold however slow the machine is. */
export async function time(ask, node) {
  const latest = async () => Number((await node.rpc("eth_getBlockByNumber", "latest", false)).timestamp);
  const advances = async (name, seconds, step) => {
    const before = await latest();
    await step();
    ask.record(`time ${name}`, { result: (await latest()) - before >= seconds });
  };
  const repeat = (count, method, params) =>
    Promise.all(Array.from({ length: count }, () => node.rpc(method, ...params)));
  await node.rpc("evm_mine", genesisTime + 1_000_000);
  await advances("of twenty blocks", 20, () => repeat(20, "evm_mine", []));
  await advances("of twenty sends", 20, () => repeat(20, "eth_sendTransaction", [{ from: bob.address, to: nobody }]));
  await advances("of an increase", 1000, async () => {
    await ask("", "evm_increaseTime", 1000);
    await node.rpc("evm_mine");
  });
  const pending = await node.rpc("eth_call", { data: "0x425f5260205ff3" }, "pending");
  ask.record("time of a pending call", { result: Number(pending) > (await latest()) });
}
