// Spawns a player, takes a step and prints where it ends. Run it with `npm run play`.
import { Direction, Moves, Position } from "../generated/models.js";
import { actionsAbi, systemAddress } from "../generated/systems.js";
import { connect, deployedWorld, mined } from "./connect.js";

const client = connect(1);
const player = client.account.address;
const world = deployedWorld();
const actions = { address: await systemAddress(client, world, "actions"), abi: actionsAbi } as const;

await mined(client.writeContract({ ...actions, functionName: "spawn" }));
await mined(client.writeContract({ ...actions, functionName: "move", args: [Direction.Right] }));

const { vec } = await Position.get(client, world, { player });
const { remaining } = await Moves.get(client, world, { player });
console.log(`${player} is at ${vec.x}, ${vec.y} with ${remaining} moves left`);
