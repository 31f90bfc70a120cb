import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  encodeDeployData,
  encodeFunctionData,
  http,
  keccak256,
  pad,
  parseEther,
  parseEventLogs,
  parseGwei,
  recoverTransactionAddress,
  verifyMessage,
  verifyTypedData,
  webSocket,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { devAccount } from "../harness/accounts.mjs";
import { startDevnet } from "../harness/devnet.mjs";
import { deadline, until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

const { Probe } = compile("Probe.sol");
const alice = devAccount(0);
const stranger = () => privateKeyToAccount(generatePrivateKey());

/** Makes a validator for assert.rejects: viem must have recognised the failure as the error of that name. */
const causedBy = (name, check) => (error) => {
  const cause = error.walk((inner) => inner.name === name);
  assert.ok(cause, `no ${name} in: ${error.message}`);
  check?.(cause);
  return true;
};

const transports = {
  HTTP: (node) => http(node.url, { timeout: deadline }),
  WebSocket: (node) => webSocket(node.wsUrl, { timeout: deadline, reconnect: false }),
};

/** Wraps a transport so that it adds the promise of each reply to a list. */
const recorded = (transport, replies) => (options) => {
  const made = transport(options);
  const request = (...args) => {
    replies.push(made.request(...args));
    return replies.at(-1);
  };
  return { ...made, request };
};

for (const [name, transport] of Object.entries(transports)) {
  describe(`viem over ${name}`, () => {
    let node;
    let client;
    const replies = [];
    before(async () => {
      node = await startDevnet();
      client = connect(node, { transport: recorded(transport(node), replies) });
    });
    after(async () => {
      // A watcher polls until its filter is uninstalled: for ever, if the node stops before it has answered that.
      await Promise.allSettled(replies);
      (await client.transport.getRpcClient?.())?.close();
      await node.stop();
    });

    test("finds a fresh chain with ten funded accounts", async () => {
      assert.equal(await client.getChainId(), 31337);
      assert.equal(await client.getBlockNumber(), 0n);
      const addresses = Array.from({ length: 10 }, (_, i) => devAccount(i).address);
      assert.deepEqual(await connect(node, { account: alice.address }).getAddresses(), addresses);
      assert.deepEqual(await client.requestAddresses(), addresses);
      for (const address of addresses) {
        assert.equal(await client.getBalance({ address }), parseEther("10000"));
        assert.equal(await client.getTransactionCount({ address }), 0);
      }
    });

    const fees = {
      legacy: { gasPrice: parseGwei("2") },
      eip2930: { gasPrice: parseGwei("2"), accessList: [{ address: alice.address, storageKeys: [pad("0x1")] }] },
      eip1559: { maxFeePerGas: parseGwei("3"), maxPriorityFeePerGas: parseGwei("1") },
    };
    for (const [type, fields] of Object.entries(fees)) {
      for (const [signer, account] of [
        ["its own key", alice],
        ["the node's key", alice.address],
      ]) {
        test(`sends a ${type} transaction signed with ${signer}`, async () => {
          const to = stranger().address;
          const had = await client.getBalance(alice);
          const receipt = await client.mined(client.sendTransaction({ account, to, value: 5n, type, ...fields }));
          assert.equal(receipt.type, type);
          assert.equal(await client.getBalance({ address: to }), 5n);
          assert.equal(await client.getBalance(alice), had - 5n - receipt.gasUsed * receipt.effectiveGasPrice);
          const block = await client.getBlock({ blockHash: receipt.blockHash, includeTransactions: true });
          assert.deepEqual(block.transactions, [await client.getTransaction({ hash: receipt.transactionHash })]);
        });
      }
    }

    test("delegates an account with EIP-7702", async () => {
      const probe = await client.deploy(Probe, [100n]);
      const account = stranger();
      const authorization = await client.signAuthorization({ account, contractAddress: probe.address });
      const call = { abi: Probe.abi, address: account.address };
      const receipt = await client.mined(
        client.writeContract({ ...call, functionName: "add", args: [3n], authorizationList: [authorization] }),
      );
      assert.equal(receipt.type, "eip7702");
      assert.equal(await client.getCode(account), `0xef0100${probe.address.slice(2)}`);
      assert.equal(await client.readContract({ ...call, functionName: "count" }), 3n);
    });

    test("gets the receipt in the reply to a synchronous send", async () => {
      const receipt = await client.sendTransactionSync({ to: stranger().address, value: 1n });
      assert.equal(receipt.status, "success");
      assert.equal(receipt.blockNumber, await client.getBlockNumber());
    });

    test("deploys, writes, and reads the present and the past", async () => {
      const probe = await client.deploy(Probe, [40n]);
      assert.equal(await client.getCode(probe), Probe.deployedBytecode);
      const { logs, blockNumber } = await client.mined(probe.write.addTwice([1n]));
      assert.deepEqual(
        parseEventLogs({ abi: Probe.abi, logs }).map((log) => [log.logIndex, log.args]),
        [41n, 42n].map((count, index) => [index, { by: alice.address, count }]),
      );
      assert.equal(await probe.read.count(), 42n);
      assert.equal(await probe.read.count({ blockNumber: blockNumber - 1n }), 40n);
      assert.equal(await client.getStorageAt({ address: probe.address, slot: "0x0" }), pad("0x2a"));
      assert.deepEqual(await client.getLogs({ address: probe.address, fromBlock: 0n }), logs);
      assert.deepEqual(await probe.getEvents.Counted({ by: stranger().address }, { fromBlock: 0n }), []);
    });

    test("decodes reverts from calls, estimates and sends", async () => {
      const probe = await client.deploy(Probe, [1n]);
      const reverted = (name, args) =>
        causedBy("ContractFunctionRevertedError", ({ data }) =>
          assert.deepEqual([data.errorName, data.args], [name, args]),
        );
      for (const way of [probe.simulate, probe.estimateGas, probe.write]) {
        await assert.rejects(way.failWithReason(), reverted("Error", ["nope"]));
        await assert.rejects(way.failWithError([3n]), reverted("TooSmall", [3n, 10n]));
      }
      await assert.rejects(probe.read.divide([0n]), reverted("Panic", [0x12n]));
      const hash = await probe.write.failWithReason({ gas: 100_000n, account: alice.address });
      assert.equal((await client.waitForTransactionReceipt({ hash })).status, "reverted");
      assert.equal(await probe.read.count(), 1n);
    });

    test("recognises why a transaction was refused", async () => {
      const transfer = { to: alice.address, gas: 21_000n, maxFeePerGas: parseGwei("2"), maxPriorityFeePerGas: 0n };
      const refusals = {
        NonceTooLowError: { nonce: 0 },
        InsufficientFundsError: { value: parseEther("20000") },
        IntrinsicGasTooLowError: { gas: 20_999n },
        IntrinsicGasTooHighError: { gas: 30_000_001n },
        FeeCapTooLowError: { maxFeePerGas: 1n },
      };
      await client.mined(client.sendTransaction(transfer));
      for (const [error, fields] of Object.entries(refusals)) {
        await assert.rejects(client.sendTransaction({ ...transfer, ...fields }), causedBy(error));
      }
    });

    test("estimates enough gas for refunds and nested calls", async () => {
      const probe = await client.deploy(Probe, [0n]);
      await client.mined(probe.write.fill([20n, 1n]));
      for (const [method, args] of [
        ["fill", [20n, 0n]],
        ["addNested", [30n]],
      ]) {
        const gas = await probe.estimateGas[method](args);
        const { gasUsed } = await client.mined(probe.write[method](args, { gas }));
        assert.ok(gas > gasUsed && gas < 2n * gasUsed, `${method}: estimated ${gas}, used ${gasUsed}`);
      }
    });

    test("calls with overrides, and without deploying", async () => {
      const { address } = stranger();
      const count = { abi: Probe.abi, functionName: "count" };
      const stateOverride = [
        { address, code: Probe.deployedBytecode, stateDiff: [{ slot: pad("0x0"), value: pad("0x7") }] },
      ];
      assert.equal(await client.readContract({ ...count, address, stateOverride }), 7n);
      assert.equal(await client.readContract({ ...count, code: encodeDeployData({ ...Probe, args: [8n] }) }), 8n);
      const blockOverrides = { number: 5000n, time: 4_000_000_000n };
      const [, number, time] = await client.readContract({
        abi: Probe.abi,
        functionName: "environment",
        address,
        stateOverride,
        blockOverrides,
      });
      assert.deepEqual({ number, time }, blockOverrides);
    });

    test("simulates calls that build on each other and change nothing", async () => {
      const probe = await client.deploy(Probe, [1n]);
      const call = (functionName, ...args) => ({ to: probe.address, abi: Probe.abi, functionName, args });
      const blocks = await client.simulateBlocks({
        blocks: [{ calls: [call("add", 1n), call("failWithReason")] }, { calls: [call("add", 3n)] }],
      });
      assert.deepEqual(
        blocks.map((block) => block.calls.map(({ status, result }) => result ?? status)),
        [[2n, "failure"], [5n]],
      );
      assert.equal(await probe.read.count(), 1n);
    });

    test("gets an access list, a proof and a fee history", async () => {
      const probe = await client.deploy(Probe, [9n]);
      const data = encodeFunctionData({ abi: Probe.abi, functionName: "add", args: [1n] });
      const { accessList } = await client.createAccessList({ to: probe.address, data });
      assert.deepEqual(accessList, [{ address: probe.address, storageKeys: [pad("0x0")] }]);

      const block = await client.getBlock();
      const proof = await client.getProof({ address: probe.address, storageKeys: [pad("0x0")] });
      assert.equal(keccak256(proof.accountProof[0]), block.stateRoot);
      assert.equal(keccak256(proof.storageProof[0].proof[0]), proof.storageHash);
      assert.equal(proof.storageProof[0].value, 9n);

      const history = await client.getFeeHistory({ blockCount: 1, rewardPercentiles: [50] });
      const next = await client.getBlock({ blockTag: "pending" });
      assert.equal(history.oldestBlock, block.number);
      assert.deepEqual(history.baseFeePerGas, [block.baseFeePerGas, next.baseFeePerGas]);
    });

    test("has the node sign messages, typed data and transactions", async () => {
      const { address } = alice;
      const signature = await client.signMessage({ account: address, message: "héllo" });
      assert.ok(await verifyMessage({ address, message: "héllo", signature }));

      const typed = {
        domain: { name: "Tatami", chainId: 31337 },
        types: { Move: [{ name: "steps", type: "int256[]" }] },
        primaryType: "Move",
        message: { steps: [-1n, 2n ** 200n] },
      };
      const typedSignature = await client.signTypedData({ account: address, ...typed });
      assert.ok(await verifyTypedData({ address, signature: typedSignature, ...typed }));

      const request = await client.prepareTransactionRequest({ to: address, value: 1n });
      const serializedTransaction = await client.signTransaction({ ...request, account: address });
      assert.equal(await recoverTransactionAddress({ serializedTransaction }), address);
      await client.mined(client.sendRawTransaction({ serializedTransaction }));
    });

    test("watches blocks, pending transactions and events", async (t) => {
      const probe = await client.deploy(Probe, [0n]);
      const seen = { blocks: [], pending: [], events: [] };
      const errors = [];
      const onError = (error) => errors.push(error);
      t.after(client.watchBlocks({ onError, onBlock: (block) => seen.blocks.push(...(block?.transactions ?? [])) }));
      t.after(client.watchPendingTransactions({ onError, onTransactions: (hashes) => seen.pending.push(...hashes) }));
      const onLogs = (logs) => seen.events.push(...logs.map((log) => log.transactionHash));
      t.after(probe.watchEvent.Counted({}, { onError, onLogs }));

      // viem does not say when a watcher is installed, so send until all three have spoken.
      const send = async () => (await client.mined(probe.write.add([1n]))).transactionHash;
      const all = (check) => Object.values(seen).every(check);
      await until("the watchers to start", async () => (await send()) && all((hashes) => hashes.length > 0));
      const hash = await send();
      await until("every watcher to report the transaction", () => all((hashes) => hashes.includes(hash)));
      assert.deepEqual(errors, []);
    });
  });
}
