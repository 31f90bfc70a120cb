// The world's six Store events.
import { type Hex, type RpcLog, toEventSelector } from "viem";

/** One write to a record. `keys` and `value` are ABI encodings, and `field` counts the fields with structs flattened. */
export interface Change {
  op: "record" | "field" | "delete" | "push" | "pop" | "element";
  model: Hex;
  keys: Hex;
  field: number;
  index: number;
  value: Hex;
}

const topic = (name: string, rest: string) => toEventSelector(`${name}(bytes32,bytes32,bytes${rest})`);

/** For each event, its op and how many numbers lie between its keys and its value. */
const events = new Map<Hex | undefined, [op: Change["op"], numbers: number]>([
  [topic("StoreSetRecord", ",bytes"), ["record", 0]],
  [topic("StoreSetField", ",uint256,bytes"), ["field", 1]],
  [topic("StoreDelRecord", ""), ["delete", 0]],
  [topic("StorePushElement", ",uint256,uint256,bytes"), ["push", 2]],
  [topic("StorePopElement", ",uint256,uint256,bytes"), ["pop", 2]],
  [topic("StoreSetElement", ",uint256,uint256,bytes"), ["element", 2]],
]);

export const storeTopics = [...events.keys()] as Hex[];

/** A word of an ABI encoding, without "0x". */
export function wordAt(data: Hex, word: number): string {
  return data.slice(2 + word * 64, 66 + word * 64);
}

export function numberAt(data: Hex, word: number): number {
  return Number.parseInt(wordAt(data, word), 16);
}

function bytesAt(data: Hex, word: number): Hex {
  const start = numberAt(data, word) / 32;
  const from = 66 + start * 64;
  return `0x${data.slice(from, from + numberAt(data, start) * 2)}`;
}

/** Reads a log of the world. One that is no Store event gives undefined. */
export function changeOf({ topics, data }: RpcLog): Change | undefined {
  const [event, model] = [events.get(topics[0]), topics[1]];
  if (!event || !model) return undefined;
  const [op, numbers] = event;
  return {
    op,
    model,
    keys: bytesAt(data, 0),
    field: numbers > 0 ? numberAt(data, 1) : 0,
    index: numbers > 1 ? numberAt(data, 2) : 0,
    value: op === "delete" ? "0x" : bytesAt(data, numbers + 1),
  };
}
