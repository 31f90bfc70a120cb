// Reads a model's binary schema, which the world's Schema.sol sets out.
import { type AbiParameter, bytesToString, type Hex, hexToBytes } from "viem";

const ARRAY = 0xf0;
const ENUM = 0xf1;
const STRUCT = 0xf2;
const FIXED_ARRAY = 0xf3;

/** An enum is a uint8 here. An array's length is 0 unless it is fixed. */
export type Type =
  | { kind: "scalar"; name: string }
  | { kind: "array"; element: Type; length: number }
  | { kind: "struct"; members: Member[] };

export interface Member {
  name: string;
  type: Type;
}

export interface Schema {
  keys: Member[];
  fields: Member[];
}

/** The Solidity types that the codes of ERC-7566 stand for, up to its arrays. */
export const scalarTypes: readonly string[] = [
  "bool",
  ...sizes((n) => `int${n * 8}`),
  ...sizes((n) => `uint${n * 8}`),
  "address",
  ...sizes((n) => `bytes${n}`),
  "bytes",
  "string",
];

function sizes(name: (bytes: number) => string): string[] {
  return Array.from({ length: 32 }, (_, i) => name(i + 1));
}

export function parseSchema(schema: Hex): Schema {
  const bytes = hexToBytes(schema);
  let at = 2; // past the version, and whether the model is indexed

  function next(): number {
    const byte = bytes[at++];
    if (byte === undefined) throw new Error("A model's schema ends early.");
    return byte;
  }
  const counted = <T>(read: () => T): T[] => Array.from({ length: next() }, read);
  const name = () => bytesToString(Uint8Array.from(counted(next)));
  const members = (): Member[] => counted(() => ({ name: name(), type: type() }));

  function type(): Type {
    const code = next();
    switch (code) {
      case ARRAY:
        return { kind: "array", length: 0, element: type() };
      case FIXED_ARRAY:
        return { kind: "array", length: next() * 256 + next(), element: type() };
      case STRUCT:
        name();
        return { kind: "struct", members: members() };
      case ENUM:
        name();
        counted(name);
        return { kind: "scalar", name: "uint8" };
    }
    const scalar = scalarTypes[code];
    if (!scalar) throw new Error(`A model's schema has the unknown type ${code}.`);
    return { kind: "scalar", name: scalar };
  }

  const keyCount = next();
  const all = members();
  return { keys: all.slice(0, keyCount), fields: all.slice(keyCount) };
}

/** Whether two schemas are versions of one model: the same, but for fields or variants that one has appended. */
export function areVersions(a: Schema, b: Schema): boolean {
  const shared = Math.min(a.fields.length, b.fields.length);
  const text = ({ keys, fields }: Schema) => JSON.stringify([keys, fields.slice(0, shared)]);
  return text(a) === text(b);
}

/** A type as viem knows it. */
export function abiParameter(type: Type): AbiParameter {
  if (type.kind === "scalar") return { type: type.name };
  if (type.kind === "struct") {
    return { type: "tuple", components: type.members.map((m) => ({ ...abiParameter(m.type), name: m.name })) };
  }
  const element = abiParameter(type.element);
  return { ...element, type: `${element.type}[${type.length || ""}]` };
}

/** How many words a value takes in an ABI encoding, or undefined if that depends on the value. */
export function fixedWords(type: Type): number | undefined {
  if (type.kind === "scalar") return type.name === "bytes" || type.name === "string" ? undefined : 1;
  if (type.kind === "array") {
    const each = type.length ? fixedWords(type.element) : undefined;
    return each && each * type.length;
  }
  return type.members.reduce((sum, member) => sum + (fixedWords(member.type) ?? Number.NaN), 0) || undefined;
}

/** What a value that was never set reads as. */
export function zeroOf(type: Type): unknown {
  if (type.kind === "struct") return Object.fromEntries(type.members.map((m) => [m.name, zeroOf(m.type)]));
  if (type.kind === "array") return Array.from({ length: type.length }, () => zeroOf(type.element));
  const size = Number(type.name.replace(/\D/g, ""));
  if (type.name.includes("int")) return size <= 48 ? 0 : 0n; // as viem decodes them
  if (type.name === "bool") return false;
  if (type.name === "string") return "";
  return `0x${"00".repeat(type.name === "address" ? 20 : size)}`;
}
