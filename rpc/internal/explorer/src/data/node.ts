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
  chainId: Hex;
  /** Set by `tatami index`, which has no node: its last block, and a text that changes with the world's declarations. */
  index?: { number: Hex; hash: Hex; catalog: string };
}

export interface Snapshot {
  id: Hex;
  block: number;
}

/** The remote chain under a fork. */
export interface Fork {
  /** The provider's host. The rest of its URL may hold a key, and never leaves the node. */
  host: string;
  chainId: number;
  /** The pin: the last remote block that the fork sees. */
  block: number;
  hash: Hex;
}

export interface Status {
  /** Changes when the node restarts or resets. */
  instance: Hex;
  info: Info;
  chainId: number;
  head: Pick<Header, "number" | "hash" | "timestamp">;
  nextTime: number;
  automine: boolean;
  interval: number | null;
  pooled: number;
  /** Newest first. */
  snapshots: Snapshot[];
  fork?: Fork;
}

interface Metadata {
  instanceId: Hex;
  chainId: number;
  snapshots: Record<Hex, [number, Hex]>;
  forkedNetwork?: { chainId: number; forkBlockNumber: number; forkBlockHash: Hex } | null;
}

const pollMs = 400;
const indexPollMs = 1000;

/** The node's last answer. It is kept while the node is away. */
export const status = new Cell<Status | undefined>(undefined);

/** The dev accounts, in lower case. */
export const accounts = new Cell<Hex[]>([]);

/** Why the last poll failed, or "". */
export const outage = new Cell("");

/** Changes whenever anything read from the node may have changed. */
export const revision = new Cell("");

/** Changes when the node has read a new build of the project. */
export const build = new Cell("");

/** Whether the page is served by a devnet, which has dev accounts, controls and traces, and not by `tatami index`. */
export const onDevnet = (): boolean => status.value !== undefined && !status.value.info.index;

/** Whether a block is one of the remote chain under a fork. */
export const isRemote = (block: number | Hex): boolean => Number(block) <= (status.value?.fork?.block ?? -1);

let actions = 0;
let polls = 0;

async function readFork({ forkedNetwork }: Metadata): Promise<Fork | undefined> {
  if (!forkedNetwork) return undefined;
  const { forkConfig } = await rpc<{ forkConfig: { forkUrl: string | null } }>("anvil_nodeInfo");
  const host = forkConfig.forkUrl?.replace(/^\w+:\/\//, "") ?? "";
  return {
    host,
    chainId: forkedNetwork.chainId,
    block: forkedNetwork.forkBlockNumber,
    hash: forkedNetwork.forkBlockHash,
  };
}

async function readDevnet(info: Info): Promise<Status> {
  const [metadata, head, nextTime, automine, interval, pool] = await Promise.all([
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
  const snapshots = Object.entries(metadata.snapshots)
    .map(([id, [block]]) => ({ id: id as Hex, block }))
    .sort((a, b) => Number(b.id) - Number(a.id));
  const pooled = Number(pool.pending) + Number(pool.queued);
  const fork = await readFork(metadata);
  return { instance, info, chainId: metadata.chainId, head, nextTime, automine, interval, pooled, snapshots, fork };
}

function statusOfIndex(info: Info, { number, hash }: NonNullable<Info["index"]>): Status {
  if (accounts.value.length > 0) accounts.set([]);
  const controls = { nextTime: 0, automine: false, interval: null, pooled: 0, snapshots: [] };
  return { instance: "0x", info, chainId: Number(info.chainId), head: { number, hash, timestamp: "0x0" }, ...controls };
}

async function poll(): Promise<void> {
  const turn = ++polls;
  try {
    const info = await rpc<Info>("tatami_info");
    const [next, changes] = info.index
      ? [statusOfIndex(info, info.index)]
      : await Promise.all([readDevnet(info), rpc<{ node: number; artifacts: number }>("tatami_revision")]);
    if (turn !== polls) return;
    if (JSON.stringify(next) !== JSON.stringify(status.value)) status.set(next);
    outage.set("");
    build.set([next.instance, changes?.artifacts].join());
    revision.set([build.value, next.head.hash, changes?.node, actions].join());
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
    await new Promise((resolve) => setTimeout(resolve, status.value?.info.index ? indexPollMs : pollMs));
  }
}
