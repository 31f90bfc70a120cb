// The client library: reads, writes, errors and accounts. client-sync.test.mjs has its following of the chain.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, beforeEach, describe, test } from "node:test";
import { encodeErrorResult, getAddress, hexToBytes, numberToHex, parseAbi, parseEther, toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { cheat, clientProject, importClient, memoryStorage } from "../harness/client.mjs";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { nodeModules } from "../harness/paths.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { seeded } from "../harness/random.mjs";
import { run, until } from "../harness/run.mjs";

const project = await clientProject();
const node = await startTatami();
after(() => node.stop());
project.url = node.url;
await project.tatami("migrate");
const { connect, RevertError, worldAbi, ...generated } = await importClient(project);
const { Bag, Direction, Frozen, Moves, Paid, Position, Room, RoomSeat, Unit } = generated;

const [owner, alice, bob] = [0, 1, 2].map(devAccount);
const player = alice.address;
const FEE = parseEther("0.003");

let snapshot;
const cleanups = [];
beforeEach(async () => {
  snapshot ??= await node.rpc("evm_snapshot");
});
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
  await node.rpc("evm_setAutomine", true);
  if (snapshot) await node.rpc("evm_revert", snapshot);
  snapshot = undefined;
});

async function open(options) {
  const game = await connect({ url: node.url, ...options });
  cleanups.push(() => game.close());
  return game;
}

async function behind(options) {
  const proxy = await startProxy(node, options);
  cleanups.push(proxy.stop);
  return proxy;
}

async function play(options) {
  const game = await open(options);
  return [game, await game.signIn({ account: alice })];
}

const pooled = (count) =>
  until(`${count} in the pool`, async () => Number((await node.rpc("txpool_status")).pending) === count);

/** Returns the values that a subscription has given so far. */
function watch(game, read) {
  const seen = [];
  game.subscribe(read, (value) => seen.push(value));
  return seen;
}

const stepRight = {
  optimistic(draft) {
    const { vec } = draft.get(Position, { player });
    draft.set(Position, { player, vec: { ...vec, x: vec.x + 1 } });
  },
};

test("the types refuse what is wrong, also in a project without React", async () => {
  const link = join(project.dir, "node_modules");
  rmSync(link);
  mkdirSync(join(link, "@types"), { recursive: true });
  const wanted = [...readdirSync(nodeModules).filter((name) => !/^(react|@types)/.test(name)), "@types/node"];
  for (const name of wanted) symlinkSync(join(nodeModules, name), join(link, name), "junction");
  assert.ok(!existsSync(join(link, "react")));
  const stricter = ["--noUncheckedIndexedAccess", "--noUnusedLocals", "--verbatimModuleSyntax", "--lib", "es2023"];
  await run("node", [join(nodeModules, "typescript/bin/tsc"), "--noEmit", ...stricter], { cwd: project.dir });
});

test("a spoilt schema is read or refused, and one that is cut short is refused", () => {
  const random = seeded(1);
  const bytes = hexToBytes(Bag.schema);
  for (let length = 0; length < bytes.length; length++) {
    assert.throws(() => generated.parseSchema(toHex(bytes.slice(0, length))), /schema ends early/);
  }
  for (let i = 0; i < 2_000; i++) {
    try {
      generated.parseSchema(toHex(bytes.with(random(bytes.length), random(256))));
    } catch (error) {
      assert.match(error.message, /schema (ends early|has the unknown type)/);
    }
  }
});

