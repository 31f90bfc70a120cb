// The methods that explorers and indexers use: Parity's traces, and Otterscan's.
import { encodeFunctionData, getContractAddress, keccak256, pad, toHex } from "viem";
import { compile } from "../../harness/solidity.mjs";
import { alice, bob, calldata, fees, nobody, unknownHash } from "./fixtures.mjs";

const { Frames } = compile("Frames.sol");
const heir = pad("0xface", { size: 20 });
const payee = pad("0xbeef", { size: 20 });

export async function explorers(ask, probe) {
  const mined = await frames(ask);
  await parity(ask, mined);
  await otterscan(ask, mined);
  await lookups(ask, probe, mined);
}

/** Mines a block for each kind of frame, and then one of three transactions. Resolves with the receipts, by label. */
async function frames(ask) {
  const send = (label, fields) =>
    ask(label, "eth_sendTransaction", { from: alice.address, gas: "0x100000", ...fees, ...fields });
  const mined = {};
  const mine = async (label, fields) => {
    mined[label] = await ask(label, "eth_getTransactionReceipt", await send(label, fields));
  };
  await mine("frames created", { data: Frames.bytecode, gas: "0x200000" });
  const call = (functionName, ...args) => ({
    to: mined["frames created"].contractAddress,
    data: encodeFunctionData({ abi: Frames.abi, functionName, args }),
  });
  await mine("every kind", { ...call("everyKind", payee), value: "0x9" });
  await mine("short-lived", { ...call("shortLived", heir), value: "0x5" });
  await mine("every failure", call("everyFailure"));
  await mine("reverted call", call("fail", 0n));

  await ask("for three", "evm_setAutomine", false);
  await send("first of three", call("store", 5n));
  await send("second of three", { to: payee, value: "0x1" });
  const last = await send("third of three", call("store", 0n));
  await ask("three", "evm_mine");
  await ask("after three", "evm_setAutomine", true);
  mined.three = await ask("three", "eth_getTransactionReceipt", last);
  return mined;
}

async function parity(ask, mined) {
  for (const [label, { transactionHash, blockNumber }] of Object.entries(mined)) {
    await ask(label, "trace_transaction", transactionHash);
    await ask(label, "trace_replayBlockTransactions", blockNumber, ["trace", "stateDiff"]);
  }
  await ask("three", "trace_block", mined.three.blockNumber);
  await ask("empty", "trace_block", "earliest");
  await ask("unknown", "trace_block", "0x999");
  await ask("unknown", "trace_transaction", unknownHash);
  await ask("state alone", "trace_replayBlockTransactions", mined.three.blockNumber, ["stateDiff"]);
  await ask("steps", "trace_replayBlockTransactions", mined.three.blockNumber, ["vmTrace"]);

  const { blockNumber: fromBlock, contractAddress } = mined["frames created"];
  const both = { fromAddress: [alice.address], toAddress: [payee] };
  const filters = {
    "by sender": { fromAddress: [contractAddress] },
    "by recipient": { toAddress: [payee, heir, contractAddress], after: 2, count: 12 },
    either: both,
    both: { ...both, mode: "intersection" },
    backwards: { toBlock: "0x0" },
  };
  for (const [label, filter] of Object.entries(filters)) await ask(label, "trace_filter", { fromBlock, ...filter });
}

