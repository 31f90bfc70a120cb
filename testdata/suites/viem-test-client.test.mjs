import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { getAddress, pad, parseEther, parseGwei } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { notOnAnvil, startDevnet } from "../harness/devnet.mjs";
import { until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

const { Probe } = compile("Probe.sol");
const alice = devAccount(0);
const whale = getAddress("0x00000000000000000000000000000000000beef1");

for (const mode of ["anvil", "hardhat"]) {
  describe(`viem's test client in ${mode} mode`, () => {
    let node;
    let client;
    before(async () => {
      node = await startDevnet();
      client = connect(node, { mode });
    });
    afterEach(() => client.setAutomine(true));
    after(() => node.stop());
    const transfer = (fields) => client.sendTransaction({ account: alice.address, to: whale, value: 1n, ...fields });

    test("mines in bulk, at an interval", async () => {
      const start = await client.getBlockNumber();
      await client.mine({ blocks: 2 });
      await client.mine({ blocks: 3, interval: 60 });
      const last = await client.getBlock();
      const parent = await client.getBlock({ blockHash: last.parentHash });
      assert.equal(last.number, start + 5n);
      assert.ok(last.timestamp - parent.timestamp >= 60n);
    });

    test("sets balance, nonce, code and storage", async () => {
      const address = pad("0xc0de", { size: 20 });
      await client.setBalance({ address, value: 12n });
      await client.setNonce({ address, nonce: 34 });
      await client.setCode({ address, bytecode: Probe.deployedBytecode });
      await client.setStorageAt({ address, index: 0, value: pad("0x38") });
      assert.equal(await client.getBalance({ address }), 12n);
      assert.equal(await client.getTransactionCount({ address }), 34);
      assert.equal(await client.readContract({ address, abi: Probe.abi, functionName: "count" }), 56n);
    });

    test("reverts to a snapshot", async () => {
      const probe = await client.deploy(Probe, [1n]);
      const head = await client.getBlock();
      const id = await client.snapshot();
      const { transactionHash: hash } = await client.mined(probe.write.add([1n]));
      await client.revert({ id });
      assert.equal(await probe.read.count(), 1n);
      assert.equal((await client.getBlock()).hash, head.hash);
      await assert.rejects(client.getTransactionReceipt({ hash }), { name: "TransactionReceiptNotFoundError" });
    });

    test("moves time, and estimates see it", async () => {
      const probe = await client.deploy(Probe, [0n]);
      const unlock = (await client.getBlock()).timestamp + 86_400n;
      await assert.rejects(probe.write.addAfter([unlock]), /too early/);
      await client.setNextBlockTimestamp({ timestamp: unlock });
      await client.mined(probe.write.addAfter([unlock]));
      assert.equal((await client.getBlock()).timestamp, unlock);
      await client.increaseTime({ seconds: 3600 });
      await client.mine({ blocks: 1 });
      assert.ok((await client.getBlock()).timestamp >= unlock + 3600n);
    });

    test("sends as someone else, only while impersonating", async () => {
      await client.setBalance({ address: whale, value: parseEther("1") });
      const send = () => transfer({ account: whale, to: alice.address });
      await assert.rejects(send());
      await client.impersonateAccount({ address: whale });
      const { transactionHash: hash } = await client.mined(send());
      await client.stopImpersonatingAccount({ address: whale });
      await assert.rejects(send());
      assert.equal(getAddress((await client.getTransaction({ hash })).from), whale);
      const unsigned = await client.mined(client.sendUnsignedTransaction({ from: whale, to: alice.address }));
      assert.equal(getAddress(unsigned.from), whale);
    });

    test(
      "holds, shows and drops transactions while automine is off",
      notOnAnvil("anvil cannot drop a queued one"),
      async () => {
        await client.setAutomine(false);
        assert.equal(await client.getAutomine(), false);
        const nonce = await client.getTransactionCount(alice);
        const kept = await transfer({ nonce });
        const dropped = await transfer({ nonce: nonce + 5 });
        assert.deepEqual(await client.getTxpoolStatus(), { pending: 1, queued: 1 });
        const { pending, queued } = await client.getTxpoolContent();
        assert.equal(Object.values(pending)[0][nonce].hash, kept);
        assert.equal(Object.values(queued)[0][nonce + 5].hash, dropped);
        assert.equal(await client.getTransactionCount({ ...alice, blockTag: "pending" }), nonce + 1);
        await client.dropTransaction({ hash: dropped });
        await client.mine({ blocks: 1 });
        assert.deepEqual((await client.getBlock()).transactions, [kept]);
        assert.deepEqual(await client.getTxpoolStatus(), { pending: 0, queued: 0 });
      },
    );

    test("sets the next block's coinbase, base fee and gas limit", async () => {
      await client.setCoinbase({ address: whale });
      await client.setNextBlockBaseFeePerGas({ baseFeePerGas: parseGwei("0.5") });
      await client.setBlockGasLimit({ gasLimit: 40_000_000n });
      await client.mine({ blocks: 1 });
      const { miner, baseFeePerGas, gasLimit } = await client.getBlock();
      assert.deepEqual([getAddress(miner), baseFeePerGas, gasLimit], [whale, parseGwei("0.5"), 40_000_000n]);
    });

    test("dumps its state for another node to load", async (t) => {
      const probe = await client.deploy(Probe, [77n]);
      const other = await startDevnet();
      t.after(() => other.stop());
      const copy = connect(other, { mode });
      await copy.loadState({ state: await client.dumpState() });
      assert.equal(await copy.readContract({ address: probe.address, abi: Probe.abi, functionName: "count" }), 77n);
      assert.equal(await copy.getBlockNumber(), await client.getBlockNumber());
    });

    test("resets to genesis", async () => {
      await client.mined(transfer());
      await client.request({ method: `${mode}_reset`, params: [] });
      assert.equal(await client.getBlockNumber(), 0n);
      assert.equal(await client.getBalance(alice), parseEther("10000"));
    });
  });
}

test("viem's test client mines on a timer and steps timestamps", async (t) => {
  const node = await startDevnet();
  t.after(() => node.stop());
  const client = connect(node);
  await client.setBlockTimestampInterval({ interval: 12 });
  await client.setIntervalMining({ interval: 1 });
  await until("two blocks", async () => (await client.getBlockNumber()) >= 2n);
  const [first, second] = await Promise.all([1n, 2n].map((blockNumber) => client.getBlock({ blockNumber })));
  assert.equal(second.timestamp - first.timestamp, 12n);
});
