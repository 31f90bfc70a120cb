import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { notOnAnvil, startDevnet } from "../harness/devnet.mjs";
import { testdata } from "../harness/paths.mjs";
import { until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";

const { Probe } = compile("Probe.sol");
const require = createRequire(import.meta.url);
const stranger = "0x000000000000000000000000000000000000bEEF";

let node;
let ethers;
let helpers;
before(async () => {
  node = await startDevnet();
  // Hardhat reads its configuration when it is first loaded.
  process.env.DEVNET_URL = node.url;
  process.env.HARDHAT_CONFIG = join(testdata, "hardhat/hardhat.config.cjs");
  ({ ethers } = require("hardhat"));
  helpers = require("@nomicfoundation/hardhat-network-helpers");
});
after(() => node.stop());

async function deployProbe() {
  const factory = await ethers.getContractFactory(Probe.abi, Probe.bytecode);
  return (await factory.deploy(1)).waitForDeployment();
}

test("Hardhat finds the signers", async () => {
  const signers = await ethers.getSigners();
  assert.deepEqual([signers.length, signers[9].address], [10, devAccount(9).address]);
});

test("loadFixture deploys once and rewinds each time", async () => {
  const first = await helpers.loadFixture(deployProbe);
  const height = await helpers.time.latestBlock();
  for (let round = 0; round < 12; round++) {
    await (await first.add(5)).wait();
    assert.equal(await first.count(), 6n);
    assert.equal(await helpers.loadFixture(deployProbe), first);
    assert.equal(await first.count(), 1n);
    assert.equal(await helpers.time.latestBlock(), height);
  }
});

const dialect = notOnAnvil("anvil has no dialect for Hardhat");

test("a send that reverts is mined, and throws the data that Hardhat's chai matchers read", dialect, async () => {
  const probe = await helpers.loadFixture(deployProbe);
  for (const [send, name, args, message] of [
    [() => probe.failWithReason(), "Error", ["nope"], /reverted with reason string 'nope'$/],
    [() => probe.failWithError(3), "TooSmall", [3, 10], /reverted with an unrecognized custom error/],
  ]) {
    const error = await send().then(assert.fail, (thrown) => thrown);
    assert.match(error.message, message);
    assert.equal(error.data.data, probe.interface.encodeErrorResult(name, args));
    assert.equal((await ethers.provider.getTransactionReceipt(error.data.txHash)).status, 0);
  }
});

test("each send is at least a second after the last, while another client's may share a second", dialect, async () => {
  const probe = await helpers.loadFixture(deployProbe);
  const start = await helpers.time.latest();
  for (let i = 0; i < 10; i++) await probe.add(1);
  const end = await helpers.time.latest();
  assert.ok(end >= start + 10);
  await assert.rejects(ethers.provider.send("evm_setNextBlockTimestamp", [end]), /equal to the previous block's/);
  await node.rpc("evm_mine", end);
  assert.equal(await helpers.time.latest(), end);
});

test("a call may carry more ether than its sender has", dialect, async () => {
  const probe = await helpers.loadFixture(deployProbe);
  assert.equal(await ethers.provider.call({ from: stranger, to: probe, value: 1 }), "0x");
});

test("time moves forward, and a fixture moves it back", async () => {
  const probe = await helpers.loadFixture(deployProbe);
  const start = await helpers.time.latest();
  const year = helpers.time.duration.years(1);
  await assert.rejects(probe.addAfter.staticCall(start + year), /too early/);
  assert.equal(await helpers.time.increase(3600), start + 3600);
  await helpers.time.increaseTo(start + year);
  assert.equal(await helpers.time.latest(), start + year);
  await helpers.time.setNextBlockTimestamp(start + 2 * year);
  await (await probe.addAfter(start + 2 * year)).wait();
  assert.equal(await probe.count(), 2n);
  await helpers.loadFixture(deployProbe);
  assert.equal(await helpers.time.latest(), start);
});

test("mine and mineUpTo add blocks", async () => {
  const start = await helpers.time.latestBlock();
  await helpers.mine();
  await helpers.mine(100, { interval: 15 });
  assert.equal(await helpers.time.latestBlock(), start + 101);
  const [parent, head] = await Promise.all([100, 101].map((offset) => ethers.provider.getBlock(start + offset)));
  assert.ok(head.timestamp - parent.timestamp >= 15);
  await helpers.mineUpTo(start + 200);
  assert.equal(await helpers.time.latestBlock(), start + 200);
});

test("the setters change accounts, and a snapshot undoes them", async () => {
  const snapshot = await helpers.takeSnapshot();
  await helpers.setBalance(stranger, 10n ** 18n);
  await helpers.setNonce(stranger, 7);
  await helpers.setCode(stranger, Probe.deployedBytecode);
  await helpers.setStorageAt(stranger, 0, 99);
  assert.equal(await ethers.provider.getBalance(stranger), 10n ** 18n);
  assert.equal(await ethers.provider.getTransactionCount(stranger), 7);
  assert.equal(await (await ethers.getContractAt(Probe.abi, stranger)).count(), 99n);
  assert.equal(BigInt(await helpers.getStorageAt(stranger, 0)), 99n);
  await snapshot.restore();
  assert.equal(await ethers.provider.getCode(stranger), "0x");
});

test("the setters shape the next block", notOnAnvil("anvil lacks hardhat_setPrevRandao"), async () => {
  await helpers.setCoinbase(stranger);
  await helpers.setPrevRandao(42);
  await helpers.setNextBlockBaseFeePerGas(1234);
  await helpers.setBlockGasLimit(50_000_000);
  await helpers.mine();
  const { miner, baseFeePerGas, gasLimit } = await ethers.provider.getBlock("latest");
  const { mixHash } = await ethers.provider.send("eth_getBlockByNumber", ["latest", false]);
  assert.deepEqual([miner, BigInt(mixHash), baseFeePerGas, gasLimit], [stranger, 42n, 1234n, 50_000_000n]);
});

test("a contract can be impersonated", async () => {
  const probe = await helpers.loadFixture(deployProbe);
  await helpers.setBalance(probe.target, 10n ** 20n);
  const signer = await ethers.getImpersonatedSigner(probe.target);
  const { logs } = await (await probe.connect(signer).add(1)).wait();
  assert.equal(logs[0].args.by, probe.target);
  await helpers.stopImpersonatingAccount(probe.target);
  await assert.rejects(probe.connect(signer).add(1));
});

test("a pooled transaction can be dropped", async (t) => {
  const probe = await helpers.loadFixture(deployProbe);
  await ethers.provider.send("evm_setAutomine", [false]);
  t.after(() => ethers.provider.send("evm_setAutomine", [true]));
  const { hash } = await probe.add(1);
  await helpers.dropTransaction(hash);
  await helpers.mine();
  assert.equal(await ethers.provider.getTransaction(hash), null);
  assert.equal(await probe.count(), 1n);
});

test("Hardhat's console.sol prints in the node's output", async () => {
  const { Chatty } = compile("Chatty.sol");
  const chatty = await (await ethers.getContractFactory(Chatty.abi, Chatty.bytecode)).deploy();
  await chatty.say("hello");
  await until("the line", () => node.output().includes("hello (1)"));
});

test("reset empties the chain", async () => {
  const probe = await helpers.loadFixture(deployProbe);
  await helpers.reset();
  assert.equal(await helpers.time.latestBlock(), 0);
  assert.equal(await ethers.provider.getCode(probe), "0x");
});
