// One script of JSON-RPC calls, to be sent to each node in turn.
import { encodeDeployData, pad, parseGwei, toHex, zeroAddress } from "viem";
import { blobs } from "./blobs.mjs";
import { controls, lastControls } from "./controls.mjs";
import { explorers } from "./explorers.mjs";
import { alice, bob, calldata, carol, fees, inspect, nobody, Probe, unknownHash } from "./fixtures.mjs";
import { simulations, traces } from "./replays.mjs";
import { subscriptions } from "./subscriptions.mjs";

/**
 * `ask(label, method, ...params)` sends one call, records the reply under "method label", and resolves with its result.
 * `ask.socket()` opens a WebSocket, and `ask.record(name, value)` records anything else.
 * The steps share the chain, so their order matters.
 */
export async function script(ask) {
  await ask("", "anvil_setBlockTimestampInterval", 12);
  await facts(ask);
  const probe = await transactions(ask);
  await reads(ask, probe);
  await calls(ask, probe);
  await refusals(ask);
  await signatures(ask);
  await filters(ask, probe);
  await pool(ask);
  await simulations(ask, probe);
  await traces(ask, probe);
  await explorers(ask, probe);
  await subscriptions(ask, probe);
  await controls(ask, probe);
  await blobs(ask);
  await lastControls(ask);
}

async function facts(ask) {
  const methods = `web3_clientVersion net_version net_listening net_peerCount eth_chainId eth_accounts eth_blockNumber
    eth_syncing eth_coinbase eth_mining eth_hashrate eth_protocolVersion eth_gasPrice eth_maxPriorityFeePerGas
    eth_blobBaseFee anvil_getAutomine anvil_getIntervalMining no_suchMethod`;
  for (const method of methods.split(/\s+/)) await ask("at genesis", method);
  await ask("", "web3_sha3", "0x6869");
  await ask("genesis", "eth_getBlockByNumber", "earliest", false);
  await ask("CREATE2 deployer", "eth_getCode", "0x4e59b44847b379578588920cA78FbF26c0B4956C", "latest");
}

export async function transactions(ask) {
  const send = async (label, fields) =>
    inspect(ask, label, await ask(label, "eth_sendTransaction", { from: alice.address, ...fields }));
  await send("transfer", { to: bob.address, value: "0x64" });
  const created = await send("creation", { data: encodeDeployData({ ...Probe, args: [7n] }), gas: "0x200000" });
  const to = created.contractAddress;
  await send("two logs", { to, input: calldata("addTwice", 1n), gas: "0x20000" });
  await send("legacy by the node", { to, data: calldata("add", 1n), gas: "0x20000", gasPrice: "0x77359400" });
  await send("revert", { to, data: calldata("failWithReason"), gas: "0x20000", ...fees });
  await send("out of gas", { to, data: calldata("fill", 9n, 1n), gas: "0x8000" });
  await send("nested", { to, data: calldata("addNested", 2n), gas: "0x20000" });

  const gasPrice = parseGwei("2");
  const capped = { chainId: 31337, maxFeePerGas: parseGwei("3"), maxPriorityFeePerGas: parseGwei("1") };
  const authorization = await carol.signAuthorization({ chainId: 31337, address: to, nonce: 0 });
  const signed = {
    "legacy without a chain id": { gasPrice },
    legacy: { chainId: 31337, gasPrice },
    "EIP-2930": { chainId: 31337, gasPrice, accessList: [{ address: to, storageKeys: [pad("0x0")] }] },
    "EIP-1559": capped,
    "EIP-7702": { ...capped, to: carol.address, authorizationList: [authorization] },
  };
  for (const [nonce, [label, fields]] of Object.entries(signed).entries()) {
    const raw = await bob.signTransaction({ to, nonce, gas: 200_000n, data: calldata("add", 2n), ...fields });
    await inspect(ask, label, await ask(label, "eth_sendRawTransaction", raw));
  }
  const raw = await bob.signTransaction({ ...capped, to: nobody, nonce: 5, gas: 21_000n, value: 1n });
  await ask("", "eth_sendRawTransactionSync", raw);
  return to;
}

