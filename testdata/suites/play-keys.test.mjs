// On anvil, a page makes a play key as the manual shows, and the key plays in a room as its player.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { concat, getContract, numberToHex, parseEther, parseEventLogs, size, zeroHash } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { devAccount } from "../harness/accounts.mjs";
import { artifact, roomsAbi, worldAbi } from "../harness/artifacts.mjs";
import { startAnvil, tatami } from "../harness/devnet.mjs";
import { docsBlocks } from "../harness/docs.mjs";
import { scratch } from "../harness/paths.mjs";
import { connect } from "../harness/viem.mjs";

/** Deploys the rules of Arcade.sol in a world, and resolves with their address. */
async function deployArcade(owner, world) {
  const code = artifact("internal/world/testdata/Arcade").deployedBytecode;
  const bytecode = concat(["0x61", numberToHex(size(code), { size: 2 }), "0x80600a5f395ff3", code]);
  const { address } = await owner.deploy({ abi: [], bytecode });
  const deploy = { address: world, abi: worldAbi, functionName: "deployContract", args: [zeroHash, address] };
  const { logs } = await owner.mined(owner.writeContract(deploy));
  return parseEventLogs({ abi: worldAbi, eventName: "ContractDeployed", logs })[0].args.system;
}

test("one transaction grants a key, which joins with a fee, plays and leaves as its player", async (t) => {
  const node = await startAnvil();
  t.after(() => node.stop());
  const cwd = scratch();
  writeFileSync(join(cwd, "tatami.toml"), 'format = 1\n[world]\nname = "arcade"\nrooms = true\n');
  const command = async (...args) => JSON.parse(await tatami([...args, "--json", "--rpc-url", node.url], { cwd }));
  await command("migrate");
  const world = JSON.parse(readFileSync(join(cwd, "deployments.json"), "utf8")).worlds[0].address;
  const arcade = await deployArcade(connect(node), world);
  const address = await command("call", "world", "systemAddress", "rooms");
  await command("room", "create", "--rules", arcade);

  const wallet = connect(node, { account: devAccount(1) });
  const player = wallet.account.address;
  const given = { wallet, world, worldAbi, systems: [address], parseEther, generatePrivateKey, privateKeyToAccount };
  const AsyncFunction = (async () => {}).constructor;
  const [page] = docsBlocks("play-keys.md", "ts");
  const key = await new AsyncFunction(...Object.keys(given), `${page}; return key`)(...Object.values(given));
  await wallet.mine({ blocks: 1 });
  assert.equal(await wallet.getBalance(key), parseEther("0.01"));

  const client = connect(node, { account: key });
  const rooms = getContract({ address, abi: roomsAbi, client });
  const event = async (sent, eventName) =>
    parseEventLogs({ abi: roomsAbi, eventName, logs: (await client.mined(sent)).logs })[0].args;
  const before = await wallet.getBalance({ address: player });
  const joined = await event(rooms.write.joinRoomWith([0n, "0x"], { value: 100n }), "MemberJoined");
  assert.equal(joined.player, player);
  assert.equal((await event(rooms.write.sendMessage([0n, [], "0x", []]), "MessageSent")).from, joined.member);
  assert.equal((await event(rooms.write.leaveRoom([0n]), "MemberLeft")).player, player);
  assert.equal(await wallet.getBalance({ address: player }), before + 60n);
  assert.equal(await wallet.getBalance({ address: arcade }), 40n);
  assert.equal(await wallet.getTransactionCount({ address: player }), 1);

  const states = async () => (await command("key", "list", player)).map(({ key, state }) => [key, state]);
  assert.deepEqual(await states(), [[key.address, "active"]]);
  await wallet.increaseTime({ seconds: 7200 });
  await wallet.mine({ blocks: 1 });
  assert.deepEqual(await states(), [[key.address, "expired"]]);
});
