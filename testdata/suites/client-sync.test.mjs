// The client library's copy of the world stays equal to the world. SEED and STEPS choose another run.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { hexToBytes, numberToHex, zeroAddress } from "viem";
import { churn } from "../harness/churn.mjs";
import { clientProject, importClient } from "../harness/client.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { reservePort } from "../harness/loopback.mjs";
import { scratch } from "../harness/paths.mjs";
import { startDev } from "../harness/project.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { seeded } from "../harness/random.mjs";
import { settles, until } from "../harness/run.mjs";

const SEED = Number(process.env.SEED ?? 1);
const STEPS = Number(process.env.STEPS ?? 50);

const project = await clientProject();
const dev = await startDev(project.dir);
after(() => dev.stop());
assert.match(await dev.settled(), /Migrated world/);
const generated = await importClient(project);
const { Position, Unit } = generated;
const migrated = join(scratch(), "state");
writeFileSync(migrated, hexToBytes(await dev.rpc("anvil_dumpState")));

/** A node of its own with the game, which ends with the test. */
async function startCopy(t, flags = []) {
  const node = await startTatami(["--load-state", migrated, ...flags]);
  t.after(() => node.stop());
  // Or else clients would check their logs against the getters, which would hide a fault.
  assert.deepEqual(await node.rpc("tatami_storageEdits", zeroAddress), { edits: 0, loads: 0, slots: {} });
  return node;
}

async function open(t, options, { connect } = generated) {
  const game = await connect(options);
  t.after(() => game.close());
  return game;
}

/**
 * Takes random steps, and after each compares several clients with the world's getters. They are left to find out by
 * themselves, unless `prod` has them catch up first. Resolves with the names of what was done.
 */
async function exercise(t, { hosted = false, library = generated, prod = false, only }) {
  const random = seeded(SEED);
  const node = await startCopy(t);
  const proxy = await startProxy(node, { hosted });
  t.after(proxy.stop);
  const probe = await open(t, { url: node.url, models: [] });
  const world = await churn(node, generated, { world: probe.world, rooms: probe.address("rooms") }, random);
  probe.close();
  const { actions, done } = world;

  // A provider's socket tells of every change, so there nothing else may. A dev chain sends nothing when it reverts.
  const socket = { pollingInterval: hosted ? 3_600_000 : undefined };
  const polling = { socket: false, pollingInterval: 100 };
  const [index, logs] = [{ index: hosted ? proxy.url : undefined }, { index: false }];
  const clients = [
    { name: "index, socket", options: { ...index, ...socket }, version: 2 },
    { name: "index, polling", options: { ...index, ...polling }, version: 1, inParts: true },
    { name: "logs, socket", options: { ...logs, ...socket }, version: 0, inParts: true },
    { name: "logs, polling", options: { ...logs, ...polling }, version: 2 },
  ].filter(({ name }) => !only || name === only);

  const halves = [];
  const randomKeys = () => [{ room: 0 }, { room: 1 }, { cell: { x: -3, tag: "0x00ff" } }][random(3)];
  async function start(client) {
    client.game?.close();
    const keys = randomKeys(); // before the first await, or the order of the draws would depend on timing
    client.unit = world.versions[client.version];
    client.models = world.models.map((model) => (model === Unit ? client.unit : model));
    const models = client.models.filter((model) => !client.inParts || model !== client.unit);
    const game = await open(t, { url: proxy.url, models, ...client.options }, library);
    const isWhole = () => game.get(generated.Config)?.opened === game.get(generated.Closing)?.closed;
    game.subscribe(isWhole, (whole) => whole || halves.push(client.name));
    Object.assign(client, { game, parts: [] });
    if (client.inParts) addPart(client, keys);
  }
  function addPart({ game, parts, unit }, keys = randomKeys()) {
    parts.push({ keys, sync: game.sync([unit], keys) });
  }

  function expected({ version, inParts, parts }, records) {
    const asVersion = ({ note = "0x", gold = 0n, tags = [], ...first }) =>
      [first, { ...first, note }, { ...first, note, gold, tags }][version];
    const units = (keys) => records.Unit.filter((unit) => isDeepStrictEqual({ ...unit, ...keys }, unit)).map(asVersion);
    return { ...records, Unit: inParts ? parts.map(({ keys }) => units(keys)) : units({}) };
  }
  async function check(step) {
    const records = await world.read();
    for (const client of clients) {
      const { game, models, name } = client;
      const list = (model) =>
        client.inParts && model === client.unit
          ? client.parts.map(({ keys }) => game.list(model, keys))
          : game.list(model);
      const shown = () => Object.fromEntries(models.map((model) => [model.name, list(model)]));
      if (prod) await game.catchUp().then(() => assert.deepEqual(shown(), expected(client, records)));
      const place = `seed ${SEED}, step ${step}: ${name}`; // as a key, so that a failure shows it
      await settles(() => ({ [place]: shown() }), { [place]: expected(client, records) });
    }
    assert.deepEqual(halves, [], "half a transaction was shown");
  }

  const weights = { writes: 10, block: 1, gap: 1, rooms: 3, upgrade: 1, snapshot: 3, revert: 2, reorg: 2 };
  // Actions are drawn as cards from a deck, so that each comes up whatever the seed.
  const deck = [];
  function draw() {
    if (deck.length === 0) deck.push(...Object.entries(weights).flatMap(([name, count]) => Array(count).fill(name)));
    return deck.splice(random(deck.length), 1)[0];
  }
  let highest = 0;
  async function act(step) {
    // After a cheat every rewind loads the world again, so the first half has none.
    const cheats = !hosted && step > STEPS / 2 && random(6) === 0;
    await actions[cheats ? "cheat" : draw()]();
    // A public chain leaves a branch only for a longer one.
    const height = await world.height();
    if (hosted && height < highest) await node.rpc("anvil_mine", numberToHex(highest - height + 1));
    highest = await world.height();
  }

  await actions.snapshot();
  for (let i = 0; i < 5; i++) await actions.writes();
  await Promise.all(clients.map(start));
  for (const { game, name } of clients) assert.equal(game.status.source, name.split(",")[0]);
  for (let step = 0; step < STEPS; step++) {
    const client = clients[random(clients.length)];
    const [upset, burst] = [random(12), 1 + random(3)];
    const pending = upset === 0 ? start(client) : undefined;
    if (upset === 1 || upset === 2) {
      proxy.down = upset === 2;
      proxy.cut();
      done.add("cut");
    }
    if (upset === 3 && client.inParts) addPart(client);
    if (upset === 4) client.parts.shift()?.sync.stop();
    for (let i = 0; i < burst; i++) await act(step);
    proxy.down = false;
    await pending;
    await check(step);
  }
  return [...done].sort();
}