describe("reads", () => {
  test("give the same objects until what they hold changes", async () => {
    const [game, me] = await play();
    const other = await game.signIn({ account: bob });
    await Promise.all([me.systems.actions.spawn(), other.systems.actions.spawn()]);
    const mine = watch(game, () => game.get(Position, { player: player.toLowerCase() }));
    const myList = watch(game, () => game.list(Position, { player }));
    const free = watch(game, () => game.query([Position, Moves], { without: [Frozen] }));
    assert.deepEqual(
      free[0].map((entity) => entity.Position.player),
      [bob.address, player],
    );

    await other.systems.actions.move([Direction.Up]);
    await me.systems.actions.move([Direction.None]); // it writes the position as it was
    await other.systems.shop.freeze();
    await game.reload();
    assert.deepEqual(mine, [{ player, vec: { x: 10, y: 10 } }]);
    assert.deepEqual(myList, [mine]);
    assert.equal(free.length, 4);
    assert.equal(free[1][1], free[0][1]);
    assert.deepEqual(free[3], [{ Position: mine[0], Moves: { player, remaining: 9, last_direction: 0 } }]);
  });

  test("name what is wrong with them", async () => {
    const game = await open();
    assert.throws(() => game.get(Position), /The key player of Position is missing/);
    assert.throws(() => game.list(Position, { room: 1 }), /Position has no key room/);
    assert.throws(() => game.list(Unit, { room: -1 }), /not in safe 32-bit unsigned/);
    assert.throws(() => game.list(Paid), /not a model/);
    assert.throws(() => game.query([Position, Unit]), /Position and Unit have other types of keys/);
  });

  test("of a part load it, and drop what no other part holds", async () => {
    const [game, me] = await play({ models: [Room] });
    for (const room of [0, 1])
      await me.rooms.join(await me.rooms.create()).then(() => assert.ok(game.get(Room, { room })));
    const rooms = (keys) => game.list(RoomSeat, keys).map(({ room }) => room);
    assert.throws(rooms, /RoomSeat is not copied/);
    const one = game.sync([RoomSeat], { room: 1 });
    await one.loaded;
    assert.deepEqual(rooms({ room: 1 }), [1]);
    const mine = game.sync([RoomSeat], { player });
    await mine.loaded;
    assert.deepEqual([rooms({ player }), game.status.source], [[0, 1], "index"]);
    const unsubscribe = game.subscribe(
      () => game.list(RoomSeat, { player }),
      () => {},
    );
    mine.stop();
    unsubscribe();
    assert.deepEqual(rooms({ room: 1 }), [1]);
    one.stop();
    await me.rooms.leave(1);
    const all = game.sync([RoomSeat]);
    assert.deepEqual(rooms(), []);
    await all.loaded;
    assert.deepEqual(rooms(), [0, 1]);
  });

  test("of what is not copied are refused", async () => {
    const [game, me] = await play({ models: [Moves] });
    await me.systems.actions.spawn();
    const missing = /Position is not copied: add it to the models of connect, or sync it first/;
    assert.throws(() => game.get(Position, { player }), missing);
    assert.throws(() => game.list(Position), missing);
    assert.throws(() => game.query([Moves, Position]), missing);
    assert.throws(() => game.query([Moves], { without: [Position] }), missing);
    await assert.rejects(me.systems.actions.move([Direction.Right], stepRight), missing);

    await game.sync([Position], { player: bob.address }).loaded;
    assert.equal(game.get(Position, { player: bob.address }), undefined);
    assert.deepEqual(game.query([Moves, Position], { keys: { player: bob.address } }), []);
    assert.throws(() => game.get(Position, { player }), /Only a part of Position is copied/);
    assert.throws(() => game.list(Position), /Only a part of Position is copied/);
  });

  test("connecting says why it failed, and never gives away a URL's key", async () => {
    await assert.rejects(open({ world: "other" }), /The game has no world other on chain 31337: run tatami migrate/);
    await assert.rejects(open({ url: node.wsUrl }), /must begin with http/);
    await assert.rejects(open({ models: [{ ...Position, schema: Bag.schema }] }), /model Position has other keys/);
    const proxy = await behind();
    proxy.down = true;
    await assert.rejects(open({ url: `${proxy.url}/an-api-key` }), {
      message: `No node answers at ${new URL(proxy.url).host}.`,
    });
  });

  test("an index of another chain is passed over", async (t) => {
    const stranger = await startTatami(["--timestamp", "1000"]);
    cleanups.push(() => stranger.stop());
    const warn = t.mock.method(console, "warn", () => {});
    const { world, rooms } = await node.rpc("tatami_info");
    const game = await open({ index: stranger.url, world });
    assert.deepEqual([game.status, game.address("rooms")], [{ state: "live", source: "logs" }, getAddress(rooms)]);
    assert.match(warn.mock.calls[0].arguments[0], /The index's block is not the node's/);
  });
});

