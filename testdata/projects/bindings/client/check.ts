import assert from "node:assert/strict";
import { maxUint256, minInt256 } from "viem";
import { Hero, type HeroData, type HeroKey, Hit_kind, Long_text, Wide } from "../generated/models.js";
import { storeAbi, systemAddress, worldAbi } from "../generated/systems.js";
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

console.log("checked");
