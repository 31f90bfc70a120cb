// The forms that join a room, send to it, leave it and close it.
import type { JSX } from "preact";
import { zeroAddress } from "viem";
import { encode, type Param, type Value } from "../data/abi";
import { type Draft, emptyDraft, parseDraft, parseEtherAmount } from "../data/input";
import { addressOf } from "../data/names";
import { isVersion1, lastTypeCode, type Room, readMembers, type Seat } from "../data/rooms";
import { typeOfCode } from "../data/schema";
import { invoke, type Outcome } from "../data/send";
import { type Contract, functionOf } from "../data/world";
import { useCell } from "../lib/cell";
import { draftCell, useDraft } from "../lib/draft";
import { range } from "../lib/list";
import { href } from "../lib/router";
import { useCaller } from "../ui/call";
import { DraftInput, RemoveButton, Select, TextInput } from "../ui/inputs";
import { Button, Form } from "../ui/layout";
import { Address, Text } from "../ui/values";

const stringCode = 99;
const typeOptions = range(0, lastTypeCode + 1).map((code): [string, string] => [String(code), typeOfCode(code)]);
const receivers: Param = { name: "to", type: "uint256[]" };

interface Props {
  rooms: Contract;
  room: Room;
}

/** The ether and data that a join or a message brings to the room's rules, as typed. */
interface ForRules {
  ether: string;
  data: string;
}

const nothingForRules: ForRules = { ether: "", data: "" };
const isNothing = ({ ether, data }: ForRules): boolean => !ether.trim() && !data.trim();

function RulesInputs({
  rooms,
  room,
  value,
  onChange,
}: Props & { value: ForRules; onChange(value: ForRules): void }): JSX.Element | null {
  if (room.rules === zeroAddress || isVersion1(rooms)) return null;
  return (
    <div class="line">
      <TextInput
        label="Ether for the rules"
        hint="ETH for the rules"
        value={value.ether}
        onChange={(ether) => onChange({ ...value, ether })}
      />
      <TextInput
        label="Data for the rules"
        hint="Data for the rules"
        value={value.data}
        onChange={(data) => onChange({ ...value, data })}
      />
    </div>
  );
}

/** Calls a function of Rooms, or the one of its name that also takes data and ether. */
function invokeWith(rooms: Contract, name: string, args: Value[], forRules: ForRules): Promise<Outcome> {
  if (isNothing(forRules)) return invoke(rooms.address, functionOf(rooms, name), args);
  const data = parseDraft({ name: "data", type: "bytes" }, forRules.data, addressOf);
  return invoke(rooms.address, functionOf(rooms, `${name}With`), [...args, data], parseEtherAmount(forRules.ether));
}

/** In place of a form, where there is no account to send from. */
export function NoSender({ to }: { to: string }): JSX.Element {
  return (
    <p class="pad composer muted">
      <span>
        <a href={href("act")}>Connect a wallet</a> to {to}.
      </span>
    </p>
  );
}

interface Part {
  code: number;
  draft: Draft;
}

const paramOf = (code: number, i: number): Param => ({ name: `Value ${i + 1}`, type: typeOfCode(code) });
const emptyPart = (code: number): Part => ({ code, draft: emptyDraft(paramOf(code, 0)) });

interface Outgoing extends ForRules {
  parts: Part[];
}

const emptied = ({ parts }: Outgoing): Outgoing => ({
  ...nothingForRules,
  parts: parts.map(({ code }) => emptyPart(code)),
});
const hasNoValues = ({ parts }: Outgoing): boolean => parts.every(({ draft }) => draft === "");
const isUntouched = (message: Outgoing): boolean => JSON.stringify(message) === JSON.stringify(emptied(message));

