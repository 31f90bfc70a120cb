// Rooms, read from the chain by their ids, so that a page costs the same wherever it is.
import { type Hex, zeroAddress } from "viem";
import { range } from "../lib/list";
import { decode, encode, encodeCall, type Field, nameId, type Param, tryDecode, type Value } from "./abi";
import { ifIndexed } from "./graphql";
import { readKey, stateOf } from "./keys";
import { type Activity, type Change, fieldsOf, type Row, readEffects, readRows } from "./records";
import { RpcError, rpc } from "./rpc";
import { typeOfCode } from "./schema";
import { type Contract, findModel, functionOf, isRoomModel, sameAddress, view, type World } from "./world";

export interface Room {
  id: number;
  /** All who have ever joined. */
  members: number;
  /** Those who have not left. */
  present: number;
  messages: number;
  rules: Hex;
  creator: Hex;
  closed: boolean;
}

export interface Member {
  id: number;
  player: Hex;
  present: boolean;
  lastActive: bigint;
}

export interface Message {
  id: number;
  from: number;
  sender: Hex;
  to: bigint[];
  data: Hex;
  /** Undefined where the data does not fit the message's types. */
  fields?: Field[];
  /** Its time and transaction, which only the index knows. */
  row?: Row;
  /** What the room's rules then wrote, and how many more of the transaction's changes were not read. */
  effects?: { changes: Change[]; unread: number };
}

/** How the chosen account stands in a room. */
export interface Seat {
  /** The account itself, or its player if it is a play key. */
  player: Hex;
  /** Pending is for one who left while the rules' hook failed. Barred is a play key that may not act in Rooms. */
  state: "stranger" | "member" | "left" | "pending" | "barred";
  /** Its id, unless it never joined. */
  member?: number;
  mayClose: boolean;
}

export const lastTypeCode = 198;

const membersPerCall = 256;
const changesPerTransaction = 50;

/** In version 1 of Rooms nobody leaves, no room closes, and no list has pages. */
export const isVersion1 = (rooms: Contract): boolean => !rooms.abi.some((item) => item.name === "leaveRoom");

export async function countRooms(rooms: Contract): Promise<number> {
  return Number((await view<[bigint]>(rooms, "getRoomCount"))[0]);
}

/** Reads the fields of a record that Rooms keeps. Every version has these records, but version 1 lacks their last fields. */
async function readRecord(world: World, name: string, keys: Value[]): Promise<Value[]> {
  const model = findModel(world, name);
  if (!model) throw new Error(`This world has no model named ${name}.`);
  const [values] = await view<[Hex]>(world.contract, "entity", nameId(model.name), encode(model.keys, keys));
  return decode(model.fields, values).map(({ value }) => value);
}

export async function readRoom(world: World, id: number): Promise<Room> {
  const [, members, messages, rules, creator, closed, departed] = await readRecord(world, "Room", [id]);
  return {
    id,
    members: Number(members),
    present: Number(members) - Number(departed ?? 0),
    messages: Number(messages),
    rules: rules as Hex,
    creator: creator as Hex,
    closed: closed === true,
  };
}

type RoomInfo = [bigint, Hex, Hex, bigint, bigint, bigint, boolean];

/** Open rooms from the id `start` on, and the start of the next page, or 0. */
export async function readOpenRooms(rooms: Contract, start: number, size: number): Promise<[Room[], number]> {
  const [page, next] = await view<[RoomInfo[], bigint]>(rooms, "getOpenRooms", start, size);
  const list = page.map(([id, rules, creator, members, present, messages, closed]) => ({
    id: Number(id),
    members: Number(members),
    present: Number(present),
    messages: Number(messages),
    rules,
    creator,
    closed,
  }));
  return [list, Number(next)];
}

const readMember = (rooms: Contract, room: number, id: number): Promise<[Hex, bigint]> =>
  view<[Hex, bigint]>(rooms, "getMember", room, id);

/** The first `count` members of a room, which must have as many. */
export async function readMembers(rooms: Contract, room: number, count: number): Promise<Member[]> {
  if (isVersion1(rooms)) {
    const all = await Promise.all(range(0, count).map((id) => readMember(rooms, room, id)));
    return all.map(([player, lastActive], id) => ({ id, player, present: true, lastActive }));
  }
  const pages = range(0, Math.ceil(count / membersPerCall)).map((i) => {
    const offset = i * membersPerCall;
    return view<[[Hex, boolean, bigint][]]>(
      rooms,
      "getMembers",
      room,
      offset,
      Math.min(membersPerCall, count - offset),
    );
  });
  const all = (await Promise.all(pages)).flatMap(([page]) => page);
  return all.map(([player, present, lastActive], id) => ({ id, player, present, lastActive }));
}

