// The messages of rooms, as ERC-7566 encodes them.
import { decodeAbiParameters, encodeAbiParameters, type Hex, type RpcLog, stringToHex } from "viem";
import { changeOf, numberAt } from "./changes.js";
import { scalarTypes } from "./schema.js";

export interface Message {
  room: number;
  id: number;
  /** The ids of members. */
  from: number;
  to: readonly number[];
  /** Solidity's names, such as "uint8". */
  types: readonly string[];
  /** Undefined if the message does not fit its types, which Rooms does not check. */
  values: readonly unknown[] | undefined;
  message: Hex;
}

/** By their codes. The standard has no array of bool. */
const messageTypes = [...scalarTypes, ...scalarTypes.slice(1).map((type) => `${type}[]`)];
const model = stringToHex("RoomMessage", { size: 32 });
const fields = [{ type: "bytes" }, { type: "uint8[]" }, { type: "uint32" }, { type: "uint32[]" }] as const;

const parametersOf = (types: readonly string[]) => types.map((type) => ({ type }));

export function encodeMessage(types: readonly string[], values: readonly unknown[]): [message: Hex, codes: number[]] {
  const stray = types.find((type) => !messageTypes.includes(type));
  if (stray) throw new Error(`A message cannot hold the type ${stray}.`);
  return [encodeAbiParameters(parametersOf(types), values), types.map((type) => messageTypes.indexOf(type))];
}

/** Rooms stores each message as one record, so the world's own logs tell of it. */
export function messageOf(log: RpcLog): Message | undefined {
  const change = log.topics[1] === model ? changeOf(log) : undefined;
  if (change?.op !== "record") return undefined;
  const [message, codes, from, to] = decodeAbiParameters(fields, change.value);
  const types = codes.map((code) => messageTypes[code] ?? "unknown");
  let values: readonly unknown[] | undefined;
  try {
    values = types.length > 0 ? decodeAbiParameters(parametersOf(types), message) : [];
  } catch {
    values = undefined;
  }
  return { room: numberAt(change.keys, 0), id: numberAt(change.keys, 1), from, to, types, values, message };
}
