// anvil makes a chain and dumps it. Tatami must then answer for that chain as anvil does.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { getContractAddress, keccak256, pad, toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { signBlobTransaction } from "../harness/blob.mjs";
import { startAnvil, started, startTatami } from "../harness/devnet.mjs";
import { scratch } from "../harness/paths.mjs";
import { receiptOf } from "../harness/queries.mjs";
import { until } from "../harness/run.mjs";

const [alice, bob, carol] = [0, 1, 2].map(devAccount);
const strangers = [pad("0x2222", { size: 20 }), pad("0x3333", { size: 20 })];
const [reverter, looper, invalid] = ["0xaa01", "0xaa02", "0xaa03"].map((id) => pad(id, { size: 20 }));
// The recorder stores its calldata's first word in slot 0 and logs it, in Frontier's opcodes.
const recorderCode = "0x600d80600b6000396000f3" + "60003580600055600080a10000";
const recorder = getContractAddress({ from: alice.address, nonce: 0n });
const word = (n) => pad(toHex(n));

const send = (node, fields) =>
  receiptOf(node, node.rpc("eth_sendTransaction", { from: alice.address, gas: "0x30000", ...fields }));
const gasPrice = toHex(3e9);
const record = (node, n, fields) => send(node, { to: recorder, data: word(n), gasPrice, ...fields });

/** What every hardfork can do. */
async function basics(node) {
  await send(node, { data: recorderCode, gasPrice });
  await record(node, 1);
  await node.rpc("anvil_setCode", reverter, "0x602a60005260206000fd");
  await node.rpc("anvil_setCode", looper, "0x5b600056");
  await node.rpc("anvil_setCode", invalid, "0xfe");
  for (const to of [reverter, looper, invalid]) await send(node, { to, gasPrice });
  await send(node, { data: "0xfe", gasPrice });
  await node.rpc("anvil_mine", 3);
  // The two senders' transactions have the same bytes.
  for (const from of strangers) {
    await node.rpc("anvil_setBalance", from, toHex(10n ** 18n));
    await node.rpc("anvil_impersonateAccount", from);
    await record(node, 2, { from });
  }
}

async function everyType(node) {
  await basics(node);
  const accessList = [{ address: recorder, storageKeys: [word(0)] }];
  const dynamic = { gasPrice: undefined, maxFeePerGas: gasPrice, maxPriorityFeePerGas: "0x7" };
  const { r, s, yParity } = await carol.signAuthorization({ address: recorder, chainId: 31337, nonce: 0 });
  const authorizationList = [{ address: recorder, chainId: "0x7a69", nonce: "0x0", r, s, yParity: toHex(yParity) }];
  for (const from of [alice.address, strangers[0]]) {
    await record(node, 3, { from, accessList, type: "0x1" });
    await record(node, 4, { from, accessList, ...dynamic });
    await record(node, 5, { from, to: carol.address, authorizationList, ...dynamic });
  }
  const unprotected = await bob.signTransaction({
    to: recorder,
    data: word(6),
    gas: 99_000n,
    gasPrice: 3n * 10n ** 9n,
  });
  await receiptOf(node, node.rpc("eth_sendRawTransaction", unprotected));
  const withBlob = await signBlobTransaction(bob, { to: recorder, data: word(7), nonce: 1, gas: 99_000n });
  await receiptOf(node, node.rpc("eth_sendRawTransaction", withBlob));

  await node.rpc("evm_setAutomine", false);
  const together = [alice, bob, alice].map((a, i) => ({
    from: a.address,
    to: recorder,
    data: word(8 + i),
    gas: "0x30000",
  }));
  for (const fields of together) await node.rpc("eth_sendTransaction", fields);
  await node.rpc("evm_mine");
  await node.rpc("anvil_setStorageAt", recorder, "0x1", word(99));
}

