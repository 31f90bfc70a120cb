import assert from "node:assert/strict";
import { getAddress, maxUint256, minInt256 } from "viem";
import { Hero_hit, type SharedEvent, Tick } from "../generated/events.js";
import { connect as connectGame } from "../generated/game.js";
import {
  Bag,
  type BagData,
  Config,
  Frozen,
  Hero,
  type HeroData,
  type HeroKey,
  Hit_kind,
  type Item,
  Long_text,
  type Page,
  Wide,
} from "../generated/models.js";
import { crierAbi, shopAbi, storeAbi, systemAddress, worldAbi } from "../generated/systems.js";
import { connect, deployedWorld, mined } from "./connect.js";

const client = connect(0);
const world = deployedWorld();
const store = { address: await systemAddress(client, world, "store"), abi: storeAbi } as const;

const key: HeroKey = { id: maxUint256 - 1n, home: { x: -128, y: 127 }, key: Hit_kind.very_sharp };
const hero: HeroData = {
  gold: maxUint256,
  debt: minInt256,
  small: 2 ** 48 - 1,
  large: 2n ** 56n - 1n,
  odd: -(2 ** 23),
  half: 2n ** 127n + 1n,
  range: true,
  class: client.account.address,
  world: "0x00ff01",
  data: `0x${"ab".repeat(33)}`,
  label: { text: 'a "畳" </script>', kinds: [Hit_kind.very_sharp, Hit_kind.none], at: { x: -1, y: 1 } },
  value: [2n ** 53n + 1n, 2n ** 255n, 0n],
  levels: [255, 0],
  func: [false, true],
};
// @ts-expect-error: a number cannot hold 256 bits
({ ...hero, gold: 1 }) satisfies HeroData;
// @ts-expect-error: the enum has no such variant
({ ...key, key: 3 }) satisfies HeroKey;

// Written by Solidity's library, and read by TypeScript's.
await mined(client.writeContract({ ...store, functionName: "put", args: [key, hero] }));
assert.deepEqual(await Hero.get(client, world, key), hero);

// The other way round.
const twin = { ...key, id: 2n };
const args = [Hero.id, Hero.encodeKey(twin), Hero.encode(hero)] as const;
await mined(client.writeContract({ address: world, abi: worldAbi, functionName: "setEntity", args }));
assert.deepEqual(await client.readContract({ ...store, functionName: "read", args: [twin] }), hero);

const heir = { ...key, id: 3n };
const zero = await Hero.get(client, world, heir);
await mined(client.writeContract({ ...store, functionName: "inherit", args: [key, heir.id] }));
assert.deepEqual(await Hero.get(client, world, heir), {
  ...zero,
  gold: hero.gold,
  label: hero.label,
  value: hero.value,
});
assert.deepEqual(await Hero.get(client, world, key), { ...hero, label: { text: "", kinds: [], at: { x: 0, y: 0 } } });

assert.deepEqual(await Hero.list(client, world), { keys: [key, twin, heir], total: 3n });
await mined(client.writeContract({ ...store, functionName: "removeFirst" }));
assert.deepEqual(await Hero.get(client, world, key), zero);

await mined(client.writeContract({ ...store, functionName: "widen" }));
const wide = await Wide.get(client, world, { ...Wide.decodeKey(`0x${"00".repeat(14 * 32)}`), k13: 13 });
assert.deepEqual([wide.r0.c7, wide.r1.c7, wide.r7.c7], [77, 0, 77]);

await mined(client.writeContract({ ...store, functionName: "lengthen" }));
const long = await Long_text.get(client, world, { k0: 0, k1: 1, k2: 2, k3: 3, k4: 4, k5: 5 });
assert.deepEqual([long.r0.c7, long.r6.c7, long.label.text], [67, 0, "last"]);
assert.deepEqual(long.label.kinds, [Hit_kind.Blunt]);

