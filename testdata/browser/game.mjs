// A node with the example game and the system Notes.

import { getContract, parseEther } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { artifact, nameId, roomsAbi, worldAbi } from "../harness/artifacts.mjs";
import { startTatami, tatami } from "../harness/devnet.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

/** Resolves with the node, a viem client, the contracts, and `command`, which runs a tatami command on the node. */
export async function startGame() {
  const node = await startTatami(["--example"]);
  const client = connect(node);
  const info = await node.rpc("tatami_info");
  const at = (address, abi) => getContract({ abi, address, client });
  const world = at(info.world, worldAbi);
  const command = (...args) => tatami([...args, "--rpc-url", node.url]);

  const deploySystem = async (name, classAddress, abiJson) => {
    const { result: address } = await world.simulate.deployContract([nameId(name), classAddress]);
    await client.mined(world.write.deployContract([nameId(name), classAddress]));
    await client.mined(world.write.describeSystem([address, nameId(name), abiJson]));
    return address;
  };

  await command("register", "model", "Note", "--key", "uint256 id", "--field", "string text,uint256 paid");
  const { Notes } = compile("Notes.sol");
  const notesClass = (await client.deploy(Notes)).address;
  const notes = at(await deploySystem("notes", notesClass, JSON.stringify(Notes.abi)), Notes.abi);
  for (const model of ["Note", "Position"]) await client.mined(world.write.grantWriter([nameId(model), notes.address]));

  const actions = at(
    await world.read.systemAddress([nameId("actions")]),
    artifact("internal/world/example/Actions").abi,
  );
  const rooms = at(info.rooms, roomsAbi);

  /** Grants a new play key, with ether for its gas, and resolves with its account. */
  const grantKey = async (player, systems, expires) => {
    const key = privateKeyToAccount(generatePrivateKey());
    const terms = { player: "address", expires: "uint256", systems: "address[]", nonce: "uint256" };
    const consent = await key.signTypedData({
      domain: { name: "Tatami", chainId: client.chain.id, verifyingContract: world.address },
      types: { PlayKey: Object.entries(terms).map(([name, type]) => ({ name, type })) },
      primaryType: "PlayKey",
      message: { player: player.address, expires, systems, nonce: 0 },
    });
    const options = { account: player, value: parseEther("1") };
    await client.mined(world.write.grantPlayKey([key.address, expires, systems, consent], options));
    return key;
  };
  return { node, client, world, actions, rooms, notes, notesClass, deploySystem, grantKey, command };
}
