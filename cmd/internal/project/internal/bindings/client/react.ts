// Hooks for React 18 and 19. Each draws its component again only when its result changes.
// biome-ignore lint/suspicious/noTsIgnore: there is an error only in a project without React
// @ts-ignore
import { useCallback, useEffect, useState, useSyncExternalStore } from "react";
import { codecOf } from "./codec.js";
import type { Status } from "./follower.js";
import { type Game, willSync } from "./game.js";
import type { Joined, KeyOf, KeysOf, Model, QueryOptions, RecordOf } from "./types.js";

type Reader = Pick<Game, "get" | "list" | "query" | "status" | "subscribe" | "sync" | typeof willSync>;

/** What a function reads from the game. It must give the same value until that changes, as the game's own reads do. */
export function useGameValue<T>(game: Reader, read: () => T): T {
  // A new object at each change has the game tell React of all. React then compares what `read` gives.
  const subscribe = useCallback((check: () => void) => game.subscribe(() => ({}), check), [game]);
  return useSyncExternalStore(subscribe, read, read);
}

/** A record. A key that is undefined gives undefined, since a hook cannot be left out. */
export function useRecord<M extends Model>(game: Reader, model: M, key?: KeyOf<M>): RecordOf<M> | undefined {
  const get = game.get.bind(game) as (model: M, key?: KeyOf<M>) => RecordOf<M> | undefined;
  return useGameValue(game, () => (key || codecOf(model).schema.keys.length === 0 ? get(model, key) : undefined));
}

export function useList<M extends Model>(game: Reader, model: M, keys?: Partial<KeyOf<M>>): readonly RecordOf<M>[] {
  return useGameValue(game, () => game.list(model, keys));
}

export function useQuery<const Models extends readonly Model[]>(
  game: Reader,
  models: Models,
  options?: QueryOptions<Models>,
): readonly Joined<Models>[] {
  return useGameValue(game, () => game.query(models, options));
}

export function useStatus(game: Reader): Status {
  return useGameValue(game, () => game.status);
}

/** Copies a part of the world while the component is mounted, and returns whether that has loaded. Call it before any read of that part. */
export function useSync<const Models extends readonly Model[]>(
  game: Reader,
  models: Models,
  keys?: KeysOf<Models>,
): boolean {
  const part = JSON.stringify(models.map((model) => [model.name, codecOf(model).filter(keys)]));
  game[willSync](models, keys);
  const [loaded, setLoaded] = useState("");
  // `part` stands for the models and keys, which are new objects at each render.
  useEffect(() => {
    let mounted = true;
    const sync = game.sync(models, keys);
    void sync.loaded.then(() => mounted && setLoaded(part));
    return () => {
      mounted = false;
      setLoaded("");
      sync.stop();
    };
  }, [game, part]);
  return loaded === part;
}