const pick = (object, names) => Object.fromEntries(names.split(" ").map((name) => [name, object[name] ?? null]));
const blockFields = `hash number parentHash stateRoot transactionsRoot receiptsRoot logsBloom timestamp miner gasLimit gasUsed \
difficulty mixHash baseFeePerGas withdrawalsRoot excessBlobGas blobGasUsed requestsHash transactions`;
const txFields = `hash blockHash transactionIndex type from to nonce value input gas maxFeePerGas maxPriorityFeePerGas \
accessList blobVersionedHashes authorizationList`;
const receiptFields =
  "transactionHash blockHash transactionIndex type status from to gasUsed cumulativeGasUsed logsBloom";
const emptyRoot = keccak256("0x80");
const logFields = "address topics data blockHash transactionHash";

/** Reads the chain from `first` to `last`, each block and transaction by its hash. */
async function readChain(node, { first, last, oldStates, traced }) {
  const blocks = [];
  for (let number = first; number <= last; number++) {
    const { hash } = await node.rpc("eth_getBlockByNumber", toHex(number), false);
    const block = pick(await node.rpc("eth_getBlockByHash", hash, false), blockFields);
    // Tatami fills the gaps that anvil leaves between a header's members.
    block.baseFeePerGas ??= "0x0";
    if (block.blobGasUsed) block.withdrawalsRoot ??= emptyRoot;
    for (const [i, hash] of block.transactions.entries()) {
      const receipt = await node.rpc("eth_getTransactionReceipt", hash);
      block.transactions[i] = {
        tx: pick(await node.rpc("eth_getTransactionByHash", hash), txFields),
        receipt: pick(receipt, receiptFields),
        logs: receipt.logs.map((log) => pick(log, logFields)),
      };
      if (receipt.type === "0x3") block.blobs = await node.rpc("anvil_getBlobsByTransactionHash", hash);
      if (traced) {
        const trace = await node.rpc("debug_traceTransaction", hash, { tracer: "callTracer" });
        // anvil's trace counts the gas of the block's earlier transactions too.
        block.transactions[i].trace = pick(trace, i === 0 ? "type from input gasUsed" : "type from input");
      }
    }
    if (number >= last - oldStates) {
      const at = toHex(number);
      block.state = [await node.rpc("eth_getStorageAt", recorder, "0x0", at)];
      for (const address of [alice.address, carol.address, recorder, reverter, strangers[0]]) {
        for (const what of ["Balance", "TransactionCount", "Code"]) {
          block.state.push(await node.rpc(`eth_get${what}`, address, at));
        }
      }
    }
    blocks.push(block);
  }
  const logs = await node.rpc("eth_getLogs", { fromBlock: toHex(first), toBlock: toHex(last) });
  return { blocks, logs: logs.map((log) => pick(log, logFields)) };
}

/**
 * Plays on anvil, and checks that its dump gives Tatami the same chain: loaded, restarted, and dumped again. The
 * states of the last `oldStates` blocks are compared too. With all of them, nothing may be left out, not even a trace.
 */
async function compare(t, flags, play, { first = 0, oldStates = 0 } = {}) {
  const anvil = await started(t, startAnvil(flags));
  await play(anvil);
  const range = { first, last: Number(await anvil.rpc("eth_blockNumber")), oldStates, traced: oldStates === Infinity };
  const dump = await anvil.rpc("anvil_dumpState", oldStates > 0);
  const file = join(scratch(), "state.json");
  writeFileSync(file, gunzipSync(Buffer.from(dump.slice(2), "hex")));
  const expected = await readChain(anvil, range);
  assert.ok(expected.logs.length > 0);

  const db = ["--db", scratch()];
  const loaded = await started(t, startTatami([...db, "--load-state", file]));
  assert.deepEqual(await readChain(loaded, range), expected);
  const leftOut = loaded.output().match(/left out (.*)/)?.[1] ?? "";
  assert.match(leftOut, range.traced ? /^$/ : /^(\d+ traces?\b[^;]*)?$/);
  const next = await send(loaded, { to: recorder, data: word(77) });
  assert.deepEqual([next.status, Number(next.blockNumber), next.logs[0].topics], ["0x1", range.last + 1, [word(77)]]);
  await loaded.stop();

  const restarted = await started(t, startTatami(db));
  assert.deepEqual(await readChain(restarted, range), expected);
  const reloaded = await started(t, startTatami());
  await reloaded.rpc("anvil_loadState", await restarted.rpc("anvil_dumpState", true));
  assert.deepEqual(await readChain(reloaded, range), expected);
}

