// What the manual says of anvil itself: which methods it has, and that it reads Tatami's state files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { toFunctionSelector } from "viem";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { root, scratch } from "../harness/paths.mjs";

const spans = (cell) => [...cell.matchAll(/`(\w+)`/g)].map((match) => match[1]);

test("the method table's column for anvil is true", async (t) => {
  const anvil = await startAnvil();
  t.after(() => anvil.stop());
  const page = readFileSync(join(root, "docs/rpc.md"), "utf8");
  const rows = [...page.matchAll(/^\| ((?:`\w+_` ?)+) \| ([^|]+) \| (?:yes|no) \| ([^|]+) \|/gm)];
  assert.ok(rows.length > 30);
  const wrong = [];
  for (const [, prefixes, names, claim] of rows) {
    for (const prefix of spans(prefixes)) {
      const named = spans(claim).includes(prefix);
      const claimed = claim === "yes" || (claim.startsWith("as ") && named) || (claim.startsWith("not as ") && !named);
      for (const method of spans(names).map((name) => prefix + name)) {
        if (/^eth_(un)?subscribe$/.test(method)) continue; // not over HTTP
        // No method takes this many arguments, so none of them runs.
        const { error } = await anvil.request(method, Array(8).fill(0));
        if ((error?.code !== -32601) !== claimed) wrong.push(`${method}: ${error?.message}`);
      }
    }
  }
  assert.deepEqual(wrong, []);
});

test("a state file goes from anvil to Tatami and back", async () => {
  const file = join(scratch(), "state.json");
  const [address, code, word] = [`0x${"12".repeat(20)}`, "0x5f545f5260205ff3", (n) => `0x${n.padStart(64, "0")}`];

  const anvil = await startAnvil(["--state", file]);
  await anvil.rpc("anvil_setCode", address, code);
  await anvil.rpc("anvil_setStorageAt", address, word("0"), word("1"));
  await anvil.rpc("anvil_mine", 3);
  await anvil.stop("SIGINT");

  const tatami = await startTatami(["--state", file]);
  const { rooms } = await tatami.rpc("tatami_info");
  const [from] = await tatami.rpc("eth_accounts");
  const [createRoom, getRoomCount] = ["createRoom()", "getRoomCount()"].map(toFunctionSelector);
  assert.equal(await tatami.rpc("eth_blockNumber"), "0x3");
  assert.equal(await tatami.rpc("eth_call", { to: address }), word("1"));
  assert.equal((await tatami.rpc("eth_sendTransactionSync", { from, to: rooms, data: createRoom })).status, "0x1");
  await tatami.stop("SIGINT");

  const again = await startAnvil(["--load-state", file]);
  assert.equal(await again.rpc("eth_call", { to: address }, "latest"), word("1"));
  assert.equal(await again.rpc("eth_call", { to: rooms, data: getRoomCount }, "latest"), word("1"));
  await again.stop();
});
