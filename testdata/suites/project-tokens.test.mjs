// A game with tokens, a fee and declared set-up: tested, migrated, played and verified.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { startTatami, tatami } from "../harness/devnet.mjs";
import { docsBlocks } from "../harness/docs.mjs";
import { nodeModules, readJson, testdata } from "../harness/paths.mjs";
import { initProject } from "../harness/project.mjs";
import { graphql } from "../harness/queries.mjs";
import { startVerifiers } from "../harness/verifiers.mjs";

const fixture = join(testdata, "projects/tournament");

test("the guide quotes the game", () => {
  const files = readdirSync(fixture, { recursive: true }).filter((name) => name.includes("."));
  const all = files.map((name) => readFileSync(join(fixture, name), "utf8")).join("\n");
  const blocks = ["solidity", "toml", "ts"].flatMap((language) => docsBlocks("tokens.md", language));
  assert.ok(blocks.length > 10);
  for (const block of blocks) assert.ok(all.includes(block), block);
});

describe("the tournament", async () => {
  const game = await initProject("tournament");
  for (const file of ["src/Actions.sol", "test/Actions.t.sol"]) rmSync(join(game.dir, file));
  cpSync(fixture, game.dir, { recursive: true });
  cpSync(join(testdata, "projects/connect.ts"), join(game.dir, "client/connect.ts"));
  const library = join(game.dir, "lib/openzeppelin-contracts/contracts");
  cpSync(join(nodeModules, "@openzeppelin/contracts"), library, {
    recursive: true,
    filter: (path) => !path.endsWith("build"),
  });
  game.edit("foundry.toml", '"shanghai"', '"cancun"');
  const read = (file) => readJson(game.dir, file);

  const node = await startTatami();
  game.url = node.url;
  const key = "an-api-key";
  const verifiers = await startVerifiers(node, key);
  after(() => Promise.all([node.stop(), verifiers.stop()]));
  const verify = (args, ETHERSCAN_API_KEY = key) =>
    tatami(["verify", "--rpc-url", node.url, ...args], { cwd: game.dir, env: { ETHERSCAN_API_KEY }, timeout: 600_000 });

  test("passes its tests", async () => {
    assert.match(await game.tatami("test"), /4 passed; 0 failed/);
  });

  test("deploys with one migrate, and the code is that which forge tested", async () => {
    await game.tatami("migrate");
    assert.deepEqual((await game.json("migrate")).steps, []);
    const { systems, contracts } = read("generated/manifest.json");
    const tested = (name) => read(`out/${name}.sol/${name}.json`);
    assert.deepEqual(
      [...systems, ...contracts].map(({ creationCode }) => creationCode),
      ["Lobby", "Arena", "Prizes", "Gold", "Trophy"].map((name) => tested(name).bytecode.object),
    );
    const [{ classes }] = read("deployments.json").worlds;
    assert.equal(await node.rpc("eth_getCode", classes.lobby, "latest"), tested("Lobby").deployedBytecode.object);
  });

  test("is played from TypeScript, and the commands and the index know its events", async () => {
    const account = devAccount(1).address;
    assert.equal(await game.play(), `${account} is Champion\n`);
    const won = /arena\.Won\(account: 0x\w+, move: Paper, prize: .*trophy: 1, title: "Champion"/;
    assert.match(await game.tatami("events", "Won"), won);

    const data = await graphql(node, "{ events(first: 100) { edges { node { name args } } } }");
    const { args } = data.events.edges.find(({ node }) => node.name === "Won").node;
    assert.deepEqual([args.move, args.prize.title], ["Paper", "Champion"]);

    const { systems } = read("generated/manifest.json");
    const events = systems.map(({ abi }) => abi.filter(({ type }) => type === "event").map(({ name }) => name));
    assert.deepEqual(events, [["Entered"], ["Won"], []]);
    await assert.rejects(game.tatami("execute", "prizes", "award", "-c", account), /CallerNotAllowed/);
    const entered = await game.tatami("execute", "lobby", "enter", "--value", "0.01ether");
    assert.match(entered, /^ +gold\.Transfer\(from: 0x0{40}, to: 0x\w{40}, value: 100\)$/m);
    await assert.rejects(game.tatami("execute", "arena", "fight", "Rock"), /reverted: ERC20InsufficientAllowance\(/);
  });

  test("is verified on Sourcify, which gets only the files that each contract needs", async () => {
    const args = ["trophy", "lobby", "Config", "--verifier-url", verifiers.url, "--json"];
    const statuses = async () => JSON.parse(await verify(args)).contracts.map((c) => `${c.kind} ${c.name} ${c.status}`);
    assert.deepEqual(await statuses(), [
      "system lobby verified",
      "class lobby verified",
      "model Config matches",
      "contract trophy verified",
    ]);
    const { address, transaction } = read("deployments.json").worlds[0].contracts.trophy;
    const trophy = verifiers.verified.sourcify.get(address.toLowerCase());
    assert.deepEqual(
      trophy.files.filter((name) => !name.includes("@openzeppelin")),
      ["src/Trophy.sol"],
    );
    assert.equal(trophy.transaction, transaction);
  });

  test("has the world's own contracts rebuilt, each from the files that a verifier gets", async () => {
    const lines = async (...args) =>
      JSON.parse(await verify([...args, "--json"])).contracts.map(({ name, status, note }) => [name, status, note]);
    assert.deepEqual(await lines("World", "--check"), [["World", "matches", undefined]]);
    assert.deepEqual(await lines("world", "Executor", "--verifier-url", verifiers.url), [
      ["world", "verified", undefined],
      ["Executor", "verified", undefined],
    ]);
  });

  test("is verified through Etherscan's API, whose key is never shown", async () => {
    const args = ["trophy", "--verifier", "etherscan", "--verifier-url", `${verifiers.url}/v2/api`];
    await assert.rejects(verify(args, "a-wrong-key"), ({ stdout, stderr }) => {
      assert.match(stdout, /failed: Invalid API Key …/);
      return !`${stdout}${stderr}`.includes("a-wrong-key");
    });
    assert.match(await verify(args), /^contract +trophy +0x\w{40} +verified$/m);
    assert.match(await verify(args), /already verified/);
    const { address, transaction } = read("deployments.json").worlds[0].contracts.trophy;
    const { creation, args: encoded } = verifiers.verified.etherscan.get(address.toLowerCase());
    const { input } = await node.rpc("eth_getTransactionByHash", transaction);
    assert.ok(input.endsWith(creation + encoded) && encoded.length === 64);
  });

  test("a contract that differs from the chain is named, and not submitted", async () => {
    const { address } = read("deployments.json").worlds[0].contracts.gold;
    assert.match(await verify(["gold", "--check"]), /gold +0x\w{40} +matches\n.*Nothing was published/);
    await node.rpc(
      "anvil_setCode",
      address,
      (await node.rpc("eth_getCode", address, "latest")).replace("6080", "6081"),
    );
    await assert.rejects(verify(["gold", "--verifier-url", verifiers.url]), {
      code: 1,
      stdout: /gold +0x\w{40} +differs/,
    });
    assert.equal(verifiers.verified.sourcify.has(address.toLowerCase()), false);
    await assert.rejects(verify(["silver", "--check"]), /nothing is named "silver": there are world, World, .*gold/);
  });
});