export async function reads(ask, probe) {
  const { hash } = await ask("3", "eth_getBlockByNumber", "0x3", false);
  const blocks = { latest: "latest", pending: "pending", safe: "safe", old: "0x2", "by hash": { blockHash: hash } };
  for (const [label, block] of Object.entries({ ...blocks, future: "0x999" })) {
    await ask(label, "eth_getBalance", alice.address, block);
    await ask(label, "eth_getTransactionCount", alice.address, block);
    await ask(label, "eth_getStorageAt", probe, "0x0", block);
  }
  for (const tag of ["pending", "finalized", "0x999"]) await ask(tag, "eth_getBlockByNumber", tag, false);
  await ask("delegated", "eth_getCode", carol.address, "latest");
  await ask("", "eth_getAccountInfo", probe, "latest");
  await ask("", "eth_getAccount", probe, "latest");
  await ask("contract", "eth_getProof", probe, [pad("0x0"), pad("0x5")], "latest");
  await ask("old block", "eth_getProof", probe, [pad("0x0")], "0x2");
  await ask("short slot", "eth_getProof", probe, ["0x0"], "latest");
  await ask("absent", "eth_getProof", pad("0xabcdef", { size: 20 }), [pad("0x0")], "latest");
  await ask("", "eth_getBlockReceipts", "0x3");
  await ask("unknown", "eth_getBlockReceipts", "0x999");
  await ask("unknown", "eth_getBlockTransactionCountByNumber", "0x999");
  await ask("", "eth_getRawTransactionByBlockNumberAndIndex", "0x3", "0x0");
  await ask("", "eth_getTransactionBySenderAndNonce", alice.address, "0x1");
  await ask("", "eth_getBlockTransactionCountByNumber", "0x3");
  await ask("", "eth_getBlockTransactionCountByHash", hash);
  await ask("", "eth_getTransactionByBlockNumberAndIndex", "0x3", "0x0");
  await ask("past the end", "eth_getTransactionByBlockHashAndIndex", hash, "0x1");
  await ask("", "eth_getUncleCountByBlockNumber", "0x3");
  await ask("", "eth_getUncleByBlockNumberAndIndex", "0x3", "0x0");
  await ask("unknown", "eth_getBlockByHash", unknownHash, false);
  await ask("unknown", "eth_getTransactionByHash", unknownHash);
  await ask("unknown", "eth_getTransactionReceipt", unknownHash);
  await ask("", "eth_feeHistory", "0x4", "latest", [10, 50]);
  await ask("no percentiles", "eth_feeHistory", "0x2", "0x5", []);
  await ask("more than there are", "eth_feeHistory", "0x40", "0x2", [50]);
  await ask("unsorted", "eth_feeHistory", "0x2", "latest", [50, 10]);
  await ask("after sends", "eth_gasPrice");
  await ask("after sends", "eth_maxPriorityFeePerGas");
  await ask("all", "eth_getLogs", { fromBlock: "earliest" });
  await ask("by sender", "eth_getLogs", { fromBlock: "0x0", address: [probe], topics: [null, [pad(bob.address)]] });
  await ask("by block", "eth_getLogs", { blockHash: hash });
  await ask("unknown block", "eth_getLogs", { blockHash: unknownHash });
  await ask("past the head", "eth_getLogs", { fromBlock: "0xc", toBlock: "0x999" });
  await ask("from the future", "eth_getLogs", { fromBlock: "0x999" });
  await ask("backwards", "eth_getLogs", { fromBlock: "0x5", toBlock: "0x3" });
  await ask("none", "eth_getLogs", { fromBlock: "0x0", address: nobody });
}

export async function calls(ask, to) {
  const from = alice.address;
  const requests = {
    write: { from, to, data: calldata("add", 1n) },
    reason: { from, to, data: calldata("failWithReason") },
    "custom error": { from, to, data: calldata("failWithError", 3n) },
    panic: { from, to, data: calldata("divide", 0n) },
    "bare revert": { from, to, data: "0xffffffff" },
    "out of gas": { from, to, data: calldata("fill", 9n, 1n), gas: "0x8000" },
    transfer: { from, to: nobody, value: "0x1" },
    "no funds": { from: zeroAddress, to, value: toHex(10n ** 30n) },
    creation: { from, data: encodeDeployData({ ...Probe, args: [1n] }) },
  };
  for (const [label, request] of Object.entries(requests)) {
    await ask(label, "eth_call", request, "latest");
    await ask(label, "eth_estimateGas", request);
  }
  const count = { to, data: calldata("count") };
  await ask("old block", "eth_call", count, "0x2");
  await ask("state override", "eth_call", count, "latest", { [to]: { stateDiff: { [pad("0x0")]: pad("0x63") } } });
  await ask("code override", "eth_call", { to: nobody }, "latest", {
    [nobody]: { code: "0x475f5260205ff3", balance: "0x9" },
  });
  const environment = { to, data: calldata("environment") };
  const block = { number: "0x99", time: toHex(2_100_000_000), feeRecipient: nobody, prevRandao: pad("0x7") };
  await ask("block override", "eth_call", environment, "latest", {}, block);
  const clock = { data: "0x425f5243602052486040524560605260805ff3" }; // returns time, number, base fee and gas limit
  for (const tag of ["latest", "pending", "0x2"]) await ask(`environment at ${tag}`, "eth_call", clock, tag);
  await ask("invalid opcode", "eth_call", { data: "0xfe" }, "latest");
  await ask("nested", "eth_estimateGas", { from, to, data: calldata("addNested", 5n) });
  await ask("plain", "eth_estimateGas", { from, to: bob.address });
  for (const label of ["write", "reason", "transfer", "creation"]) {
    await ask(label, "eth_createAccessList", requests[label], "latest");
  }
  await ask("reason", "eth_fillTransaction", requests.reason);
  await ask("", "eth_fillTransaction", { ...requests.transfer, gas: "0x5208" });
}

