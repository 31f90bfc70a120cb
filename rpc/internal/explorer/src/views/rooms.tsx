// The world's rooms, and the form that creates one.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLive } from "../data/live";
import { countRooms, readRoom } from "../data/rooms";
import { invoke, type Outcome } from "../data/send";
import { type Contract, functionOf, type World } from "../data/world";
import { grouped, shortHex } from "../lib/format";
import { range } from "../lib/list";
import { href, numberIn } from "../lib/router";
import { useCaller } from "../ui/call";
import { Select } from "../ui/inputs";
import { Button, Card, Columns, Empty, Form, IdPager, idsBefore, Loaded, Table, View } from "../ui/layout";
import { Address } from "../ui/values";
import type { ViewProps } from "./props";
import { RoomView, Rules } from "./room";

const pageSize = 25;

function NewRoom({ world, rooms }: { world: World; rooms: Contract }): JSX.Element {
  const [rules, setRules] = useState("");
  const caller = useCaller();
  const options = world.systems
    .filter(({ abi }) => abi.length === 0 || abi.some((item) => item.name === "onMessage"))
    .map(({ address, name }): [string, string] => [address, name || shortHex(address)]);
  const create = (): Promise<Outcome> =>
    invoke(rooms.address, functionOf(rooms, rules ? "createRoomWithRules" : "createRoom"), rules ? [rules] : []);
  return (
    <Card title="New room">
      <Form class="pad" label="New room" onSubmit={() => caller.run(create)}>
        <p class="muted">Rules are a system that hears of each join and message, and may refuse it.</p>
        <div class="line">
          <Select label="Rules" value={rules} onChange={setRules} options={[["", "No rules"], ...options]} />
          <Button primary busy={caller.busy}>
            Create room
          </Button>
        </div>
        {caller.result}
      </Form>
    </Card>
  );
}

function RoomList({ world, rooms, query }: ViewProps & { rooms: Contract }): JSX.Element {
  const live = useLive(async () => {
    const total = await countRooms(rooms);
    const ids = idsBefore(numberIn(query, "before"), total, pageSize);
    return { total, ...ids, list: await Promise.all(range(ids.first, ids.end).map((id) => readRoom(world, id))) };
  }, [world, query]);
  return (
    <View title="Rooms" about="Players join a room and send each other messages (ERC-7566).">
      <Columns side={<NewRoom world={world} rooms={rooms} />}>
        <div class="card">
          <Loaded live={live}>
            {({ list, ...ids }) =>
              ids.total === 0 ? (
                <Empty title="No rooms yet" run="tatami room create">
                  Create one here, or from a terminal.
                </Empty>
              ) : (
                <>
                  <Table label="Rooms" head={["Room", "Members", "Messages", "Rules", "Creator"]}>
                    {list.toReversed().map((room) => (
                      <tr key={room.id}>
                        <td>
                          <a href={href("rooms", room.id)}>Room {room.id}</a>
                        </td>
                        <td class="mono">{grouped(room.members)}</td>
                        <td class="mono">{grouped(room.messages)}</td>
                        <td>
                          <Rules of={room} />
                        </td>
                        <td>
                          <Address of={room.creator} />
                        </td>
                      </tr>
                    ))}
                  </Table>
                  <IdPager {...ids} size={pageSize} noun="room" />
                </>
              )
            }
          </Loaded>
        </div>
      </Columns>
    </View>
  );
}

export function RoomsView(props: ViewProps): JSX.Element {
  const { rooms } = props.world;
  if (rooms) return props.id ? <RoomView {...props} rooms={rooms} /> : <RoomList {...props} rooms={rooms} />;
  return (
    <View title="Rooms">
      <Empty title="This world has no system named rooms" run="tatami migrate" />
    </View>
  );
}
