// prool, the launcher of viem's and wagmi's tests, starts Tatami through a link named anvil.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { Instance, Server } from "prool";
import { createTestClient, http, parseEther, publicActions, walletActions } from "viem";
import { mnemonicToAccount } from "viem/accounts";
import { anvilLink } from "../harness/link.mjs";
import { reservePort } from "../harness/loopback.mjs";
import { nodeModules, scratch } from "../harness/paths.mjs";
import { until } from "../harness/run.mjs";

// prool asks for Node 22, and this is all that Node 20 lacks for it.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

const binary = await anvilLink();
process.env.PATH = dirname(binary) + delimiter + process.env.PATH;

const alice = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
const bob = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
const stranger = "0x000000000000000000000000000000000000bEEF";
const mnemonic = `${"abandon ".repeat(11)}about`;
const file = (name) => join(scratch(), name);

const clientAt = (url) =>
  createTestClient({ mode: "anvil", transport: http(url, { retryCount: 0 }), cacheTime: 0 })
    .extend(publicActions)
    .extend(walletActions);
const pay = (node, more) => node.sendTransaction({ account: alice, to: stranger, value: 1n, chain: null, ...more });

/** Runs `check` against an instance with these options, and stops it. */
async function withInstance(options, check) {
  const instance = Instance.anvil({ port: await reservePort(), ...options });
  const url = `http://127.0.0.1:${instance.port}`;
  await instance.start();
  try {
    await check(clientAt(url), url);
  } finally {
    await instance.stop();
  }
}

const covered = new Set();
function optionTest(options, check, run = withInstance) {
  for (const name of Object.keys(options)) covered.add(name);
  test(Object.keys(options).join(", "), () => run(options, check));
}

const corsHeader = async (url, origin) =>
  (await fetch(url, { method: "OPTIONS", headers: { origin } })).headers.get("access-control-allow-origin");

optionTest({ accounts: 2, balance: 5n, mnemonic, derivationPath: "m/44'/60'/0'/1/" }, async (node) => {
  const derived = [0, 1].map((addressIndex) => mnemonicToAccount(mnemonic, { changeIndex: 1, addressIndex }).address);
  assert.deepEqual(await node.getAddresses(), derived);
  assert.equal(await node.getBalance({ address: derived[1] }), parseEther("5"));
});

optionTest({ binary, host: "127.0.0.1", port: await reservePort(), mnemonicRandom: true }, async (node) => {
  assert.notEqual((await node.getAddresses())[0], alice);
  assert.equal((await node.request({ method: "tatami_info" })).engine, "native");
});

optionTest(
  { chainId: 99, timestamp: 1000n, gasLimit: 4_000_000n, blockBaseFeePerGas: 7, gasPrice: 50n },
  async (node) => {
    const { timestamp, gasLimit, baseFeePerGas } = await node.getBlock();
    assert.deepEqual([timestamp, gasLimit, baseFeePerGas], [1000n, 4_000_000n, 7n]);
    assert.deepEqual([await node.getChainId(), await node.getGasPrice()], [99, 50n]);
  },
);

optionTest({ allowOrigin: "https://game.example" }, async (_, url) => {
  assert.equal(await corsHeader(url, "https://game.example"), "https://game.example");
});

optionTest({ noCors: true }, async (node, url) => {
  assert.equal(await corsHeader(url, "http://localhost:5173"), null);
  assert.equal(await node.getChainId(), 31337);
});

optionTest({ autoImpersonate: true, disableBlockGasLimit: true, noMining: false }, async (node) => {
  await node.setBalance({ address: stranger, value: parseEther("1") });
  const hash = await pay(node, { account: stranger, gas: 100_000_000n });
  assert.equal((await node.getTransactionReceipt({ hash })).status, "success");
});

optionTest({ blockTime: 0.05, noStorageCaching: true }, (node) =>
  until("block 2", async () => (await node.getBlockNumber()) >= 2n),
);

optionTest({ noMining: true, order: "fifo" }, async (node) => {
  const hashes = [await pay(node, { gasPrice: 2n ** 31n }), await pay(node, { account: bob, gasPrice: 2n ** 32n })];
  await node.mine({ blocks: 1 });
  assert.deepEqual((await node.getBlock()).transactions, hashes);
});

