// Plays one duel between two dev accounts. Run it with `npm run play`.
import { encodeAbiParameters, parseEventLogs } from "viem";
import { Action, Fighter, Match, Phase } from "../generated/models.js";
import { roomsAbi, systemAddress } from "../generated/systems.js";
import { connect, deployedWorld, mined } from "./connect.js";

const uint8 = 33; // as ERC-7566 numbers the types
const players = [connect(1), connect(2)];
const [host] = players;
const world = deployedWorld();
const rooms = { address: await systemAddress(host, world, "rooms"), abi: roomsAbi } as const;

const rules = await systemAddress(host, world, "duel");
const { logs } = await mined(host.writeContract({ ...rooms, functionName: "createRoomWithRules", args: [rules] }));
const id = parseEventLogs({ abi: roomsAbi, eventName: "RoomCreated", logs })[0].args.room;
const room = Number(id);
for (const player of players) await mined(player.writeContract({ ...rooms, functionName: "joinRoom", args: [id] }));

let match = await Match.get(host, world, { room });
while (match.phase === Phase.Fighting) {
  const { turn } = match;
  const { health } = await Fighter.get(host, world, { room, member: turn });
  const action = turn === 1 && health <= 30 ? Action.Heal : Action.Attack;
  console.log(`player ${turn} has ${health} health, and ${action === Action.Heal ? "heals" : "attacks"}`);

  const args = [id, [BigInt(1 - turn)], encodeAbiParameters([{ type: "uint8" }], [action]), [uint8]] as const;
  await mined(players[turn].writeContract({ ...rooms, functionName: "sendMessage", args }));
  match = await Match.get(host, world, { room });
}
console.log(`${match.winner} wins`);
