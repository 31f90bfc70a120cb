// Compares anvil and Tatami where flags change the EVM's rules: code size, memory, old hardforks, and impersonated signatures.
import assert from "node:assert/strict";
import { hash as digest } from "node:crypto";
import { test } from "node:test";
import { concat, numberToHex, pad, size } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { receiptOf } from "../harness/queries.mjs";

const from = devAccount(0).address;
const address = (n) => pad(numberToHex(n), { size: 20 });
const push3 = (n) => concat(["0x62", numberToHex(n, { size: 3 })]);
const zeros = (n) => `0x${"00".repeat(n)}`;

/** Init code that carries a contract of `bytes` bytes, which returns its own size. It has no PUSH0, to run before Shanghai. */
const deploying = (bytes) => concat([push3(bytes), "0x80600e6000396000f300", "0x3860005260206000f3", zeros(bytes - 9)]);

// Each creates a contract from its calldata, and logs and returns the address.
const factories = {
  CREATE: { at: address(0x1001), code: "0x3660006000373660006000f060005260206000a060206000f3" },
  CREATE2: { at: address(0x1002), code: "0x366000600037433660006000f560005260206000a060206000f3" },
};

/** Runs a script on both nodes, and requires that it records the same on each. Returns the records. */
async function onBoth(flags, script) {
  const [anvil, tatami] = await Promise.all(
    [startAnvil, startTatami].map(async (start) => {
      const node = await start(flags);
      const records = {};
      try {
        for (const { at, code } of Object.values(factories)) await node.rpc("anvil_setCode", at, code);
        const attempt = async (name, tx) => {
          records[name] = await outcome(node, { from, gas: numberToHex(29_000_000), ...tx });
          return records[name];
        };
        await script(attempt, node, records);
      } finally {
        await node.stop();
      }
      return records;
    }),
  );
  assert.deepEqual(tatami, anvil);
  return tatami;
}

/** Calls, sends and traces a transaction. The nodes word their errors differently, so only the fact of one is kept. */
async function outcome(node, tx) {
  const output = (await node.request("eth_call", [tx, "pending"])).result;
  const sent = await node.request("eth_sendTransaction", [tx]);
  if (sent.error) return { output, refused: /max initcode size exceeded/.test(sent.error.message) || sent.error };
  const receipt = await receiptOf(node, sent.result);
  const trace = await node.rpc("debug_traceTransaction", sent.result, { tracer: "callTracer" });
  const created = receipt.contractAddress ?? `0x${receipt.logs[0]?.data.slice(-40) ?? "00".repeat(20)}`;
  const code = await node.rpc("eth_getCode", created, "latest");
  return {
    output: output && (size(output) > 32 ? digest("sha256", output) : output),
    ok: receipt.status === "0x1",
    gasUsed: Number(receipt.gasUsed),
    // The outermost frame's gas differs on purpose: see docs/anvil.md.
    frames: [{ ...trace, gas: 0 }, ...(trace.calls ?? [])].map((f) => [f.type, f.gas, f.gasUsed, "error" in f]),
    codeSize: size(code),
    codeHash: digest("sha256", code),
  };
}

const ways = { directly: undefined, CREATE: factories.CREATE.at, CREATE2: factories.CREATE2.at };

for (const flags of [
  ["--disable-code-size-limit"],
  ["--code-size-limit", "100000"],
  ["--code-size-limit", "100000", "--hardfork", "shanghai"],
  ["--code-size-limit", "100000", "--hardfork", "london"],
]) {
  test(`large contracts, with ${flags.join(" ")}`, async () => {
    const records = await onBoth(flags, async (attempt, node, records) => {
      for (const [way, to] of Object.entries(ways)) {
        for (const bytes of [30_000, 100_000, 100_001])
          await attempt(`${way} ${bytes}`, { to, data: deploying(bytes) });
        for (const bytes of [200_000, 200_001]) await attempt(`${way} init ${bytes}`, { to, data: zeros(bytes) });
        const { gasUsed } = records[`${way} 100000`];
        await attempt(`${way} short`, { to, data: deploying(100_000), gas: numberToHex(gasUsed - 1) });
      }
      const data = deploying(100_000);
      records.estimate = Number(await node.rpc("eth_estimateGas", { from, data }));
      await attempt("at the estimate", { data, gas: numberToHex(records.estimate) });
    });
    const unlimited = flags.length === 1;
    for (const way of Object.keys(ways)) {
      const sizes = [30000, 100000, 100001, "short"].map((name) => records[`${way} ${name}`].codeSize);
      assert.deepEqual(sizes, [30_000, 100_000, unlimited ? 100_001 : 0, 0], way);
      assert.equal(records[`${way} init 200000`].ok, true, way);
      assert.equal(records[`${way} init 200001`].ok ?? false, unlimited || flags.includes("london"), way);
    }
    assert.equal(records["at the estimate"].codeSize, 100_000);
  });
}

