// Turns what a user typed into ABI values, or says what is wrong with it.
import { getAddress, isAddress, maxUint256 } from "viem";
import { readInteger } from "../lib/number";
import { elementOf, nameId, type Param, type Value } from "./abi";

/** What a form holds for a parameter: text, or a list for a tuple or an array. */
export type Draft = string | Draft[];

/** Looks up an address by its name, such as a system's. */
export type Resolver = (name: string) => string | undefined;

export function emptyDraft(param: Param): Draft {
  const array = elementOf(param);
  if (array) return Array.from({ length: array.length ?? 0 }, () => emptyDraft(array.element));
  if (param.components) return param.components.map(emptyDraft);
  return param.variants?.[0] ?? (param.type === "bool" ? "false" : "");
}

/** Throws an error that names the parameter. */
export function parseDraft(param: Param, draft: Draft, resolve: Resolver, path = param.name || param.type): Value {
  if (typeof draft === "string") {
    try {
      return parseScalar(param, draft, resolve);
    } catch (error) {
      throw new Error(`${path}: ${(error as Error).message}`);
    }
  }
  const element = elementOf(param)?.element;
  return draft.map((part, i) => {
    const inner = element ?? (param.components?.[i] as Param);
    return parseDraft(inner, part, resolve, element ? `${path}[${i}]` : `${path}.${inner.name || i}`);
  });
}

function parseScalar({ type, variants }: Param, typed: string, resolve: Resolver): Value {
  if (type === "string") return typed;
  const text = typed.trim();
  if (variants) {
    const named = variants.includes(text) ? text : variants.find((name) => name.toLowerCase() === text.toLowerCase());
    const index = named === undefined ? Number(readInteger(text) ?? -1) : variants.indexOf(named);
    if (variants[index] === undefined) throw new Error(`choose one of ${variants.join(", ")}`);
    return index;
  }
  if (type === "bool") {
    if (!/^(true|false|1|0)$/i.test(text)) throw new Error("enter true or false");
    return /^(true|1)$/i.test(text);
  }
  if (type === "address") {
    const address = resolve(text) ?? text;
    if (isAddress(address) || /^0x[0-9A-F]{40}$/.test(address)) return getAddress(address);
    const wrongCase = isAddress(address, { strict: false });
    throw new Error(
      wrongCase ? "the address fails its checksum" : "enter an address, or an account's or system's name",
    );
  }
  return type.startsWith("bytes") ? parseBytes(type, text) : parseInteger(type, text);
}

function parseBytes(type: string, text: string): string {
  const size = Number(type.slice("bytes".length));
  if (size === 32 && /^[A-Za-z]\w{0,30}$/.test(text)) return nameId(text);
  if (size === 0 && text === "") return "0x";
  if (!/^0x([0-9a-f]{2})*$/i.test(text) || (size > 0 && text.length !== 2 + 2 * size)) {
    throw new Error(`enter 0x and ${size ? 2 * size : "pairs of"} hex digits${size === 32 ? ", or a name" : ""}`);
  }
  return text.toLowerCase();
}

function parseInteger(type: string, text: string): bigint {
  const [, unsigned, width] = /^(u?)int(\d{1,3})$/.exec(type) ?? [];
  if (width === undefined) throw new Error(`a form cannot take a ${type}`);
  const value = readInteger(text);
  if (value === undefined) throw new Error("enter a whole number, such as 1000, 1e18 or 0x3e8");
  const bound = 1n << BigInt(Number(width) - (unsigned ? 0 : 1));
  const least = unsigned ? 0n : -bound;
  if (value < least || value >= bound) throw new Error(`${type} holds ${least} to ${bound - 1n}`);
  return value;
}

/** Reads the ether that goes with a call, and gives it in wei. A bare number is in ETH, and no text is none. */
export function parseEtherAmount(text: string): bigint {
  const wei = readInteger(text.trim() || "0", "ether");
  if (wei === undefined || wei < 0n || wei > maxUint256) {
    throw new Error("value: enter an amount of ether, such as 0.5 or 20gwei");
  }
  return wei;
}
