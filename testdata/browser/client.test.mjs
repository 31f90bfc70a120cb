// What the client library does only in a browser: React's hooks, tabs, and wallets that announce themselves.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { launch } from "../harness/browser.mjs";
import { clientProject } from "../harness/client.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { settles } from "../harness/run.mjs";
import { servePage } from "./client-page.mjs";
import { installWallets } from "./wallets.mjs";

const project = await clientProject();
const node = await startTatami();
project.url = node.url;
await project.tatami("migrate");
const [site, browser] = await Promise.all([servePage(project), launch()]);
after(() => Promise.all([browser.close(), site.stop(), node.stop()]));

/** Resolves with a function that opens a tab, or reloads one. The tabs share a browser's storage and locks. */
async function openWindow(t, prepare) {
  const context = await browser.newContext();
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on(
    "console",
    (line) => /React|Warning/.test(line.text()) && line.type() === "error" && faults.push(line.text()),
  );
  t.after(() => context.close().then(() => assert.deepEqual(faults, [])));
  await prepare?.(context);
  return async (tab) => {
    const page = tab ?? (await context.newPage());
    await page.goto(site.url);
    await page.evaluate(async (url) => {
      window.game = await connect({ url, models: [Position, Frozen] });
    }, node.url);
    return page;
  };
}

const enter = (how) => (page) =>
  page.evaluate(async (how) => {
    window.me = await game[how]();
    return me?.address;
  }, how);
const [signIn, resume] = [enter("signIn"), enter("resume")];

test("each tab is another dev player, and a hook draws only what has changed", async (t) => {
  const open = await openWindow(t);
  const [first, second] = [await open(), await open()];
  const players = [2, 3].map((index) => devAccount(index).address);
  assert.deepEqual(
    [await signIn(first), await resume(second), await signIn(second)],
    [players[0], undefined, players[1]],
  );
  assert.equal(await resume(await open(second)), players[1]);

  const lines = () => first.locator("p").allTextContents();
  const show = (room) => first.evaluate(([players, room]) => show(game, players, room), [players, room]);
  /** Resolves with the components that the first tab draws for an act of the second. */
  async function drawnBy(act, expected) {
    await first.evaluate(() => drawn.splice(0));
    await second.evaluate(act);
    await first.evaluate(() => game.catchUp());
    await settles(lines, expected.split("|"));
    return first.evaluate(() => drawn.map(({ id }) => id));
  }
  await first.evaluate(() => me.systems.actions.spawn().then(() => {}));
  await show(0);
  await settles(lines, "10|undefined|undefined|1|0 in 0|live".split("|"));

  const spawn = async () => void (await me.systems.actions.spawn());
  assert.deepEqual(await drawnBy(spawn, "10|10|undefined|2|0 in 0|live"), ["player1", "free"]);
  const stand = async () => void (await me.systems.actions.move([Direction.None]));
  assert.deepEqual(await drawnBy(stand, "10|10|undefined|2|0 in 0|live"), []);
  const freeze = async () => void (await me.systems.shop.freeze());
  assert.deepEqual(await drawnBy(freeze, "10|10|undefined|1|0 in 0|live"), ["free"]);
  const join = async () => void (await me.rooms.join(await me.rooms.create()));
  assert.deepEqual(await drawnBy(join, "10|10|undefined|1|1 in 0|live"), ["seats"]);
  assert.deepEqual(await drawnBy(join, "10|10|undefined|1|1 in 0|live"), []);

  await show(1);
  await settles(lines, "10|10|undefined|1|1 in 1|live".split("|"));
  await assert.rejects(
    first.evaluate(() => game.list(RoomSeat, { room: 0 })),
    /Only a part of RoomSeat is copied/,
  );
});

test("a private window is another dev player, though nobody has moved", async (t) => {
  const [open, openPrivate] = [await openWindow(t), await openWindow(t)];
  const tab = await open();
  const player = await signIn(tab);
  assert.notEqual(await signIn(await openPrivate()), player);

  await tab.close();
  const reopened = await open();
  await settles(() => reopened.evaluate(async () => (await navigator.locks.query()).held), []);
  assert.equal(await signIn(reopened), player);
});

test("two tabs share the key that a wallet granted once", async (t) => {
  const player = devAccount(7).address;
  let prompts = 0;
  const request = ({ method, params = [] }) => {
    if (method === "eth_sendTransaction") prompts++;
    return method === "eth_requestAccounts" ? { result: [player] } : node.request(method, params);
  };
  const open = await openWindow(t, installWallets({ name: "Test", request }));
  const first = await open();
  await first.evaluate(async () => {
    window.me = await game.signIn({ wallet: (await findWallets())[0] });
  });
  const second = await open();
  assert.equal(await resume(second), player);

  const spawnFive = () => Promise.all([1, 2, 3, 4, 5].map(() => me.systems.actions.spawn())).then(() => {});
  await Promise.all([first.evaluate(spawnFive), second.evaluate(spawnFive)]);
  await settles(() => first.evaluate((player) => game.get(Position, { player }).vec.x, player), 100);
  assert.equal(prompts, 1);

  // A tab that only resumed finds the wallet again when the key runs short.
  await second.evaluate(() => me.systems.shop.pay({ value: 10n ** 18n }).then(() => {}));
  assert.equal(prompts, 2);
});
