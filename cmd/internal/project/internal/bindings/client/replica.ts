// Brings the store to the chain's head, one step at a time. A step reads all that it needs and then writes at once,
// so a step that fails changes nothing, and no reader sees part of one.
import type { Address, Hash, RpcLog } from "viem";
import { checkModel, checkRegistration, namesSystem, OtherModel, readSystems } from "./catalog.js";
import { type Block, type Chain, ChainMoved } from "./chain.js";
import { changeOf } from "./changes.js";
import { codecOf } from "./codec.js";
import { detailsOf } from "./errors.js";
import { type Locator, NoWorld, type World } from "./locate.js";
import { readLogs } from "./logs.js";
import { type Part, type Records, Scope } from "./part.js";
import { correct, fromIndex, fromLogs, replay, type Snapshot } from "./snapshot.js";
import { Store, type Undo } from "./store.js";
import { type Stop, Trail } from "./trail.js";
import { Wanted } from "./wanted.js";

/** For this long, a lower head is taken for a replica that lags, and not for a reorg. A dev chain has no replicas. */
const MAX_LAG = 60_000;

export interface Step {
  /** The newest block, if the socket has told of it. */
  head?: Block | undefined;
  /** Whether to look also for what a dev chain does with no block: cheats, and fresh worlds. */
  thorough: boolean;
}

/** What a Tatami node's cheats have done to the world's storage. */
interface Edits {
  loads: number;
  edits: number;
  slots: Record<Hash, Hash>;
}

export class Replica {
  readonly wanted = new Wanted();
  readonly store = new Store(this.wanted);
  readonly trail = new Trail();
  /** The world that the store shows. */
  world: World | undefined;
  systems = new Map<string, Address>();
  source: "index" | "logs" = "logs";
  /** Called before everything is loaded again. */
  onReload = () => {};
  /** Called during the commit that applies these logs. */
  onApply = (_logs: RpcLog[]) => {};

  readonly #chain: Chain;
  readonly #locator: Locator;
  readonly #systemNames: string[];
  readonly #index: string | false | undefined;
  #loaded = new Scope();
  #stale = true;
  #reloadAsked = false;
  /** Whether the user has said that a dev chain's storage is not as its logs tell. */
  #distrustsLogs = false;
  /** The edits that the store shows, or "" if there are none. */
  #edits = "";
  #lowerSince: number | undefined;

  constructor(chain: Chain, locator: Locator, systemNames: string[], index: string | false | undefined) {
    this.#chain = chain;
    this.#locator = locator;
    this.#systemNames = systemNames;
    this.#index = index;
  }

  /** Has the next step load some parts, unless the store has their records already. */
  add(parts: Part[]): void {
    for (const part of parts) this.wanted.add(part);
    this.#loaded = this.#loaded.with(parts.filter((part) => this.#loaded.includes(part)));
  }

