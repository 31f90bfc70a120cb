// Follows the node by polling. A subscription would miss reverts and clock changes, and flood the page in a bulk mine.
import type { Hex } from "viem";
import { Cell } from "../lib/cell";
import { messageOf } from "../lib/format";
import { type Header, rpc } from "./rpc";

export interface Info {
  world: Hex | null;
  executor: Hex | null;
  /** Why there is no genesis world, if there is none. */
  noWorld?: string;
  engine: string;
  version: string;
}

export interface Snapshot {
  id: Hex;
  block: number;
}

export interface Status {
  /** Changes when the node restarts or resets. */
  instance: Hex;
  info: Info;
  chainId: number;
  head: Header;
  nextTime: number;
  automine: boolean;
  interval: number | null;
  pooled: number;
  /** Newest first. */
  snapshots: Snapshot[];
}

interface Metadata {
  instanceId: Hex;
  chainId: number;
  snapshots: Record<Hex, [number, Hex]>;
}

const pollMs = 400;

/** The node's last answer. It is kept while the node is away. */
export const status = new Cell<Status | undefined>(undefined);

/** The dev accounts, in lower case. */
export const accounts = new Cell<Hex[]>([]);

/** Why the last poll failed, or "". */
export const outage = new Cell("");

/** Changes whenever anything read from the node may have changed. */
export const revision = new Cell("");

let actions = 0;
let polls = 0;

async function poll(): Promise<void> {
  const turn = ++polls;
  try {
    const [info, metadata, head, nextTime, automine, interval, pool] = await Promise.all([
      rpc<Info>("tatami_info"),
      rpc<Metadata>("anvil_metadata"),
      rpc<Header>("eth_getHeaderByNumber", "latest"),
      rpc<number>("dev_nextBlockTimestamp"),
      rpc<boolean>("anvil_getAutomine"),
      rpc<number | null>("anvil_getIntervalMining"),
      rpc<{ pending: Hex; queued: Hex }>("txpool_status"),
    ]);
    const instance = metadata.instanceId;
    if (instance !== status.value?.instance) {
      // eth_accounts would also list those that a client impersonates.
      const dev = await rpc<{ address: Hex }[]>("dev_predeployedAccounts");
      accounts.set(dev.map(({ address }) => address.toLowerCase() as Hex));
    }
    if (turn !== polls) return;
    const snapshots = Object.entries(metadata.snapshots)
      .map(([id, [block]]) => ({ id: id as Hex, block }))
      .sort((a, b) => Number(b.id) - Number(a.id));
    const pooled = Number(pool.pending) + Number(pool.queued);
    const next = { instance, info, chainId: metadata.chainId, head, nextTime, automine, interval, pooled, snapshots };
    if (JSON.stringify(next) !== JSON.stringify(status.value)) status.set(next);
    outage.set("");
    revision.set([instance, head.hash, pooled, actions].join());
  } catch (error) {
    if (turn === polls) outage.set(messageOf(error));
  }
}

/** Reads everything again now, after the page has changed the node. */
export function refresh(): Promise<void> {
  actions++;
  return poll();
}

/** Polls for as long as the page is open, and rests while it is hidden. */
export async function follow(): Promise<never> {
  for (;;) {
    if (!document.hidden || !status.value) await poll();
    await new Promise((resolve) => setTimeout(resolve, pollMs));
  }
}
