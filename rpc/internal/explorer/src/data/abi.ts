// ABIs as the chain holds them, and values by position. Anyone may describe a system, so nothing here trusts an ABI.
import { concat, decodeAbiParameters, encodeAbiParameters, type Hex, keccak256, pad, stringToHex } from "viem";

export interface Param {
  name: string;
  type: string;
  internalType?: string;
  components?: Param[];
  variants?: string[];
  indexed?: boolean;
}

/** A tuple and an array are both lists. */
export type Value = bigint | number | boolean | string | Value[];

export interface Field {
  param: Param;
  value: Value;
}

export interface Item {
  type: "function" | "event" | "error";
  name: string;
  inputs: Param[];
  outputs: Param[];
  stateMutability?: string;
  signature: string;
  /** Four bytes, or 32 for an event. */
  selector: Hex;
}

/** A call, event or error with its arguments. */
export interface Decoded {
  item: Item;
  fields: Field[];
}

/** A form draws an input for each value of a fixed array, and a decoder visits each. */
const mostValues = 4096;

/** The values in a parameter whose dynamic arrays hold one element each. */
function size(param: Param): number {
  const array = elementOf(param);
  const count = array
    ? (array.length ?? 1) * size(array.element)
    : (param.components?.reduce((sum, part) => sum + size(part), 0) ?? 1);
  if (count === 0 || count > mostValues) throw new Error(`${param.type} must hold 1 to ${mostValues} values`);
  return count;
}

function readParams(raw: Param[]): Param[] {
  const params = raw.map(readParam);
  params.forEach(size);
  return params;
}

function readParam(raw: Param): Param {
  return {
    name: String(raw.name ?? ""),
    type: String(raw.type),
    internalType: typeof raw.internalType === "string" ? raw.internalType : undefined,
    components: raw.components?.map(readParam),
    variants: raw.variants?.map(String),
    indexed: raw.indexed === true,
  };
}

function canonical({ type, components }: Param): string {
  return components ? `(${components.map(canonical).join()})${type.slice("tuple".length)}` : type;
}

/** Reads a parsed JSON ABI. It throws on one that is not an ABI. */
export function readAbi(json: unknown): Item[] {
  if (!Array.isArray(json)) throw new Error("it is not a list");
  return (json as Partial<Item>[]).flatMap(({ type, name, inputs = [], outputs = [], stateMutability }) => {
    if (type !== "function" && type !== "event" && type !== "error") return [];
    const params = readParams(inputs);
    const signature = `${name}(${params.map(canonical).join()})`;
    const hash = keccak256(stringToHex(signature));
    const selector = type === "event" ? hash : (hash.slice(0, 10) as Hex);
    return [
      { type, name: String(name), inputs: params, outputs: readParams(outputs), stateMutability, signature, selector },
    ];
  });
}

export const isRead = (item: Item): boolean => item.stateMutability === "view" || item.stateMutability === "pure";

/** An array's element, and its length if that is fixed. */
export function elementOf(param: Param): { element: Param; length?: number } | undefined {
  const [, type, length] = /^(.*)\[(\d*)\]$/.exec(param.type) ?? [];
  if (type === undefined) return undefined;
  const internalType = param.internalType?.replace(/\[\d*\]$/, "");
  return { element: { ...param, type, internalType }, length: length ? Number(length) : undefined };
}

/** The type as its author wrote it: Direction, not uint8. */
export function typeName({ type, internalType }: Param): string {
  return /^(?:enum|struct) (?:.*\.)?(.*)$/.exec(internalType ?? "")?.[1] ?? type;
}

// Without names, viem gives and takes tuples as lists.
function unnamed({ type, components }: Param): { type: string } {
  return components ? { type, ...{ components: components.map(unnamed) } } : { type };
}

export function encode(params: Param[], values: Value[]): Hex {
  return encodeAbiParameters(params.map(unnamed), values);
}

export function decode(params: Param[], data: Hex): Field[] {
  const values = params.length > 0 ? decodeAbiParameters(params.map(unnamed), data) : [];
  return params.map((param, i) => ({ param, value: values[i] as Value }));
}

/** Decodes, or gives undefined where the data does not fit. */
export function tryDecode(params: Param[], data: Hex): Field[] | undefined {
  try {
    return decode(params, data);
  } catch {
    return undefined;
  }
}

export const encodeCall = (item: Item, args: Value[]): Hex => concat([item.selector, encode(item.inputs, args)]);

/** Decodes calldata or revert data by the first item that fits it. */
export function decodeData(abi: Item[], type: "function" | "error", data: Hex): Decoded | undefined {
  for (const item of abi) {
    if (item.type !== type || !data.startsWith(item.selector)) continue;
    const fields = tryDecode(item.inputs, `0x${data.slice(10)}`);
    if (fields) return { item, fields };
  }
  return undefined;
}

/** Decodes an event from its data and from its indexed parameters, which `readKeys` gives. */
export function decodeEvent(
  abi: Item[],
  selector: Hex | undefined,
  readKeys: (indexed: Param[]) => Field[] | undefined,
  data: Hex,
): Decoded | undefined {
  for (const item of abi) {
    if (item.type !== "event" || item.selector !== selector) continue;
    const keys = readKeys(item.inputs.filter((param) => param.indexed));
    const rest = tryDecode(
      item.inputs.filter((param) => !param.indexed),
      data,
    );
    if (keys && rest)
      return { item, fields: item.inputs.map((param) => (param.indexed ? keys : rest).shift() as Field) };
  }
  return undefined;
}

/** Reads a log's topics. One of a string, array or tuple holds only a hash. */
export function readTopics(indexed: Param[], topics: Hex[]): Field[] | undefined {
  if (indexed.length !== topics.length) return undefined;
  const hashed = ({ type }: Param): boolean => /^(string|bytes|tuple|.*\])$/.test(type);
  const params = indexed.map((param) => (hashed(param) ? { name: param.name, type: "bytes32" } : param));
  return tryDecode(params, concat(["0x", ...topics]));
}

/** The text in a bytes32, if it is a name padded with zeros. */
export function nameIn(word: string): string | undefined {
  const letters = /^0x((?:[2-7][0-9a-f])+)(?:00)+$/.exec(word)?.[1];
  const text = letters?.replace(/../g, (byte) => String.fromCharCode(Number.parseInt(byte, 16)));
  return word.length === 66 && text && /^[A-Za-z][\w-]*$/.test(text) ? text : undefined;
}

export const nameId = (name: string): Hex => pad(stringToHex(name), { dir: "right" });

/** What Solidity itself reverts with. */
export const solidityErrors = readAbi([
  { type: "error", name: "Error", inputs: [{ name: "reason", type: "string" }] },
  { type: "error", name: "Panic", inputs: [{ name: "code", type: "uint256" }] },
]);

export const panicReasons: Record<number, string> = {
  1: "an assertion failed",
  17: "arithmetic overflow or underflow",
  18: "division by zero",
  33: "a value outside its enum",
  34: "a corrupt byte array in storage",
  49: "pop on an empty array",
  50: "an index out of bounds",
  65: "too much memory",
  81: "a call to an unset function",
};