async function refusals(ask) {
  const valid = { chainId: 31337, to: nobody, nonce: 6, gas: 21_000n, maxFeePerGas: parseGwei("2") };
  const faults = {
    "used nonce": { nonce: 0 },
    "no funds": { value: 10n ** 30n },
    "low fee cap": { maxFeePerGas: 1n },
    "low gas": { gas: 20_000n },
    "high gas": { gas: 30_000_001n },
    "wrong chain": { chainId: 1 },
  };
  for (const [label, fault] of Object.entries(faults)) {
    await ask(label, "eth_sendRawTransaction", await bob.signTransaction({ ...valid, ...fault }));
  }
  await ask("rubbish", "eth_sendRawTransaction", "0x0102");
  await ask("no key", "eth_sendTransaction", { from: nobody, to: nobody });
  await ask("tip over cap", "eth_sendTransaction", {
    from: alice.address,
    to: nobody,
    maxFeePerGas: "0x77359400",
    maxPriorityFeePerGas: "0x77359401",
  });
  await ask("no key", "eth_sign", nobody, "0x00");
  await ask("no arguments", "eth_getBalance");
  await ask("bad address", "eth_getBalance", "0x12", "latest");
}

export async function signatures(ask) {
  await ask("", "eth_sign", alice.address, "0x6869");
  await ask("", "personal_sign", "0x6869", alice.address);
  await ask("", "eth_signTypedData_v4", alice.address, {
    domain: { name: "Tatami" },
    types: { EIP712Domain: [{ name: "name", type: "string" }], Move: [{ name: "x", type: "uint8" }] },
    primaryType: "Move",
    message: { x: 3 },
  });
  await ask("", "eth_signTransaction", { from: alice.address, to: nobody, gas: "0x5208", nonce: "0x9", ...fees });
}

export async function filters(ask, to) {
  const ids = {
    logs: await ask("", "eth_newFilter", { address: to }),
    blocks: await ask("", "eth_newBlockFilter"),
    pending: await ask("", "eth_newPendingTransactionFilter"),
  };
  const hash = await ask("watched", "eth_sendTransaction", {
    from: alice.address,
    to,
    data: calldata("add", 1n),
    gas: "0x20000",
  });
  await ask("watched", "eth_getTransactionReceipt", hash);
  await ask("", "eth_getFilterLogs", ids.logs);
  for (const [label, id] of Object.entries(ids)) {
    await ask(label, "eth_getFilterChanges", id);
    await ask(`${label} again`, "eth_getFilterChanges", id);
    await ask(label, "eth_uninstallFilter", id);
  }
  await ask("gone", "eth_uninstallFilter", ids.logs);
  await ask("gone", "eth_getFilterChanges", ids.logs);
}

export async function pool(ask) {
  await ask("off", "evm_setAutomine", false);
  const sign = (nonce, gwei) =>
    bob.signTransaction({ chainId: 31337, to: nobody, nonce, gas: 21_000n, gasPrice: parseGwei(gwei) });
  const hash = await ask("pooled", "eth_sendRawTransaction", await sign(6, "3"));
  await ask("twice", "eth_sendRawTransaction", await sign(6, "3"));
  await ask("cheap replacement", "eth_sendRawTransaction", await sign(6, "2"));
  await ask("nonce gap", "eth_sendRawTransaction", await sign(9, "3"));
  await ask("higher fee", "eth_sendTransaction", { from: alice.address, to: nobody, gasPrice: toHex(parseGwei("9")) });
  await ask("pooled", "eth_getTransactionByHash", hash);
  await ask("pooled", "eth_getTransactionCount", bob.address, "pending");
  await ask("pooled", "eth_getBlockByNumber", "pending", false);
  for (const method of ["txpool_status", "txpool_content", "txpool_inspect"]) await ask("", method);
  await ask("", "evm_mine");
  await ask("two transactions", "eth_getBlockReceipts", "latest");
  await ask("", "anvil_dropAllTransactions");
  await ask("after high tips", "eth_maxPriorityFeePerGas");
  await ask("unknown", "anvil_dropTransaction", unknownHash);
  await ask("on", "evm_setAutomine", true);
}
