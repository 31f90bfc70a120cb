// The Umpire: rules that use every hook, which the Go tests share. See internal/world/testdata/Umpire.sol.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getContract, stringToHex } from "viem";
import { root } from "./paths.mjs";

const artifact = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));

/** What it does when a member leaves. */
export const moods = { calm: 0, refusing: 1, failing: 2, burning: 3, hungry: 4 };

/** Makes it a system named umpire, with a client that owns the world. Resolves with the viem contract. */
export async function deployUmpire(client, worldAddress) {
  const world = getContract({
    abi: artifact("world/solidity/artifacts/World.json").abi,
    address: worldAddress,
    client,
  });
  const { abi, deployedBytecode } = artifact("internal/world/testdata/Umpire.json");
  const [name, classAddress] = [stringToHex("umpire", { size: 32 }), `0x${"c1".repeat(20)}`];
  await client.setCode({ address: classAddress, bytecode: deployedBytecode });
  const { result: address } = await world.simulate.deployContract([name, classAddress]);
  await client.mined(world.write.deployContract([name, classAddress]));
  await client.mined(world.write.describeSystem([address, name, JSON.stringify(abi)]));
  return getContract({ abi, address, client });
}
