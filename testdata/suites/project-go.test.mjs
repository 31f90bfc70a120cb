// Projects in Go, built against this checkout.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { start, startAnvil, startTatami } from "../harness/devnet.mjs";
import { exe, testdata } from "../harness/paths.mjs";
import { initGo, startDev } from "../harness/project.mjs";
import { run, until } from "../harness/run.mjs";

const player = devAccount(0).address;

describe("the example game", async () => {
  const game = await initGo("my game");
  const position = async () => (await game.json("model", "get", "Position", player)).vec;

  test("builds, and passes its tests", async () => {
    assert.match(await game.tatami("build"), /^system +actions/m);
    assert.match(await game.tatami("test"), /^ok\s+example.com\/my_game/m);
  });

  test("has all that it needs in go.mod and go.sum, with no workspace", async () => {
    const packages = await run("go", ["list", "-deps", "-test", "./..."], { cwd: game.dir, env: { GOWORK: "off" } });
    assert.match(packages, /tatami\/cmd\/command$/m);
  });

  for (const [starter, refusal] of [
    [startAnvil, /written in Go, and this node is not Tatami.*write it in Solidity/],
    [startTatami, /written in Go, and this node lacks it.*tatami dev/],
  ]) {
    test(`is refused, with nothing sent, after ${starter.name}`, async (t) => {
      const node = await starter();
      t.after(() => node.stop());
      await assert.rejects(game.tatami("migrate", "--rpc-url", node.url), refusal);
      assert.equal(await node.rpc("eth_blockNumber"), "0x0");
    });
  }

  test("has a binary of its own, whose node it migrates to", async (t) => {
    const node = await start(join(game.dir, `.tatami/game${exe}`), ["--port", "0"]);
    t.after(() => node.stop());
    game.url = node.url;
    await game.tatami("execute", "actions", "spawn"); // in the genesis world
    await game.tatami("migrate", "--name", "test");
    await game.tatami("execute", "actions", "spawn");
    await game.tatami("execute", "actions", "move", "-c", "1");
    assert.deepEqual(await position(), { x: 9, y: 10 });
    assert.match(await game.play(), /is at 11, 10 with 9 moves left/);
  });

  test("dev restarts its node on the same chain and port, and leaves none behind", async (t) => {
    const dev = await startDev(game.dir, ["--chain-id", "7566", "--mnemonic-random"]);
    t.after(() => dev.stop());
    game.url = dev.url;
    assert.match(await dev.settled(), /Migrated world my_game on chain 7566/);
    const [account] = await dev.rpc("eth_accounts");
    const x = async () => (await game.json("model", "get", "Position", account)).vec.x;
    await game.tatami("execute", "actions", "spawn");

    const save = (...change) => dev.settled(() => game.edit(...change));
    assert.match(await save("actions.go", "Vec.X, 10)", "Vec.X, far)"), /actions.go:\d+:\d+: undefined: far/);
    assert.equal(await x(), 10);
    const printed = await save("actions.go", "far)", "100)");
    assert.match(printed, /Restarted the node/);
    assert.doesNotMatch(printed, /Private Keys/);
    await game.tatami("execute", "actions", "spawn");
    assert.equal(await x(), 110);

    const fresh = await save("tatami.toml", '"Left", "Right"', '"Right", "Left"');
    assert.match(fresh, /field last_direction has type Direction.*Migrated world my_game_2/s);
    await game.tatami("execute", "actions", "spawn");
    assert.equal(await x(), 100);

    // The output closes only once the game's node, which shares it, has ended too.
    let ended;
    dev.stop("SIGKILL").then((signal) => (ended = signal));
    assert.equal(await until("the game's node to end", () => ended), "SIGKILL");
  });
});

describe("a project that gets its first system in Go", async () => {
  const game = await initGo("bindings");
  const fixture = join(testdata, "projects/bindings");
  for (const file of ["main.go", "actions.go", "actions_test.go"]) rmSync(join(game.dir, file));
  for (const file of ["models_test.go", "herald.go", "herald_test.go", "src/Ledger.sol"])
    cpSync(join(fixture, file), join(game.dir, file));
  const [models] = readFileSync(join(fixture, "tatami.toml"), "utf8").split("[systems.");
  const solidity = `[systems.ledger]\nsource = "src/Ledger.sol"\n[contracts.till]\nsource = "src/Ledger.sol"\ncontract = "Till"\n`;
  const herald = '[systems.herald]\nsource = "herald.go"\ninit = ["hello", "@deployer"]';
  const save = (text) => writeFileSync(join(game.dir, "tatami.toml"), text);

  test("keeps its chain under dev, and the Go calls the Solidity with its types", async (t) => {
    save(models + solidity);
    const dev = await startDev(game.dir, ["--mnemonic-random"]);
    t.after(() => dev.stop());
    assert.match(await dev.settled(), /Migrated world/);
    game.url = dev.url;
    const { transactionHash, blockNumber } = await game.json("execute", "till", "pay", "--value", "5");
    const accounts = await dev.rpc("eth_accounts");

    const printed = await dev.settled(() => save(models + solidity + herald));
    assert.match(printed, /moves to the game's own node.*Restarted the node.*init system herald/s);
    assert.doesNotMatch(printed, /fresh world|Private Keys/);
    assert.equal(Number((await dev.rpc("eth_getTransactionReceipt", transactionHash)).blockNumber), blockNumber);
    assert.deepEqual(await dev.rpc("eth_accounts"), accounts);

    assert.deepEqual(await game.json("call", "herald", "relay", "Blunt", "--value", "7"), {
      takings: "12",
      kind: "Blunt",
      note: "-3 [1 2] 42",
    });
    await assert.rejects(game.tatami("execute", "herald", "relay", "Blunt"), /reverted: Unpaid\(least: 1\)/);
    assert.equal(await dev.stop(), 0);
  });

  test("generated Go carries every type and event, and its test world runs the set-up", async () => {
    assert.match(await game.tatami("test"), /^ok\s+example.com\/bindings/m);
  });
});
