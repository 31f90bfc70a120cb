import type { RecordOf } from "../generated/game.js";
import { Config, Fighter, Match, Owed, Phase } from "../generated/models.js";
import { useList, useRecord } from "../generated/react.js";
import { ether, join, useSession } from "./session.js";

export function Lobby({ typed, rename }: { typed: string; rename: (name: string) => void }) {
  const session = useSession();
  const { game, me, name, busy, act } = session;
  const fee = useRecord(game, Config)?.fee ?? 0n;
  const owed = useRecord(game, Owed, { player: me.address });
  const matches = useList(game, Match);

  return (
    <main className="lobby">
      <section>
        <div className="faces">
          {[0, 1, 2, 3].map((seat) => (
            <i key={seat} className={`face seat-${seat}`} />
          ))}
        </div>
        <h1>Be the last one on the mat.</h1>
        <ul className="rules">
          <li>Take turns to step. The mat that you leave falls away.</li>
          <li>Land on a rival to shove them, into a hole if you can.</li>
          <li>Twice a match you can leap two mats.</li>
          <li>With nowhere to go, you are out.</li>
          <li>The winner takes every entry fee.</li>
        </ul>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            act(async () => join(session, await me.rooms.create("arena"), fee));
          }}
        >
          <label>
            Your name
            <input value={typed} placeholder={name} maxLength={16} onChange={(event) => rename(event.target.value)} />
          </label>
          <button type="submit" disabled={busy}>
            Open a room · {ether(fee)}
          </button>
        </form>
        {owed && (
          <button type="button" disabled={busy} onClick={() => act(() => me.systems.arena.collect([me.address]))}>
            Collect {ether(owed.amount)}
          </button>
        )}
      </section>

      <section className="card">
        <h2>Rooms</h2>
        {matches.length === 0 && <p>No room is open. Open one, then join it from a second tab.</p>}
        <ul className="rows">
          {matches.toReversed().map((match) => (
            <RoomRow key={match.room} match={match} />
          ))}
        </ul>
      </section>
    </main>
  );
}

function RoomRow({ match: { room, phase, fee } }: { match: RecordOf<typeof Match> }) {
  const session = useSession();
  const fighters = useList(session.game, Fighter, { room });
  const seated = fighters.some(({ player }) => player === session.me.address);

  return (
    <li aria-label={`Room ${room}`}>
      <div>
        <strong>Room {room}</strong>
        <p>
          {phase === Phase.Fighting ? "Fighting" : `${fighters.length} of 4`} · {ether(fee)}
        </p>
        <div className="names">
          {fighters.map(({ seat, name }) => (
            <bdi key={seat} className={`seat-${seat}`}>
              {name}
            </bdi>
          ))}
        </div>
      </div>
      {seated || phase === Phase.Fighting || fighters.length === 4 ? (
        <a href={`#${room}`}>{seated ? "Return" : "Watch"}</a>
      ) : (
        <button type="button" disabled={session.busy} onClick={() => session.act(() => join(session, room, fee))}>
          Join
        </button>
      )}
    </li>
  );
}
