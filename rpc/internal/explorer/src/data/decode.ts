// Reads calls, logs and reverts by the ABIs that the page knows: the world's own, those of its systems, the project's
// artifacts and the token standards.
import type { Hex } from "viem";
import { type Decoded, decodeData, decodeEvent, type Item, readTopics, solidityErrors, tryDecode } from "./abi";
import { type Creation, contractAt, createdBy, errorsFor } from "./contracts";
import type { Log } from "./rpc";
import { findContract, sameAddress, world } from "./world";

function ownAbi(address: Hex | null | undefined): Item[] {
  if (!address) return [];
  const described = findContract(world.value.data, address)?.abi;
  return described?.length ? described : (contractAt(address)?.abi ?? []);
}

/** The ABIs of the contracts at some addresses come first, since two contracts may name one selector differently. */
function abiFor(...addresses: (Hex | null | undefined)[]): Item[] {
  return [...addresses.flatMap(ownAbi), ...(world.value.data?.builtIn ?? [])];
}

/** Under DELEGATECALL, the caller's ABI may explain what the code's own does not. */
export function decodeCall(to: Hex | null | undefined, input: Hex, delegator?: Hex): Decoded | undefined {
  return to && input !== "0x" ? decodeData(abiFor(to, delegator), "function", input) : undefined;
}

/** The proxy through which forge and `tatami migrate` deploy by CREATE2. Its input is a salt, then init code. */
const create2Deployer = "0x4e59b44847b379578588920ca78fbf26c0b4956c";

/** Undefined for a message that is no deployment. */
export function initCodeOf(to: Hex | null | undefined, input: Hex): Hex | undefined {
  const saltEnd = "0x".length + 64;
  if (!to) return input;
  return sameAddress(to, create2Deployer) && input.length > saltEnd ? `0x${input.slice(saltEnd)}` : undefined;
}

/** The contract that a message deploys, if an artifact has it. */
export function decodeCreation(to: Hex | null | undefined, input: Hex): Creation | undefined {
  const initCode = initCodeOf(to, input);
  return initCode && createdBy(initCode);
}

/** An error travels up from whichever contract raised it. */
export function decodeRevert(to: Hex | null | undefined, data: Hex): Decoded | undefined {
  const others = world.value.data?.systems.flatMap((system) => system.abi) ?? [];
  return (
    decodeData([...solidityErrors, ...abiFor(to), ...others], "error", data) ??
    decodeData(errorsFor(data), "error", data)
  );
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