export function Composer({ rooms, room, me }: Props & { me?: number }): JSX.Element {
  const name = `room ${room.id}`;
  const draft = draftCell<Outgoing>(`${name} message`, { ...nothingForRules, parts: [emptyPart(stringCode)] });
  /** Messages that failed after the next one was begun. */
  const failed = draftCell<Outgoing[]>(`${name} unsent`, []);
  const [message, unsent] = [useCell(draft), useCell(failed)];
  const [to, setTo] = useDraft(`${name} receivers`, "");
  const caller = useCaller();
  const { parts } = message;
  const setParts = (next: Part[]): void => draft.set({ ...draft.value, parts: next });
  const others = async (): Promise<number[]> =>
    (await readMembers(rooms, room.id, room.members))
      .filter(({ id, present }) => present && id !== me)
      .map(({ id }) => id);

  const send = async (): Promise<Outcome> => {
    const outgoing = draft.value;
    if (hasNoValues(outgoing) && isNothing(outgoing)) throw new Error("Type a message first.");
    const sent = hasNoValues(outgoing) ? [] : outgoing.parts;
    const params = sent.map(({ code }, i) => paramOf(code, i));
    const values = params.map((param, i) => parseDraft(param, sent[i]?.draft ?? "", addressOf));
    const typed = to.split(/[\s,]+/).filter(Boolean);
    // The form is emptied at once, so that what is typed from now on is the next message.
    draft.set(emptied(outgoing));
    let outcome: Outcome | undefined;
    try {
      const ids = typed.length > 0 ? parseDraft(receivers, typed, addressOf) : await others();
      const args = [room.id, ids, encode(params, values), sent.map(({ code }) => code)];
      outcome = await invokeWith(rooms, "sendMessage", args, outgoing);
      return outcome;
    } finally {
      if (outcome?.kind !== "sent") {
        if (isUntouched(draft.value)) draft.set(outgoing);
        else failed.set([...failed.value, outgoing]);
      }
    }
  };
  const edit = (i: number): void => {
    failed.set([...unsent.toSpliced(i, 1), ...(isUntouched(message) ? [] : [message])]);
    draft.set(unsent[i] as Outgoing);
  };
  return (
    <Form class="pad composer" label="Send a message" onSubmit={() => caller.run(send)}>
      {unsent.map((each, i) => (
        <p class="notice warn spread" key={i}>
          <span>
            Not sent: <Text of={each.parts.map((part) => part.draft).join(", ")} length={60} />
          </span>
          <span class="nowrap">
            <button type="button" class="more" onClick={() => edit(i)}>
              Edit
            </button>
            <RemoveButton what="the unsent message" onClick={() => failed.set(unsent.toSpliced(i, 1))} />
          </span>
        </p>
      ))}
      {parts.map(({ code, draft: value }, i) => (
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
            value={value}
            onChange={(next) => setParts(draft.value.parts.with(i, { code, draft: next }))}
          />
          {parts.length > 1 && <RemoveButton what={`value ${i + 1}`} onClick={() => setParts(parts.toSpliced(i, 1))} />}
        </div>
      ))}
      <RulesInputs rooms={rooms} room={room} value={message} onChange={(next) => draft.set({ ...message, ...next })} />
      <div class="line">
        <Button repeats onClick={() => setParts([...parts, emptyPart(stringCode)])}>
          Add a value
        </Button>
        <TextInput label="To" hint="To all, or to 0, 2" value={to} onChange={setTo} />
        <Button primary busy={caller.busy}>
          Send
        </Button>
      </div>
      {caller.result}
    </Form>
  );
}

export function Join({ rooms, room, seat }: Props & { seat: Seat }): JSX.Element {
  const caller = useCaller();
  const [forRules, setForRules] = useDraft(`room ${room.id} join`, nothingForRules);
  const join = (): Promise<Outcome> => invokeWith(rooms, "joinRoom", [room.id], forRules);
  const who = <Address of={seat.player} />;
  return (
    <Form class="pad composer" label="Join" onSubmit={() => caller.run(join)}>
      <RulesInputs rooms={rooms} room={room} value={forRules} onChange={setForRules} />
      <div class="spread">
        <span class="muted">
          Only members may send, and {who} {seat.state === "left" ? "has left" : "is not one"}.
        </span>
        <Button primary busy={caller.busy}>
          {seat.state === "left" ? "Join again" : "Join room"}
        </Button>
      </div>
      {caller.result}
    </Form>
  );
}

/** It stays on the page when it has no button left, to show what came of the last one. */
export function Ending({ rooms, room, seat: { state, mayClose } }: Props & { seat: Seat }): JSX.Element {
  const caller = useCaller();
  const mayLeave = !isVersion1(rooms) && (state === "member" || state === "pending");
  const button = (name: string, text: string): JSX.Element => (
    <Button
      key={name}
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
          {mayLeave && button("leaveRoom", state === "pending" ? "Finish leaving" : "Leave room")}
          {mayClose && button("closeRoom", "Close room")}
        </div>
      )}
      {caller.result}
    </div>
  );
}
