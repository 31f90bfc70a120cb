// Spawns a player, takes a step and prints where it ends. Run it with `npm run play`.
import { connect } from "../generated/game.js";
import { Direction, Moves, Position } from "../generated/models.js";

const game = await connect();
const me = await game.signIn(); // on a dev chain, as dev account 1
const player = me.address;

// A call resolves once the game's copy of the world shows what it did.
await me.systems.actions.spawn();
await me.systems.actions.move([Direction.Right]);

const vec = game.get(Position, { player })?.vec;
const moves = game.get(Moves, { player });
console.log(`${player} is at ${vec?.x}, ${vec?.y} with ${moves?.remaining} moves left`);
game.close();