const everything = "block cut deleteEntity gap pop push reorg revert rooms setElement setEntity setField upgrade";

test("on a dev chain, the copy equals the world after every step", async (t) => {
  assert.deepEqual(await exercise(t, {}), `cheat ${everything}`.split(" ").sort());
});

test("behind a provider, the copy equals the world after every step", async (t) => {
  assert.deepEqual(await exercise(t, { hosted: true }), everything.split(" "));
});

for (const [what, ...fault] of [
  ["a pop that leaves its element", "codec.ts", 'change.op !== "element"', 'change.op === "push"'],
  ["a reorg that is not undone", "replica.ts", "if (stop.undo) store.restore", "if (!stop.undo) store.restore"],
]) {
  test(`the comparison catches ${what}`, async (t) => {
    const library = await importClient(project, fault);
    await assert.rejects(exercise(t, { library, prod: true, only: "logs, polling" }), { operator: "deepStrictEqual" });
  });
}

test("a replica that lags, or that gives a range short, costs no record", async (t) => {
  const node = await startCopy(t);
  const proxy = await startProxy(node, { hosted: true, maxRange: 100 });
  t.after(proxy.stop);
  const game = await open(t, { url: proxy.url, models: [Position], socket: false, pollingInterval: 3_600_000 });
  const me = await (await open(t, { url: node.url, models: [] })).signIn();
  const old = numberToHex(game.block);
  for (let i = 0; i < 3; i++) await me.systems.actions.spawn();

  const lagging = (method, change) => (call, forward) =>
    forward(call.method === method ? { ...call, params: change(...call.params) } : call);
  proxy.intercept = lagging("eth_getLogs", (filter) => [
    filter.toBlock ? { ...filter, fromBlock: old, toBlock: old } : filter,
  ]);
  await game.catchUp();
  assert.equal(game.list(Position)[0].vec.x, 30);
  proxy.intercept = lagging("eth_getBlockByNumber", (tag) => [tag === "latest" ? old : tag, false]);
  await game.catchUp();
  assert.equal(game.list(Position)[0].vec.x, 30);
});

