// A game that the first release deployed and played is played, upgraded and played on. See formats/README.md.
import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, startIndex, startTatami, tatami } from "../harness/devnet.mjs";
import { nodeModules, scratch, testdata } from "../harness/paths.mjs";
import { frames } from "../harness/queries.mjs";
import { until } from "../harness/run.mjs";

const sample = join(testdata, "formats/v1/game");
const world = JSON.parse(readFileSync(join(sample, "deployments.json"), "utf8")).worlds[0].address;
const height = 54;
const project = scratch(); // shared, so that it is compiled once
symlinkSync(nodeModules, join(project, "node_modules"), "junction");

const startSample = () => startTatami(["--load-state", join(sample, "state.json")]);

async function transactionsOf(node) {
  const numbers = Array.from({ length: height }, (_, i) => toHex(i + 1));
  const blocks = await Promise.all(numbers.map((number) => node.rpc("eth_getBlockByNumber", number, true)));
  const withReceipt = async (tx) => ({ ...tx, receipt: await node.rpc("eth_getTransactionReceipt", tx.hash) });
  return Promise.all(blocks.flatMap((block) => block.transactions).map(withReceipt));
}

/** Sends anvil what the first release sent its own node. */
async function startAnvilWithSample() {
  const [node, anvil] = await Promise.all([startSample(), startAnvil()]);
  for (const { from, to, input, receipt } of await transactionsOf(node)) {
    if (receipt.status !== "0x1") continue;
    const { status } = await anvil.rpc("eth_sendTransactionSync", { from, to, input, gas: toHex(10_000_000) });
    assert.equal(status, "0x1");
  }
  await node.stop();
  return anvil;
}

test("the traces of its transactions agree with their receipts, though they were given only the gas that the native engine needs", async (t) => {
  const node = await startSample();
  t.after(() => node.stop());
  const trace = (hash, tracer, tracerConfig) => node.rpc("debug_traceTransaction", hash, { tracer, tracerConfig });
  const transactions = await transactionsOf(node);
  for (const { hash, receipt } of transactions) {
    const top = await trace(hash, "callTracer", { withLog: true });
    assert.equal(top.gasUsed, receipt.gasUsed);
    assert.equal(frames(top).flatMap(({ logs }) => logs ?? []).length, receipt.logs.length);
    if (receipt.status === "0x1")
      assert.equal(
        frames(top).find(({ error }) => error),
        undefined,
      );
  }

  // The last block has one sender: a message, one out of turn, one that was short of gas, and a message.
  const last = transactions.slice(-4);
  const tops = await node.rpc("debug_traceBlockByNumber", toHex(height), { tracer: "callTracer" });
  const causes = tops.map(({ result }) => frames(result).findLast(({ error }) => error));
  assert.deepEqual([causes[0], causes[1].output, causes[3]], [undefined, "0xe60c8f58", undefined]); // NotYourTurn()
  assert.match(causes[2].error, /out of gas/);
  for (const account of [last[0].from, (await node.rpc("eth_getBlockByNumber", toHex(height), false)).miner]) {
    let balance = await node.rpc("eth_getBalance", account, toHex(height - 1));
    for (const { hash } of last) {
      const { pre, post } = await trace(hash, "prestateTracer", { diffMode: true });
      assert.equal(pre[account].balance, balance);
      balance = post[account].balance;
    }
    assert.equal(balance, await node.rpc("eth_getBalance", account, toHex(height)));
  }
});

for (const [name, startChain] of Object.entries({ tatami: startSample, anvil: startAnvilWithSample })) {
  describe(`on ${name}`, () => {
    let chain;
    let index;
    before(async () => {
      cpSync(sample, project, { recursive: true });
      chain = await startChain();
      index = name === "tatami" ? chain : await startIndex(chain, ["--world", world]);
    });
    after(() => Promise.all([index.stop(), chain.stop()]));

    const text = (...args) => tatami([...args, "--rpc-url", chain.url], { cwd: project, timeout: 600_000 });
    const json = async (...args) => JSON.parse(await text(...args, "--json"));
    const attack = (account) => json("room", "send", "0", "uint8:0", "--dev-account", account);
    const stored = async () => ({
      heroes: await json("model", "get", "Hero"),
      match: await json("model", "get", "Match", "0"),
      duel: await json("room", "messages", "0", "--member", "1"),
      chat: await json("room", "messages", "1"),
      inbox: await json("call", "rooms", "getMessageIds", "1", "0"),
    });
    const indexShows = (...healths) =>
      until(`the index to show ${healths}`, async () => {
        const query = "{ fighterModels { edges { node { member health } } } }";
        const body = JSON.stringify({ query });
        const { data } = await (await fetch(`${index.url}/graphql?world=${world}`, { method: "POST", body })).json();
        const fighters = data?.fighterModels?.edges.map(({ node }) => node) ?? [];
        return fighters.length === 2 && fighters.every(({ member, health }) => health === healths[member]);
      });

    test("it is read and played as it is", async () => {
      const { heroes, chat } = await stored();
      assert.deepEqual(heroes, [{ id: "7", name: "Grom", marks: [1, 2] }]);
      assert.deepEqual(
        chat.map(({ values }) => values),
        [["hello"], [5], [7]],
      );
      await attack("1");
      await indexShows(75, 50);
      assert.match(await text("auth", "list", "duel"), /writer {2}model:Match, model:Fighter\n$/);
      await assert.rejects(text("key", "grant", "rooms"), { stderr: /has version 1: .* tatami migrate/ });
      await assert.rejects(text("auth", "revoke", "owner", "world", devAccount(0).address), {
        stderr: /no other owner/,
      });
    });

    test("migrate upgrades it in place, and it plays on under the rules that were compiled then", async () => {
      const kept = await stored();
      const duel = await json("call", "world", "systemAddress", "duel");
      const oldRules = await json("call", "world", "systemClass", duel);
      const classSlot = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc";
      const oldWorld = `0x${(await chain.rpc("eth_getStorageAt", world, classSlot, "latest")).slice(-40)}`;
      const plan = await text("migrate", "--plan");
      assert.match(plan, /upgrade +world/);
      assert.match(plan, /upgrade +system +rooms/);
      assert.equal(await json("call", "world", "storageVersion"), "1");

      await text("migrate");
      assert.equal(await json("call", "world", "storageVersion"), "2");
      assert.deepEqual((await json("migrate")).steps, []);
      assert.deepEqual(await stored(), kept);
      await assert.rejects(text("execute", "world", "upgradeWorld", oldWorld), { stderr: /NotWorldClass/ });

      await json("execute", "world", "upgradeContract", duel, oldRules); // migrate has compiled them again
      const { privateKey } = await json("key", "grant", "rooms", "--fund", "1ether", "--dev-account", "2");
      await json("room", "send", "0", "uint8:0", "--private-key", privateKey);
      await attack("1");
      await indexShows(50, 25);
      await json("room", "leave", "1", "--dev-account", "1");
    });
  });
}

test("its genesis world is handed over, one transaction at a time", async (t) => {
  const node = await startSample();
  t.after(() => node.stop());
  const command = (...args) => tatami([...args, "--rpc-url", node.url], { cwd: scratch() });
  await command("auth", "transfer", devAccount(1).address);
  const owners = JSON.parse(await command("auth", "list", "--json")).filter(({ role }) => role === "owner");
  assert.equal(owners.length, 10); // the world, Rooms and its eight models
  assert.deepEqual(new Set(owners.map(({ account }) => account)), new Set([devAccount(1).address]));
});
