import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pad } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { notOnAnvil, startDevnet } from "../harness/devnet.mjs";
import { cast, forge, forgeProject } from "../harness/foundry.mjs";
import { scratch } from "../harness/paths.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

const { Probe } = compile("Probe.sol");
const alice = devAccount(0);
const key = ["--private-key", alice.privateKey];

let node;
let client;
before(async () => {
  node = await startDevnet();
  client = connect(node);
});
after(() => node.stop());

const count = (address) => client.readContract({ address, abi: Probe.abi, functionName: "count" });

describe("cast", () => {
  const ask = (...args) => cast(args, { env: { ETH_RPC_URL: node.url } });
  const send = async (...args) => {
    const receipt = JSON.parse(await ask("send", "--json", ...args));
    assert.equal(receipt.status, "0x1");
    return receipt;
  };

  test("sends with a key, as legacy and unlocked, then calls and finds the logs", async () => {
    const { address } = await client.deploy(Probe, [0n]);
    const add = (amount, ...flags) => send(address, "add(uint256)", amount, ...flags);
    assert.equal((await add("1", ...key)).type, "0x2");
    assert.equal((await add("2", ...key, "--legacy")).type, "0x0");
    await add("3", "--unlocked", "--from", alice.address);
    assert.equal(await ask("call", address, "count()(uint256)"), "6");
    assert.equal(await ask("storage", address, "0"), pad("0x6"));
    const logs = JSON.parse(await ask("logs", "--json", "--from-block", "0", "--address", address));
    assert.deepEqual(
      logs.map((log) => BigInt(log.data)),
      [1n, 3n, 6n],
    );
  });

  test("estimates, lists accesses and shows a revert's reason", async () => {
    const { address } = await client.deploy(Probe, [1n]);
    assert.equal(await ask("estimate", devAccount(1).address, "--value", "1", "--from", alice.address), "21000");
    assert.match(
      await ask("access-list", address, "add(uint256)", "1"),
      new RegExp(`${address}\\s+keys:\\s+0x0{64}`, "i"),
    );
    await assert.rejects(ask("call", address, "failWithReason()"), /execution reverted: nope/);
    await assert.rejects(send(address, "failWithReason()", ...key), /execution reverted: nope/);
  });

  test("replays a transaction from the state before it, with the same gas", async () => {
    const probe = await client.deploy(Probe, [1n]);
    const { transactionHash, gasUsed } = await client.mined(probe.write.addNested([2n]));
    await client.mined(probe.write.add([1n]));
    const replay = await ask("run", transactionHash);
    assert.match(replay, /Transaction successfully executed/);
    assert.match(replay, new RegExp(`Gas used: ${gasUsed}$`));
  });

  test(
    "replays the world's calls as bytecode, within the native estimate",
    notOnAnvil("it has no world"),
    async (t) => {
      const game = await startDevnet(["--example"]);
      t.after(() => game.stop());
      const env = { ETH_RPC_URL: game.url };
      const { world, rooms } = await game.rpc("tatami_info");
      const listing = await cast(["call", world, "systems(uint256,uint256)(address[],uint256)", "0", "9"], { env });
      const actions = listing.match(/0x\w{40}/g).at(-1);
      for (const call of [
        [actions, "spawn()"],
        [actions, "move(uint8)", "2"],
        [rooms, "createRoom()"],
        [rooms, "joinRoom(uint256)", "0"],
        [rooms, "sendMessage(uint256,uint256[],bytes,uint8[])", "0", "[0]", pad("0x7"), "[64]"],
      ]) {
        const data = await cast(["calldata", ...call.slice(1)]);
        const snapshot = await game.rpc("evm_snapshot");
        const sends = [
          () => game.rpc("eth_sendTransaction", { from: alice.address, to: call[0], data }), // the node fills in the gas
          () => game.rpc("evm_revert", snapshot).then(() => cast(["send", "--async", ...call, ...key], { env })),
        ];
        for (const send of sends) {
          const hash = await send();
          const { status, gasUsed } = await game.rpc("eth_getTransactionReceipt", hash);
          const replay = await cast(["run", hash], { env });
          assert.equal(status, "0x1", call[1]);
          assert.match(replay, /Transaction successfully executed/, call[1]);
          assert.ok(Number(replay.match(/Gas used: (\d+)$/)[1]) > Number(gasUsed), "the receipt has the native gas");
        }
      }
    },
  );

  test("delegates an account with EIP-7702", async () => {
    const { address } = await client.deploy(Probe, [0n]);
    const owner = devAccount(5);
    const receipt = await send(
      owner.address,
      "add(uint256)",
      "9",
      "--auth",
      address,
      "--private-key",
      owner.privateKey,
    );
    assert.equal(receipt.type, "0x4");
    assert.equal(await count(owner.address), 9n);
  });

  test("sends a blob, whose hash the contract sees", async () => {
    const { address } = await client.deploy(Probe, [0n]);
    const path = join(scratch(), "blob");
    writeFileSync(path, "a level of the game");
    const receipt = await send(address, "keepBlobHash()", "--blob", "--path", path, ...key);
    assert.deepEqual([receipt.type, receipt.blobGasUsed], ["0x3", "0x20000"]);
    const { blobVersionedHashes } = await client.getTransaction({ hash: receipt.transactionHash });
    assert.deepEqual(blobVersionedHashes.map(BigInt), [await count(address)]);
    assert.equal((await client.getBlock()).blobGasUsed, 0x20000n);
  });

  test("speaks WebSocket", async () => {
    assert.equal(await cast(["chain-id", "--rpc-url", node.wsUrl]), "31337");
  });
});

describe("forge", () => {
  const cwd = forgeProject("Probe.sol", "Probe.s.sol");

  test("create deploys a contract", async () => {
    const args = ["create", "src/Probe.sol:Probe", "--broadcast", "--json", "--rpc-url", node.url, ...key];
    const { deployedTo } = JSON.parse(await forge([...args, "--constructor-args", "12"], { cwd }));
    assert.equal(await count(deployedTo), 12n);
  });

  for (const [signer, flags] of [
    ["a key", key],
    ["an unlocked account", ["--unlocked", "--sender", alice.address]],
  ]) {
    test(`script --broadcast reads the chain, deploys and calls, with ${signer}`, async () => {
      const { address } = await client.deploy(Probe, [20n]);
      const script = ["script", "src/Probe.s.sol:ProbeScript", "--sig", "run(address)", address];
      await forge([...script, "--broadcast", "--rpc-url", node.url, ...flags], { cwd });
      const record = readFileSync(join(cwd, "broadcast/Probe.s.sol/31337/run-latest.json"), "utf8");
      const { transactions, receipts } = JSON.parse(record);
      assert.deepEqual(
        receipts.map((receipt) => receipt.status),
        Array(4).fill("0x1"),
      );
      const created = (how) => transactions.find((tx) => tx.transactionType === how).contractAddress;
      assert.equal(await count(created("CREATE")), 21n);
      assert.equal(await count(created("CREATE2")), 22n);
    });
  }
});
