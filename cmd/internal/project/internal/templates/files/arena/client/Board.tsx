import { useEffect } from "react";
import type { RecordOf } from "../generated/game.js";
import { Direction, Fighter, Match, Phase, Status } from "../generated/models.js";
import { useSession } from "./session.js";

// The same geometry as src/Board.sol, which decides whether a move is allowed.
const SIZE = 7;
const MATS = Array.from({ length: SIZE * SIZE }, (_, i) => ({ x: i % SIZE, y: Math.floor(i / SIZE) }));
const DIRECTIONS = [
  { direction: Direction.Up, word: "up", dx: 0, dy: -1, keys: ["ArrowUp", "KeyW"] },
  { direction: Direction.Right, word: "right", dx: 1, dy: 0, keys: ["ArrowRight", "KeyD"] },
  { direction: Direction.Down, word: "down", dx: 0, dy: 1, keys: ["ArrowDown", "KeyS"] },
  { direction: Direction.Left, word: "left", dx: -1, dy: 0, keys: ["ArrowLeft", "KeyA"] },
];

type Place = { x: number; y: number };
const bit = ({ x, y }: Place) => (x < 0 || x >= SIZE || y < 0 || y >= SIZE ? 0n : 1n << BigInt(y * SIZE + x));
const at = ({ x, y }: Place) => ({ translate: `${x * 100}% ${y * 100}%` });

type FighterRecord = RecordOf<typeof Fighter>;
type Props = { match: RecordOf<typeof Match>; fighters: readonly FighterRecord[]; self?: FighterRecord };

export function Board({ match, fighters, self }: Props) {
  const { me, busy, act } = useSession();
  const hasMat = (place: Place) => (match.mats & bit(place)) !== 0n;
  const moving = (fighter: FighterRecord) => match.phase === Phase.Fighting && fighter.seat === match.turn;
  const moves = self && moving(self) && !busy ? movesOf(self).filter(hasMat) : [];

  function play({ direction, leap, x, y }: (typeof moves)[number]) {
    if (!self) return;
    act(() =>
      me.systems.arena.move([match.room, direction, leap], {
        // The step shows at once, however slow the chain. What it does to the others comes with the block.
        optimistic(draft) {
          draft.set(Fighter, { ...self, x, y });
          draft.set(Match, { ...match, mats: match.mats & ~bit(self) });
        },
      }),
    );
  }

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const move = moves.find(({ keys, leap }) => keys.includes(event.code) && leap === event.shiftKey);
      if (!move || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      play(move);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const onFloor = match.phase === Phase.Waiting ? Status.Ready : Status.Standing;
  return (
    <div className={`board seat-${self?.seat}`}>
      {MATS.map((place) => (
        <div key={`${place.x} ${place.y}`} className={hasMat(place) ? "mat" : "mat fallen"} style={at(place)} />
      ))}
      {fighters.map((fighter) => (
        <div
          key={fighter.seat}
          className={`fighter seat-${fighter.seat} ${fighter.status === onFloor ? "" : "fallen"}`}
          style={at(fighter)}
          role="img"
          aria-label={`${fighter.name} at ${fighter.x}, ${fighter.y}`}
          aria-hidden={fighter.status !== onFloor}
          aria-current={moving(fighter)}
        >
          <i className="face" />
          {fighter === self && <b>you</b>}
        </div>
      ))}
      {moves.map((move) => {
        const label = `${move.leap ? "Leap" : "Step"} ${move.word}`;
        const shoves = fighters.some(({ x, y, status }) => status === Status.Standing && x === move.x && y === move.y);
        return (
          <button
            type="button"
            key={label}
            className={`${move.leap ? "leap" : "step"} ${shoves ? "shove" : ""}`}
            style={at(move)}
            aria-label={label}
            onClick={() => play(move)}
          />
        );
      })}
    </div>
  );
}

/** Where a fighter could go if no mat were missing. */
function movesOf({ x, y, leaps }: FighterRecord) {
  return (leaps > 0 ? [1, 2] : [1]).flatMap((reach) =>
    DIRECTIONS.map((way) => ({ ...way, leap: reach === 2, x: x + way.dx * reach, y: y + way.dy * reach })),
  );
}