// A singleton, and a tag.
const shop = { address: await systemAddress(client, world, "shop"), abi: shopAbi } as const;
assert.equal(await Config.has(client, world), false);
await mined(client.writeContract({ ...shop, functionName: "configure" }));
assert.equal(await Config.has(client, world), true);
const config = await Config.get(client, world);
assert.deepEqual([config.fee, config.board, config.corners[1]], [3, [0, 0, 0, 0, 0, 0, 0, 0, 3], { x: 0, y: -4 }]);

const me = { player: client.account.address };
for (const frozen of [true, false]) {
  await mined(client.writeContract({ ...shop, functionName: "toggle" }));
  assert.equal(await Frozen.has(client, world, me), frozen);
  assert.deepEqual((await Frozen.list(client, world)).keys, frozen ? [me] : []);
}

// Arrays of every kind: written by TypeScript, copied and changed by Solidity, and read by TypeScript.
const sword: Item = { id: 2 ** 24 - 1, kind: Hit_kind.very_sharp, at: { x: -1, y: 2 } };
const page: Page = { label: hero.label, marks: [1, 255], lines: ["", "x".repeat(40)] };
const bag: BagData = {
  grid: [
    [Hit_kind.none, Hit_kind.Blunt],
    [Hit_kind.very_sharp, Hit_kind.none],
  ],
  items: [],
  names: ["first", "畳"],
  pages: [page],
  blobs: ["0x", hero.data],
  rows: [[], [1, 2]],
  heights: Array.from({ length: 100 }, (_, i) => i - 50),
};
// @ts-expect-error: the array's length is fixed
({ ...bag, blobs: ["0x"] }) satisfies BagData;
({ items: [sword, sword] }) satisfies SharedEvent;

const direct = { address: world, abi: worldAbi } as const;
const { items, pages } = Bag.arrays;
const record = [Bag.id, Bag.encodeKey(me)] as const;
await mined(client.writeContract({ ...direct, functionName: "setEntity", args: [...record, Bag.encode(bag)] }));
await mined(
  client.writeContract({ ...direct, functionName: "push", args: [...record, items.field, items.encode(sword)] }),
);

const other = { player: getAddress(world) };
await mined(client.writeContract({ ...shop, functionName: "share", args: [other.player] }));
assert.deepEqual(await Bag.get(client, world, me), { ...bag, pages: [] });
assert.deepEqual(await Bag.get(client, world, other), {
  ...bag,
  grid: [bag.grid[1], bag.grid[1]],
  items: [sword, sword],
  names: ["畳", "畳"],
  pages: [page, page],
});
assert.equal(await items.length(client, world, other), 2n);
assert.deepEqual(await pages.get(client, world, other, 1), page);
await assert.rejects(items.get(client, world, me, 0), /ElementNotFound/);

const crier = { address: await systemAddress(client, world, "crier"), abi: crierAbi } as const;
const { logs } = await mined(client.writeContract({ ...crier, functionName: "announce", args: [key, hero] }));
const { label, odd, levels, data } = hero;
const hit = { id: key.id, key: key.key, class: hero.class, label, odd, levels, data, world: "wide" };
assert.deepEqual(
  [...Hero_hit.parse(world, logs), ...Tick.parse(world, logs)].map(({ args }) => args),
  [hit, {}],
);

// The client library gives the same records as these readers, from the index and from logs.
for (const options of [{}, { index: false as const }]) {
  const game = await connectGame(options);
  assert.deepEqual(game.get(Config), config);
  assert.deepEqual(game.list(Hero, { home: key.home, id: 2n }), [{ ...twin, ...hero }]);
  assert.deepEqual(game.get(Hero, heir), { ...heir, ...(await Hero.get(client, world, heir)) });
  for (const key of [me, other])
    assert.deepEqual(game.get(Bag, key), { ...key, ...(await Bag.get(client, world, key)) });
  const [wideRecord, longRecord] = [game.list(Wide, { k13: 13 })[0], game.list(Long_text)[0]];
  assert.deepEqual(
    [wideRecord, longRecord],
    [
      { ...wideRecord, ...wide },
      { ...longRecord, ...long },
    ],
  );
  game.close();
}
console.log("checked");
