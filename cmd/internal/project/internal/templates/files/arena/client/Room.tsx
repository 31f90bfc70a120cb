import { useEffect, useState } from "react";
import { zeroAddress } from "viem";
import type { Game } from "../generated/game.js";
import { Fighter, Match, Phase, Status } from "../generated/models.js";
import { useList, useRecord } from "../generated/react.js";
import { Board } from "./Board.js";
import { ether, join, shorten, useSession } from "./session.js";

const STATUSES: Partial<Record<Status, string>> = {
  [Status.Resting]: "Sitting out",
  [Status.Ready]: "Ready",
  [Status.Shoved]: "Shoved off",
  [Status.Trapped]: "Trapped",
  [Status.TimedOut]: "Out of time",
};

export function Room({ room }: { room: number }) {
  const session = useSession();
  const { game, me, busy, act } = session;
  const match = useRecord(game, Match, { room });
  const fighters = useList(game, Fighter, { room });
  const now = useChainTime(game, match?.phase === Phase.Fighting);
  if (!match) {
    return (
      <main className="card notice">
        <h1>Room {room} is not open</h1>
        <a href="#lobby">Back to the lobby</a>
      </main>
    );
  }

  const fighting = match.phase === Phase.Fighting;
  const self = fighters.find(({ player }) => player === me.address);
  const mover = fighting ? fighters.find(({ seat }) => seat === match.turn) : undefined;
  const ready = fighters.filter(({ status }) => status === Status.Ready);
  const paid = self?.status === Status.Ready;
  const secondsLeft = now && match.deadline - now;
  const winner = fighters.find(({ player }) => player === match.winner)?.name ?? shorten(match.winner);
  const standing = fighting && self?.status === Status.Standing;
  const leaving = standing ? "Give up and leave" : paid ? "Leave with your fee" : "Leave";

  function headline() {
    if (mover) return mover === self ? "Your move" : [<bdi key="name">{mover.name}</bdi>, " to move"];
    if (paid || match?.winner === zeroAddress) return ready.length < 2 ? "Waiting for a rival" : "Ready to start";
    const prize = ether(match?.prize ?? 0n);
    return match?.winner === me.address ? `You won ${prize}` : [<bdi key="name">{winner}</bdi>, ` won ${prize}`];
  }

  const button = (label: string, action: () => Promise<unknown>, className?: string) => (
    <button type="button" className={className} disabled={busy} onClick={() => act(action)}>
      {label}
    </button>
  );

  async function leave() {
    await me.rooms.leave(room);
    location.hash = "lobby";
  }

  return (
    <main className="room">
      <div className="headline">
        <h1 aria-live="polite">{headline()}</h1>
        {fighting && secondsLeft !== undefined && (
          <span role="timer" className={secondsLeft < 10 ? "late" : ""}>
            {Math.max(secondsLeft, 0)} s
          </span>
        )}
      </div>

      <Board match={match} fighters={fighters} self={self} />

      <aside className="card">
        <h2>
          Room {room}{" "}
          <small>Prize {ether(match.phase === Phase.Waiting ? match.fee * BigInt(ready.length) : match.prize)}</small>
        </h2>

        {!fighting &&
          !self &&
          fighters.length < 4 &&
          button(`Join · ${ether(match.fee)}`, () => join(session, room, match.fee))}
        {paid && ready.length > 1 && button(`Start with ${ready.length} players`, () => me.systems.arena.start([room]))}
        {paid && fighters.length < 2 && <p>Send someone this page's address, or open it in a second tab.</p>}
        {!fighting &&
          self &&
          !paid &&
          button(`Rematch · ${ether(match.fee)}`, () => me.systems.arena.rematch([room], { value: match.fee }))}
        {fighting &&
          mover !== self &&
          (secondsLeft ?? 0) < 0 &&
          button("Call time", () => me.systems.arena.timeOut([room]))}

        <ul className="rows" aria-label="Players">
          {fighters.map((fighter) => (
            <li key={fighter.seat} className={`seat-${fighter.seat}`} aria-current={fighter === mover}>
              <i className="face" />
              <div>
                <bdi>{fighter.name}</bdi> {fighter === self && <small>you</small>}
                <p>{STATUSES[fighter.status] ?? (fighting ? `Leaps: ${fighter.leaps}` : "Winner")}</p>
              </div>
              {fighter.wins > 0 && <span title="Wins">★ {fighter.wins}</span>}
            </li>
          ))}
        </ul>

        {self ? button(leaving, leave, "quiet") : <a href="#lobby">Back to the lobby</a>}
        {standing && <p>Tap a dot to step or a ring to leap. Or use the arrow keys, with Shift to leap.</p>}
      </aside>
    </main>
  );
}

/** The time of the next block, in seconds. That of the last one will not do: an idle devnet mines none. */
function useChainTime(game: Game, wanted: boolean) {
  const [now, setNow] = useState<number>();
  useEffect(() => {
    if (!wanted) return setNow(undefined);
    const tick = () =>
      game.client.getBlock({ blockTag: "pending" }).then(
        ({ timestamp }) => setNow(Number(timestamp)),
        () => setNow(undefined),
      );
    const timer = setInterval(tick, 1000);
    tick();
    return () => clearInterval(timer);
  }, [game, wanted]);
  return now;
}
