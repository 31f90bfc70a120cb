// A room: its members, and its messages as a timeline.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { zeroAddress } from "viem";
import { useLive } from "../data/live";
import {
  countRooms,
  type Message,
  type Room,
  readMembers,
  readMessages,
  readRoom,
  readSeat,
  type Seat,
} from "../data/rooms";
import { useSender } from "../data/send";
import type { Contract, World } from "../data/world";
import { counted, grouped, secondsOf } from "../lib/format";
import { href, numberIn } from "../lib/router";
import { Effects } from "../ui/changes";
import { Card, Columns, Empty, Facts, IdPager, idsBefore, Loaded, Problem, Table, View } from "../ui/layout";
import { Address, Remote, Stamp, Text, ValueView } from "../ui/values";
import type { ViewProps } from "./props";
import { Composer, Ending, Join, NoSender } from "./room-forms";
import { RoomRecords } from "./room-records";

const pageSize = 30;
const mostEffects = 6;

export function Rules({ of }: { of: Room }): JSX.Element {
  return of.rules === zeroAddress ? <span class="muted">None</span> : <Address of={of.rules} />;
}

export function State({ of }: { of: Room }): JSX.Element {
  return of.closed ? <span class="tag warn">closed</span> : <span class="tag good">open</span>;
}

/** The members who are there, and how many have left. */
export function headcount({ members, present }: Room): string {
  return present < members ? `${grouped(present)} here · ${grouped(members - present)} left` : grouped(present);
}

function Timeline({ world, messages, me }: { world: World; messages: Message[]; me?: number }): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) list.current?.scrollTo(0, list.current.scrollHeight);
  }, [messages.at(-1)?.id]);
  const track = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    atEnd.current = box.scrollTop + box.clientHeight > box.scrollHeight - 40;
  };
  return (
    <ol class="timeline" aria-label="Messages" ref={list} onScroll={track}>
      {messages.map(({ id, from, sender, to, data, fields, row, effects }) => (
        <li key={id} class={from === me ? "mine" : undefined}>
          <div class="row">
            <Address of={sender} />
            <span class="muted">
              #{id} · member {from} to {to.length === 0 ? "no one" : <Text of={to.join(", ")} length={40} />}
            </span>
            {row && <Stamp seconds={secondsOf(row.updatedAt)} hash={row.transactionHash} />}
            <Remote block={row?.blockNumber} />
          </div>
          <div class="bubble">
            {fields?.map((field, i) => (
              <p key={i}>
                <ValueView {...field} /> {field.param.type !== "string" && <span class="type">{field.param.type}</span>}
              </p>
            ))}
            {fields?.length === 0 && <p class="muted">Empty</p>}
            {!fields && (
              <p>
                <ValueView param={{ name: "", type: "bytes" }} value={data} />{" "}
                <span class="tag warn">does not fit its types</span>
              </p>
            )}
          </div>
          {effects && row?.transactionHash && (
            <Effects
              world={world}
              changes={effects.changes.slice(0, mostEffects)}
              more={Math.max(effects.changes.length - mostEffects, 0) + effects.unread}
              hash={row.transactionHash}
            />
          )}
        </li>
      ))}
    </ol>
  );
}

function MemberList({ rooms, room }: { rooms: Contract; room: Room }): JSX.Element {
  const [limit, setLimit] = useState(20);
  const count = Math.min(limit, room.members);
  const live = useLive(() => readMembers(rooms, room.id, count), [count]);
  if (count === 0) return <p class="empty">No one has joined.</p>;
  return (
    <>
      <Problem>{live.error}</Problem>
      <Table label="Members" head={["Id", "Player", "Last active"]}>
        {live.data?.map(({ id, player, present, lastActive }) => (
          <tr key={id}>
            <td class="mono">{id}</td>
            <td>
              <Address of={player} /> {!present && <span class="tag">left</span>}
            </td>
            <td>
              <Stamp seconds={Number(lastActive)} />
            </td>
          </tr>
        ))}
      </Table>
      {room.members > count && (
        <button type="button" class="more" onClick={() => setLimit(2 * limit)}>
          {grouped(room.members - count)} more
        </button>
      )}
    </>
  );
}

/** The one form that can work for the chosen account, or else why there is none. */
function Footer({ rooms, room, seat }: { rooms: Contract; room: Room; seat?: Seat }): JSX.Element {
  const note = (text: string): JSX.Element => <p class="pad composer muted">{text}</p>;
  if (room.closed) return note("This room is closed: nobody can join it or send to it.");
  if (!seat) return <NoSender to="join" />;
  if (seat.state === "barred") return note("This account is a play key that has ended, or was not granted Rooms.");
  if (seat.state === "pending")
    return note("The rules failed as this player left. To join again, first finish leaving.");
  if (seat.state === "member") return <Composer rooms={rooms} room={room} me={seat.member} />;
  return <Join key={seat.player} rooms={rooms} room={room} seat={seat} />;
}

export function RoomView({ world, rooms, id, query }: ViewProps & { rooms: Contract }): JSX.Element {
  const sender = useSender();
  const live = useLive(async () => {
    if (!/^\d+$/.test(id) || Number(id) >= (await countRooms(rooms))) return null;
    const room = await readRoom(world, Number(id));
    const ids = idsBefore(numberIn(query, "before"), room.messages, pageSize);
    const [seat, messages] = await Promise.all([
      sender && readSeat(world, rooms, room, sender),
      readMessages(world, rooms, room, ids.first, ids.end),
    ]);
    return { room, seat, ids, messages };
  }, [world, query, sender]);
  return (
    <View
      title={`Room ${id}`}
      kind={<a href={href("rooms")}>Rooms</a>}
      about={live.data && <State of={live.data.room} />}
    >
      <Loaded live={live}>
        {(data) => {
          if (!data) return <Empty title="There is no such room" run="tatami room create" />;
          const { room, seat, ids, messages } = data;
          const side = (
            <>
              <Card title="Members" note={headcount(room)}>
                <MemberList rooms={rooms} room={room} />
              </Card>
              <Card title="About">
                <Facts
                  of={{
                    Creator: <Address of={room.creator} />,
                    Rules: <Rules of={room} />,
                  }}
                />
                {seat && <Ending key={seat.player} rooms={rooms} room={room} seat={seat} />}
              </Card>
            </>
          );
          return (
            <Columns side={side}>
              <Card title="Timeline" note={counted(room.messages, "message")}>
                {room.messages > messages.length && (
                  <IdPager {...ids} total={room.messages} size={pageSize} noun="message" />
                )}
                {room.messages > 0 ? (
                  <Timeline world={world} messages={messages} me={seat?.member} />
                ) : (
                  <Empty title={room.closed ? "No messages" : "No messages yet"}>
                    {!room.closed && "Join, then send the first."}
                  </Empty>
                )}
                <Footer rooms={rooms} room={room} seat={seat} />
              </Card>
              <RoomRecords world={world} room={Number(id)} />
            </Columns>
          );
        }}
      </Loaded>
    </View>
  );
}
