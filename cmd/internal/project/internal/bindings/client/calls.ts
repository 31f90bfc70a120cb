// A system's functions as methods.
import type {
  Abi,
  AbiStateMutability,
  ContractFunctionArgs,
  ContractFunctionName,
  ContractFunctionReturnType,
  TransactionReceipt,
} from "viem";
import type { Optimistic } from "./store.js";
import type { Systems } from "./types.js";

export interface CallOptions {
  /** Wei, for a payable function. */
  value?: bigint | undefined;
  /** Shown at once, until the call's effect takes its place or the call fails. It may run many times. */
  optimistic?: Optimistic | undefined;
  /** The gas limit. With it the call is not estimated, so a revert is mined. */
  gas?: bigint | undefined;
  /** How many milliseconds to wait for a block: by default two minutes. */
  timeout?: number | undefined;
}

export type Writing = "nonpayable" | "payable";
type Reading = "view" | "pure";

/** As in viem's contracts: the arguments in an array, unless there are none, and then the options. */
type Params<Args, Options> = Args extends readonly [] ? [options?: Options] : [args: Args, options?: Options];

export type Writes<S extends Systems> = {
  readonly [Name in keyof S]: {
    readonly [F in ContractFunctionName<S[Name], Writing>]: (
      ...params: Params<ContractFunctionArgs<S[Name], Writing, F>, CallOptions>
    ) => Promise<TransactionReceipt>;
  };
};

export interface ReadOptions {
  /** The caller. */
  account?: `0x${string}` | undefined;
}

export type Reads<S extends Systems> = {
  readonly [Name in keyof S]: {
    readonly [F in ContractFunctionName<S[Name], Reading>]: (
      ...params: Params<ContractFunctionArgs<S[Name], Reading, F>, ReadOptions>
    ) => Promise<ContractFunctionReturnType<S[Name], Reading, F>>;
  };
};

export interface Call {
  system: string;
  abi: Abi;
  functionName: string;
  args: readonly unknown[];
}

/** Makes an object for each system, with a method for each of its functions of these kinds. */
export function methodsOf<Options>(
  systems: Systems,
  kinds: AbiStateMutability[],
  run: (call: Call, options: Partial<Options>) => Promise<unknown>,
): unknown {
  const methods = (system: string, abi: Abi) =>
    abi.flatMap((item) => {
      if (item.type !== "function" || !kinds.includes(item.stateMutability)) return [];
      const method = (...params: unknown[]) => {
        const [args, options = {}] = Array.isArray(params[0]) ? params : [[], params[0]];
        return run({ system, abi, functionName: item.name, args: args as unknown[] }, options as Partial<Options>);
      };
      return [[item.name, method] as const];
    });
  return Object.fromEntries(
    Object.entries(systems).map(([name, abi]) => [name, Object.fromEntries(methods(name, abi))]),
  );
}
