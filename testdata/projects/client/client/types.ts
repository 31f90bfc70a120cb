// Never run. It compiles only while the library's types take what is right and refuse what is wrong.
import type { Address } from "viem";
import { Paid } from "../generated/events.js";
import type { Game, Player } from "../generated/game.js";
import { Bag, Config, Direction, Frozen, Moves, Position, Unit } from "../generated/models.js";
import { useList, useQuery, useRecord } from "../generated/react.js";
import { RoomSeat } from "../generated/rooms.js";
import { worldAbi } from "../generated/systems.js";

export async function check(game: Game, me: Player, player: Address) {
  game.get(Bag, { player })?.items[0]?.id satisfies bigint | undefined;
  game.get(Config)?.opened satisfies number | undefined;
  game.list(RoomSeat, { room: 0 })[0]?.player satisfies Address | undefined;
  game.query([Position, Moves], { keys: { player }, without: [Frozen] })[0]?.Moves.remaining satisfies
    | number
    | undefined;
  game.sync([Unit, RoomSeat], { room: 1 });
  game.onEvent(Paid, ({ args }) => args.amount satisfies bigint);
  (await game.read.shop.share([2n])) satisfies bigint;
  (await game.read.shop.FEE()) satisfies bigint;
  await me.systems.shop.pay({ value: 1n });
  await me.systems.actions.move([Direction.Up], { optimistic: (draft) => draft.set(Frozen, { player }) });
  await me.rooms.send(await me.rooms.create("shop"), { types: ["uint8", "string[]"], values: [1, ["a"]] });
  await me.write({ address: game.world, abi: worldAbi, functionName: "revokePlayKey", args: [player] });

  // @ts-expect-error: the key is missing
  game.get(Bag);
  // @ts-expect-error: no such field
  game.get(Bag, { player })?.gold;
  // @ts-expect-error: a field is no key
  game.list(Moves, { remaining: 1 });
  // @ts-expect-error: not a key of both
  game.sync([Unit, RoomSeat], { player });
  // @ts-expect-error: not in the query
  game.query([Position])[0]?.Moves;
  // @ts-expect-error: the argument is missing
  me.systems.actions.move();
  // @ts-expect-error: a view is not sent
  me.systems.shop.share([1n]);
  // @ts-expect-error: no such system
  me.rooms.create("duel");
  // @ts-expect-error: the value does not fit its type
  me.rooms.send(0, { types: ["uint256"], values: ["1"] });
  // @ts-expect-error: a field is missing
  me.systems.actions.spawn({ optimistic: (draft) => draft.set(Position, { player }) });
}

export function useCheck(game: Game) {
  useRecord(game, Config)?.opened satisfies number | undefined;
  useList(game, Unit, { room: 1 })[0]?.cell.x satisfies number | undefined;
  useQuery(game, [Position, Moves])[0]?.Position.vec.x satisfies number | undefined;
}
