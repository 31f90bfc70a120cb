// Real clients on a fork. The remote chain is anvil, on loopback.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { concat, encodeFunctionData, pad, parseEther, toHex, toRlp } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { start, startAnvil, startTatami, tatami } from "../harness/devnet.mjs";
import { forge, forgeProject, foundryPath } from "../harness/foundry.mjs";
import { anvilLink } from "../harness/link.mjs";
import { reservePort, serve } from "../harness/loopback.mjs";
import { scratch, testdata } from "../harness/paths.mjs";
import { exampleProject } from "../harness/project.mjs";
import { graphql } from "../harness/queries.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

const { Probe } = compile("Probe.sol");
const { abi } = Probe;
const require = createRequire(import.meta.url);
const key = "/v2/the-secret-key";
const whale = "0x000000000000000000000000000000000000bEEF";

// The remote probe counts 1 in block 1, where it is made, and n in block n, up to 4.
let remote;
let address;
const hashes = {};
before(async () => {
  remote = await startAnvil();
  const client = connect(remote);
  await client.setBalance({ address: whale, value: parseEther("5") });
  const probe = await client.deploy(Probe, [1n]);
  address = probe.address;
  for (const block of [2, 3, 4]) hashes[block] = (await client.mined(probe.write.add([1n]))).transactionHash;
});
after(() => remote.stop());

async function startFork(t, flags, options) {
  const node = await startTatami(
    flags.includes("--fork-cache") ? flags : [...flags, "--fork-cache", scratch()],
    options,
  );
  t.after(() => node.stop());
  return node;
}

/** A hosted provider in front of the remote chain: it has a key in its path, and notes each request's headers. */
async function startProvider(t) {
  const headers = [];
  const answer = async (request, response) => {
    headers.push(request.headers);
    const body = Buffer.concat(await request.toArray());
    if (request.url !== key) return response.writeHead(401).end(`no such key: ${request.url}`);
    const reply = await fetch(remote.url, { method: "POST", headers: { "content-type": "application/json" }, body });
    response.end(await reply.text());
  };
  const { url: host, stop } = await serve(answer, await reservePort());
  t.after(stop);
  return { host, url: host + key, headers, stop };
}

const count = (node, options) => connect(node).readContract({ address, abi, functionName: "count", ...options });
const pinOf = async (node) => (await node.rpc("anvil_metadata")).forkedNetwork?.forkBlockNumber;

test("viem reads, impersonates, sends, finds logs across the pin and resets", async (t) => {
  const node = await startFork(t, ["--fork-url", `${remote.url}@3`]);
  const client = connect(node);
  assert.deepEqual([await count(node), await count(node, { blockNumber: 2n })], [3n, 2n]);
  assert.deepEqual(
    await client.getBlock({ includeTransactions: true }),
    await connect(remote).getBlock({ blockNumber: 3n, includeTransactions: true }),
  );
  assert.equal((await client.waitForTransactionReceipt({ hash: hashes[3] })).blockNumber, 3n);
  await assert.rejects(client.getTransaction({ hash: hashes[4] }), /could not be found/);

  await client.impersonateAccount({ address: whale });
  await client.mined(client.writeContract({ account: whale, address, abi, functionName: "add", args: [10n] }));
  await client.mined(client.writeContract({ address, abi, functionName: "add", args: [100n] }));
  const logs = await client.getContractEvents({ address, abi, fromBlock: 0n });
  assert.deepEqual(
    logs.map((log) => log.args.count),
    [2n, 3n, 13n, 113n],
  );
  assert.equal(await count(remote), 4n);

  await client.reset({ blockNumber: 2n });
  assert.deepEqual([await count(node), await client.getBlockNumber()], [2n, 2n]);
  await client.setRpcUrl(remote.wsUrl);
  await client.reset();
  assert.equal(await count(node), 4n);
});

test("forge script reads a remote contract and broadcasts", async (t) => {
  const node = await startFork(t, ["--fork-url", remote.url, "--fork-block-number", "-1"]);
  const cwd = forgeProject("Probe.sol", "Probe.s.sol");
  const flags = ["--rpc-url", node.url, "--private-key", devAccount(0).privateKey, "--broadcast"];
  await forge(["script", "src/Probe.s.sol:ProbeScript", "--sig", "run(address)", address, ...flags], { cwd });
  const { transactions } = JSON.parse(readFileSync(join(cwd, "broadcast/Probe.s.sol/31337/run-latest.json"), "utf8"));
  const made = transactions.filter((tx) => tx.transactionType.startsWith("CREATE"));
  assert.deepEqual(await Promise.all(made.map((tx) => count(node, { address: tx.contractAddress }))), [4n, 5n]);
});

