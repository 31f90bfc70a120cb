// A page on the hooks, which notes when each component is drawn. Tests and the benchmark drive it through `window`.
import { StrictMode, useLayoutEffect } from "react";
import { createRoot } from "react-dom/client";
import type { Address } from "viem";
import { connect, findWallets, type Game } from "../generated/game.js";
import * as models from "../generated/models.js";
import { useList, useQuery, useRecord, useStatus, useSync } from "../generated/react.js";
import { RoomSeat } from "../generated/rooms.js";

const drawn: { id: string; text: string; at: number }[] = [];
const now = () => performance.timeOrigin + performance.now();

function Line({ id, text }: { id: string; text: string }) {
  useLayoutEffect(() => void drawn.push({ id, text, at: now() }));
  return <p id={id}>{text}</p>;
}

function Place({ game, id, player }: { game: Game; id: string; player?: Address }) {
  return <Line id={id} text={String(useRecord(game, models.Position, player && { player })?.vec.x)} />;
}

function Free({ game }: { game: Game }) {
  return <Line id="free" text={String(useQuery(game, [models.Position], { without: [models.Frozen] }).length)} />;
}

function Seats({ game, room }: { game: Game; room: number }) {
  const loaded = useSync(game, [RoomSeat], { room });
  const seats = useList(game, RoomSeat, { room });
  return <Line id="seats" text={loaded ? `${seats.length} in ${room}` : "loading"} />;
}

function State({ game }: { game: Game }) {
  return <Line id="state" text={useStatus(game).state} />;
}

const root = createRoot(document.body.appendChild(document.createElement("main")));

function show(game: Game, players: Address[], room: number) {
  root.render(
    <StrictMode>
      {players.map((player, i) => (
        <Place key={player} game={game} id={`player${i}`} player={player} />
      ))}
      <Place game={game} id="nobody" />
      <Free game={game} />
      <Seats game={game} room={room} />
      <State game={game} />
    </StrictMode>,
  );
}

Object.assign(window, { ...models, RoomSeat, connect, findWallets, drawn, now, show });