optionTest({ codeSizeLimit: 0x8000, stepsTracing: true }, async (node) => {
  const hash = await pay(node, { to: undefined, data: "0x6180005ff3" });
  const { contractAddress: address } = await node.getTransactionReceipt({ hash });
  assert.equal((await node.getCode({ address })).length, 2 + 2 * 0x8000);
  const { structLogs } = await node.request({ method: "debug_traceTransaction", params: [hash] });
  assert.equal(structLogs.at(-1).op, "RETURN");
});

optionTest({ slotsInAnEpoch: 1, pruneHistory: 2, transactionBlockKeeper: 2 }, async (node) => {
  const hashes = [];
  for (let i = 0; i < 5; i++) hashes.push(await pay(node));
  assert.equal((await node.getBlock({ blockTag: "finalized" })).number, 3n);
  await assert.rejects(node.getBalance({ address: stranger, blockNumber: 1n }), /pruned/);
  await assert.rejects(node.getTransaction({ hash: hashes[0] }), /could not be found/);
  assert.equal((await node.getTransaction({ hash: hashes[4] })).blockNumber, 5n);
});

const [init, configOut, ipc, state, dumpState] = ["genesis.json", "config.json", "ipc", "a.json", "b.json"].map(file);
writeFileSync(init, JSON.stringify({ alloc: { [stranger]: { balance: "0x9" } } }));

optionTest({ init, configOut, ipc }, async (node) => {
  assert.equal(await node.getBalance({ address: stranger }), 9n);
  assert.equal(JSON.parse(readFileSync(configOut, "utf8")).available_accounts[0], alice.toLowerCase());
  const socket = connect(ipc);
  socket.write('{"jsonrpc":"2.0","id":1,"method":"eth_chainId"}\n');
  assert.match(String(await once(socket, "data")), /"0x7a69"/);
  socket.destroy();
});

// Each of these three starts from what the one before it saved.
const paid = (times) => async (node) => {
  assert.equal(await node.getBalance({ address: stranger }), times);
  await pay(node);
};
optionTest({ state, stateInterval: 60 }, paid(0n));
optionTest({ loadState: state, dumpState }, paid(1n));
optionTest({ loadState: dumpState }, paid(2n));

// A silent node never says that it listens, in anvil as here, so prool's start() cannot be awaited.
optionTest({ silent: true }, undefined, async (options) => {
  const instance = Instance.anvil({ port: await reservePort(), ...options });
  const ended = assert.rejects(instance.start(), /exited/);
  const node = clientAt(`http://127.0.0.1:${instance.port}`);
  await until("an answer", () => node.getChainId().catch(() => false));
  await pay(node);
  const child = instance._internal.process;
  child.kill();
  assert.equal((await child).stdout, "");
  await ended;
});

covered.add("hardfork");
test("hardfork, from London on", async () => {
  const same = { ArrowGlacier: "London", GrayGlacier: "London", Latest: "Osaka" };
  for (const hardfork of ["London", "Paris", "Shanghai", "Cancun", "Prague", ...Object.keys(same)]) {
    await withInstance({ hardfork }, async (node) => {
      assert.equal((await node.request({ method: "anvil_nodeInfo" })).hardFork, same[hardfork] ?? hardfork);
    });
  }
});

test("what Tatami lacks fails the start, by name", async () => {
  const refuses = (options, message) => assert.rejects(Instance.anvil({ port: 0, ...options }).start(), message);
  await refuses({ hardfork: "Berlin" }, /"Berlin" is not supported/);
  await refuses({ optimism: true }, /--optimism is not supported/);
});

test("the tests above cover each of prool's options, but for forking, which has a suite of its own, and other networks", () => {
  const types = readFileSync(join(nodeModules, "prool/src/instances/anvil.ts"), "utf8");
  const options = Array.from(types.matchAll(/^ {4}(\w+)\?:/gm), (match) => match[1]);
  const lacking = /^(fork.*|computeUnitsPerSecond|noRateLimit|retries|timeout|optimism)$/;
  assert.deepEqual(covered, new Set(options.filter((name) => !lacking.test(name))));
});

test("prool's server gives each worker a chain of its own", async (t) => {
  const server = Server.create({ instance: Instance.anvil(), host: "127.0.0.1", port: await reservePort() });
  await server.start();
  t.after(() => server.stop());
  const [first, second] = [1, 2].map((worker) => clientAt(`http://127.0.0.1:${server.address().port}/${worker}`));
  await pay(first);
  assert.deepEqual([await first.getBlockNumber(), await second.getBlockNumber()], [1n, 0n]);
});
