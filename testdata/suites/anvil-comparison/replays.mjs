// Simulations and traces.
import { pad, toHex } from "viem";
import { alice, bob, calldata, fees, genesisTime, nobody, unknownHash } from "./fixtures.mjs";

const from = alice.address;

export async function simulations(ask, to) {
  const simulate = (label, blockStateCalls, options) =>
    ask(label, "eth_simulateV1", { blockStateCalls, ...options }, "latest");
  const add = { from, to, data: calldata("add", 1n), gas: "0x20000" };
  const transfer = { from, to: bob.address, value: "0x5", gas: "0x5208" };
  await simulate("two blocks", [{ calls: [add, add] }, { calls: [{ ...add, data: calldata("count") }] }]);
  await simulate("revert", [{ calls: [{ ...add, data: calldata("failWithReason") }] }]);
  await simulate("out of gas", [{ calls: [{ ...add, data: calldata("fill", 9n, 1n) }] }]);
  await simulate("transfers", [{ calls: [transfer] }], { traceTransfers: true });
  await simulate("full", [{ calls: [transfer] }], { returnFullTransactions: true });
  await simulate("overrides", [
    {
      blockOverrides: { time: toHex(genesisTime + 5000), feeRecipient: nobody, prevRandao: pad("0x7") },
      stateOverrides: {
        [to]: { stateDiff: { [pad("0x0")]: pad("0x63") } },
        [nobody]: { code: "0x425f52416020524460405260605ff3" }, // returns time, coinbase and randao
      },
      calls: [add, { from, to: nobody, gas: "0x20000" }],
    },
  ]);
  await simulate("no funds", [{ calls: [{ ...transfer, value: toHex(10n ** 30n) }] }]);
  await simulate("used nonce", [{ calls: [{ ...transfer, nonce: "0x0", gasPrice: "0x77359400" }] }], {
    validation: true,
  });
}

export async function traces(ask, to) {
  const nested = { from, to, data: calldata("addNested", 1n), gas: "0x20000" };
  const hash = await ask("traced", "eth_sendTransaction", { ...nested, ...fees });
  const tracers = {
    "calls with logs": { tracer: "callTracer", tracerConfig: { withLog: true } },
    "top call": { tracer: "callTracer", tracerConfig: { onlyTopCall: true } },
    prestate: { tracer: "prestateTracer" },
    "state diff": { tracer: "prestateTracer", tracerConfig: { diffMode: true } },
    selectors: { tracer: "4byteTracer" },
    JavaScript: {
      tracer: `{ops: [], step(log) { this.ops.push(log.op.toString()) }, fault() {},
        result(ctx, db) { return { to: toHex(ctx.to), nonce: db.getNonce(ctx.to), first: this.ops.slice(0, 9), steps: this.ops.length } }}`,
    },
    noop: { tracer: "noopTracer" },
  };
  for (const [label, options] of Object.entries(tracers)) {
    await ask(label, "debug_traceTransaction", hash, options);
    await ask(label, "debug_traceCall", nested, "latest", options);
  }
  const { blockHash, blockNumber } = await ask("traced", "eth_getTransactionReceipt", hash);
  await ask("", "debug_traceBlockByHash", blockHash, { tracer: "callTracer" });
  await ask("", "debug_traceBlockByNumber", blockNumber, { tracer: "callTracer" });
  await ask("", "debug_getRawTransaction", hash);
  await ask("unknown", "debug_traceTransaction", unknownHash, { tracer: "callTracer" });

  const store = { from, data: "0x60015f5560025f5260205ff3", gas: "0x20000" };
  await ask("struct logs", "debug_traceCall", store, "latest", {});
  await ask("struct logs with memory", "debug_traceCall", store, "latest", { enableMemory: true, disableStack: true });
  await ask("struct logs of a revert", "debug_traceCall", { ...store, data: "0x60015ffd" }, "latest", {});
  await ask("struct logs", "debug_traceTransaction", await ask("stepped", "eth_sendTransaction", store), {});
}