test("Hardhat's reset helper forks a plain node, and ends the fork", async (t) => {
  const node = await startFork(t, []);
  // Hardhat reads its configuration when it is first loaded.
  process.env.DEVNET_URL = node.url;
  process.env.HARDHAT_CONFIG = join(testdata, "hardhat/hardhat.config.cjs");
  const { ethers, network } = require("hardhat");
  const helpers = require("@nomicfoundation/hardhat-network-helpers");
  const probe = await ethers.getContractAt(abi, address);

  await helpers.reset(remote.url, 2);
  await (await probe.connect(await ethers.getImpersonatedSigner(whale)).add(5)).wait();
  assert.deepEqual([await probe.count(), await helpers.time.latestBlock()], [7n, 3]);
  await helpers.reset(remote.url);
  assert.equal(await probe.count(), 4n);
  assert.equal((await network.provider.send("hardhat_metadata")).forkedNetwork.forkBlockNumber, 4);
  await helpers.reset();
  assert.deepEqual([await ethers.provider.getCode(address), await helpers.time.latestBlock()], ["0x", 0]);
});

test("a second run needs no provider and no key, and nothing shows the key", async (t) => {
  const provider = await startProvider(t);
  const [cache, config] = [scratch(), join(scratch(), "config.json")];
  const pinned = ["--fork-block-number", "3", "--fork-cache", cache, "--config-out", config];
  const play = async (flags, signal) => {
    const node = await startFork(t, [...flags, ...pinned]);
    const client = connect(node);
    await client.mined(client.writeContract({ address, abi, functionName: "add", args: [1n] }));
    assert.equal(await count(node), 4n);
    assert.equal((await client.getContractEvents({ address, abi, fromBlock: 0n })).length, 3);
    const shown = JSON.stringify([await node.rpc("anvil_nodeInfo"), await node.rpc("anvil_metadata")]);
    await node.stop(signal);
    assert.doesNotMatch(node.output() + shown + readFileSync(config), /secret/);
    return node.output();
  };

  assert.match(
    await play(["--fork-url", provider.url, "--fork-header", "X-Token: a, secret"], "SIGKILL"),
    /^Fork: +block 3 of chain 31337, from http:\/\/127/m,
  );
  assert.deepEqual(new Set(provider.headers.map((headers) => headers["x-token"])), new Set(["a, secret"]));
  assert.equal(JSON.parse(readFileSync(config)).endpoint, provider.host);
  assert.match(await play(["--fork-url", `${provider.url}-expired`]), /^Warning: starting from the cache.*401/m);
  provider.stop();
  assert.match(await play(["--fork-url", provider.url]), /^Warning: starting from the cache/m);
  assert.doesNotMatch(await play(["--fork-url", ""]), /Warning/);
  assert.doesNotMatch(await play([]), /Warning/);
  for (const file of readdirSync(join(cache, "v1")))
    assert.doesNotMatch(readFileSync(join(cache, "v1", file), "utf8"), /secret|127\.0/);
});

test("a fork at a transaction has that transaction and no later one", async (t) => {
  const node = await startFork(t, [
    "-f",
    remote.url,
    "--fork-transaction-hash",
    hashes[3],
    "--retries",
    "0",
    "--cups",
    "10000",
  ]);
  assert.deepEqual([await count(node), await pinOf(node)], [3n, 2]);
  assert.equal((await node.rpc("eth_getTransactionReceipt", hashes[3])).status, "0x1");
  assert.equal(await node.rpc("eth_getTransactionReceipt", hashes[4]), null);
});

test("--fork-url takes a name from foundry.toml, and the anvil link prints anvil's section", async (t) => {
  const cwd = scratch();
  writeFileSync(join(cwd, "foundry.toml"), `[rpc_endpoints]\nhome = "\${HOME_URL}"\n`);
  const flags = ["--port", "0", "--fork-url", "home@2", "--no-storage-caching"];
  const sections = [];
  for (const program of [await anvilLink(), foundryPath("anvil")]) {
    const node = await start(program, flags, { cwd, env: { HOME_URL: remote.url } });
    t.after(() => node.stop());
    sections.push([
      node.output().match(/\n\nFork\n.*\nBase Fee\n/s)[0],
      (await node.rpc("anvil_metadata")).forkedNetwork,
    ]);
  }
  assert.deepEqual(sections[0], sections[1]);
});

