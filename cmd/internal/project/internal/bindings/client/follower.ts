// Decides when the replica takes a step, and tells listeners what came of it.
import type { Hash, RpcLog } from "viem";
import { type Block, type Chain, ChainMoved, pause } from "./chain.js";
import type { Replica } from "./replica.js";
import { HeadSocket } from "./socket.js";
import type { Optimistic } from "./store.js";

export interface Status {
  readonly state: "loading" | "live" | "offline" | "closed";
  /** Why the copy is offline. */
  readonly error?: Error;
  /** Where the records were last loaded from. */
  readonly source: "index" | "logs";
}

/** Milliseconds between polls. A dev chain sends nothing when it reverts, so there a socket changes nothing. */
const POLL = { dev: 250, remote: 1_000, withSocket: 5_000, backOff: 250, longest: 10_000 };
/** The copy is offline once this many steps in a row have failed. One that met a reorg says less. */
const FAILURES = { usual: 3, moved: 8 };

interface Waiter {
  resolve(): void;
  reject(error: Error): void;
}

/** An optimistic change. It ends by itself when the logs of its transaction are applied. */
export interface Guess {
  /** Those that its transaction has been signed under. */
  readonly hashes: Hash[];
  end(): void;
}

const closed = () => new Error("The game has been closed.");

/** A listener that throws is reported as any uncaught error is, and stops nothing here. */
function tell<Args extends unknown[]>(listeners: Iterable<(...args: Args) => void>, ...args: Args): void {
  for (const listener of listeners) {
    try {
      listener(...args);
    } catch (error) {
      setTimeout(() => {
        throw error;
      });
    }
  }
}

export class Follower {
  status: Status = { state: "loading", source: "logs" };
  /** Called whenever anything may have changed. */
  readonly onChange = new Set<() => void>();
  readonly onLog = new Set<(log: RpcLog) => void>();

  readonly #chain: Chain;
  readonly #replica: Replica;
  readonly #interval: number | undefined;
  readonly #guesses = new Map<Guess, () => void>();
  #socket: HeadSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #running = false;
  #failures = 0;
  #announced = 0;
  /** What the next step is to do, and who waits for it. */
  #next: { thorough: boolean; head?: Block | undefined; waiters: Waiter[] } | undefined;

  constructor(chain: Chain, replica: Replica, interval?: number) {
    this.#chain = chain;
    this.#replica = replica;
    this.#interval = interval;
    replica.onReload = () => {
      if (this.status.state === "live") this.#publish("loading");
    };
    replica.onApply = (logs) => {
      if (this.#guesses.size === 0) return;
      const mined = new Set(logs.map((log) => log.transactionHash));
      for (const [{ hashes }, forget] of this.#guesses) if (hashes.some((hash) => mined.has(hash))) forget();
    };
  }

  get isClosed(): boolean {
    return this.status.state === "closed";
  }

  listen(url: string): void {
    const socket = new HeadSocket(url, (head) => this.wake(!head, head));
    this.#socket = socket;
    this.#chain.shortcut = (call, byHttp) => socket.request(call, byHttp);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#socket?.close();
    for (const waiter of this.#next?.waiters.splice(0) ?? []) waiter.reject(closed());
    this.#publish("closed");
  }

  /** Resolves at the end of a step that begins after this call. */
  catchUp(thorough: boolean): Promise<void> {
    if (this.isClosed) return Promise.reject(closed());
    return new Promise((resolve, reject) => this.wake(thorough, undefined, [{ resolve, reject }]));
  }

  /** Resolves when the copy has moved to another block or closed, or after a time. */
  nextBlock(ms: number): Promise<void> {
    const from = this.#replica.trail.tip?.hash;
    return new Promise((resolve) => {
      const done = () => {
        clearTimeout(timer);
        this.onChange.delete(check);
        resolve();
      };
      const check = () => (this.isClosed || this.#replica.trail.tip?.hash !== from) && done();
      const timer = setTimeout(done, this.isClosed ? 0 : ms);
      this.onChange.add(check);
    });
  }

  /** Shows an optimistic change. If its function throws now, so does this. Later, that only hides the change. */
  guess(run: Optimistic): Guess {
    const { store } = this.#replica;
    const errors: unknown[] = [];
    const entry = { run, onError: (error: unknown) => (errors[0] = error) };
    const forget = () => this.#guesses.delete(guess) && store.guesses.delete(entry);
    const guess: Guess = { hashes: [], end: () => forget() && this.redraw() };
    this.#guesses.set(guess, forget);
    store.guesses.add(entry);
    this.redraw();
    if (errors.length === 0) return guess;
    forget();
    throw errors[0];
  }

  redraw(): void {
    this.#replica.store.commit();
    this.#announce();
  }

  wake(thorough: boolean, head?: Block, waiters: Waiter[] = []): void {
    if (this.isClosed) return;
    this.#next ??= { thorough, waiters: [] };
    this.#next.thorough ||= thorough;
    this.#next.waiters.push(...waiters);
    // One who waits needs the head as it is now, and not as the socket last told it.
    this.#next.head = this.#next.waiters.length > 0 ? undefined : head;
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    for (let step = this.#next; step && !this.isClosed; step = this.#next) {
      this.#next = undefined;
      // The timer runs on through the steps that a socket asks for, so that steady traffic does not put off a poll.
      if (step.thorough) this.#stopTimer();
      await this.#take(step);
      if (!this.isClosed) this.#timer ??= setTimeout(() => this.wake(true), this.#delay());
    }
    this.#running = false;
  }

  async #take({ waiters, ...step }: { thorough: boolean; head?: Block | undefined; waiters: Waiter[] }): Promise<void> {
    try {
      const logs = await this.#replica.step(step);
      if (this.isClosed) throw closed();
      this.#failures = 0;
      this.#publish("live");
      for (const log of logs) tell(this.onLog, log);
      for (const waiter of waiters) waiter.resolve();
    } catch (cause) {
      const again = ++this.#failures < FAILURES[cause instanceof ChainMoved ? "moved" : "usual"];
      // A provider's replica may not have the block yet.
      if (again && !this.#chain.dev && !this.isClosed) await pause(this.#delay());
      if (again && !this.isClosed) return this.wake(true, undefined, waiters);
      const error = new Error(this.#chain.explain(cause));
      if (!this.isClosed) this.#publish("offline", error);
      this.#stopTimer();
      for (const waiter of waiters) waiter.reject(error);
    }
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #delay(): number {
    if (this.#chain.dev) return this.#interval ?? POLL.dev;
    if (this.#failures > 0) return Math.min(this.#failures * POLL.backOff, POLL.longest);
    return this.#interval ?? (this.#socket?.isOpen ? POLL.withSocket : POLL.remote);
  }

  #publish(state: Status["state"], error?: Error): void {
    const { source } = this.#replica;
    const now = this.status;
    if (now.state !== state || now.source !== source || now.error?.message !== error?.message) {
      this.status = error ? { state, source, error } : { state, source };
    }
    if (this.status !== now || this.#announced !== this.#replica.store.commits) this.#announce();
  }

  #announce(): void {
    this.#announced = this.#replica.store.commits;
    tell(this.onChange);
  }
}