async function otterscan(ask, mined) {
  await ask("", "ots_getApiLevel");
  await ask("", "erigon_getHeaderByNumber", "latest");
  for (const [label, { transactionHash }] of Object.entries(mined)) {
    const entries = await ask(label, "ots_traceTransaction", transactionHash);
    ask.record(
      `the calls in ots_traceTransaction ${label}`,
      entries.filter(({ type }) => type.includes("CALL")),
    );
    await ask(label, "ots_getInternalOperations", transactionHash);
    await ask(label, "ots_getTransactionError", transactionHash);
  }
  const { contractAddress } = mined["frames created"];
  const child = getContractAddress({ from: contractAddress, nonce: 1n });
  for (const [label, address] of Object.entries({ contract: contractAddress, child, account: bob.address })) {
    await ask(label, "ots_hasCode", address, "latest");
    await ask(label, "ots_getContractCreator", address);
  }
  await ask("", "ots_getTransactionBySenderAndNonce", alice.address, 1);
  await ask("unused", "ots_getTransactionBySenderAndNonce", alice.address, 999);

  const three = Number(mined.three.blockNumber);
  await ask("", "ots_getBlockDetails", three);
  await ask("", "ots_getBlockDetailsByHash", mined.three.blockHash);
  await ask("unknown", "ots_getBlockDetails", 999);
  await ask("whole", "ots_getBlockTransactions", three, 0, 25);
  await ask("middle page", "ots_getBlockTransactions", three, 1, 1);
  await ask("first page", "ots_getBlockTransactions", three, 0, 1);
  await ask("all", "ots_searchTransactionsBefore", payee, 0, 25);
  await ask("newest", "ots_searchTransactionsBefore", contractAddress, 0, 1);
  await ask("middle", "ots_searchTransactionsBefore", contractAddress, three, 2);
  await ask("all", "ots_searchTransactionsAfter", payee, 0, 25);
  await ask("oldest", "ots_searchTransactionsAfter", contractAddress, 0, 2);
  await ask("middle", "ots_searchTransactionsAfter", contractAddress, three - 4, 2);
  await ask("heir", "ots_searchTransactionsBefore", heir, 0, 25);
  await ask("none", "ots_searchTransactionsBefore", pad("0xabcdef", { size: 20 }), 0, 25);
}

async function lookups(ask, probe, mined) {
  await ask("", "eth_config");
  const slots = { [probe]: [pad("0x0"), pad("0x5")], [nobody]: [pad("0x0")] };
  await ask("", "eth_getStorageValues", slots, "latest");
  await ask("old block", "eth_getStorageValues", slots, "0x2");
  await ask("", "debug_codeByHash", keccak256(await ask("to hash", "eth_getCode", probe, "latest")));
  await ask("unknown", "debug_codeByHash", unknownHash);
  await ask("", "tenderly_setBalance", payee, toHex(1000));
  await ask("", "tenderly_addBalance", payee, toHex(24));
  await ask("after Tenderly's cheats", "eth_getBalance", payee, "latest");

  const signature = `${pad("0x1")}${pad("0x2").slice(2)}1b`;
  const recover = {
    to: pad("0x1", { size: 20 }),
    data: `${unknownHash}${pad("0x1b").slice(2)}${signature.slice(2, 130)}`,
  };
  await ask("", "anvil_impersonateSignature", [signature, payee]);
  await ask("impersonated signature", "eth_call", recover, "latest");

  const { transactionHash: hash, blockNumber } = mined.three;
  const raw = await bob.signTransaction({
    chainId: 31337,
    to: payee,
    gas: 21_000n,
    gasPrice: 10n ** 10n,
    nonce: Number(await ask("to trace", "eth_getTransactionCount", bob.address, "latest")),
  });
  const count = { to: probe, data: calldata("count") };
  const later = {
    trace_get: [hash, []],
    trace_call: [count, ["trace"]],
    trace_callMany: [[[count, ["trace"]]]],
    trace_rawTransaction: [raw, ["trace"]],
    trace_replayTransaction: [hash, ["trace"]],
    debug_getRawHeader: [blockNumber],
    debug_getRawBlock: [blockNumber],
    debug_getRawReceipts: [blockNumber],
    debug_getRawTransactions: [blockNumber],
    eth_baseFee: [],
    anvil_setNextBlockPrevRandao: [pad("0x7")],
    eth_callMany: [[{ transactions: [count] }]],
  };
  for (const [method, params] of Object.entries(later)) await ask("of later anvils", method, ...params);
}
