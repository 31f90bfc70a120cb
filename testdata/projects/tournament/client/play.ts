import assert from "node:assert/strict";
import { contractAddress, deployment } from "../generated/deployments.js";
import { Entered, Won, type WonEvent } from "../generated/events.js";
import { Config, Move } from "../generated/models.js";
import { arenaAbi, goldAbi, lobbyAbi, systemAddress } from "../generated/systems.js";
import { connect, mined } from "./connect.js";

const client = connect(1);
const account = client.account.address;
const game = deployment(client.chain.id);
const { world } = game;
const lobby = { address: await systemAddress(client, world, "lobby"), abi: lobbyAbi } as const;
const arena = { address: await systemAddress(client, world, "arena"), abi: arenaAbi } as const;
const gold = { address: contractAddress(game, "gold"), abi: goldAbi } as const;

const { entry_fee: fee } = await Config.get(client, world);
await mined(client.writeContract({ ...lobby, functionName: "enter", value: fee }));
await mined(client.writeContract({ ...gold, functionName: "approve", args: [arena.address, 100n] }));
const fight = () => mined(client.writeContract({ ...arena, functionName: "fight", args: [Move.Paper] }));

const { logs } = await fight();
const won = Won.parse(world, logs).map(({ system, args }) => [system, args]);
assert.deepEqual(won, [[arena.address, { account, move: Move.Paper, prize: { trophy: 1n, title: "Champion" } }]]);
assert.deepEqual(Entered.parse(world, logs), []);
const entered = await Entered.list(client, world, { fromBlock: BigInt(game.firstBlock) });
assert.deepEqual(
  entered.map(({ args }) => args),
  [{ account, fee }],
);

// A watcher hears only of what follows its first poll, so fight until it has heard.
let heard: WonEvent | undefined;
const stop = Won.watch(client, world, ({ args }) => (heard = args));
while (!heard) {
  await mined(client.writeContract({ ...lobby, functionName: "enter", value: fee }));
  await mined(client.writeContract({ ...gold, functionName: "approve", args: [arena.address, 100n] }));
  await fight();
}
stop();
console.log(`${heard.account} is ${heard.prize.title}`);
