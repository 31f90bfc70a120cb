import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../lib/format";
import { NoIndex } from "./graphql";
import { refresh, revision } from "./node";
import { NoAnswer } from "./rpc";

export interface Live<T> {
  data?: T;
  error?: string;
  /** The read needs the index, and the node has none. */
  noIndex?: boolean;
}

const retryMs = 1000;
const longestRestMs = 2000;

/**
 * Runs `read` now and after each change to the chain, until the returned function is called. Runs never overlap,
 * and each is followed by a rest as long as itself, so a slow read on a busy chain takes at most half of the time.
 * One that fails is tried again, at once if the chain changes, as it does when the node is back. While the node is
 * away the last answer stands, so that the page keeps its forms.
 */
export function keepReading<T>(read: () => Promise<T>, report: (outcome: Live<T>) => void): () => void {
  let stopped = false;
  let running = false;
  let answered = false;
  let retryNow = (): void => {};
  const run = async (): Promise<void> => {
    if (running) return retryNow();
    running = true;
    for (let seen: string | undefined; !stopped && seen !== revision.value; ) {
      seen = revision.value;
      const start = performance.now();
      let away = false;
      const outcome = await read().then(
        (data) => ({ data }),
        (error) => {
          away = error instanceof NoAnswer;
          return error instanceof NoIndex ? { noIndex: true } : { error: messageOf(error) };
        },
      );
      if (!stopped && !(away && answered)) report(outcome);
      const failed = "error" in outcome;
      answered ||= !failed;
      if (failed) seen = undefined;
      await new Promise<void>((resolve) => {
        if (failed) retryNow = resolve;
        setTimeout(resolve, failed ? retryMs : Math.min(performance.now() - start, longestRestMs));
      });
    }
    running = false;
  };
  const unwatch = revision.watch(run);
  void run();
  return () => {
    stopped = true;
    unwatch();
  };
}

/** Keeps a view's data current. The last answer stays until the next arrives, also when `inputs` change. */
export function useLive<T>(read: () => Promise<T>, inputs: unknown[]): Live<T> {
  const [state, setState] = useState<Live<T>>({});
  useEffect(() => keepReading(read, setState), inputs);
  return state;
}

export interface Action {
  busy: boolean;
  error: string;
  /** Does nothing while the last work is still running. */
  run(work: () => Promise<unknown>): Promise<void>;
  /** Runs after the last work, for a setting whose latest choice must hold. */
  queue(work: () => Promise<unknown>): Promise<void>;
}

/** Runs what a button does to the node, keeps its failure for showing, and then has everything read again. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  // The state is known only at the next render, and two events may come before that.
  const running = useRef<Promise<void> | undefined>(undefined);
  const perform = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ busy: true, error: "" });
    let error = "";
    try {
      await work();
    } catch (failure) {
      error = messageOf(failure);
    }
    await refresh();
    running.current = undefined;
    setState({ busy: false, error });
  };
  const run: Action["run"] = (work) => (running.current ??= perform(work));
  const queue: Action["queue"] = async (work) => {
    while (running.current) await running.current;
    return run(work);
  };
  return { ...state, run, queue };
}
