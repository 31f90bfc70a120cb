// The library's face: a live copy of a world, and the way to its players.
import { type Address, formatLog, type Log, type PublicClient, type RpcLog } from "viem";
import { checkCall, methodsOf, type ReadOptions, type Reads } from "./calls.js";
import { Chain } from "./chain.js";
import { codecOf } from "./codec.js";
import { explainRevert, isRevert, revertDataOf } from "./errors.js";
import { Follower, type Status } from "./follower.js";
import { Locator } from "./locate.js";
import { type Message, messageOf } from "./messages.js";
import { createPlayer, type Player } from "./player.js";
import { Replica } from "./replica.js";
import { browserStorage, type KeyStorage, type Session } from "./session.js";
import { resume, type SignInOptions, signIn } from "./signin.js";
import type { Joined, KeyArgs, KeyOf, KeysOf, Model, Project, QueryOptions, RecordOf, Row, Systems } from "./types.js";
import { Views } from "./views.js";
import { NotCopied } from "./wanted.js";

export interface ConnectOptions {
  /** The node, over HTTP. */
  url?: string | undefined;
  /** The world's address, or its name. By default it is the one that was migrated last on the node's chain. */
  world?: string | undefined;
  /** The block that made a world which deployments.json does not have. */
  fromBlock?: number | undefined;
  /** The models to copy whole: by default all. */
  models?: readonly Model[] | undefined;
  /** The URL of an index, or false to start from logs. By default a Tatami node's own is used. */
  index?: string | false | undefined;
  /** The URL of the node's WebSocket, or false to poll. By default it follows from `url`. */
  socket?: string | false | undefined;
  /** Milliseconds between polls. */
  pollingInterval?: number | undefined;
  /** Where play keys are kept: by default the browser's `localStorage`. */
  storage?: KeyStorage | undefined;
}

/** A part of the world that is being copied. */
export interface Sync {
  /** Resolves when its records are there, or when it is stopped. */
  loaded: Promise<void>;
  stop(): void;
}

/** One of the objects of events.ts. */
interface WorldEvent<Emitted> {
  parse(world: Address, logs: readonly Log<bigint, number, false>[]): Emitted[];
}

/** The node that the tatami command would choose. */
function defaultUrl(project: Project): string {
  type Env = { TATAMI_RPC_URL?: string; ETH_RPC_URL?: string };
  const env = (globalThis as { process?: { env?: Env } }).process?.env;
  return env?.TATAMI_RPC_URL || env?.ETH_RPC_URL || project.rpcUrl || "http://127.0.0.1:8545";
}

/** The name of a method that only the hooks use. */
export const willSync = Symbol();

export class Game<S extends Systems = Systems> {
  /** Each system's view functions, which are asked of the node. */
  readonly read: Reads<S>;
  readonly #session: Session;
  readonly #views: Views;

  static async connect<S extends Systems>(project: Project<S>, options: ConnectOptions = {}): Promise<Game<S>> {
    const game = new Game<S>(project, options);
    const { chain, follower } = game.#session;
    try {
      await follower.catchUp(true);
    } catch (error) {
      game.close();
      throw error;
    }
    if (options.socket !== false) follower.listen(options.socket ?? chain.url.replace(/^http/i, "ws"));
    return game;
  }

