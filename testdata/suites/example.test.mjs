// The example game, played from the command line and by Foundry, under the dev controls.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { toFunctionSelector } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startTatami, tatami } from "../harness/devnet.mjs";
import { cast, forge, forgeProject } from "../harness/foundry.mjs";
import { scratch } from "../harness/paths.mjs";
import { frames } from "../harness/queries.mjs";

const { address: player, privateKey } = devAccount(0);
let node;
let world;
let snapshot;
before(async () => {
  node = await startTatami(["--example"]);
  ({ world } = await node.rpc("tatami_info"));
});
after(() => node.stop());
beforeEach(async () => {
  snapshot = await node.rpc("evm_snapshot");
});
afterEach(() => node.rpc("evm_revert", snapshot));

const command = async (...args) =>
  JSON.parse(await tatami([...args, "--json", "--rpc-url", node.url, "--world", world], { cwd: scratch() }));
const position = async (who, ...flags) => (await command("model", "get", "Position", who, ...flags)).vec;

test("a player spawns and moves, until the eleventh move reverts and changes nothing", async () => {
  const state = () => Promise.all([position(player), command("model", "get", "Moves", player)]);
  const move = (...flags) => command("execute", "actions", "move", "Right", ...flags);
  await command("execute", "actions", "spawn");
  await move();
  assert.deepEqual(await state(), [
    { x: 11, y: 10 },
    { player, remaining: 9, last_direction: "Right" },
  ]);
  for (let i = 0; i < 9; i++) await move();
  for (const flags of [[], ["--gas-limit", "300000"]]) {
    await assert.rejects(move(...flags), { code: 1, stderr: /reverted: no moves left/ });
  }
  assert.deepEqual(await state(), [
    { x: 20, y: 10 },
    { player, remaining: 0, last_direction: "Right" },
  ]);
});

test("impersonation, traces, old blocks and a revert work on a system's writes to the world", async () => {
  const from = "0x000000000000000000000000000000000000bEEF";
  const to = await command("call", "world", "systemAddress", "actions");
  await node.rpc("anvil_setBalance", from, "0xde0b6b3a7640000");
  await node.rpc("anvil_impersonateAccount", from);
  const spawn = () => node.rpc("eth_sendTransaction", { from, to, data: toFunctionSelector("spawn()") });
  const hash = await spawn();
  const height = BigInt(await node.rpc("eth_blockNumber"));
  const spawnedOnce = await node.rpc("evm_snapshot");
  await spawn();

  const writes = frames(await node.rpc("debug_traceTransaction", hash, { tracer: "callTracer" })).filter(
    ({ to, input }) =>
      to === world.toLowerCase() && input.startsWith(toFunctionSelector("setEntity(bytes32,bytes,bytes)")),
  );
  assert.deepEqual(
    writes.map((frame) => frame.from),
    Array(2).fill(to.toLowerCase()),
  );
  const history = [-1n, 0n, 1n].map(async (step) => (await position(from, "--block", `${height + step}`)).x);
  assert.deepEqual(await Promise.all(history), [0, 10, 20]);
  await node.rpc("evm_revert", spawnedOnce);
  assert.deepEqual(await position(from), { x: 10, y: 10 });
});

test("forge script --broadcast calls the genesis world, and cast run replays what it sent", async () => {
  const spawned = await command("execute", "actions", "spawn", "--gas-limit", "500000");
  const cwd = forgeProject("Play.s.sol");
  const script = ["script", "src/Play.s.sol:PlayScript", "--sig", "run(address,address)", world, player];
  await forge([...script, "--broadcast", "--rpc-url", node.url, "--private-key", privateKey], { cwd });
  assert.deepEqual(await position(player), { x: 15, y: 17 });
  assert.deepEqual(await command("call", "rooms", "getRoomIds", player), ["0"]);

  const { receipts } = JSON.parse(readFileSync(join(cwd, "broadcast/Play.s.sol/31337/run-latest.json"), "utf8"));
  assert.equal(receipts[0].to, world.toLowerCase());
  const replay = (hash) => cast(["run", hash, "--rpc-url", node.url]);
  assert.match(await replay(receipts[0].transactionHash), /successfully executed/);
  assert.match(await replay(spawned.transactionHash), /successfully executed/);
});