describe("writes", () => {
  test("keep their order under fast play, and a revert costs no nonce", async () => {
    const [game, me] = await play();
    const { spawn, move } = me.systems.actions;
    const calls = [spawn(), ...Array.from({ length: 11 }, () => move([Direction.Right])), spawn()];
    const results = await Promise.allSettled(calls);
    assert.deepEqual(
      results.map(({ status }) => status === "fulfilled"),
      [...Array(11).fill(true), false, true],
    );
    assert.deepEqual(game.get(Position, { player }).vec, { x: 30, y: 20 });
    assert.equal(await game.client.getTransactionCount({ address: player }), 12);
  });

  for (const automine of [true, false]) {
    test(`from two games with one key are all made, with automine ${automine}`, async () => {
      const [[game, me], [, twin]] = [await play(), await play()];
      await me.systems.actions.spawn();
      await node.rpc("evm_setAutomine", automine);
      const calls = [me, twin, me, twin, me, twin, me, twin].map((tab) => tab.systems.actions.move([Direction.Right]));
      if (!automine) await pooled(8).then(() => node.rpc("evm_mine"));
      const receipts = await Promise.all(calls);
      assert.equal(new Set(receipts.map((receipt) => receipt.transactionHash)).size, 8);
      await game.catchUp();
      assert.equal(game.get(Position, { player }).vec.x, 18);
    });
  }

  test("go on after the chain reverts, which fails one that was waiting", async () => {
    const [game, me] = await play();
    const before = await node.rpc("evm_snapshot");
    await me.systems.actions.spawn();
    await node.rpc("evm_setAutomine", false);
    const waiting = assert.rejects(me.systems.actions.move([Direction.Right], stepRight), /move was dropped/);
    await pooled(1);
    await node.rpc("evm_revert", before);
    await waiting;
    await node.rpc("evm_setAutomine", true);
    await me.systems.actions.spawn();
    assert.deepEqual(game.get(Position, { player }).vec, { x: 10, y: 10 });
  });

  for (const reached of [true, false]) {
    test(`are made once if the connection drops ${reached ? "after" : "before"} the node has them`, async () => {
      const proxy = await behind({ hosted: true, maxRange: 100 });
      const [game, me] = await play({ url: proxy.url, models: [Position] });
      proxy.intercept = async (call, forward) => {
        if (call.method !== "eth_sendRawTransaction") return forward(call);
        proxy.intercept = undefined;
        if (reached) await forward(call);
        throw new Error("cut");
      };
      await me.systems.actions.spawn();
      assert.equal(proxy.intercept, undefined);
      assert.equal(game.get(Position, { player }).vec.x, 10);
    });
  }

  test("are made once if a dev chain's socket drops at any point of them", async () => {
    const proxy = await behind();
    const [game, me] = await play({ url: proxy.url, models: [Position], pollingInterval: 3_600_000 });
    for (let point = 1; point <= 6; point++) {
      let pieces = 0;
      proxy.onSocketData = () => pieces++;
      await until("calls on the socket", () => game.catchUp().then(() => pieces > 1));
      pieces = 0;
      proxy.onSocketData = () => ++pieces === point && proxy.cut();
      await me.systems.actions.spawn();
      assert.equal(game.get(Position, { player }).vec.x, point * 10);
    }
    assert.equal(await game.client.getTransactionCount({ address: player }), 6);
  });

  test("are right behind a provider that counts nonces late and has no pending state", async () => {
    const proxy = await behind({ hosted: true, maxRange: 100 });
    const [game, me] = await play({ url: proxy.url, models: [Position] });
    proxy.intercept = (call, forward) => {
      if (call.method === "eth_getTransactionCount") return { result: "0x0" };
      return forward({ ...call, params: call.params?.map((param) => (param === "pending" ? "latest" : param)) });
    };
    await node.rpc("evm_setAutomine", false);
    const { spawn, move } = me.systems.actions;
    const calls = Promise.all([spawn(), move([Direction.Right]), move([Direction.Down])]);
    for (const count of [1, 2]) await pooled(count).then(() => node.rpc("evm_mine"));
    await calls;
    assert.deepEqual(game.get(Position, { player }).vec, { x: 11, y: 11 });
  });

  test("and other requests say that the node is out of reach, and never give away a URL's key", async () => {
    const proxy = await behind();
    const [game, me] = await play({ url: `${proxy.url}/an-api-key`, models: [], socket: false, index: false });
    const unreachable = `No node answers at ${new URL(proxy.url).host}.`;
    const { spawn } = me.systems.actions;
    proxy.intercept = (call, forward) =>
      call.method === "eth_sendRawTransaction" ? Promise.reject(new Error("cut")) : forward(call);
    await assert.rejects(
      spawn({ timeout: 0 }),
      ({ message }) => /may yet be/.test(message) && message.endsWith(unreachable),
    );
    proxy.down = true;
    proxy.cut();
    await assert.rejects(spawn(), { message: `actions.spawn failed: ${unreachable}` });
    await assert.rejects(game.read.shop.share([3n]), { message: `shop.share failed: ${unreachable}` });
  });

  test("with the same gas from two games with one key are both made", async () => {
    const [[game, me], [, twin]] = [await play(), await play()];
    await Promise.all([me, twin].map((tab) => tab.systems.actions.spawn({ gas: 500_000n })));
    assert.equal(await game.client.getTransactionCount({ address: player }), 2);
  });

  describe("that a rise in fees strands", () => {
    async function raiseBaseFee() {
      await node.rpc("anvil_setNextBlockBaseFeePerGas", numberToHex(100n * 10n ** 9n));
      await node.rpc("evm_mine");
    }
    /** Mines blocks at the high fee until a call ends. */
    async function mine(call) {
      let ended = false;
      const result = call.finally(() => (ended = true));
      return (await Promise.all([result, until("the call", () => raiseBaseFee().then(() => ended))]))[0];
    }

    for (const hosted of [false, true]) {
      test(`are sent again at a higher fee ${hosted ? "behind a provider" : "on a dev chain"}`, async () => {
        const [game, me] = await play({ url: (await behind({ hosted, maxRange: 100 })).url, models: [Position] });
        await me.systems.actions.spawn();
        const xs = watch(game, () => game.get(Position, { player }).vec.x);
        await node.rpc("evm_setAutomine", false);
        const moves = [0, 1].map(() => me.systems.actions.move([Direction.Right], stepRight));
        await pooled(2).then(raiseBaseFee);
        await mine(Promise.all(moves));
        assert.deepEqual([xs, await game.client.getTransactionCount({ address: player })], [[10, 11, 12], 3]);
      });
    }

    for (const reloads of [false, true]) {
      test(`block no later call after ${reloads ? "a reload" : "their timeout"}`, async () => {
        const storage = reloads ? memoryStorage() : undefined;
        let [game, me] = await play({ storage });
        await node.rpc("evm_setAutomine", false);
        await assert.rejects(me.systems.actions.spawn({ timeout: 0 }), /may yet be/);
        await raiseBaseFee();
        if (reloads) [game, me] = await play({ storage });
        await mine(me.systems.actions.spawn());
        assert.equal(game.get(Position, { player }).vec.x, 20);
      });
    }

    test("say why, if they cannot be replaced", async () => {
      /** Makes a call, and closes its game once that has had a whole look at the fees after `meanwhile`. */
      async function giveUp(meanwhile) {
        const proxy = await behind();
        const [game, me] = await play({ url: proxy.url, models: [], socket: false });
        const failure = me.systems.actions.spawn().catch((error) => error.message);
        await meanwhile();
        let looks = 0;
        proxy.intercept = (call, forward) => {
          if (call.method === "eth_getTransactionCount" && ++looks === 3) game.close();
          return forward(call);
        };
        return failure;
      }
      await node.rpc("evm_setAutomine", false);
      await node.rpc("anvil_setBalance", player, numberToHex(parseEther("0.01")));
      assert.match(await giveUp(() => pooled(1).then(raiseBaseFee)), /Fees have risen, .* funds/);
      await node.rpc("anvil_setBalance", player, numberToHex(parseEther("1")));
      const pending = async () => Object.values(await node.rpc("txpool_status")).reduce((sum, n) => sum + Number(n), 0);
      const second = () => until("the second call", async () => (await pending()) === 2);
      assert.match(await giveUp(second), /nonce 0, which this client did not send/);
    });
  });

  test("show an optimistic change at once, never twice, and take it back on failure", async () => {
    const [game, me] = await play();
    await me.systems.actions.spawn();
    const xs = watch(game, () => game.get(Position, { player }).vec.x);
    const records = watch(game, () => game.get(Position, { player }));
    const moves = [0, 1, 2].map(() => me.systems.actions.move([Direction.Right], stepRight));
    assert.deepEqual(xs, [10, 11, 12, 13]);
    await Promise.all(moves);
    assert.equal(records.length, 4);

    await assert.rejects(me.systems.shop.trespass(stepRight), RevertError);
    assert.deepEqual(xs, [10, 11, 12, 13, 14, 13]);
    const faulty = (draft) => [draft.delete(Position, { player }), draft.get(Position)];
    await assert.rejects(me.systems.actions.spawn({ optimistic: faulty }), /The key player of Position is missing/);
    assert.deepEqual([xs.length, await game.client.getTransactionCount({ address: player })], [6, 4]);
  });

  test("reach other players as typed events and room messages, after their effect", async () => {
    const [[, me], watcher] = [await play(), await open()];
    const heard = [];
    watcher.onEvent(Paid, ({ args, system }) => heard.push([system, args]));
    const room = await me.rooms.create("shop");
    watcher.onMessage(room, ({ message, ...rest }) =>
      heard.push([rest, watcher.get(Room, { room }).messages > rest.id]),
    );
    watcher.onMessage(room + 1, (message) => heard.push(message));
    await me.rooms.join(room, { value: FEE });
    await me.systems.shop.pay({ value: 7n });
    await me.rooms.send(room, { to: [0], types: ["uint8", "string[]"], values: [3, ["é"]] });
    await me.systems.rooms.sendMessage([0n, [], "0x01", [64]]);
    await until("three", () => heard.length >= 3);
    assert.deepEqual(heard, [
      [watcher.address("shop"), { player, amount: 7n }],
      [{ room, id: 0, from: 0, to: [0], types: ["uint8", "string[]"], values: [3, ["é"]] }, true],
      [{ room, id: 1, from: 0, to: [], types: ["uint256"], values: undefined }, true],
    ]);
    await assert.rejects(me.rooms.send(room, { types: ["bool[]"], values: [[]] }), /cannot hold the type bool\[\]/);
  });
});

