// Answers that a view can ask for as it draws, such as the name of an address. The page is drawn again when one arrives.
import { Cell } from "../lib/cell";
import { onDevnet } from "./node";

/** Changes whenever an answer does. */
export const lookedUp = new Cell(0);

interface Entry {
  value?: unknown;
  /** The version of the node that `value` is about. */
  version?: string;
  reading: boolean;
  askedAt: number;
}

const entries = new Map<string, Entry>();
const forgetAfterMs = 60_000;

setInterval(() => {
  for (const [key, { askedAt }] of entries)
    if (Date.now() - askedAt > forgetAfterMs && entries.size > 500) entries.delete(key);
}, forgetAfterMs);

async function update<T>(
  entry: Entry,
  version: Cell<string>,
  read: (held?: T) => Promise<T | undefined>,
): Promise<void> {
  entry.reading = true;
  while (entry.version !== version.value) {
    entry.version = version.value;
    const held = entry.value as T | undefined;
    entry.value = await read(held).catch(() => held);
    if (entry.value !== held) lookedUp.set(lookedUp.value + 1);
  }
  entry.reading = false;
}

/**
 * Returns the last answer for a key, and reads it again if `version` has changed since. `read` returns the answer that
 * it is given if that still holds. `tatami index` has no artifacts, so there nothing is known.
 */
export function lookUp<T>(
  key: string,
  version: Cell<string>,
  read: (held?: T) => Promise<T | undefined>,
): T | undefined {
  if (!onDevnet()) return undefined;
  const entry = entries.get(key) ?? { reading: false, askedAt: 0 };
  entries.set(key, entry);
  entry.askedAt = Date.now();
  if (!entry.reading) void update(entry, version, read);
  return entry.value as T | undefined;
}