test("a block that the provider has pruned is refused with the cause", async (t) => {
  const pruning = await startAnvil(["--prune-history", "2"]);
  t.after(() => pruning.stop());
  await pruning.rpc("anvil_mine", 20);
  const flags = [
    "--port",
    "0",
    "--fork-url",
    `${pruning.url}@3`,
    "--fork-cache",
    scratch(),
    "--fork-retry-backoff",
    "1",
  ];
  await assert.rejects(tatami(flags), {
    code: 1,
    stderr: /state of block 3 is not served.*127\.0\.0\.1.*archive node/,
  });
});

test("an OP Stack chain forks with its deposits", async (t) => {
  const optimism = await startAnvil(["--optimism"]);
  t.after(() => optimism.stop());
  const probe = await connect(optimism).deploy(Probe, [1n]);
  const data = encodeFunctionData({ abi, functionName: "add", args: [2n] });
  // Source hash, from, to, mint, value, gas, is a system transaction, data.
  const deposit = concat([
    "0x7e",
    toRlp([pad("0x1"), whale, probe.address, toHex(parseEther("1")), "0x", toHex(200_000), "0x", data]),
  ]);
  const hash = await optimism.rpc("eth_sendRawTransaction", deposit);
  await connect(optimism).mined(hash);

  const node = await startFork(t, ["--fork-url", optimism.url]);
  for (const [method, ...params] of [
    ["eth_getBlockByNumber", "latest", true],
    ["eth_getTransactionByHash", hash],
    ["eth_getTransactionReceipt", hash],
    ["eth_getBlockReceipts", "0x2"],
    ["eth_getBalance", whale, "latest"],
  ]) {
    assert.deepEqual(await node.rpc(method, ...params), await optimism.rpc(method, ...params), method);
  }
  assert.equal((await node.rpc("eth_getTransactionByHash", hash)).type, "0x7e");
  const trace = await node.rpc("debug_traceTransaction", hash, { tracer: "callTracer" });
  assert.deepEqual([trace.from, trace.output], [whale.toLowerCase(), pad("0x3")]);
  const client = connect(node);
  await client.mined(client.writeContract({ address: probe.address, abi, functionName: "add", args: [4n] }));
  assert.equal(await count(node, { address: probe.address }), 7n);
});

test("an upgrade of a live game is rehearsed on a fork, without its owner's key", async (t) => {
  const production = await startAnvil(["--chain-id", "7566"]);
  t.after(() => production.stop());
  const [owner, player] = [devAccount(3).address, devAccount(4).address];
  const game = await exampleProject("live");
  game.url = production.url;
  await game.tatami("migrate", "--dev-account", "3");
  await game.tatami("execute", "actions", "spawn", "--dev-account", "4");
  const record = () => readFileSync(join(game.dir, "deployments.json"), "utf8");
  const [recorded, height] = [record(), await production.rpc("eth_blockNumber")];

  const node = await startFork(t, ["--fork-url", production.url, "--accounts", "0"], { cwd: game.dir });
  const positions = async () => {
    const data = await graphql(node, "{ positionModels { edges { node { player vec { x } } } } }");
    return data.positionModels.edges.map(({ node }) => [node.player.toLowerCase(), node.vec.x]);
  };
  assert.deepEqual(await positions(), [[player.toLowerCase(), 10]]);
  game.url = node.url;
  game.edit("src/Actions.sol", "coordinate - 1", "coordinate - 3");
  assert.match(await game.tatami("migrate", "--impersonate", owner), /rehearsal on a fork.*upgrade system actions/s);
  await game.tatami("execute", "actions", "move", "Left", "--impersonate", player);
  assert.deepEqual(await positions(), [[player.toLowerCase(), 7]]);
  assert.equal((await game.json("model", "get", "Position", player)).vec.x, 7);
  assert.match(await game.tatami("events"), /Position.*Position/s);
  assert.deepEqual([record(), await production.rpc("eth_blockNumber")], [recorded, height]);
});
