// Projects in Solidity, from an empty folder to a running game.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, started, startTatami, tatami, tatamiPath } from "../harness/devnet.mjs";
import { forge } from "../harness/foundry.mjs";
import { reservePort, serve } from "../harness/loopback.mjs";
import { scratch, testdata } from "../harness/paths.mjs";
import { initProject, startDev } from "../harness/project.mjs";
import { deadline, run, until } from "../harness/run.mjs";

const player = devAccount(0).address;
const stepsOf = ({ steps }) => steps.map(({ action, kind, name }) => `${action} ${kind} ${name}`);

describe("the example game, in a folder with spaces and accents", async () => {
  const game = await initProject("mon jeu d'été");
  const position = async (...flags) => (await game.json("model", "get", "Position", player, ...flags)).vec;

  test("builds, and passes its tests", async () => {
    assert.match(await game.tatami("build"), /^system +actions +0x[0-9a-f]{64}$/m);
    assert.match(await game.tatami("test"), /3 passed; 0 failed/);
  });

  test("a test that fails makes the command fail", async () => {
    const failing = join(game.dir, "test/Failing.t.sol");
    writeFileSync(failing, "contract Failing { function testFalse() public pure { assert(false); } }");
    await assert.rejects(game.tatami("test", "--", "--match-test", "testFalse"), {
      code: 1,
      stdout: /0 passed; 1 failed/,
    });
    rmSync(failing);
  });

  test("is a Foundry project, whose code is what migrate deploys", async () => {
    const elsewhere = { FOUNDRY_OUT: scratch(), FOUNDRY_CACHE_PATH: scratch() };
    const code = await forge(["inspect", "Actions", "bytecode"], { cwd: game.dir, env: elsewhere });
    const { systems } = JSON.parse(readFileSync(join(game.dir, "generated/manifest.json"), "utf8"));
    assert.equal(code, systems[0].creationCode);
  });

  for (const [name, start] of Object.entries({ tatami: startTatami, anvil: startAnvil })) {
    test(`migrates to ${name}, and is played`, async (t) => {
      const node = await started(t, start(["--enable-tx-gas-limit"])); // as on mainnet
      const url = ["--rpc-url", node.url];
      await assert.rejects(game.tatami("execute", "actions", "spawn", ...url), /is not on the chain.*tatami migrate/);

      rmSync(join(game.dir, "deployments.json"), { force: true });
      assert.match(
        await game.tatami("migrate", "--name", "test", "--plan", ...url),
        /create world test +\d+ gas\n.*Estimate: 14 transactions, \d+ gas, 0\.\d+ ETH at .*nothing was sent/s,
      );
      assert.equal(await node.rpc("eth_blockNumber"), "0x0");
      assert.equal(existsSync(join(game.dir, "deployments.json")), false);

      const printed = await game.tatami("migrate", "--name", "test", ...url);
      assert.match(printed, /^\[11\/11\] describe system actions +0x[0-9a-f]{64}$/m);
      assert.match(printed, /^system +actions +0x\w{40} +0x\w{64}$/m);
      await game.tatami("execute", "actions", "spawn", ...url);
      await game.tatami("execute", "actions", "move", "-c", "1", ...url);
      assert.deepEqual(await position(...url), { x: 9, y: 10 });
      assert.match(await game.tatami("migrate", "--name", "test", ...url), /is up to date/);

      assert.deepEqual(await position(...url, "--world", "test", "--dev-account", "3"), { x: 9, y: 10 });

      game.url = node.url;
      assert.match(await game.play(), /is at 11, 10 with 9 moves left/);
    });
  }

  test("a migration that is killed with a transaction pending is finished by the next", {
    timeout: deadline,
  }, async (t) => {
    const node = await started(t, startAnvil(["--no-mining", "--disable-default-create2-deployer"]));
    game.url = node.url;
    const killer = new AbortController();
    const first = tatami(["migrate", "--rpc-url", node.url], {
      cwd: game.dir,
      signal: killer.signal,
      killSignal: "SIGKILL",
    });
    const pending = (count) => until("transactions", async () => (await node.rpc("txpool_status")).pending >= count);
    for (let mined = 0; mined < 2; mined++) await pending(1).then(() => node.rpc("evm_mine")); // the CREATE2 deployer
    await pending(5);
    killer.abort();
    await assert.rejects(first, { name: "AbortError" });

    const second = spawn(await tatamiPath(), ["migrate", "--json", "--rpc-url", node.url], { cwd: game.dir });
    t.after(() => second.kill());
    const printed = json(second.stdout);
    assert.match(String(await once(second.stderr, "data")), /waiting for the pending transactions/);
    await until("the migration to end", () => node.rpc("evm_mine").then(() => second.exitCode !== null));
    assert.ok(!stepsOf(await printed).includes("deploy class World"));
    // The 14 of an unbroken run, and one that pays for the CREATE2 deployer.
    assert.equal(Number(await node.rpc("eth_getTransactionCount", player, "latest")), 15);
    assert.deepEqual(stepsOf(await game.json("migrate")), []);
  });

  test("completes its own names in bash", async () => {
    const complete = (...words) => {
      const script = `eval "$("$0" completion bash)"; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#
        $(complete -p tatami | grep -o '_[a-z_]*') "$0"; echo "\${COMPREPLY[*]}"`;
      return tatamiPath().then((path) => run("bash", ["-c", script, path, ...words], { cwd: game.dir }));
    };
    assert.equal(await complete("mi"), "migrate\n");
    assert.equal(await complete("migrate", "--pl"), "--plan\n");
    assert.equal(await complete("migrate", "--solc", ""), "\n");
    assert.equal(await complete("model", "get", ""), "Position Moves\n");
    assert.equal(await complete("execute", "--dev-account", "1", "actions", ""), "move spawn\n");
  });

  test("names its node in tatami.toml", async (t) => {
    const node = await started(t, startTatami(["--chain-id", "7566", "--port", await reservePort()]));
    const table = `[chain]\nrpc_url = "${node.url}"\n\n[enums]`;
    game.edit("tatami.toml", "[enums]", table);
    game.url = "";
    assert.equal((await game.json("migrate")).chainId, 7566);
    assert.match(await game.play(), /is at 11, 10 with 9 moves left/);
    const dev = await started(t, startDev(game.dir));
    assert.match(dev.output(), /Warning: rpc_url in tatami.toml sends commands to 127.0.0.1:\d+, not to this node/);
    await Promise.all([dev.stop(), node.stop()]);
    await assert.rejects(game.tatami("migrate"), /no node answers at .* \(from rpc_url in tatami.toml\)/);
    game.url = node.url;
    game.edit("tatami.toml", table, "[enums]");
  });

  test("keeps an API key out of generated code, and the dev keys off a public chain", async (t) => {
    const methods = [];
    const publicChain = await serve(async (request, response) => {
      const { id, method } = await json(request);
      methods.push(method);
      response.end(JSON.stringify({ jsonrpc: "2.0", id, result: method === "eth_chainId" ? "0x1" : "Geth/v1.17.0" }));
    });
    t.after(publicChain.stop);
    game.url = `${publicChain.url}/v2/an-api-key`;

    const table = `[chain]\nrpc_url = "${game.url}"\n\n[enums]`;
    game.edit("tatami.toml", "[enums]", table);
    await game.tatami("build");
    game.edit("tatami.toml", table, "[enums]");
    assert.doesNotMatch(readFileSync(join(game.dir, "generated/systems.ts"), "utf8"), /an-api-key/);
    await assert.rejects(game.play(), /The game has no world on chain 1: run tatami migrate/);
    assert.deepEqual(new Set(methods), new Set(["eth_chainId", "web3_clientVersion"]));
  });

  test("builds and tests the same from Solidity that a Windows editor saved", async () => {
    const [source, manifest] = ["src/Actions.sol", "generated/manifest.json"].map((file) => join(game.dir, file));
    await game.tatami("build");
    const [text, want] = [source, manifest].map((file) => readFileSync(file, "utf8"));
    writeFileSync(source, `\ufeff${text.replaceAll("\n", "\r\n")}`);
    rmSync(manifest);
    await game.tatami("build");
    assert.equal(readFileSync(manifest, "utf8"), want);
    assert.match(await game.tatami("test"), /3 passed; 0 failed/);
    writeFileSync(source, text);
  });

  test("dev upgrades on each save, keeping addresses and data, and outlasts mistakes", async (t) => {
    const dev = await started(t, startDev(game.dir));
    game.url = dev.url;
    assert.match(await dev.settled(), /Migrated world mon_jeu_d_ete/);
    await game.tatami("execute", "actions", "spawn");
    const before = await game.json("migrate", "--plan");
    const named = [...dev.output().matchAll(/^world:? .*(0x\w{40})/gim)].map(([, world]) => world.toLowerCase());
    assert.deepEqual(named, [before.world]); // and not the genesis world, which a user might copy in its place

    const save = (...change) => dev.settled(() => game.edit(...change));
    assert.match(
      await save("src/Actions.sol", "vec.x + 10", "vec.x + ?"),
      /Expected primary expression.*src\/Actions.sol:15/s,
    );
    assert.deepEqual(await position(), { x: 10, y: 10 });
    assert.match(await save("src/Actions.sol", "vec.x + ?", "vec.x + 100"), /upgrade system actions/);
    assert.match(
      await save("tatami.toml", 'last_direction"', 'last_direction", "u32 steps"'),
      /tatami.toml:\d+:\d+: unknown type/,
    );
    assert.match(await save("tatami.toml", "u32", "uint32"), /upgrade model Moves/);

    await game.tatami("execute", "actions", "spawn");
    assert.deepEqual(await position(), { x: 110, y: 20 });
    const { remaining, steps } = await game.json("model", "get", "Moves", player);
    assert.deepEqual([remaining, steps], [20, 0]);
    const after = await game.json("migrate");
    assert.deepEqual(
      [stepsOf(after), after.world, after.systems[0].address],
      [[], before.world, before.systems[0].address],
    );

    assert.match(
      await save("tatami.toml", "uint32 steps", "uint64 steps"),
      /field steps changes from uint32 to uint64.*Migrated world mon_jeu_d_ete_2/s,
    );
    assert.match(await game.play(), /is at 101, 10 with 9 moves left/);
    await assert.rejects(game.tatami("migrate", "--name", "mon_jeu_d_ete"), /nothing was sent.*field steps changes/s);
    assert.equal(await dev.stop(), 0);
  });

  test("says which of several worlds it uses, and warns of storage that a constructor sets", async (t) => {
    game.url = (await started(t, startTatami())).url;
    const printed = async (...args) =>
      run("bash", ["-c", '"$0" "$@" 2>&1', await tatamiPath(), ...args, "--rpc-url", game.url], { cwd: game.dir });
    assert.doesNotMatch(await printed("migrate", "--name", "first"), /Warning/);
    assert.doesNotMatch(await printed("model", "list"), /using world/);
    game.edit("src/Actions.sol", "is System {", "is System { uint256 public price = 5;");
    assert.match(
      await printed("migrate", "--name", "second"),
      /^Warning: src.Actions.sol: system actions sets storage/,
    );
    assert.match(await printed("model", "list"), /^using world second, which was migrated last/);
  });
});

test("generated Solidity and TypeScript carry every type, and lose no digit", async (t) => {
  const game = await initProject("bindings");
  rmSync(join(game.dir, "client/play.ts"));
  cpSync(join(testdata, "projects/bindings"), game.dir, { recursive: true });
  cpSync(join(testdata, "projects/connect.ts"), join(game.dir, "client/connect.ts"));
  // Mining on request shows, besides, that dev mines its own migration.
  const dev = await started(t, startDev(game.dir, ["--no-mining"]));
  assert.match(await dev.settled(), /Migrated world/);
  await dev.rpc("evm_setAutomine", true);
  game.url = dev.url;
  assert.equal(await game.play("check"), "checked\n");
});
