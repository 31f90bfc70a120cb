// The dev controls and the tracers treat a call to a Go class as they treat any other.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { encodeFunctionData, getContract, parseEther } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { nameId, roomsAbi, worldAbi } from "../harness/artifacts.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { cast } from "../harness/foundry.mjs";
import { connect } from "../harness/viem.mjs";

const stranger = "0x000000000000000000000000000000000000bEEF";
const engines = {};

before(async () => {
  for (const engine of ["native", "evm"]) {
    const node = await startTatami(["--engine", engine]);
    const client = connect(node);
    const info = await node.rpc("tatami_info");
    const world = getContract({ abi: worldAbi, address: info.world, client });
    const rooms = getContract({ abi: roomsAbi, address: info.rooms, client });
    engines[engine] = { node, client, world, rooms };
  }
});
after(() => Promise.all(Object.values(engines).map(({ node }) => node.stop())));

for (const engine of ["native", "evm"]) {
  describe(`on the ${engine} engine`, () => {
    test("a revert undoes a room, and old blocks still show what they held", async () => {
      const { client, rooms } = engines[engine];
      const id = await client.snapshot();
      const { blockNumber } = await client.mined(rooms.write.createRoom());
      await client.mined(rooms.write.createRoom());
      const counts = [-1n, 0n, 1n].map((step) => rooms.read.getRoomCount({ blockNumber: blockNumber + step }));
      assert.deepEqual(await Promise.all(counts), [0n, 1n, 2n]);
      await client.revert({ id });
      assert.equal(await rooms.read.getRoomCount(), 0n);
      assert.deepEqual(await client.getLogs({ fromBlock: 0n }), []);
    });

    test("an impersonated sender has its own rights, and no others", async (t) => {
      const { client, world, rooms } = engines[engine];
      const id = await client.snapshot();
      t.after(() => client.revert({ id }));
      await client.setBalance({ address: stranger, value: parseEther("1") });
      await client.impersonateAccount({ address: stranger });
      await client.mined(rooms.write.createRoom());
      await client.mined(rooms.write.joinRoom([0n], { account: stranger }));
      assert.deepEqual(await rooms.read.getRoomIds([stranger]), [0n]);

      const grant = [nameId("Room"), stranger];
      await assert.rejects(world.simulate.grantWriter(grant, { account: stranger }), new RegExp(stranger));
      await client.mined(world.write.grantWriter(grant));
      assert.equal(await world.read.isWriter(grant), true);
    });
  });
}

describe("the two engines", () => {
  const joined = {};
  const onBoth = async (ask) => [await ask(joined.native), await ask(joined.evm)];
  before(async () => {
    for (const [engine, { node, client, rooms }] of Object.entries(engines)) {
      await client.mined(rooms.write.createRoom());
      await client.setNextBlockTimestamp({ timestamp: 4_000_000_000n }); // joining stores the time
      // cast run needs room for the bytecode's gas, which a native estimate does not leave.
      const receipt = await client.mined(rooms.write.joinRoom([0n], { gas: 1_000_000n }));
      const data = encodeFunctionData({ abi: rooms.abi, functionName: "joinRoom", args: [0n] });
      const trace = (tracer) => node.rpc("debug_traceTransaction", receipt.transactionHash, { tracer });
      joined[engine] = { node, receipt, trace, request: { from: devAccount(1).address, to: rooms.address, data } };
    }
  });

  test("show the same frames in a call trace", async () => {
    const shape = ({ type, from, to, input, output, calls = [] }) => ({
      type,
      from,
      to,
      input,
      output,
      calls: calls.map(shape),
    });
    const [native, evm] = await onBoth(async ({ trace }) => shape(await trace("callTracer")));
    assert.ok(JSON.stringify(evm).includes(engines.evm.world.address.toLowerCase()));
    assert.deepEqual(native, evm);
  });

  test("show the same accounts and slots in a prestate trace", async () => {
    const slots = ([address, { storage = {} }]) => [
      address,
      ...Object.keys(storage).map((slot) => `${address} ${slot}`),
    ];
    const [native, evm] = await onBoth(async ({ trace }) =>
      Object.entries(await trace("prestateTracer"))
        .flatMap(slots)
        .sort(),
    );
    assert.ok(evm.length > 10);
    assert.deepEqual(native, evm);
  });

  test("give the same access list", async () => {
    const [native, evm] = await onBoth(async ({ node, request }) => {
      const { accessList } = await node.rpc("eth_createAccessList", request);
      return accessList
        .flatMap(({ address, storageKeys }) => [address, ...storageKeys.map((slot) => `${address} ${slot}`)])
        .sort();
    });
    assert.ok(evm.length > 10);
    assert.deepEqual(native, evm);
  });

  test("hold code that cast run can replay, with the gas of the evm engine", async () => {
    const { node, receipt } = joined.native;
    const replay = await cast(["run", receipt.transactionHash, "--rpc-url", node.url]);
    assert.match(replay, /successfully executed/);
    assert.match(replay, new RegExp(`Gas used: ${joined.evm.receipt.gasUsed}\\b`));
  });
});
