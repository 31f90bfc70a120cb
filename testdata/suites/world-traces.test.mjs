// Calls into the world's Go show in Parity's traces, Otterscan's and JavaScript tracers as the twins' bytecode does.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { encodeFunctionData } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { roomsAbi } from "../harness/artifacts.mjs";
import { startTatami } from "../harness/devnet.mjs";

const from = devAccount(0).address;
const engines = [];
let world;

before(async () => {
  for (const engine of ["native", "evm"]) {
    const node = await startTatami(["--engine", engine, "--timestamp", "4000000000"]);
    const info = await node.rpc("tatami_info");
    const call = (functionName, ...args) => ({
      from,
      to: info.rooms,
      gas: "0x100000",
      data: encodeFunctionData({ abi: roomsAbi, functionName, args }),
    });
    await node.rpc("anvil_setBlockTimestampInterval", 1); // joining stores the time
    await node.rpc("eth_sendTransaction", call("createRoom"));
    const hash = await node.rpc("eth_sendTransaction", call("joinRoom", 0n));
    engines.push({ node, rpc: node.rpc, hash, call });
    world = info.world.toLowerCase();
  }
});
after(() => Promise.all(engines.map(({ node }) => node.stop())));

/** Leaves out what follows from the gas that was used. */
const withoutGas = (reply) =>
  JSON.stringify(reply, (key, value) =>
    /^(gas|gasUsed|balance|blockHash|transactionHash)$/.test(key) ? undefined : value,
  );

/** The steps of a vmTrace that both engines take: storage access, and calls. */
const storesAndCalls = ({ ops }) => ops.flatMap(({ ex, sub }) => (sub ? [storesAndCalls(sub)] : (ex.store ?? [])));

const tracer = `{
  seen: [], fault() {}, result() { return this.seen }, exit() {},
  enter(frame) { this.seen.push(frame.getType() + " " + toHex(frame.getTo()) + " " + toHex(frame.getInput())) },
  step(log) { if (log.op.toString() == "SSTORE") this.seen.push(log.stack.peek(0) + " = " + log.stack.peek(1)) },
}`;
const kinds = ["trace", "stateDiff"];
const traces = {
  trace_transaction: ({ rpc, hash }) => rpc("trace_transaction", hash),
  trace_block: ({ rpc }) => rpc("trace_block", "latest"),
  trace_filter: ({ rpc }) => rpc("trace_filter", { toAddress: [world] }),
  trace_replayTransaction: ({ rpc, hash }) => rpc("trace_replayTransaction", hash, kinds),
  trace_replayBlockTransactions: ({ rpc }) => rpc("trace_replayBlockTransactions", "latest", kinds),
  "trace_call of a revert": ({ rpc, call }) => rpc("trace_call", call("joinRoom", 9n), kinds),
  trace_callMany: ({ rpc, call }) =>
    rpc("trace_callMany", [
      [call("createRoom"), kinds],
      [call("joinRoom", 1n), kinds],
    ]),
  ots_traceTransaction: ({ rpc, hash }) => rpc("ots_traceTransaction", hash),
  "a JavaScript tracer": ({ rpc, hash }) => rpc("debug_traceTransaction", hash, { tracer }),
};

for (const [name, ask] of Object.entries(traces)) {
  test(`${name} is the same on both engines`, async () => {
    const [native, evm] = (await Promise.all(engines.map(ask))).map(withoutGas);
    assert.ok(evm.includes(world));
    assert.deepEqual(JSON.parse(native), JSON.parse(evm));
  });
}

test("a vmTrace has the same calls and stores on both engines", async () => {
  const [native, evm] = await Promise.all(
    engines.map(async ({ rpc, hash }) =>
      storesAndCalls((await rpc("trace_replayTransaction", hash, ["vmTrace"])).vmTrace),
    ),
  );
  assert.ok(evm.flat(Infinity).length > 3);
  assert.deepEqual(native, evm);
});

test("Otterscan's search finds the transactions that reached the world from inside Rooms", async () => {
  const { rpc, hash } = engines[0];
  const { txs } = await rpc("ots_searchTransactionsBefore", world, 0, 25);
  assert.deepEqual([txs.length, txs[0].hash], [2, hash]);
});