  remove(parts: Part[]): void {
    for (const part of parts) this.wanted.parts.delete(part);
    this.#loaded = new Scope(this.#loaded.parts.filter((part) => this.wanted.parts.has(part)));
    this.store.commit(() => {
      for (const { model, filter } of parts) {
        for (const keys of this.store.table(model.id).select(filter)) {
          if (!this.#loaded.find(model.id, keys)) this.store.put(model.id, keys, undefined);
        }
      }
    });
  }

  has(part: Part): boolean {
    return this.#loaded.parts.includes(part);
  }

  /** Has the next step load everything again, and on a dev chain check it against the world's getters. */
  distrust(): void {
    this.#reloadAsked = true;
    this.#distrustsLogs = this.#chain.dev;
  }

  /** Returns the world's logs that are new. */
  async step(step: Step): Promise<RpcLog[]> {
    this.#stale ||= this.#reloadAsked;
    this.#reloadAsked = false;
    try {
      if (!this.#stale && this.world) {
        const logs = await this.#follow(this.world, step);
        if (logs) return logs;
      }
      this.#stale = true;
      return await this.#reload();
    } catch (error) {
      if (error instanceof NoWorld || error instanceof OtherModel) this.#empty();
      throw error;
    }
  }

  /** Gives undefined if everything must be loaded again. */
  async #follow(world: World, { head, thorough }: Step): Promise<RpcLog[] | undefined> {
    const [chain, { tip }] = [this.#chain, this.trail];
    const missing = [...this.wanted.parts].filter((part) => !this.has(part));
    let target = !thorough && head && head.parentHash === tip?.hash ? head : await chain.head();
    if (chain.dev && (thorough || missing.length > 0)) {
      const [found, edits] = await Promise.all([this.#locator.find(target), this.#readEdits(world)]);
      if (found.address !== world.address || edits !== this.#edits) return undefined;
    }
    const snapshot = missing.length > 0 ? await this.#load(world, missing, this.#edits) : undefined;
    if (snapshot) target = await chain.head();

    if (this.#lags(target)) {
      if (snapshot) throw new ChainMoved();
      return [];
    }
    if (!snapshot && target.hash === tip?.hash) return [];
    const { base, dropped } = await this.trail.fork(this.#chain, target);
    if (!base || dropped.some((stop) => !stop.undo || this.#edits || this.#distrustsLogs)) return undefined;
    return this.#advance(world, { base, dropped, target, snapshot, all: false });
  }

  async #reload(): Promise<RpcLog[]> {
    await this.#chain.identify();
    const world = await this.#locator.find();
    this.onReload();
    const edits = await this.#readEdits(world);
    const snapshot = await this.#load(world, [...this.wanted.parts], edits);
    const target = await this.#chain.head();
    if (world.address !== this.world?.address) this.trail.clear();
    const { base, dropped } = await this.trail.fork(this.#chain, target);
    const logs = await this.#advance(world, { base, dropped, target, snapshot, all: true });
    this.#edits = edits;
    return logs;
  }

  #lags(head: Block): boolean {
    const isLower = !this.#chain.dev && head.number < (this.trail.tip?.number ?? 0);
    this.#lowerSince = isLower ? (this.#lowerSince ?? Date.now()) : undefined;
    return this.#lowerSince !== undefined && Date.now() - this.#lowerSince < MAX_LAG;
  }

  async #readEdits(world: World): Promise<string> {
    if (!this.#chain.tatami) return "";
    const edits = await this.#chain.request<Edits>("tatami_storageEdits", world.address).catch((error) => {
      if (error.code !== -32601) throw error; // the first release lacks the method
    });
    if (!edits) return "";
    return Object.keys(edits.slots).length > 0 ? JSON.stringify(edits) : edits.loads ? String(edits.loads) : "";
  }

  async #load(world: World, parts: Part[], edits: string): Promise<Snapshot> {
    const [chain, scope] = [this.#chain, new Scope(parts)];
    await Promise.all(scope.models.map((model) => checkModel(chain, world.address, model)));
    const index = this.#index ?? (chain.tatami && chain.url);
    let snapshot: Snapshot | undefined;
    if (index) {
      snapshot = await fromIndex(chain, index, world, scope).catch((error) => {
        if (this.#index) console.warn(`The world is read from logs, since its index failed. ${detailsOf(error)}`);
        return undefined;
      });
    }
    const source = snapshot ? "index" : "logs";
    snapshot ??= await fromLogs(chain, world, scope);
    // Only a node's own index knows of its cheats.
    if (this.#distrustsLogs || (edits && (source === "logs" || index !== chain.url)))
      await correct(chain, world, snapshot);
    this.source = source;
    return snapshot;
  }

  /** Goes back over the dropped stops to `base`, forward to `target`, and takes in a snapshot: perhaps of `all`. */
  async #advance(
    world: World,
    move: { base: Block | undefined; dropped: Stop[]; target: Block; snapshot: Snapshot | undefined; all: boolean },
  ): Promise<RpcLog[]> {
    const { base, dropped, target, snapshot, all } = move;
    const chain = this.#chain;
    if (snapshot) {
      if (!(await chain.leadsTo(snapshot.block, target))) throw new ChainMoved();
      await replay(chain, world, snapshot.records, snapshot.block.number + 1, target);
    }
    const parts: RpcLog[][] = [];
    if (base)
      for await (const part of readLogs(chain, { address: world.address }, base.number + 1, target)) parts.push(part);
    const logs = parts.flat();
    if (!all) for (const log of logs) checkRegistration(log, this.#loaded.models);
    const renamed = all || dropped.length > 0 || logs.some(namesSystem);
    const systems = renamed ? await readSystems(chain, world.address, this.#systemNames) : this.systems;
    // Blocks that were looked up by number lead to the target only if that has stayed on the chain meanwhile.
    if (snapshot || target.parentHash !== base?.hash) await chain.confirm(target);

    const undo: Undo = new Map();
    this.#stale = true; // if a log does not decode
    this.store.commit(() => {
      if (!all) this.#apply(dropped, logs, undo);
      if (snapshot) this.#take(snapshot.records, all);
      this.onApply(logs);
    });
    this.#stale = false;
    this.world = world;
    this.systems = systems;
    this.trail.move(dropped.length, target, logs, snapshot ? undefined : undo);
    // A stop may span blocks that are still on the chain, whose events have been told.
    return logs.filter((log) => !dropped.some((stop) => stop.heard.has(log.blockHash)));
  }

  #apply(dropped: Stop[], logs: RpcLog[], undo: Undo): void {
    const [store, scope, unshared] = [this.store, this.#loaded, new WeakSet<unknown[]>()];
    for (const stop of dropped) if (stop.undo) store.restore(stop.undo, (model, keys) => !!scope.find(model, keys));
    for (const log of logs) {
      const change = changeOf(log);
      const part = change && scope.find(change.model, change.keys);
      if (!part) continue;
      const before = store.table(change.model).rows.get(change.keys);
      store.put(change.model, change.keys, codecOf(part.model).apply(before, change, unshared), undo);
    }
  }

  #take({ scope, byModel }: Records, all: boolean): void {
    const fresh = [...this.wanted.parts].filter((part) => scope.includes(part));
    if (all) this.#clear();
    this.#loaded = this.#loaded.with(fresh);
    for (const [model, rows] of byModel) {
      for (const [keys, row] of rows) if (this.#loaded.find(model, keys)) this.store.put(model, keys, row);
    }
  }

  #clear(): void {
    for (const { id } of this.#loaded.models) {
      for (const keys of this.store.table(id).rows.keys()) this.store.put(id, keys, undefined);
    }
    this.#loaded = new Scope();
  }

  #empty(): void {
    this.#stale = true;
    this.systems = new Map();
    this.trail.clear();
    this.store.commit(() => this.#clear());
  }
}
