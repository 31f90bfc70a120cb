// Reads calls, logs and reverts by the ABIs that the page knows: the world's own, and those of its systems.
import type { Hex } from "viem";
import { type Decoded, decodeData, decodeEvent, type Item, readTopics, solidityErrors, tryDecode } from "./abi";
import type { Log } from "./rpc";
import { findContract, sameAddress, world } from "./world";

/** The ABI of the contract at an address comes first, since two contracts may name one selector differently. */
function abiFor(address: Hex | null | undefined): Item[] {
  const current = world.value.data;
  if (!current) return [];
  return [...((address && findContract(current, address)?.abi) || []), ...current.builtIn];
}

export function decodeCall(to: Hex | null | undefined, input: Hex): Decoded | undefined {
  return to ? decodeData(abiFor(to), "function", input) : undefined;
}

/** An error travels up from whichever contract raised it. */
export function decodeRevert(to: Hex | null | undefined, data: Hex): Decoded | undefined {
  const others = world.value.data?.systems.flatMap((system) => system.abi) ?? [];
  return decodeData([...solidityErrors, ...abiFor(to), ...others], "error", data);
}

export interface Event {
  source: Hex;
  decoded?: Decoded;
}

/** A system's event that the world has wrapped in EventEmitted is given as the system's. */
export function decodeLog({ address, topics, data }: Log): Event {
  const decoded = decodeEvent(abiFor(address), topics[0], (indexed) => readTopics(indexed, topics.slice(1)), data);
  const current = world.value.data;
  if (decoded?.item.name === "EventEmitted" && current && sameAddress(address, current.address)) {
    const [system, selector, keys, rest] = decoded.fields.map((field) => field.value) as [Hex, Hex, Hex, Hex];
    const own = findContract(current, system)?.abi ?? [];
    const inner = decodeEvent(own, selector, (indexed) => tryDecode(indexed, keys), rest);
    if (inner) return { source: system, decoded: inner };
  }
  return { source: address, decoded };
}