  private constructor(project: Project<S>, options: ConnectOptions) {
    const chain = new Chain(options.url || defaultUrl(project));
    const locator = new Locator(chain, project, options.world, options.fromBlock);
    const replica = new Replica(chain, locator, Object.keys(project.systems), options.index);
    replica.add((options.models ?? project.models).map((model) => ({ model, filter: codecOf(model).filter() })));
    const errors = [...Object.values(project.systems), ...project.others].flat().filter(({ type }) => type === "error");
    this.#views = new Views(replica.store);
    this.#session = {
      project,
      chain,
      replica,
      errors,
      follower: new Follower(chain, replica, options.pollingInterval),
      storage: options.storage ?? browserStorage("localStorage"),
      world: () => this.world,
      address: (system) => this.address(system),
    };
    this.read = methodsOf<ReadOptions>(project.systems, ["view", "pure"], async ({ system, ...call }, { account }) => {
      checkCall({ system, ...call });
      try {
        return await chain.client.readContract({ ...call, address: this.address(system), account });
      } catch (error) {
        if (!isRevert(error)) throw chain.failure(`${system}.${call.functionName}`, error);
        const revert = { call: `${system}.${call.functionName}`, data: revertDataOf(error) ?? "0x" };
        throw await explainRevert(chain, this.world, errors, revert);
      }
    }) as Reads<S>;
  }

  get status(): Status {
    return this.#session.follower.status;
  }

  /** The number of the block that the copy shows. */
  get block(): number {
    return this.#session.replica.trail.tip?.number ?? 0;
  }

  get world(): Address {
    return this.#session.replica.world?.address as Address;
  }

  get chainId(): number {
    return this.#session.chain.id;
  }

  /** Whether the node is Tatami, anvil or Hardhat's. */
  get dev(): boolean {
    return this.#session.chain.dev;
  }

  get client(): PublicClient {
    return this.#session.chain.client;
  }

  address(system: keyof S & string): Address {
    const address = this.#session.replica.systems.get(system);
    if (address) return address;
    throw this.status.error ?? new Error(`The world at ${this.world} has no system ${system}: run tatami migrate.`);
  }

  /** A record, or undefined if there is none. Like every read, it fails for records that are not copied. */
  get<M extends Model>(model: M, ...key: KeyArgs<M>): RecordOf<M> | undefined {
    return this.#session.replica.store.get(model, (key as Row[])[0]) as RecordOf<M> | undefined;
  }

  /** A model's records that have these keys. */
  list<M extends Model>(model: M, keys?: Partial<KeyOf<M>>): readonly RecordOf<M>[] {
    return this.#views.list(model, keys) as readonly RecordOf<M>[];
  }

  /** The entities that have a record in each of these models. */
  query<const Models extends readonly Model[]>(
    models: Models,
    { keys, without }: QueryOptions<Models> = {},
  ): readonly Joined<Models>[] {
    return this.#views.query(models, keys, without) as readonly Joined<Models>[];
  }

  /** Calls `listener` with what `read` gives: now, and whenever that changes. It returns a function that stops it. */
  subscribe<T>(read: () => T, listener: (value: T) => void): () => void {
    let shown = read();
    listener(shown);
    const listeners = this.#session.follower.onChange;
    const update = () => {
      const value = read();
      if (Object.is(value, shown)) return;
      shown = value;
      listener(value);
    };
    const check = () => {
      try {
        update();
      } catch (error) {
        if (!(error instanceof NotCopied)) throw error;
        // One who stops a part may be about to stop this too, or to sync it again.
        queueMicrotask(() => listeners.has(check) && update());
      }
    };
    return listen(listeners, check);
  }

  /** Lets a part be read ahead of its `sync`, which React allows only after a component has been drawn. */
  [willSync](models: readonly Model[], keys?: Row): void {
    for (const model of models) this.#session.replica.wanted.expect({ model, filter: codecOf(model).filter(keys) });
  }

  /** Copies the records of some models that have these keys, until it is stopped. */
  sync<const Models extends readonly Model[]>(models: Models, keys?: KeysOf<Models>): Sync {
    const { replica, follower } = this.#session;
    const parts = models.map((model) => ({ model, filter: codecOf(model).filter(keys) }));
    const isLoaded = () => parts.every((part) => replica.has(part));
    replica.add(parts);
    if (!isLoaded()) follower.wake(false);

    let settle = () => {};
    const loaded = new Promise<void>((resolve) => {
      const check = () => (isLoaded() || follower.isClosed) && settle();
      const unlisten = listen(follower.onChange, check);
      settle = () => {
        unlisten();
        resolve();
      };
      check();
    });
    const stop = () => {
      settle();
      replica.remove(parts);
      follower.redraw();
    };
    return { loaded, stop };
  }

  /** Calls `listener` for each new event of a kind. It returns a function that stops it. */
  onEvent<Emitted>(event: WorldEvent<Emitted>, listener: (emitted: Emitted) => void): () => void {
    return listen(this.#session.follower.onLog, (log: RpcLog) => {
      for (const emitted of event.parse(this.world, [formatLog(log) as Log<bigint, number, false>])) listener(emitted);
    });
  }

  /** Calls `listener` for each new message in a room. It returns a function that stops it. */
  onMessage(room: number, listener: (message: Message) => void): () => void {
    return listen(this.#session.follower.onLog, (log: RpcLog) => {
      const message = messageOf(log);
      if (message?.room === Number(room)) listener(message);
    });
  }

  /** Resolves when the copy shows the chain as it is now. */
  catchUp(): Promise<void> {
    return this.#session.follower.catchUp(true);
  }

  /** Loads everything again. On a dev chain it reads each record from the world, and so finds what a cheat wrote. */
  reload(): Promise<void> {
    this.#session.replica.distrust();
    return this.catchUp();
  }

  async signIn(options: SignInOptions = {}): Promise<Player<S>> {
    const identity = await signIn(this.#session, options).catch((error) => {
      throw this.#session.chain.failure("Signing in", error);
    });
    return createPlayer(this.#session, identity);
  }

  /** The player who signed in before the page was reloaded, if there was one who can still play. It never prompts. */
  async resume(): Promise<Player<S> | undefined> {
    const identity = await resume(this.#session).catch((error) => {
      throw this.#session.chain.failure("Resuming", error);
    });
    return identity && createPlayer(this.#session, identity);
  }

  /** Stops following the chain. Until then, a program in Node keeps running. */
  close(): void {
    this.#session.follower.close();
  }
}

function listen<Listener>(listeners: Set<Listener>, listener: Listener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
