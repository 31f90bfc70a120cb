// The Umpire: rules that use every hook, which the Go tests share. See internal/world/testdata/Umpire.sol.

import { getContract } from "viem";
import { artifact, nameId, worldAbi } from "./artifacts.mjs";

/** What it does when a member leaves. */
export const moods = { calm: 0, refusing: 1, failing: 2, burning: 3, hungry: 4 };

/** Makes it a system named umpire, with a client that owns the world. Resolves with the viem contract. */
export async function deployUmpire(client, worldAddress) {
  const world = getContract({ abi: worldAbi, address: worldAddress, client });
  const { abi, deployedBytecode } = artifact("internal/world/testdata/Umpire");
  const [name, classAddress] = [nameId("umpire"), `0x${"c1".repeat(20)}`];
  await client.setCode({ address: classAddress, bytecode: deployedBytecode });
  const { result: address } = await world.simulate.deployContract([name, classAddress]);
  await client.mined(world.write.deployContract([name, classAddress]));
  await client.mined(world.write.describeSystem([address, name, JSON.stringify(abi)]));
  return getContract({ abi, address, client });
}