describe("a revert", () => {
  test("is decoded whoever raised it", async () => {
    const [game, me] = await play();
    const { shop, actions } = me.systems;
    await assert.rejects(actions.move([1]), { name: "RevertError", message: "actions.move reverted: no moves left" });
    await assert.rejects(shop.borrow([5n]), { errorName: "Overdrawn", args: [player, 5n] });
    await assert.rejects(shop.trespass(), { reason: `Unauthorized(${game.address("shop")}, writer, Config)` });
    await assert.rejects(me.rooms.join(9), { reason: "RoomNotFound(9)" });
    await assert.rejects(me.rooms.join(await me.rooms.create("shop")), { errorName: "WrongFee", args: [FEE, 0n] });
    await assert.rejects(game.read.shop.share([0n]), { reason: "Panic(18)" });
    assert.equal(await game.read.shop.share([3n]), FEE / 3n);
  });

  test("that would have no reason is foreseen, and says why", async () => {
    const [game, me] = await play();
    const { actions } = me.systems;
    await assert.rejects(actions.move(Direction.Left), {
      message: "actions.move takes its arguments in one array: [direction].",
    });
    await assert.rejects(game.read.shop.share(3n), /shop\.share takes its arguments in one array: \[among\]/);
    await assert.rejects(actions.move([7]), /takes as direction one of 0 \(None\), 1 \(Left\), .* and not 7\.$/);
    await assert.rejects(actions.move(["Left"]), /and not Left\.$/);
    await assert.rejects(actions.spawn({ value: 1n }), /actions\.spawn is not payable/);

    const components = [{ name: "ways", type: "uint8[]", variants: ["Up", "Down"] }];
    const inputs = [{ name: "paths", type: "tuple[]", components }];
    const abi = [{ type: "function", name: "walk", stateMutability: "nonpayable", inputs, outputs: [] }];
    const walk = (ways) => me.write({ address: bob.address, abi, functionName: "walk", args: [[{ ways }]] });
    await assert.rejects(walk([0, 2]), /takes as ways one of 0 \(Up\), 1 \(Down\), and not 2\.$/);
    assert.equal((await walk([0, 1])).status, "success");
  });

  test("names an enum's variant", () => {
    const abi = [{ type: "error", name: "Blocked", inputs: [{ type: "uint8", variants: ["Up", "Down"] }] }];
    const error = new RevertError("walk", encodeErrorResult({ abi, errorName: "Blocked", args: [1] }), abi);
    assert.deepEqual([error.reason, error.args], ["Blocked(Down)", [1]]);
  });

  test("of a system that the client was not built with is decoded by the world's ABIs", async () => {
    const { connect } = await importClient(project, ["game.ts", "...Object.values(project.systems), ", ""]);
    const game = await connect({ url: node.url });
    cleanups.push(() => game.close());
    const me = await game.signIn({ account: alice });
    const call = { address: game.address("shop"), abi: parseAbi(["function borrow(uint256)"]), functionName: "borrow" };
    await assert.rejects(me.write({ ...call, args: [5n] }), { reason: `Overdrawn(${player}, 5)` });
  });

  for (const hosted of [false, true]) {
    test(`that is mined is decoded ${hosted ? "behind a provider" : "on a dev chain"}`, async () => {
      const [, me] = await play({ url: (await behind({ hosted, maxRange: 100 })).url, models: [] });
      await me.systems.shop.freeze();
      const error = await me.systems.shop.freeze({ gas: 500_000n }).catch((error) => error);
      assert.equal(error.reason, `AlreadyFrozen(${player})`);
      assert.equal((await node.rpc("eth_getTransactionReceipt", error.hash)).status, "0x0");
      await assert.rejects(me.systems.actions.spawn({ gas: 30_000n }), { reason: "out of gas" });
    });
  }
});