for (const [limit, flags] of [
  [1000, ["--code-size-limit", "1000"]],
  [24_576, []],
]) {
  test(`a limit of ${limit} bytes`, async () => {
    const records = await onBoth(flags, async (attempt) => {
      for (const [way, to] of Object.entries(ways)) {
        for (const over of [0, 1]) {
          await attempt(`${way} code ${over}`, { to, data: deploying(limit + over) });
          await attempt(`${way} init ${over}`, { to, data: zeros(2 * limit + over) });
        }
      }
    });
    for (const way of Object.keys(ways)) {
      assert.deepEqual([records[`${way} code 0`].codeSize, records[`${way} code 1`].codeSize], [limit, 0]);
      assert.deepEqual([records[`${way} init 0`].ok, records[`${way} init 1`].ok ?? false], [true, false]);
    }
  });
}

test("a memory limit counts a frame and its callers", async () => {
  const storing = (offset) => concat(["0x5f", push3(offset), "0x52"]);
  const records = await onBoth(["--memory-limit", "1000"], async (attempt, node) => {
    await node.rpc("anvil_setCode", address(0x1003), storing(456));
    for (const over of [0, 1]) {
      await attempt(`store ${over}`, { data: storing(968 + over) });
      await node.rpc("anvil_setCode", address(0x1004), concat([push3(1000 + over), "0x5ff3"]));
      await attempt(`return ${over}`, { to: address(0x1004) });
      await attempt(`inner ${over}`, { data: concat([storing(480 + over), "0x5f5f5f5f5f6110035af15f5260205ff3"]) });
    }
  });
  assert.deepEqual(
    Object.values(records).map(({ frames }) => frames.at(-1).at(-1)),
    [false, false, false, true, true, true],
  );
});

test("ether that a balance cannot hold fails its frame", async () => {
  const full = address(0x5555);
  const records = await onBoth([], async (attempt, node, records) => {
    await node.rpc("anvil_setBalance", full, numberToHex(2n ** 256n - 1n));
    await node.rpc("anvil_setCode", address(0x1003), "0x5f5f5f5f346155555af15f5260205ff3");
    await attempt("outer", { to: full, value: "0x1" });
    await attempt("inner", { to: address(0x1003), value: "0x1" });
    records.balance = BigInt(await node.rpc("eth_getBalance", full, "latest"));
  });
  assert.deepEqual([records.outer.ok, records.inner.output, records.balance], [false, pad("0x0"), 2n ** 256n - 1n]);
});

for (const hardfork of ["london", "paris"]) {
  test(`the ${hardfork} hardfork`, async () => {
    const records = await onBoth(["--hardfork", hardfork], async (attempt, node, records) => {
      await attempt("PUSH0", { data: "0x5f" });
      await attempt("the coinbase is cold", { data: "0x4131" });
      await attempt("long init code", { data: zeros(60_000) });
      await node.rpc("anvil_setCode", address(0x1003), "0x4460005260206000a0");
      const hash = await node.rpc("eth_sendTransaction", { from, to: address(0x1003) });
      const receipt = await receiptOf(node, hash);
      const block = await node.rpc("eth_getBlockByNumber", "latest", false);
      records.opcode = { [pad("0x0")]: "difficulty", [block.mixHash]: "mixHash" }[receipt.logs[0].data];
      records.block = [Object.keys(block).sort(), block.difficulty, block.baseFeePerGas, block.size];
      records.receipt = Object.keys(receipt)
        .filter((key) => key !== "blobGasPrice")
        .sort();
      records.name = (await node.rpc("anvil_nodeInfo")).hardFork;
      records.blobFee = await node.rpc("eth_blobBaseFee");
    });
    assert.equal(records.opcode, hardfork === "london" ? "difficulty" : "mixHash");
    assert.deepEqual([records.PUSH0.ok, records["long init code"].ok], [false, true]);
  });
}

test("an impersonated signature recovers, and authorizes", async () => {
  const [signer, delegate] = [address(0x7777), address(0x1003)];
  const [r, s] = [pad("0x0"), pad("0x2")];
  const records = await onBoth([], async (attempt, node, records) => {
    await node.rpc("anvil_setCode", delegate, "0x305f5260205ff3");
    await node.rpc("anvil_setBalance", signer, "0x1"); // an authority that exists earns a refund
    await node.rpc("anvil_impersonateSignature", [concat([r, s, "0x1c"]), signer]);
    for (const v of ["0x1c", "0x1b"]) await attempt(v, { to: address(1), data: concat([pad("0x9"), pad(v), r, s]) });
    const authorizationList = [{ chainId: "0x0", address: delegate, nonce: "0x0", yParity: "0x1", r: "0x0", s: "0x2" }];
    const hash = await node.rpc("eth_sendTransaction", { from, to: signer, gas: "0x20000", authorizationList });
    records.gasUsed = (await receiptOf(node, hash)).gasUsed;
    records.code = await node.rpc("eth_getCode", signer, "latest");
    records.nonce = await node.rpc("eth_getTransactionCount", signer, "latest");
  });
  assert.deepEqual([records["0x1c"].output, records["0x1b"].output], [pad(signer), "0x"]);
  assert.deepEqual([records.code, records.nonce], [concat(["0xef0100", delegate]), "0x1"]);
});
