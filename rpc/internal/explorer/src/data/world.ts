// The world that the page shows. Its models and systems come from the chain, so they need no index.
import { getAddress, type Hex, isAddress } from "viem";
import { Cell } from "../lib/cell";
import { messageOf } from "../lib/format";
import { decode, encodeCall, type Item, nameIn, readAbi, type Value } from "./abi";
import { graphql, ifIndexed } from "./graphql";
import { keepReading, type Live } from "./live";
import { status } from "./node";
import { readCounts } from "./records";
import { rpc } from "./rpc";
import { type Model, readModel } from "./schema";

export interface Contract {
  address: Hex;
  /** Empty for a system that was never described. */
  name: string;
  abi: Item[];
}

export interface System extends Contract {
  class: Hex;
  /** Why its ABI cannot be read, if so. */
  fault?: string;
}

export interface WorldName {
  address: Hex;
  name: string;
  /** The block that spawned it, where the index tells. */
  blockNumber?: number;
  /** Whether it is the one last migrated, which commands use. */
  isDefault?: boolean;
}

export interface World extends WorldName {
  contract: Contract;
  /** Version 1 has no play keys, and fewer functions. */
  version: number;
  open: boolean;
  models: Model[];
  systems: System[];
  rooms?: System;
  /** Every world on the chain, oldest first. Only the index knows them, so with --no-index there are none. */
  all: WorldName[];
  /** The ABIs of the contracts that a world is made of. */
  builtIn: Item[];
}

export const world = new Cell<Live<World>>({});

/** The number of records in each model, once the index has told. */
export const counts = new Cell<Map<string, number> | undefined>(undefined);

/** A link chooses its world with ?world=, as a request to the index does. */
export const chosenWorld = (): string => new URLSearchParams(location.search).get("world") ?? "";

/** Writes the world's address into the page's URL, so that this tab and every link copied from it stay with it. */
function keepWorld(address: Hex): void {
  if (chosenWorld() !== address) history.replaceState(null, "", `?world=${address}${location.hash}`);
}

export const sameAddress = (a?: string | null, b?: string | null): boolean =>
  !!a && a.toLowerCase() === b?.toLowerCase();

export function functionOf(contract: Contract, name: string): Item {
  const item = contract.abi.find((item) => item.type === "function" && item.name === name);
  if (!item) throw new Error(`${contract.name} has no function ${name}.`);
  return item;
}

/** Calls a view, and returns its outputs. */
export async function view<T extends Value[]>(contract: Contract, name: string, ...args: Value[]): Promise<T> {
  const item = functionOf(contract, name);
  const output = await rpc<Hex>("eth_call", { to: contract.address, data: encodeCall(item, args) }, "latest");
  if (output === "0x") throw new Error(`There is no ${contract.name} at ${contract.address}.`);
  return decode(item.outputs, output).map((field) => field.value) as T;
}

async function listAll(contract: Contract, name: string): Promise<Hex[]> {
  const all: Hex[] = [];
  for (;;) {
    const [page, total] = await view<[Hex[], bigint]>(contract, name, all.length, 1000);
    all.push(...page);
    if (page.length === 0 || all.length >= total) return all;
  }
}

async function findWorlds(): Promise<{ address: Hex; all: WorldName[] }> {
  const chosen = chosenWorld();
  const query = "{ worlds { address name blockNumber isDefault } }";
  const reply = await ifIndexed(graphql<{ worlds: WorldName[] }>(undefined, query));
  const all = reply?.worlds ?? [];
  const found = all.findLast(({ name, isDefault }) => (chosen ? name === chosen : isDefault))?.address;
  const address = found ?? (chosen || status.value?.info.world) ?? "";
  const noWorld = status.value?.info.noWorld;
  if (!address && noWorld) throw new Error(`There is no world to show: ${noWorld}.`);
  if (!isAddress(address, { strict: false })) {
    throw new Error(reply ? `No world is named ${address}.` : "With --no-index, ?world= takes an address, not a name.");
  }
  return { address: getAddress(address), all };
}

function readSystem(address: Hex, [systemClass, name, abiJson]: [Hex, Hex, string]): System {
  const system = { address, class: systemClass, name: nameIn(name) ?? "", abi: [] };
  try {
    return { ...system, abi: readAbi(JSON.parse(abiJson || "[]")) };
  } catch (error) {
    return { ...system, fault: messageOf(error) };
  }
}

