// The world's rooms, and the form that creates one.
import type { JSX } from "preact";
import { useLive } from "../data/live";
import { countRooms, isVersion1, type Room, readOpenRooms, readRoom } from "../data/rooms";
import { invoke, type Outcome, useSender } from "../data/send";
import { type Contract, functionOf, type World } from "../data/world";
import { useDraft } from "../lib/draft";
import { grouped, shortHex } from "../lib/format";
import { range } from "../lib/list";
import { href, numberIn } from "../lib/router";
import { useCaller } from "../ui/call";
import { Select } from "../ui/inputs";
import { Button, Card, Columns, Empty, Form, IdPager, idsBefore, Loaded, Pager, Table, Tabs, View } from "../ui/layout";
import { Address } from "../ui/values";
import type { ViewProps } from "./props";
import { headcount, RoomView, Rules, State } from "./room";
import { NoSender } from "./room-forms";

const pageSize = 25;

function NewRoom({ world, rooms }: { world: World; rooms: Contract }): JSX.Element {
  const [rules, setRules] = useDraft("rules of a new room", "");
  const sender = useSender();
  const caller = useCaller();
  const options = world.systems
    .filter(({ abi }) => abi.length === 0 || abi.some((item) => item.name === "onMessage"))
    .map(({ address, name }): [string, string] => [address, name || shortHex(address)]);
  const create = (): Promise<Outcome> =>
    invoke(rooms.address, functionOf(rooms, rules ? "createRoomWithRules" : "createRoom"), rules ? [rules] : []);
  if (!sender)
    return (
      <Card title="New room">
        <NoSender to="create a room" />
      </Card>
    );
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

function RoomTable({ list }: { list: Room[] }): JSX.Element {
  return (
    <Table class="flowing" label="Rooms" head={["Room", "State", "Members", "Messages", "Rules", "Creator"]}>
      {list.map((room) => (
        <tr key={room.id}>
          <td>
            <a href={href("rooms", room.id)}>Room {room.id}</a>
          </td>
          <td>
            <State of={room} />
          </td>
          <td data-label="Members">{headcount(room)}</td>
          <td data-label="Messages">{grouped(room.messages)}</td>
          <td data-label="Rules">
            <Rules of={room} />
          </td>
          <td data-label="Creator">
            <Address of={room.creator} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function AllRooms({ world, rooms, query }: ViewProps & { rooms: Contract }): JSX.Element {
  const live = useLive(async () => {
    const total = await countRooms(rooms);
    const ids = idsBefore(numberIn(query, "before"), total, pageSize);
    return { total, ...ids, list: await Promise.all(range(ids.first, ids.end).map((id) => readRoom(world, id))) };
  }, [world, query]);
  return (
    <Loaded live={live}>
      {({ list, ...ids }) =>
        ids.total === 0 ? (
          <Empty title="No rooms yet" run="tatami room create">
            A room is where players meet. A terminal can create one too.
          </Empty>
        ) : (
          <>
            <RoomTable list={list.toReversed()} />
            <IdPager {...ids} size={pageSize} noun="room" />
          </>
        )
      }
    </Loaded>
  );
}

const openLink = (start: number): string => `${href("rooms")}?open=${start}`;

function OpenRooms({ rooms, start }: { rooms: Contract; start: number }): JSX.Element {
  const live = useLive(() => readOpenRooms(rooms, start, pageSize), [rooms, start]);
  return (
    <Loaded live={live}>
      {([list, next]) => (
        <>
          {list.length > 0 ? <RoomTable list={list} /> : <Empty title="No open rooms" run="tatami room create" />}
          <Pager links={{ First: start > 0 && openLink(0), Next: next > 0 && openLink(next) }}>Oldest first</Pager>
        </>
      )}
    </Loaded>
  );
}

function RoomList(props: ViewProps & { rooms: Contract }): JSX.Element {
  const { world, rooms, query } = props;
  const start = isVersion1(rooms) ? undefined : numberIn(query, "open");
  return (
    <View title="Rooms" about="Players join a room and send each other messages (ERC-7566).">
      {!isVersion1(rooms) && (
        <Tabs links={{ All: href("rooms"), Open: openLink(0) }} current={start === undefined ? "All" : "Open"} />
      )}
      <Columns side={<NewRoom world={world} rooms={rooms} />}>
        <div class="card">
          {start === undefined ? <AllRooms {...props} /> : <OpenRooms rooms={rooms} start={start} />}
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
