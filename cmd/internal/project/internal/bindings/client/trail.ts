// The blocks at which the copy has lately stood, each with the way back to the one before.
import type { Hash, RpcLog } from "viem";
import type { Block, Chain } from "./chain.js";
import type { Undo } from "./store.js";

const LENGTH = 256;

export interface Stop {
  block: Block;
  /** Undefined if records were loaded here, which cannot be undone. */
  undo: Undo | undefined;
  /** The blocks since the last stop in which the world logged something. */
  heard: Set<Hash | null>;
}

export class Trail {
  #stops: Stop[] = [];

  get tip(): Block | undefined {
    return this.#stops.at(-1)?.block;
  }

  has(block: Hash): boolean {
    return this.#stops.some((stop) => stop.block.hash === block || stop.heard.has(block));
  }

  /** Finds the newest stop that leads to `head`, and those after it, which the chain has dropped, newest first. */
  async fork(chain: Chain, head: Block): Promise<{ base: Block | undefined; dropped: Stop[] }> {
    const stops = this.#stops;
    let [kept, limit] = [0, stops.length];
    // Nearly always the tip holds, so the search begins there.
    for (let count = limit; kept < limit; count = Math.ceil((kept + limit) / 2)) {
      if (await chain.leadsTo((stops[count - 1] as Stop).block, head)) kept = count;
      else limit = count - 1;
    }
    return { base: stops[kept - 1]?.block, dropped: stops.slice(kept).reverse() };
  }

  move(dropped: number, block: Block, logs: RpcLog[], undo: Undo | undefined): void {
    this.#stops.length -= dropped;
    const last = this.#stops.at(-1);
    if (last?.block.hash !== block.hash)
      this.#stops.push({ block, undo, heard: new Set(logs.map((log) => log.blockHash)) });
    if (!undo) for (const stop of this.#stops) stop.undo = undefined;
    if (this.#stops.length > LENGTH) this.#stops.shift();
  }

  clear(): void {
    this.#stops = [];
  }
}
