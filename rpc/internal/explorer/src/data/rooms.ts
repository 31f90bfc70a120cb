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
  members: number;
  messages: number;
  rules: Hex;
  creator: Hex;
}

export interface Member {
  id: number;
  player: Hex;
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

export async function countRooms(rooms: Contract): Promise<number> {
  return Number((await view<[bigint]>(rooms, "getRoomCount"))[0]);
}

/** The ERC has no count of a room's messages, so this reads the record that Rooms keeps. */
export async function readRoom(world: World, id: number): Promise<Room> {
  const model = findModel(world, "Room");
  if (!model) throw new Error("This world has no model named Room.");
  const [values] = await view<[Hex]>(world.contract, "entity", nameId(model.name), encode(model.keys, [id]));
  const [, members, messages, rules, creator] = decode(model.fields, values).map((field) => field.value);
  return { id, members: Number(members), messages: Number(messages), rules: rules as Hex, creator: creator as Hex };
}

export async function readMember(rooms: Contract, room: number, id: number): Promise<Member> {
  const [player, lastActive] = await view<[Hex, bigint]>(rooms, "getMember", room, id);
  return { id, player, lastActive };
}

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
    const { player } = await readMember(rooms, room, Number(from));
    return { id, from: Number(from), sender: player, to, data, fields: decodeMessage(data, codes) };
  });
  const [page, messages] = await Promise.all([stamps, Promise.all(reading)]);
  const idOf = (row: Row): unknown => fieldsOf([{ name: "id", type: "uint32" }], row.value)[0]?.value;
  return messages.map((message) => ({ ...message, row: page?.nodes.find((row) => idOf(row) === message.id) }));
}
