// ethers scripts that know a world's address and IWorld. The second needs the model that the first registers.
import assert from "node:assert/strict";
import { AbiCoder, Contract, ContractFactory, encodeBytes32String, JsonRpcProvider, Wallet } from "ethers";
import { devAccount } from "../../harness/accounts.mjs";
import { compile } from "../../harness/solidity.mjs";

const { IWorld } = compile("tatami/interfaces/IWorld.sol");
const contracts = compile("Tally.sol");
const coder = AbiCoder.defaultAbiCoder();
const score = encodeBytes32String("Score");
const mined = async (sending) => (await sending).wait();

function open(t, { node, world: address }) {
  const provider = new JsonRpcProvider(node.url, undefined, { cacheTimeout: -1, batchStallTime: 0 });
  provider.pollingInterval = 20;
  t.after(() => provider.destroy());
  const [owner, writer, stranger] = [0, 4, 5].map((i) => new Wallet(devAccount(i).privateKey, provider));
  const world = new Contract(address, IWorld.abi, owner);
  const deploy = async ({ abi, bytecode }) =>
    (await (await new ContractFactory(abi, bytecode, owner).deploy()).waitForDeployment()).target;
  const keysOf = (player) => coder.encode(["address"], [player.address]);
  const scoreOf = async (player) => [...coder.decode(["uint32", "string"], await world.entity(score, keysOf(player)))];
  const deploySystem = async (name, contract) => {
    const { logs } = await mined(world.deployContract(encodeBytes32String(name), await deploy(contract)));
    const { system } = logs.find((log) => log.eventName === "ContractDeployed").args;
    await mined(world.describeSystem(system, encodeBytes32String(name), JSON.stringify(contract.abi)));
    return system;
  };
  return { world, writer, stranger, deploy, deploySystem, keysOf, scoreOf };
}

export async function registerAndWrite(t, chain) {
  const { world, writer, stranger, deploy, keysOf, scoreOf } = open(t, chain);
  const modelClass = await deploy(contracts.Score);
  await mined(world.registerModel(modelClass));
  assert.equal((await world.model(score))[0], modelClass);
  await mined(world.grantWriter(score, writer.address));

  const record = [score, keysOf(writer), coder.encode(["uint32", "string"], [42, "héllo"])];
  const { logs } = await mined(world.connect(writer).setEntity(...record));
  assert.deepEqual([logs[0].eventName, ...logs[0].args.slice(2)], ["StoreSetRecord", ...record.slice(1)]);
  assert.deepEqual(await scoreOf(writer), [42n, "héllo"]);

  await assert.rejects(world.connect(stranger).deleteEntity(score, keysOf(writer)), (error) => {
    const { name, args } = world.interface.parseError(error.data);
    assert.deepEqual([name, ...args], ["Unauthorized", stranger.address, "writer", score]);
    return true;
  });
  assert.deepEqual(await scoreOf(writer), [42n, "héllo"]);
}

export async function upgradeASystem(t, chain) {
  const { world, stranger: player, deploy, deploySystem, scoreOf } = open(t, chain);
  const tally = new Contract(await deploySystem("tally", contracts.Tally), contracts.Tally.abi, player);
  await assert.rejects(tally.score(), (error) => world.interface.parseError(error.data).args.caller === tally.target);
  await mined(world.grantWriter(score, tally.target));
  await mined(tally.score());
  await mined(tally.score());
  assert.deepEqual(await scoreOf(player), [2n, "tallied"]);

  await mined(world.upgradeContract(tally.target, await deploy(contracts.TallyByTens)));
  await mined(tally.score());
  assert.equal(await world.systemAddress(encodeBytes32String("tally")), tally.target);
  assert.deepEqual([await scoreOf(player), await tally.calls()], [[12n, "tallied"], 3n]);
}

/** Deploys rules, named "solitaire", that let one player into a room. */
export const deployRules = (t, chain) => open(t, chain).deploySystem("solitaire", contracts.Solitaire);