describe("accounts", () => {
  /** A wallet that signs with the node's own account, and notes each transaction that it is asked for. */
  function walletOf({ address }, chainId = 31337) {
    const wallet = { id: "test.wallet", name: "Test Wallet", icon: "", prompts: [], refuses: false };
    const answers = {
      eth_requestAccounts: () => [address.toLowerCase()],
      eth_chainId: () => numberToHex(chainId),
      wallet_switchEthereumChain: ([to]) => (chainId = Number(to.chainId)),
      eth_sendTransaction([transaction]) {
        wallet.prompts.push(BigInt(transaction.value));
        if (wallet.refuses) return Promise.reject({ code: 4001, message: "User rejected the request." });
        return node.rpc("eth_sendTransaction", transaction);
      },
    };
    wallet.provider = { request: async ({ method, params }) => answers[method](params) };
    return wallet;
  }
  const hosted = async (storage = memoryStorage()) =>
    open({ url: (await behind({ hosted: true, maxRange: 100 })).url, models: [Position, RoomSeat], storage });

  test("a dev key is used on a dev chain, and on no other", async () => {
    assert.equal((await (await open()).signIn()).address, player);
    const game = await hosted();
    await assert.rejects(game.signIn({ devAccount: 1 }), /Chain 31337 is not a dev chain, so no dev key is used/);
    await assert.rejects(game.signIn(), /no dev key is used, and there is no wallet/);
    await assert.rejects(game.signIn({ devAccount: 1, account: bob }), /only one of/);
    await assert.rejects((await open()).signIn({ wallet: walletOf(bob) }), /give connect a storage/);
  });

  test("a wallet is asked once for a key that pays fees, outlives a reload, and gives back what is left", async () => {
    const [wallet, storage] = [walletOf(bob, 1), memoryStorage()];
    const game = await hosted(storage);
    assert.equal(await game.resume(), undefined);
    const me = await game.signIn({ wallet });
    await me.rooms.join(await me.rooms.create("shop"), { value: FEE });
    assert.equal(game.list(RoomSeat)[0].player, bob.address);

    const reloaded = await hosted(storage);
    const again = await reloaded.resume();
    assert.deepEqual([again.address, again.sender], [bob.address, me.sender]);
    assert.equal((await reloaded.signIn({ wallet })).sender, me.sender);
    await again.systems.actions.spawn();
    assert.ok(reloaded.get(Position, { player: bob.address }));
    assert.deepEqual(wallet.prompts, [parseEther("0.01")]);

    const balance = (address) => game.client.getBalance({ address });
    const [held, before] = [await balance(me.sender), await balance(bob.address)];
    await again.signOut();
    assert.ok((await balance(bob.address)) - before > (held * 9n) / 10n);
    assert.equal(await balance(me.sender), 0n);
    const playKey = { address: game.world, abi: worldAbi, functionName: "playKey", args: [me.sender] };
    assert.equal((await game.client.readContract(playKey))[1], 0n);
    assert.deepEqual([storage.items.size, await reloaded.resume()], [0, undefined]);
    for (const tab of [me, again]) await assert.rejects(tab.systems.actions.spawn(), /signed out/);
  });

  test("a key that runs short, expires or is forgotten by the chain is renewed, and the call goes on", async () => {
    const [wallet, fund] = [walletOf(bob), parseEther("0.02")];
    const game = await open({ storage: memoryStorage() });
    const before = await node.rpc("evm_snapshot");
    const me = await game.signIn({ wallet, fund, seconds: 600 });
    await me.systems.shop.pay({ value: parseEther("1") });
    assert.deepEqual(wallet.prompts, [fund, fund + parseEther("1")]);

    await node.rpc("evm_increaseTime", 700);
    await node.rpc("evm_mine");
    assert.equal(await game.resume(), undefined);
    wallet.refuses = true;
    await assert.rejects(me.systems.actions.spawn(), { name: "Error", code: 4001, message: /refused in Test Wallet/ });
    wallet.refuses = false;
    await Promise.all([me.systems.actions.spawn(), me.systems.actions.spawn()]);
    assert.deepEqual([wallet.prompts.length, game.get(Position, { player: bob.address }).vec.x], [4, 20]);

    await node.rpc("evm_revert", before);
    await node.rpc("anvil_setBalance", me.sender, numberToHex(fund));
    await me.systems.actions.spawn();
    assert.deepEqual(game.list(Position), [{ player: bob.address, vec: { x: 10, y: 10 } }]);
  });
});

test("on anvil it plays from logs, and a reload finds what a cheat wrote", async () => {
  const anvil = await startAnvil(["--block-time", "0.2", "--mixed-mining"]);
  cleanups.push(() => anvil.stop());
  await project.tatami("migrate", "--rpc-url", anvil.url);
  const [game, me] = await play({ url: anvil.url });
  await Promise.all([me.systems.actions.spawn(), me.systems.actions.move([Direction.Down])]);
  assert.deepEqual([game.get(Position, { player }).vec, game.status.source], [{ x: 10, y: 11 }, "logs"]);
  await assert.rejects(me.systems.shop.borrow([5n], { gas: 500_000n }), { errorName: "Overdrawn" });

  const args = [Position.id, Position.encodeKey({ player }), Position.encode({ vec: { x: 5, y: 6 } })];
  await cheat(anvil, { from: owner.address, to: game.world, abi: worldAbi, functionName: "setEntity", args });
  await game.reload();
  assert.deepEqual(game.get(Position, { player }).vec, { x: 5, y: 6 });
});