for (const batches of [true, false]) {
  test(`a replica that lags far costs no record, ${batches ? "with" : "without"} batches`, async (t) => {
    const node = await startCopy(t);
    const proxy = await startProxy(node, { hosted: true, maxRange: 10_000, batches });
    t.after(proxy.stop);
    const game = await open(t, { url: proxy.url, models: [Position], socket: false, pollingInterval: 3_600_000 });
    const me = await (await open(t, { url: node.url, models: [] })).signIn();
    const logger = `0x${"e1".repeat(20)}`;
    await node.rpc("anvil_setCode", logger, "0x60075f5fa1");
    const endings = [
      () => {},
      () => node.rpc("eth_sendTransaction", { from: me.address, to: logger }),
      () => node.rpc("anvil_mine", "0x8").then(() => me.systems.shop.freeze()),
    ];
    for (const [i, ending] of endings.entries()) {
      const old = game.block;
      await me.systems.actions.spawn();
      await node.rpc("anvil_mine", i === 0 ? "0x14" : "0x200");
      await ending();
      if (i < 2) await node.rpc("anvil_mine", "0x8");
      // The replica gets the first range, and in a batch also the request for that range's last block.
      const last = (await node.rpc("eth_blockNumber")) - 8;
      let [stale, byHash] = [true, 0];
      proxy.intercept = (call, forward) => {
        const [first] = call.params ?? [];
        if (first?.blockHash) byHash++;
        if (stale && batches && call.method === "eth_getBlockByNumber" && Number(first) === last)
          return { result: null };
        if (!stale || !(first?.toBlock > old)) return forward(call);
        stale = false;
        return { result: [] };
      };
      await game.catchUp();
      assert.deepEqual([game.list(Position)[0]?.vec.x, stale, byHash < 40], [10 * (i + 1), false, true]);
    }
  });
}

test("the copy is emptied by a node that restarts empty, and follows it from there", async (t) => {
  const proxy = await startProxy(await startCopy(t, ["--port", await reservePort()]));
  t.after(proxy.stop);
  const game = await open(t, { url: proxy.url });
  const me = await game.signIn();
  await Promise.all([me.systems.actions.spawn(), me.systems.actions.spawn()]);
  const state = () => [game.status.state, game.status.error?.message, game.list(Position).map(({ vec }) => vec.x)];

  await proxy.node.stop();
  await settles(state, ["offline", `No node answers at ${new URL(proxy.url).host}.`, [20]]);
  const node = await startTatami();
  t.after(() => node.stop());
  proxy.node = node;
  await settles(state, ["offline", "The game has no world on chain 31337: run tatami migrate.", []]);
  await assert.rejects(me.systems.shop.pay({ value: 1n }), /no world on chain 31337/);
  await project.tatami("migrate", "--rpc-url", node.url);
  await game.catchUp();
  await me.systems.actions.spawn();
  assert.deepEqual(state(), ["live", undefined, [10]]);
  await until("the socket", () => proxy.sockets() === 1);
  game.close();
  await until("the socket to close", () => proxy.sockets() === 0);
});

test("the copy moves to a fresh world of dev, unless its world was chosen", async (t) => {
  const game = await open(t, { url: dev.url, models: [Position] });
  const chosen = await open(t, { url: dev.url, world: "client" });
  const outdated = await open(t, { url: dev.url });
  const me = await game.signIn();
  await me.systems.actions.spawn();

  assert.match(await dev.settled(() => project.edit("tatami.toml", "int64 debt", "int32 debt")), /world client_2/);
  await Promise.all([game.catchUp(), chosen.catchUp()]);
  assert.notEqual(game.world, chosen.world);
  assert.deepEqual([game.list(Position).length, chosen.list(Position).length], [0, 1]);
  await me.systems.actions.spawn();
  assert.equal(game.list(Position)[0].vec.x, 10);
  await assert.rejects(outdated.catchUp(), /model Bag has other keys or fields than this client/);
  assert.deepEqual([outdated.status.state, outdated.list(Position)], ["offline", []]);
});
