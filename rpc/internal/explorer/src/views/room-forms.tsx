// The forms that join a room, send to it, leave it and close it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { zeroAddress } from "viem";
import { encode, type Param, type Value } from "../data/abi";
import { type Draft, emptyDraft, parseDraft } from "../data/input";
import { addressOf } from "../data/names";
import { isVersion1, lastTypeCode, type Room, readMembers } from "../data/rooms";
import { typeOfCode } from "../data/schema";
import { invoke, type Outcome } from "../data/send";
import { type Contract, functionOf } from "../data/world";
import { range } from "../lib/list";
import { parseValue, useCaller } from "../ui/call";
import { DraftInput, RemoveButton, Select, TextInput } from "../ui/inputs";
import { Button, Form } from "../ui/layout";

const stringCode = 99;
const typeOptions = range(0, lastTypeCode + 1).map((code): [string, string] => [String(code), typeOfCode(code)]);
const receivers: Param = { name: "to", type: "uint256[]" };

interface Props {
  rooms: Contract;
  room: Room;
}

interface ForRules {
  inputs: JSX.Element | false;
  /** Calls the function, or the one of its name that also takes data and ether. */
  invoke(name: string, args: Value[]): Promise<Outcome>;
}

/** The ether and data that a join or a message brings to the room's rules. Each is sent once. */
function useForRules({ rooms, room }: Props): ForRules {
  const [ether, setEther] = useState("");
  const [data, setData] = useState("");
  return {
    inputs: room.rules !== zeroAddress && !isVersion1(rooms) && (
      <div class="line">
        <TextInput label="Ether for the rules" hint="ETH for the rules" value={ether} onChange={setEther} />
        <TextInput label="Data for the rules" hint="Data for the rules: 0x…" value={data} onChange={setData} />
      </div>
    ),
    async invoke(name, args) {
      if (!ether.trim() && !data.trim()) return invoke(rooms.address, functionOf(rooms, name), args);
      const bytes = parseDraft({ name: "data", type: "bytes" }, data.trim() || "0x", addressOf);
      const outcome = await invoke(
        rooms.address,
        functionOf(rooms, `${name}With`),
        [...args, bytes],
        parseValue(ether),
      );
      if (outcome.kind === "sent") {
        setEther((now) => (now === ether ? "" : now));
        setData((now) => (now === data ? "" : now));
      }
      return outcome;
    },
  };
}

interface Part {
  code: number;
  draft: Draft;
}

const paramOf = (code: number, i: number): Param => ({ name: `Value ${i + 1}`, type: typeOfCode(code) });
const emptyPart = (code: number): Part => ({ code, draft: emptyDraft(paramOf(code, 0)) });

export function Composer({ rooms, room, me }: Props & { me: number }): JSX.Element {
  const [parts, setParts] = useState([emptyPart(stringCode)]);
  const [to, setTo] = useState("");
  const caller = useCaller();
  const forRules = useForRules({ rooms, room });
  const others = async (): Promise<number[]> =>
    (await readMembers(rooms, room.id, room.members))
      .filter(({ id, present }) => present && id !== me)
      .map(({ id }) => id);
  const send = async (): Promise<Outcome> => {
    const params = parts.map(({ code }, i) => paramOf(code, i));
    const values = params.map((param, i) => parseDraft(param, parts[i]?.draft ?? "", addressOf));
    const typed = to.split(/[\s,]+/).filter(Boolean);
    const ids = typed.length > 0 ? parseDraft(receivers, typed, addressOf) : await others();
    const args = [room.id, ids, encode(params, values), parts.map(({ code }) => code)];
    const outcome = await forRules.invoke("sendMessage", args);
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
      {forRules.inputs}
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

export function Join({ rooms, room, who }: Props & { who: string }): JSX.Element {
  const caller = useCaller();
  const forRules = useForRules({ rooms, room });
  const join = (): Promise<Outcome> => forRules.invoke("joinRoom", [room.id]);
  return (
    <Form class="pad composer" label="Join" onSubmit={() => caller.run(join)}>
      {forRules.inputs}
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

/** It stays on the page when it has no button left, to show what came of the last one. */
export function Ending({
  rooms,
  room,
  mayLeave,
  mayClose,
}: Props & { mayLeave: boolean; mayClose: boolean }): JSX.Element {
  const caller = useCaller();
  const button = (name: string, text: string): JSX.Element => (
    <Button
      busy={caller.busy}
      onClick={() => caller.run(() => invoke(rooms.address, functionOf(rooms, name), [room.id]))}
    >
      {text}
    </Button>
  );
  return (
    <div class="pad composer ending">
      {(mayLeave || mayClose) && (
        <div class="row">
          {mayLeave && button("leaveRoom", "Leave room")}
          {mayClose && button("closeRoom", "Close room")}
        </div>
      )}
      {caller.result}
    </div>
  );
}