test("every type of transaction, with old states", (t) => compare(t, [], everyType, { oldStates: Infinity }));

const hardforks = ["frontier", "berlin", "london", "paris", "shanghai", "cancun", "prague"];
for (const [i, hardfork] of hardforks.entries()) {
  const oldStates = i < hardforks.indexOf("london") ? 100 : Infinity;
  test(`--hardfork ${hardfork}`, (t) => compare(t, ["--hardfork", hardfork], basics, { oldStates }));
}

test("a revert, a reorg and a rollback", (t) =>
  compare(
    t,
    [],
    async (node) => {
      await basics(node);
      const snapshot = await node.rpc("evm_snapshot");
      await record(node, 10);
      await node.rpc("evm_revert", snapshot);
      for (const n of [11, 12, 13]) await record(node, n);
      await node.rpc("anvil_reorg", 2, [[{ from: alice.address, to: recorder, data: word(14), gas: "0x30000" }, 1]]);
      for (const n of [15, 16]) await record(node, n);
      await node.rpc("anvil_rollback", 1);
    },
    { oldStates: Infinity },
  ));

test("cheats of the chain's id, fees, time and miner", (t) =>
  compare(t, [], async (node) => {
    await basics(node);
    await node.rpc("anvil_setChainId", 777);
    await node.rpc("anvil_setCoinbase", bob.address);
    await node.rpc("anvil_setNextBlockBaseFeePerGas", "0x0");
    await node.rpc("evm_setBlockGasLimit", "0x5000000");
    await node.rpc("evm_increaseTime", 10 ** 9);
    await record(node, 10, { from: strangers[0] });
  }));

test("a transaction that was mined twice has one receipt, and the load says so", async (t) => {
  const [anvil, tatami] = [await startAnvil(), await startTatami()];
  t.after(() => Promise.all([anvil.stop(), tatami.stop()]));
  await anvil.rpc("evm_setAutomine", false);
  const transfer = (from, gas) => anvil.rpc("eth_sendTransaction", { from, to: carol.address, gas, gasPrice });
  const [twice, once] = [await transfer(bob.address, "0x6000"), await transfer(alice.address, "0x7000")];
  await anvil.rpc("evm_mine");
  await anvil.rpc("anvil_setNonce", bob.address, "0x0");
  assert.equal(await transfer(bob.address, "0x6000"), twice);
  await anvil.rpc("evm_mine");

  await tatami.rpc("anvil_loadState", await anvil.rpc("anvil_dumpState"));
  await until("the warning", () => /left out 1 transaction that the file has no receipt for/.test(tatami.output()));
  for (const hash of [twice, once]) {
    const receipt = async (node) => pick(await node.rpc("eth_getTransactionReceipt", hash), "blockHash gasUsed");
    assert.deepEqual(await receipt(tatami), await receipt(anvil));
  }
});

test("--number", (t) => compare(t, ["--number", "1000"], basics, { first: 1000, oldStates: Infinity }));
test("--transaction-block-keeper", (t) => compare(t, ["--transaction-block-keeper", "3"], basics));
test("--prune-history", (t) => compare(t, ["--prune-history", "3"], basics, { oldStates: 2 }));
test("--disable-block-gas-limit", (t) => compare(t, ["--disable-block-gas-limit"], basics));
