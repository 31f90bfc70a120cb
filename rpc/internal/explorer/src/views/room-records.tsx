// What a game keeps about one room.
import type { JSX } from "preact";
import { useLive } from "../data/live";
import { readRows } from "../data/records";
import type { Model } from "../data/schema";
import { splitModels, type World } from "../data/world";
import { counted } from "../lib/format";
import { href } from "../lib/router";
import { Card, Problem } from "../ui/layout";
import { RecordTable } from "../ui/records";

/** Each table costs a query after every block. */
const mostTables = 4;
const mostRows = 8;

const isKeyedByRoom = ({ keys }: Model): boolean =>
  keys.some(({ name, type, variants }) => name === "room" && type.startsWith("uint") && !variants);

function RoomTable({ world, model, room }: { world: World; model: Model; room: number }): JSX.Element | null {
  const where = [{ field: "room", op: "EQ", value: room }];
  const { data, error } = useLive(() => readRows(world.address, model.name, { first: mostRows }, where), [world, room]);
  if (!data?.total) return <Problem>{error}</Problem>;
  const link = `${href("models", model.name)}?where=room:EQ:${room}`;
  return (
    <Card title={model.name} note={<a href={link}>{counted(data.total, "record")}</a>}>
      <RecordTable model={model} rows={data.nodes} sortLink={(field) => `${link}&sort=${field}`} />
    </Card>
  );
}

/** The room's records in those of the game's models that have a key named `room`. They need the index. */
export function RoomRecords({ world, room }: { world: World; room: number }): JSX.Element {
  const models = world.all.length > 0 ? splitModels(world).game.filter(isKeyedByRoom) : [];
  return (
    <>
      {models.slice(0, mostTables).map((model) => (
        <RoomTable key={model.name} world={world} model={model} room={room} />
      ))}
    </>
  );
}
