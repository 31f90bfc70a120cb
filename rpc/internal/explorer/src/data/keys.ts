// Play keys: who acts for whom, where and until when. The world itself is asked, so they need no index.
import { type Hex, numberToHex, zeroAddress } from "viem";
import { onDevnet, revision, status } from "./node";
import { type Log, rpc } from "./rpc";
import { view, type World } from "./world";

export interface PlayKey {
  key: Hex;
  player: Hex;
  /** The first timestamp at which it no longer plays. */
  expires: bigint;
  systems: Hex[];
}

/** Some keys, and whether there are more. */
export interface KeyList {
  keys: PlayKey[];
  more: boolean;
}

export const hasPlayKeys = (world: World): boolean => world.version > 1;

/** The time that the next transaction would see. */
const now = (): number => (onDevnet() ? (status.value?.nextTime ?? 0) : Date.now() / 1000);

export const stateOf = ({ expires }: PlayKey): "active" | "expired" | "revoked" =>
  expires === 0n ? "revoked" : expires <= now() ? "expired" : "active";

/** Gives undefined for an address that is no key. */
export async function readKey(world: World, key: Hex): Promise<PlayKey | undefined> {
  if (!hasPlayKeys(world)) return undefined;
  const [player, expires, systems] = await view<[Hex, bigint, Hex[]]>(world.contract, "playKey", key);
  return player === zeroAddress ? undefined : { key, player, expires, systems };
}

let senders = { age: "", keys: new Map<Hex, Promise<PlayKey | undefined>>() };

/** readKey for the senders in a list. They share answers, for a minute where each call costs the index's operator. */
export function readSenderKey(world: World, sender: Hex): Promise<PlayKey | undefined> {
  const age = onDevnet() ? revision.value : String(Math.floor(Date.now() / 60_000));
  if (age !== senders.age) senders = { age, keys: new Map() };
  const { keys } = senders;
  if (!keys.has(sender)) {
    const reading = readKey(world, sender);
    reading.catch(() => keys.delete(sender));
    keys.set(sender, reading);
  }
  return keys.get(sender) as Promise<PlayKey | undefined>;
}

async function readKeys(world: World, addresses: Hex[]): Promise<PlayKey[]> {
  const keys = await Promise.all([...new Set(addresses)].map((key) => readKey(world, key)));
  return keys.filter((key) => key !== undefined);
}

/** Of the last `limit` keys that a player granted, those that are still the player's, newest first. */
export async function readKeysOf(world: World, player: Hex, limit: number): Promise<KeyList> {
  if (!hasPlayKeys(world)) return { keys: [], more: false };
  const page = (offset: number, size: number) =>
    view<[Hex[], bigint]>(world.contract, "playKeys", player, offset, size);
  const [oldest, total] = await page(0, limit);
  const more = total > limit;
  const [newest] = more ? await page(Number(total) - limit, limit) : [oldest];
  const keys = await readKeys(world, newest.toReversed());
  return { keys: keys.filter((key) => key.player.toLowerCase() === player.toLowerCase()), more };
}

/** The last `limit` keys that anyone granted on this devnet, newest first. A fork's remote grants are not searched. */
export async function readGrantedKeys(world: World, limit: number): Promise<KeyList> {
  const first = (status.value?.fork?.block ?? -1) + 1;
  if (first > Number(status.value?.head.number)) return { keys: [], more: false };
  const topics = [world.contract.abi.find(({ name }) => name === "PlayKeyGranted")?.selector];
  const logs = await rpc<Log[]>("eth_getLogs", { address: world.address, topics, fromBlock: numberToHex(first) });
  const granted = [...new Set(logs.toReversed().map((log): Hex => `0x${log.topics[2]?.slice(-40)}`))];
  return { keys: await readKeys(world, granted.slice(0, limit)), more: granted.length > limit };
}
