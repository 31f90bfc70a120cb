// What a game and its players share.
import type { Abi, Address } from "viem";
import type { Chain } from "./chain.js";
import type { Follower } from "./follower.js";
import type { Replica } from "./replica.js";
import type { Project } from "./types.js";

/** The part of the browser's `localStorage` that is used. */
export interface KeyStorage {
  getItem(name: string): string | null;
  setItem(name: string, value: string): void;
  removeItem(name: string): void;
}

export interface Session {
  project: Project;
  chain: Chain;
  replica: Replica;
  follower: Follower;
  /** Every error in the project's ABIs. */
  errors: Abi;
  storage: KeyStorage | undefined;
  world(): Address;
  /** A system's address. It fails if the world has no such system. */
  address(system: string): Address;
}

/** One of the browser's storages, if this is a browser and the user allows it. */
export function browserStorage(name: "localStorage" | "sessionStorage"): KeyStorage | undefined {
  try {
    return "document" in globalThis ? (globalThis as unknown as Record<string, KeyStorage>)[name] : undefined;
  } catch {
    return undefined;
  }
}

interface Locks {
  request<T>(name: string, options: object, run: (lock: unknown) => Promise<T> | T): Promise<T>;
}

/** The locks that a browser shares among the tabs of a site, if there are any. */
export function browserLocks(): Locks | undefined {
  return "document" in globalThis ? (globalThis as { navigator?: { locks?: Locks } }).navigator?.locks : undefined;
}

const turns = new Map<string, Promise<unknown>>();

/** Runs one task of a name at a time: among a site's tabs if the browser has locks, and else within this program. */
export function exclusively<T>(name: string, task: () => Promise<T>): Promise<T> {
  const locks = browserLocks();
  if (locks) return locks.request(name, {}, task);
  const turn = (turns.get(name) ?? Promise.resolve()).then(task);
  const ended: Promise<unknown> = turn.catch(() => {}).then(() => turns.get(name) === ended && turns.delete(name));
  turns.set(name, ended);
  return turn;
}
