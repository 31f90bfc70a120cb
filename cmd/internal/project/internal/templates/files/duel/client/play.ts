// Plays one duel between two dev accounts. Run it with `npm run play`.
import { connect } from "../generated/game.js";
import { Action, Fighter, Match, Phase } from "../generated/models.js";

const game = await connect();
const players = [await game.signIn({ devAccount: 1 }), await game.signIn({ devAccount: 2 })];

const room = await players[0].rooms.create("duel");
for (const player of players) await player.rooms.join(room);

let match = game.get(Match, { room });
while (match?.phase === Phase.Fighting) {
  const { turn } = match;
  const { health } = game.list(Fighter, { room })[turn];
  const action = turn === 1 && health <= 30 ? Action.Heal : Action.Attack;
  console.log(`player ${turn} has ${health} health, and ${action === Action.Heal ? "heals" : "attacks"}`);

  // A call resolves once the game's copy of the world shows what it did.
  await players[turn].rooms.send(room, { to: [1 - turn], types: ["uint8"], values: [action] });
  match = game.get(Match, { room });
}
console.log(`${match?.winner} wins`);
game.close();