/** Whether a creator may close a room is up to its rules, so the call is tried. */
async function mayClose(rooms: Contract, room: Room, from: Hex): Promise<boolean> {
  const data = encodeCall(functionOf(rooms, "closeRoom"), [room.id]);
  try {
    await rpc("eth_call", { from, to: rooms.address, data }, "latest");
    return true;
  } catch (error) {
    if (error instanceof RpcError) return false;
    throw error;
  }
}

export async function readSeat(world: World, rooms: Contract, room: Room, account: Hex): Promise<Seat> {
  const key = isVersion1(rooms) ? undefined : await readKey(world, account);
  const player = key?.player ?? account;
  if (key && (stateOf(key) !== "active" || !key.systems.some((system) => sameAddress(system, rooms.address)))) {
    return { player, state: "barred", mayClose: false };
  }
  const isCloser = !isVersion1(rooms) && !room.closed && sameAddress(player, room.creator);
  const [[joined, member, , , departure], closes] = await Promise.all([
    readRecord(world, "RoomSeat", [room.id, player]),
    isCloser && mayClose(rooms, room, account),
  ]);
  const state = joined ? "member" : ((["stranger", "left", "pending"] as const)[Number(departure ?? 0)] ?? "left");
  return { player, state, member: state === "stranger" ? undefined : Number(member), mayClose: closes };
}

/** A message fits its types only if it is exactly abi.encode of such values. */
function decodeMessage(data: Hex, codes: number[]): Field[] | undefined {
  const params: Param[] = codes.map((code) => ({ name: "", type: typeOfCode(code) }));
  // Strings are compared as bytes, since they need not be UTF-8.
  const exact = params.map(({ type }) => ({ name: "", type: type.replace("string", "bytes") }));
  try {
    const values = decode(exact, data).map((field) => field.value);
    return encode(exact, values) === data ? tryDecode(params, data) : undefined;
  } catch {
    return undefined;
  }
}

/** The models that Rooms writes as another action begins, when one transaction holds several. */
const nextAction = /^Room(Message|Member|Joined|Counter)$/;

/** Rooms stores a message and then calls the rules, so their writes are those that follow it in its transaction. */
function effectsOf(row: Row, { changes: { edges, totalCount } }: Activity): Message["effects"] {
  const all = edges.map(({ node }) => node);
  const unread = totalCount - all.length;
  const stored = all.findIndex(({ model, entityId }) => model === row.model && entityId === row.entityId);
  if (stored < 0) return { changes: [], unread };
  const rest = all.slice(stored + 1);
  // Version 1 counts what each receiver got in its RoomMember, as part of the same message.
  const end = rest.findIndex(({ model, before }) => nextAction.test(model) && !(model === "RoomMember" && before));
  const changes = (end < 0 ? rest : rest.slice(0, end)).filter(({ model }) => !isRoomModel(model));
  return { changes, unread: end < 0 ? unread : 0 };
}

/** What only the index knows of the messages from `first` up to but not including `end`, by their ids. */
async function readIndexed(
  world: World,
  room: Room,
  first: number,
  end: number,
): Promise<Map<unknown, Partial<Message>>> {
  const where = [
    { field: "room", op: "EQ", value: room.id },
    { field: "id", op: "GTE", value: first },
    { field: "id", op: "LT", value: end },
  ];
  const { nodes } = await readRows(world.address, "RoomMessage", { first: end - first }, where);
  const hashes = room.rules === zeroAddress ? [] : nodes.map((row) => row.transactionHash);
  const transactions = await readEffects(world.address, hashes, changesPerTransaction);
  return new Map(
    nodes.map((row) => {
      const [id] = fieldsOf([{ name: "id", type: "uint32" }], row.value);
      const transaction = transactions.get(row.transactionHash);
      return [id?.value, { row, effects: transaction && effectsOf(row, transaction) }];
    }),
  );
}

/** The messages from `first` up to but not including `end`. */
export async function readMessages(
  world: World,
  rooms: Contract,
  room: Room,
  first: number,
  end: number,
): Promise<Message[]> {
  if (end <= first) return [];
  const reading = range(first, end).map(async (id) => {
    const [data, codes, from, to] = await view<[Hex, number[], bigint, bigint[]]>(rooms, "getMessage", room.id, id);
    const [player] = await readMember(rooms, room.id, Number(from));
    return { id, from: Number(from), sender: player, to, data, fields: decodeMessage(data, codes) };
  });
  const [indexed, messages] = await Promise.all([
    ifIndexed(readIndexed(world, room, first, end)),
    Promise.all(reading),
  ]);
  return messages.map((message) => ({ ...message, ...indexed?.get(message.id) }));
}
