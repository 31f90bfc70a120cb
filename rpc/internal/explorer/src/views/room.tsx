// A room: its members, its messages as a timeline, and the forms that join it and send to it.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { zeroAddress } from "viem";
import { encode, type Param } from "../data/abi";
import { type Draft, emptyDraft, parseDraft } from "../data/input";
import { useLive } from "../data/live";
import { addressOf, nameOf } from "../data/names";
import {
  countRooms,
  lastTypeCode,
  type Message,
  memberIdOf,
  type Room,
  readMember,
  readMessages,
  readRoom,
} from "../data/rooms";
import { typeOfCode } from "../data/schema";
import { invoke, type Outcome, useSender } from "../data/send";
import { type Contract, functionOf } from "../data/world";
import { counted, grouped, secondsOf, shortHex } from "../lib/format";
import { range } from "../lib/list";
import { href, numberIn } from "../lib/router";
import { useCaller } from "../ui/call";
import { DraftInput, RemoveButton, Select, TextInput } from "../ui/inputs";
import { Button, Card, Columns, Empty, Facts, Form, IdPager, idsBefore, Loaded, Table, View } from "../ui/layout";
import { Address, Stamp, Text, ValueView } from "../ui/values";
import type { ViewProps } from "./props";

const pageSize = 30;
const stringCode = 99;
const typeOptions = range(0, lastTypeCode + 1).map((code): [string, string] => [String(code), typeOfCode(code)]);
const receivers: Param = { name: "to", type: "uint256[]" };

export function Rules({ of }: { of: Room }): JSX.Element {
  return of.rules === zeroAddress ? <span class="muted">None</span> : <Address of={of.rules} />;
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

interface Part {
  code: number;
  draft: Draft;
}

const paramOf = (code: number, i: number): Param => ({ name: `Value ${i + 1}`, type: typeOfCode(code) });
const emptyPart = (code: number): Part => ({ code, draft: emptyDraft(paramOf(code, 0)) });

function Composer({ rooms, room, me }: { rooms: Contract; room: Room; me: number }): JSX.Element {
  const [parts, setParts] = useState([emptyPart(stringCode)]);
  const [to, setTo] = useState("");
  const caller = useCaller();
  const send = async (): Promise<Outcome> => {
    const params = parts.map(({ code }, i) => paramOf(code, i));
    const values = params.map((param, i) => parseDraft(param, parts[i]?.draft ?? "", addressOf));
    const typed = to.split(/[\s,]+/).filter(Boolean);
    const ids =
      typed.length > 0 ? parseDraft(receivers, typed, addressOf) : range(0, room.members).filter((id) => id !== me);
    const args = [room.id, ids, encode(params, values), parts.map(({ code }) => code)];
    const outcome = await invoke(rooms.address, functionOf(rooms, "sendMessage"), args);
    // What was typed while this one was on its way is the next message.
    if (outcome.kind === "sent") setParts((now) => (now === parts ? parts.map(({ code }) => emptyPart(code)) : now));
    return outcome;
  };
  return (
    <Form class="pad composer" label="Send a message" onSubmit={() => caller.run(send)}>
      {parts.map(({ code, draft }, i) => (
        <div class="line" key={i}>
          <Select
            label={`Type ${i + 1}`}
            value={String(code)}
            options={typeOptions}
            onChange={(next) => setParts(parts.with(i, emptyPart(Number(next))))}
          />
          <DraftInput
            param={paramOf(code, i)}
            label={`Value ${i + 1}`}
            value={draft}
            onChange={(next) => setParts(parts.with(i, { code, draft: next }))}
          />
          {parts.length > 1 && <RemoveButton what={`value ${i + 1}`} onClick={() => setParts(parts.toSpliced(i, 1))} />}
        </div>
      ))}
      <div class="line">
        <Button onClick={() => setParts([...parts, emptyPart(stringCode)])}>Add a value</Button>
        <TextInput label="To" hint="To all others, or to members: 0, 2" value={to} onChange={setTo} />
        <Button primary busy={caller.busy}>
          Send
        </Button>
      </div>
      {caller.result}
    </Form>
  );
}

function Join({ rooms, room, who }: { rooms: Contract; room: Room; who: string }): JSX.Element {
  const caller = useCaller();
  const join = (): Promise<Outcome> => invoke(rooms.address, functionOf(rooms, "joinRoom"), [room.id]);
  return (
    <Form class="pad composer" label="Join" onSubmit={() => caller.run(join)}>
      <div class="spread">
        <span class="muted">Only members may send, and {who} is not one.</span>
        <Button primary busy={caller.busy}>
          Join room
        </Button>
      </div>
      {caller.result}
    </Form>
  );
}

function MemberList({ rooms, room }: { rooms: Contract; room: Room }): JSX.Element {
  const [limit, setLimit] = useState(20);
  const count = Math.min(limit, room.members);
  const live = useLive(() => Promise.all(range(0, count).map((id) => readMember(rooms, room.id, id))), [count]);
  if (count === 0) return <p class="empty">No one has joined.</p>;
  return (
    <>
      <Table label="Members" head={["Id", "Player", "Last active"]}>
        {live.data?.map(({ id, player, lastActive }) => (
          <tr key={id}>
            <td class="mono">{id}</td>
            <td>
              <Address of={player} />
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
              <Card title="Members" note={grouped(room.members)}>
                <MemberList rooms={rooms} room={room} />
              </Card>
              <Card title="About">
                <Facts of={{ Creator: <Address of={room.creator} />, Rules: <Rules of={room} /> }} />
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
                  <Empty title="No messages yet">Join, then send the first.</Empty>
                )}
                {me === undefined ? (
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
