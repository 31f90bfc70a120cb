// A room's life on anvil, where the twins' bytecode runs and a stranger's node estimates the gas.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { encodeAbiParameters, parseAbi, parseEther } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, startTatami, tatami } from "../harness/devnet.mjs";
import { docsBlocks } from "../harness/docs.mjs";
import { initProject } from "../harness/project.mjs";
import { deployUmpire, moods } from "../harness/umpire.mjs";
import { connect } from "../harness/viem.mjs";

let anvil;
let game;
let world;
let umpire;

before(async () => {
  [anvil, game] = await Promise.all([startAnvil(), initProject("stakes")]);
  game.url = anvil.url;
  const config = '[world]\nname = "stakes"\nrooms = true\n[systems.last]\nsource = "src/LastOneIn.sol"\n';
  writeFileSync(join(game.dir, "tatami.toml"), config);
  const header = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.24;\n";
  writeFileSync(join(game.dir, "src/LastOneIn.sol"), header + docsBlocks("rooms.md", "solidity")[0]);
  await game.tatami("migrate");
  world = (await game.json("execute", "world", "setMetadataUri", `0x${"0".repeat(64)}`, "stakes")).events[0].address;
  umpire = await deployUmpire(connect(anvil), world);
});
after(() => anvil?.stop());

const balance = (address) => connect(anvil).getBalance({ address });
const addressOf = (system) => game.json("call", "world", "systemAddress", system);

test("a play key joins the manual's game with a fee, plays and leaves, all as its player", async () => {
  const [player, rival] = [devAccount(1).address, devAccount(2).address];
  const { privateKey } = await game.json("key", "grant", "rooms", "--fund", "1ether", "--dev-account", "1");
  const asKey = (...args) => game.json("room", ...args, "--private-key", privateKey);
  const { room } = await asKey("create", "--rules", "last");

  await assert.rejects(asKey("join", room), { stderr: /WrongFee\(fee: 10000000000000000, paid: 0\)/ });
  await asKey("join", room, "--value", "0.01ether");
  await game.json("room", "join", room, "--value", "0.01ether", "--dev-account", "2");
  const { events } = await asKey("send", room, "string:hello");
  assert.deepEqual([events.at(-1).args.from, events.at(-1).args.to], ["0", ["1"]]);
  const [listed] = await game.json("room", "list", "--rules", "last");
  assert.deepEqual([listed.creator, listed.present], [player, 2]);

  await asKey("leave", room);
  const members = await game.json("room", "members", room);
  assert.deepEqual(
    members.map(({ player, present }) => [player, present]),
    [
      [player, false],
      [rival, true],
    ],
  );
  assert.deepEqual(await game.json("room", "list", "--rules", "last"), []);
  assert.equal(await game.json("call", "last", "winnings", rival), String(parseEther("0.02")));
  assert.equal(await balance(await addressOf("last")), parseEther("0.02"));
  await game.json("execute", "last", "claim", "--dev-account", "2");
  assert.deepEqual([await balance(await addressOf("last")), await balance(await addressOf("rooms"))], [0n, 0n]);
});

test("the commands give the rules data, and say when their hook fails", async () => {
  const { room } = await game.json("room", "create", "--rules", "umpire");
  const { events } = await game.json("room", "join", room, "--data", 'uint8:2,string:"red, team"', "--value", "7");
  const data = encodeAbiParameters([{ type: "uint8" }, { type: "string" }], [2, "red, team"]);
  assert.ok(events.at(-1).args.data.includes(data.slice(2)));
  await game.json("room", "send", room, "--data", "0xc0ffee", "--value", "3");
  assert.equal(await balance(umpire.address), 10n);

  await connect(anvil).mined(umpire.write.configure([0n, moods.failing, false]));
  assert.match(
    await game.tatami("room", "leave", room),
    /^left room \d+\nThe room's rules failed to hear of it: a bug$/m,
  );
  await connect(anvil).mined(umpire.write.configure([0n, moods.calm, false]));
  assert.equal((await game.json("room", "leave", room)).hookFailure, undefined);
  assert.equal(await balance(umpire.address), 0n);
});

test("a node's estimate lets a member out of faulty rules, and does not starve sound ones", async (t) => {
  const abi = parseAbi(["function leaveRoom(uint256)"]);
  const own = await startTatami();
  t.after(() => own.stop());
  const info = await own.rpc("tatami_info");
  const chains = [
    [anvil, world, await addressOf("rooms"), umpire],
    [own, info.world, info.rooms, await deployUmpire(connect(own), info.world)],
  ];
  for (const [node, world, address, rules] of chains) {
    const client = connect(node);
    const command = async (...args) =>
      JSON.parse(await tatami([...args, "--json", "--rpc-url", node.url, "--world", world]));
    for (const mood of ["hungry", "failing", "burning"]) {
      const { room } = await command("room", "create", "--rules", "umpire");
      await command("room", "join", room);
      await client.mined(rules.write.configure([0n, moods[mood], false]));
      const call = { address, abi, functionName: "leaveRoom", args: [BigInt(room)] };
      await client.mined(client.writeContract({ ...call, gas: await client.estimateContractGas(call) }));
      const { joined, departure } = await command("model", "get", "RoomSeat", room, devAccount(0).address);
      assert.deepEqual(
        { mood, joined, departure },
        { mood, joined: false, departure: mood === "hungry" ? "Left" : "Pending" },
      );
    }
  }
});
