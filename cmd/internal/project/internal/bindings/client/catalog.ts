// What a world has registered: its systems' addresses, and its models' schemas.
import { type Address, decodeEventLog, type Hex, type RpcLog, stringToHex, toEventSelector, zeroAddress } from "viem";
import { worldAbi } from "./abi.js";
import type { Chain } from "./chain.js";
import { codecOf } from "./codec.js";
import { revertDataOf } from "./errors.js";
import { areVersions, parseSchema } from "./schema.js";
import type { Model } from "./types.js";

const modelRegistered = toEventSelector("ModelRegistered(bytes32,address,address,bytes)");
const systemDescribed = toEventSelector("SystemDescribed(address,bytes32,string)");

export const namesSystem = (log: RpcLog) => log.topics[0] === systemDescribed;

/** The addresses of those systems that the world has. */
export async function readSystems(chain: Chain, world: Address, names: string[]): Promise<Map<string, Address>> {
  const found = await Promise.all(
    names.map(async (name) => {
      const args = [stringToHex(name, { size: 32 })] as const;
      const call = { address: world, abi: worldAbi, functionName: "systemAddress", args } as const;
      return [name, await chain.client.readContract(call)] as const;
    }),
  );
  return new Map(found.filter(([, address]) => address !== zeroAddress));
}

/** Fails if the world's model of this name cannot be read as ours. One that it does not have yet is empty. */
export async function checkModel(chain: Chain, world: Address, model: Model): Promise<void> {
  const call = { address: world, abi: worldAbi, functionName: "model", args: [model.id] } as const;
  const registered = await chain.client.readContract(call).catch((error) => {
    if (!revertDataOf(error)) throw error;
  });
  if (registered) checkSchema(model, registered[1]);
}

/** The same check, for a log that may register one of these models. */
export function checkRegistration({ topics, data }: RpcLog, models: readonly Model[]): void {
  const model = topics[0] === modelRegistered && models.find(({ id }) => id === topics[1]);
  if (!model) return;
  checkSchema(model, decodeEventLog({ abi: worldAbi, eventName: "ModelRegistered", topics, data }).args.schema);
}

/** The world's model is not ours, so the copy is empty. */
export class OtherModel extends Error {}

function checkSchema(model: Model, schema: Hex): void {
  if (areVersions(codecOf(model).schema, parseSchema(schema))) return;
  throw new OtherModel(
    `The world's model ${model.name} has other keys or fields than this client: run tatami build or tatami migrate.`,
  );
}
