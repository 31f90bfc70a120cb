// Rooms, read from the chain by their ids, so that a page costs the same wherever it is.
import type { Hex } from "viem";
import { range } from "../lib/list";
import { decode, encode, type Field, nameId, type Param, tryDecode } from "./abi";
import { ifIndexed } from "./graphql";
import { fieldsOf, type Row, readRows } from "./records";
import { typeOfCode } from "./schema";
import { type Contract, findModel, view, type World } from "./world";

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
}

export const lastTypeCode = 198;

const membersPerCall = 256;

/** In version 1 of Rooms nobody leaves, no room closes, and no list has pages. */
export const isVersion1 = (rooms: Contract): boolean => !rooms.abi.some((item) => item.name === "leaveRoom");

export async function countRooms(rooms: Contract): Promise<number> {
  return Number((await view<[bigint]>(rooms, "getRoomCount"))[0]);
}

/** Reads the record that Rooms keeps, which every version has. That of version 1 ends with the creator. */
export async function readRoom(world: World, id: number): Promise<Room> {
  const model = findModel(world, "Room");
  if (!model) throw new Error("This world has no model named Room.");
  const [values] = await view<[Hex]>(world.contract, "entity", nameId(model.name), encode(model.keys, [id]));
  const [, members, messages, rules, creator, closed, departed] = decode(model.fields, values).map(
    ({ value }) => value,
  );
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

/** Undefined for a player who never joined, or has left. */
export async function memberIdOf(rooms: Contract, room: number, player?: Hex): Promise<number | undefined> {
  if (!player || !(await view<[boolean]>(rooms, "hasMember", room, player))[0]) return undefined;
  return Number((await view<[bigint]>(rooms, "getMemberId", room, player))[0]);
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

/** The messages from `first` up to but not including `end`. */
export async function readMessages(
  world: World,
  rooms: Contract,
  room: number,
  first: number,
  end: number,
): Promise<Message[]> {
  if (end <= first) return [];
  const where = [
    { field: "room", op: "EQ", value: room },
    { field: "id", op: "GTE", value: first },
    { field: "id", op: "LT", value: end },
  ];
  const stamps = ifIndexed(readRows(world.address, "RoomMessage", { first: end - first }, where));
  const reading = range(first, end).map(async (id) => {
    const [data, codes, from, to] = await view<[Hex, number[], bigint, bigint[]]>(rooms, "getMessage", room, id);
    const [player] = await readMember(rooms, room, Number(from));
    return { id, from: Number(from), sender: player, to, data, fields: decodeMessage(data, codes) };
  });
  const [page, messages] = await Promise.all([stamps, Promise.all(reading)]);
  const idOf = (row: Row): unknown => fieldsOf([{ name: "id", type: "uint32" }], row.value)[0]?.value;
  return messages.map((message) => ({ ...message, row: page?.nodes.find((row) => idOf(row) === message.id) }));
}