/** The functions that a world of version 1 lacks. */
const sinceVersion2 = new Set([
  ...["grantPlayKey", "revokePlayKey", "playKey", "playKeys", "playerOf", "multicall", "initSystem", "isInitialized"],
  ...["note", "setNote", "has", "arrayLength", "element", "setElement", "push", "pop"],
]);

let abis: { world: Item[]; all: Item[] } | undefined;
let last: { source: string; world: World } | undefined;
/** The index's catalog when the world was last read, and for how long a provider that lags may still show an earlier one. */
let settled: { catalog: string; at: number } | undefined;
const settlingMs = 10_000;

/** Returns the same object for as long as nothing in it has changed. */
async function readWorld(): Promise<World> {
  // On another chain each call costs the operator, so the world is read again only when it has declared something.
  const catalog = status.value?.info.index?.catalog;
  const known = catalog !== undefined && catalog === settled?.catalog;
  if (last && known && Date.now() > (settled?.at ?? 0)) return last.world;
  if (!abis) {
    const json: Record<string, unknown> = await (await fetch("explorer/abis.json")).json();
    abis = { world: readAbi(json.world), all: Object.values(json).flatMap(readAbi) };
  }
  const { address, all } = await findWorlds();
  const contract = { address, name: "world", abi: abis.world };
  const [[name], [version], [open], names, addresses] = await Promise.all([
    view<[Hex]>(contract, "name"),
    view<[bigint]>(contract, "storageVersion"),
    view<[boolean]>(contract, "isRegistrationOpen"),
    listAll(contract, "models"),
    listAll(contract, "systems"),
  ]);
  const [models, described] = await Promise.all([
    Promise.all(names.map((name) => view<[Hex, Hex]>(contract, "model", name))),
    Promise.all(addresses.map((address) => view<[Hex, Hex, string]>(contract, "system", address))),
  ]);

  const source = JSON.stringify([address, all, name, Number(version), open, names, addresses, models, described]);
  if (catalog !== undefined && !known) settled = { catalog, at: settled ? Date.now() + settlingMs : 0 };
  if (source === last?.source) return last.world;
  const systems = described.map((parts, i) => readSystem(addresses[i] as Hex, parts));
  const read: World = {
    address,
    name: nameIn(name) ?? address,
    contract:
      version > 1 ? contract : { ...contract, abi: contract.abi.filter(({ name }) => !sinceVersion2.has(name)) },
    version: Number(version),
    open,
    models: models.map((parts, i) => readModel(nameIn(names[i] as Hex) ?? "", ...parts)),
    systems,
    rooms: systems.find((system) => system.name === "rooms"),
    all,
    builtIn: abis.all,
  };
  last = { source, world: read };
  return read;
}

/** Keeps `world` and `counts` current, for as long as the page is open. */
export function followWorld(): void {
  let stopCounting = (): void => {};
  keepReading(readWorld, ({ data: read, error }) => {
    const before = world.value.data;
    // A node that has just restarted may not have the world yet. The page then says so, and waits for it.
    const data = read ?? before;
    if (data) keepWorld(data.address);
    if (data !== before || error !== world.value.error) world.set({ data, error });
    if (data?.address === before?.address) return;
    stopCounting();
    counts.set(undefined);
    if (!data) return;
    stopCounting = keepReading(
      () => readCounts(data.address),
      (outcome) => counts.set(outcome.data),
    );
  });
}

export function findModel({ models }: World, name: string): Model | undefined {
  return models.find((model) => model.name.toLowerCase() === name.toLowerCase());
}

/** Finds a system by its name or address, or the world by its address. */
export function findContract(world: World | undefined, id: string): Contract | undefined {
  if (sameAddress(id, world?.address)) return world?.contract;
  return world?.systems.find(({ address, name }) => sameAddress(id, address) || sameAddress(id, name));
}

export const isRoomModel = (name: string): boolean =>
  /^Room(Counter|Member|Seat|Player|Joined|Message|Inbox)?$/.test(name);

/** The models that the game declared, and those that Rooms keeps its state in. */
export function splitModels({ models, rooms }: World): { game: Model[]; rooms: Model[] } {
  const ofRooms = ({ name }: Model): boolean => rooms !== undefined && isRoomModel(name);
  return { game: models.filter((model) => !ofRooms(model)), rooms: models.filter(ofRooms) };
}
