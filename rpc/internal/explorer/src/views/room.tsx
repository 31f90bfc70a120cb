// A room: its members, and its messages as a timeline.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { zeroAddress } from "viem";
import { useLive } from "../data/live";
import { nameOf } from "../data/names";
import {
  countRooms,
  isVersion1,
  type Message,
  memberIdOf,
  type Room,
  readMembers,
  readMessages,
  readRoom,
} from "../data/rooms";
import { useSender } from "../data/send";
import { type Contract, sameAddress } from "../data/world";
import { counted, grouped, secondsOf, shortHex } from "../lib/format";
import { href, numberIn } from "../lib/router";
import { Card, Columns, Empty, Facts, IdPager, idsBefore, Loaded, Table, View } from "../ui/layout";
import { Address, Stamp, Text, ValueView } from "../ui/values";
import type { ViewProps } from "./props";
import { Composer, Ending, Join } from "./room-forms";

const pageSize = 30;

export function Rules({ of }: { of: Room }): JSX.Element {
  return of.rules === zeroAddress ? <span class="muted">None</span> : <Address of={of.rules} />;
}

export function State({ of }: { of: Room }): JSX.Element {
  return of.closed ? <span class="tag">closed</span> : <span class="tag good">open</span>;
}

/** The members who are there, and how many have left. */
export function headcount({ members, present }: Room): string {
  return grouped(present) + (present < members ? ` · ${grouped(members - present)} left` : "");
}

function Timeline({ messages, me }: { messages: Message[]; me?: number }): JSX.Element {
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
      {messages.map(({ id, from, sender, to, data, fields, row }) => (
        <li key={id} class={from === me ? "mine" : undefined}>
          <div class="row">
            <Address of={sender} />
            <span class="muted">
              #{id} · member {from} to {to.length === 0 ? "no one" : <Text of={to.join(", ")} length={40} />}
            </span>
            {row && <Stamp seconds={secondsOf(row.updatedAt)} hash={row.transactionHash} />}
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

export function RoomView({ world, rooms, id, query }: ViewProps & { rooms: Contract }): JSX.Element {
  const sender = useSender();
  const live = useLive(async () => {
    if (!/^\d+$/.test(id) || Number(id) >= (await countRooms(rooms))) return null;
    const [room, me] = await Promise.all([readRoom(world, Number(id)), memberIdOf(rooms, Number(id), sender)]);
    const ids = idsBefore(numberIn(query, "before"), room.messages, pageSize);
    return { room, me, ids, messages: await readMessages(world, rooms, room.id, ids.first, ids.end) };
  }, [world, query, sender]);
  const who = sender ? (nameOf(sender) ?? shortHex(sender)) : "this page";
  return (
    <View title={`Room ${id}`} kind={<a href={href("rooms")}>Rooms</a>}>
      <Loaded live={live}>
        {(data) => {
          if (!data) return <Empty title="There is no such room" run="tatami room create" />;
          const { room, me, ids, messages } = data;
          const side = (
            <>
              <Card title="Members" note={headcount(room)}>
                <MemberList rooms={rooms} room={room} />
              </Card>
              <Card title="About">
                <Facts
                  of={{
                    State: <State of={room} />,
                    Creator: <Address of={room.creator} />,
                    Rules: <Rules of={room} />,
                  }}
                />
                {!isVersion1(rooms) && (
                  <Ending
                    key={sender}
                    rooms={rooms}
                    room={room}
                    mayLeave={me !== undefined}
                    mayClose={!room.closed && sameAddress(sender, room.creator)}
                  />
                )}
              </Card>
            </>
          );
          return (
            <Columns side={side}>
              <Card title="Timeline" note={counted(room.messages, "message")}>
                {room.messages > pageSize && <IdPager {...ids} total={room.messages} size={pageSize} noun="message" />}
                {room.messages > 0 ? (
                  <Timeline messages={messages} me={me} />
                ) : (
                  <Empty title={room.closed ? "No messages" : "No messages yet"}>
                    {!room.closed && "Join, then send the first."}
                  </Empty>
                )}
                {room.closed ? (
                  <p class="pad composer muted">This room is closed: nobody can join it or send to it.</p>
                ) : me === undefined ? (
                  <Join key={sender} rooms={rooms} room={room} who={who} />
                ) : (
                  <Composer rooms={rooms} room={room} me={me} />
                )}
              </Card>
            </Columns>
          );
        }}
      </Loaded>
    </View>
  );
}
