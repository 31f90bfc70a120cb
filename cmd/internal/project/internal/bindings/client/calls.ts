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

/** A parameter in an ABI. `tatami build` adds the names of an enum's variants. */
export interface Parameter {
  name?: string | undefined;
  type: string;
  variants?: readonly string[] | undefined;
  components?: readonly Parameter[] | undefined;
}

/** Refuses, with its cause, a call that the contract would revert with none. */
export function checkCall({ system, abi, functionName, args = [] }: Call, value?: bigint): void {
  const name = `${system}.${functionName}`;
  const overloads = abi.flatMap((item) => (item.type === "function" && item.name === functionName ? [item] : []));
  const [only, ...others] = overloads.filter(({ inputs }) => inputs.length === args.length);
  if (!only && overloads.length > 0) {
    const lists = overloads.map(({ inputs }) => `[${inputs.map((input) => input.name || input.type).join(", ")}]`);
    throw new Error(`${name} takes its arguments in one array: ${lists.join(" or ")}.`);
  }
  if (!only || others.length > 0) return;
  if (value && only.stateMutability !== "payable") throw new Error(`${name} is not payable, so it takes no value.`);
  for (const [i, input] of only.inputs.entries()) checkEnums(name, input, args[i]);
}

function checkEnums(call: string, parameter: Parameter, value: unknown): void {
  const { name, type, variants, components = [] } = parameter;
  if (type.endsWith("]")) {
    const element = { ...parameter, type: type.slice(0, type.lastIndexOf("[")) };
    for (const item of Array.isArray(value) ? value : []) checkEnums(call, element, item);
  } else if (variants && !variants[Number(value)]) {
    const choices = variants.map((variant, i) => `${i} (${variant})`).join(", ");
    throw new Error(`${call} takes as ${name || "an enum"} one of ${choices}, and not ${String(value)}.`);
  } else if (typeof value === "object" && value) {
    for (const [i, member] of components.entries()) {
      checkEnums(call, member, (value as Record<string, unknown>)[Array.isArray(value) ? i : (member.name ?? i)]);
    }
  }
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
