// Reverts, and other failures in a few words.
import {
  type Abi,
  type Address,
  BaseError,
  decodeErrorResult,
  type Hash,
  type Hex,
  hexToString,
  isHex,
  RpcRequestError,
} from "viem";
import { worldAbi } from "./abi.js";
import type { Parameter } from "./calls.js";
import type { Chain } from "./chain.js";

type AbiError = Extract<Abi[number], { type: "error" }>;

const MAX_SYSTEMS = 256n;

/** A call reverted: in its estimate, or when it was mined. */
export class RevertError extends Error {
  override readonly name = "RevertError";
  /** "Error" for a `require` with a text. Undefined if no ABI of the world has the error. */
  readonly errorName: string | undefined;
  readonly args: readonly unknown[];
  readonly data: Hex;
  /** A text to show. */
  readonly reason: string;
  /** The transaction, if it was mined. */
  readonly hash: Hash | undefined;

  constructor(call: string, data: Hex, abi: Abi, hash?: Hash, silent = "no reason was given") {
    const decoded = decode(abi, data);
    const args = decoded?.args ?? [];
    let reason = data === "0x" ? silent : `unknown error ${data.slice(0, 10)}`;
    if (decoded?.errorName === "Error") reason = String(args[0]);
    else if (decoded) reason = `${decoded.errorName}(${listOf(args, (decoded.abiItem as AbiError).inputs)})`;
    super(`${call} reverted: ${reason}`);
    this.errorName = decoded?.errorName;
    this.args = args;
    this.data = data;
    this.reason = reason;
    this.hash = hash;
  }
}

/** The wait for a transaction has ended, and the node may still have it. */
export class UnknownFate extends Error {
  constructor(call: string, hash: Hash, cause?: string) {
    super(`${call} has not been seen mined, though it may yet be: ${hash}${cause ? `. ${cause}` : ""}`);
  }
}

function listOf(values: readonly unknown[], types: readonly Parameter[] = []): string {
  return values.map((value, i) => textOf(value, types[i])).join(", ");
}

/** An enum is shown by its variant's name, and a `bytes32` that holds a name, such as a model's, by that. */
function textOf(value: unknown, type?: Parameter): string {
  if (typeof value === "object" && value) return `[${listOf(Object.values(value))}]`;
  const text = type?.type === "bytes32" ? hexToString(value as Hex) : "";
  return /^([A-Za-z]\w*)\0+$/.exec(text)?.[1] ?? type?.variants?.[Number(value)] ?? String(value);
}

function decode(abi: Abi, data: Hex) {
  try {
    return decodeErrorResult({ abi, data });
  } catch {
    return undefined;
  }
}

function* causesOf(error: unknown): Generator<{ data?: unknown; details?: unknown; message?: unknown; raw?: unknown }> {
  for (let cause = error; cause && typeof cause === "object"; cause = (cause as Error).cause) yield cause;
}

/** What the node itself said, without viem's account of the request. */
export function detailsOf(error: unknown): string {
  return error instanceof BaseError ? error.details || error.shortMessage : String((error as Error)?.message ?? error);
}

/** Whether the node heard a request, and refused it. */
export function isAnswer(error: unknown): boolean {
  return error instanceof BaseError && !!error.walk((cause) => cause instanceof RpcRequestError);
}

/** The data of a revert, wherever in an error the node put it. */
export function revertDataOf(error: unknown): Hex | undefined {
  for (const { data, raw } of causesOf(error)) {
    const found = [raw, data, (data as { data?: unknown } | undefined)?.data].find((value) => isHex(value));
    if (found) return found as Hex;
  }
  return undefined;
}

export function isRevert(error: unknown): boolean {
  return revertDataOf(error) !== undefined || /revert/i.test(detailsOf(error));
}

export function lacksFunds(error: unknown): boolean {
  if (error instanceof RevertError || error instanceof UnknownFate) return false;
  return /insufficient (funds|balance)|enough funds|OutOfFunds/i.test(detailsOf(error));
}

/** Decodes with the project's errors. For any other, it asks the world for the ABIs of all its systems. */
export async function explainRevert(
  chain: Chain,
  world: Address,
  errors: Abi,
  { call, data, hash, silent }: { call: string; data: Hex; hash?: Hash; silent?: string | undefined },
): Promise<RevertError> {
  const abi = data.length < 10 || decode(errors, data) ? errors : await errorsOnChain(chain, world).catch(() => errors);
  return new RevertError(call, data, abi, hash, silent);
}

async function errorsOnChain({ client }: Chain, address: Address): Promise<Abi> {
  const world = { address, abi: worldAbi } as const;
  const [systems] = await client.readContract({ ...world, functionName: "systems", args: [0n, MAX_SYSTEMS] });
  const abis = await Promise.all(
    systems.map(async (system) => {
      const [, , json] = await client.readContract({ ...world, functionName: "system", args: [system] });
      try {
        return (JSON.parse(json) as Abi).filter((item) => item.type === "error");
      } catch {
        return []; // the world keeps any text as an ABI
      }
    }),
  );
  return abis.flat();
}
