// Finds the game's world on a chain.
import { type Address, formatLog, getAddress, hexToString, isAddress, parseEventLogs, toEventSelector } from "viem";
import { worldAbi } from "./abi.js";
import type { Block, Chain } from "./chain.js";
import { readLogs } from "./logs.js";
import type { Deployment, Project } from "./types.js";

export interface World {
  address: Address;
  /** None of its logs is older. */
  firstBlock: number;
}

interface Spawned extends World {
  name: string;
  owner: Address;
}

const LONGEST_NAME = 31;
const topics = [toEventSelector("WorldSpawned(address,bytes32)")];

/** The chain lacks the world, so the copy is empty. */
export class NoWorld extends Error {}

/** Whether `tatami dev` would give this name to a fresh world that stands in for another. */
function standsIn(name: string, original: string): boolean {
  const suffix = /_\d+$/.exec(name)?.[0];
  return !!suffix && name === original.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

export class Locator {
  readonly #chain: Chain;
  readonly #project: Project;
  readonly #choice: string | undefined;
  readonly #fromBlock: number | undefined;
  /** On a dev chain, the worlds that were made up to the block #scanned. */
  #spawned: Spawned[] = [];
  #scanned: Block | undefined;
  #forked = false;

  constructor(chain: Chain, project: Project, choice?: string, fromBlock?: number) {
    this.#chain = chain;
    this.#project = project;
    this.#choice = choice;
    this.#fromBlock = fromBlock;
  }

  /** A dev chain may have restarted, or got a fresh world, since the client was built. So there the chain decides. */
  async find(head?: Block): Promise<World> {
    const { id, dev } = this.#chain;
    const choice = this.#choice;
    const known = this.#project.deployments.filter((d) => d.chainId === id);
    const given = choice && isAddress(choice, { strict: false }) ? getAddress(choice) : undefined;
    const recorded = known.filter((d) => !choice || d.name === choice || d.world === given).at(-1);
    const address = given ?? recorded?.world;

    if (dev) await this.#scan(head ?? (await this.#chain.head()));
    const spawned = this.#spawned.find((world) => world.address === address);
    let found: World | undefined = spawned;
    if (!found && address && (await this.#chain.client.getCode({ address }))) {
      found = { address, firstBlock: dev && !this.#forked ? 0 : (this.#fromBlock ?? recorded?.firstBlock ?? 0) };
    }
    if (!given && (spawned || !found)) found = this.#latest(known, recorded, spawned) ?? found;
    if (!found) {
      const which = choice ? `no world ${choice}` : "no world";
      throw new NoWorld(`The game has ${which} on chain ${id}: run tatami migrate.`);
    }
    return found;
  }

  #latest(known: Deployment[], recorded?: Deployment, current?: Spawned): Spawned | undefined {
    const name = this.#choice ?? recorded?.replaces ?? recorded?.name ?? this.#project.name;
    const isFresh = (world: Spawned) => !this.#choice && standsIn(world.name, name);
    if (!current) return this.#spawned.filter((world) => world.name === name || isFresh(world)).at(-1);
    return this.#spawned
      .slice(this.#spawned.indexOf(current) + 1)
      .filter((world) => isFresh(world) && world.owner === current.owner)
      .filter((world) => !known.some((d) => d.world === world.address)) // the project has chosen another since
      .at(-1);
  }

  async #scan(head: Block): Promise<void> {
    const chain = this.#chain;
    let [from, spawned] = [0, [] as Spawned[]];
    if (this.#scanned && (await chain.leadsTo(this.#scanned, head))) {
      [from, spawned] = [this.#scanned.number + 1, [...this.#spawned]];
    } else {
      type Metadata = { forkedNetwork?: { forkBlockNumber: number } | null };
      const { forkedNetwork } = await chain.request<Metadata>("hardhat_metadata");
      this.#forked = !!forkedNetwork;
      if (forkedNetwork) from = Number(forkedNetwork.forkBlockNumber) + 1;
    }
    for await (const part of readLogs(chain, { topics }, from, head)) {
      const logs = part.map((log) => formatLog(log));
      for (const { address, args, blockNumber } of parseEventLogs({ abi: worldAbi, eventName: "WorldSpawned", logs })) {
        const name = hexToString(args.name, { size: 32 });
        spawned.push({ address: getAddress(address), firstBlock: Number(blockNumber), name, owner: args.owner });
      }
    }
    [this.#scanned, this.#spawned] = [head, spawned];
  }
}
