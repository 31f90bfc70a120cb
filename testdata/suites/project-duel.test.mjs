// The duel template, in both languages.
import assert from "node:assert/strict";
import { test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, started } from "../harness/devnet.mjs";
import { initGo, initProject, startDev } from "../harness/project.mjs";

test("in Solidity it passes its tests, and is played to its end on anvil", async (t) => {
  const duel = await initProject("duel", "--template", "duel");
  assert.match(await duel.tatami("test"), /6 passed; 0 failed/);
  duel.url = (await started(t, startAnvil())).url;
  const { steps } = await duel.json("migrate");
  assert.ok(steps.some(({ action, kind, name }) => `${action} ${kind} ${name}` === "deploy system rooms"));
  assert.match(await duel.play(), new RegExp(`^player 0 has 100 health.*heals.*${devAccount(1).address} wins`, "s"));
});

test("in Go it passes its tests, and is played to its end", async (t) => {
  const duel = await initGo("duel", "--template", "duel");
  assert.match(await duel.tatami("test"), /^ok\s+example.com\/duel/m);
  const dev = await startDev(duel.dir);
  t.after(() => dev.stop());
  assert.match(await dev.settled(), /Migrated world duel/);
  duel.url = dev.url;
  assert.match(await duel.play(), new RegExp(`heals.*${devAccount(1).address} wins`, "s"));
  assert.equal(await dev.stop(), 0);
});
