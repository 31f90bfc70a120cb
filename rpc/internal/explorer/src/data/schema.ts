// Models, read from the world's binary schema format (world/solidity/src/libraries/Schema.sol).
import { type Hex, hexToBytes } from "viem";
import type { Param } from "./abi";

export interface Model {
  name: string;
  class: Hex;
  indexed: boolean;
  /** As declared, with the keys first. */
  members: Param[];
  keyMembers: number;
  /** With structs flattened, as the world encodes them. A name is a path: vec.x. An array stays whole. */
  keys: Param[];
  fields: Param[];
}

const newestVersion = 2;
const [arrayCode, enumCode, structCode, fixedArrayCode] = [0xf0, 0xf1, 0xf2, 0xf3];

/** The ABI type of an ERC-7566 type code, from 0 to 198. Schemas use the codes below 100. */
export function typeOfCode(code: number): string {
  if (code === 0) return "bool";
  if (code <= 32) return `int${8 * code}`;
  if (code <= 64) return `uint${8 * (code - 32)}`;
  if (code === 65) return "address";
  if (code <= 97) return `bytes${code - 65}`;
  if (code <= 99) return code === 98 ? "bytes" : "string";
  return `${typeOfCode(code - 99)}[]`;
}

function flatten(members: Param[], prefix = ""): Param[] {
  return members.flatMap((member) => {
    const name = prefix + member.name;
    return member.type === "tuple" ? flatten(member.components ?? [], `${name}.`) : [{ ...member, name }];
  });
}

export function readModel(name: string, modelClass: Hex, schema: Hex): Model {
  const bytes = hexToBytes(schema);
  let at = 0;
  const next = (): number => {
    const byte = bytes[at++];
    if (byte === undefined) throw new Error(`The schema of ${name} is cut short.`);
    return byte;
  };
  const list = <T>(read: () => T): T[] => Array.from({ length: next() }, read);
  const text = (): string => String.fromCharCode(...list(next));
  const member = (): Param => ({ name: text(), ...type() });
  const type = (): Omit<Param, "name"> => {
    const code = next();
    if (code === structCode) return { type: "tuple", internalType: `struct ${text()}`, components: list(member) };
    if (code === enumCode) return { type: "uint8", internalType: `enum ${text()}`, variants: list(text) };
    if (code !== arrayCode && code !== fixedArrayCode) return { type: typeOfCode(code) };
    const brackets = code === arrayCode ? "[]" : `[${256 * next() + next()}]`;
    const element = type();
    return { ...element, type: element.type + brackets, internalType: element.internalType?.concat(brackets) };
  };

  if (next() > newestVersion) throw new Error(`The schema of ${name} is in a newer format than this explorer reads.`);
  const indexed = next() === 1;
  const keyMembers = next();
  const members = list(member);
  const [keys, fields] = [flatten(members.slice(0, keyMembers)), flatten(members.slice(keyMembers))];
  return { name, class: modelClass, indexed, members, keyMembers, keys, fields };
}
