import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Web3 } from "web3";
import { devAccount } from "../harness/accounts.mjs";
import { startDevnet } from "../harness/devnet.mjs";
import { until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";

const { Probe } = compile("Probe.sol");
const alice = devAccount(0);
const bob = devAccount(1);

for (const [name, address] of Object.entries({ HTTP: "url", WebSocket: "wsUrl" })) {
  describe(`web3 over ${name}`, () => {
    let node;
    let web3;
    before(async () => {
      node = await startDevnet();
      web3 = new Web3(node[address]);
      web3.eth.transactionPollingInterval = 20;
    });
    after(async () => {
      if (name === "WebSocket") web3.provider.disconnect();
      await node.stop();
    });
    const deploy = (start) =>
      new web3.eth.Contract(Probe.abi)
        .deploy({ data: Probe.bytecode, arguments: [start] })
        .send({ from: alice.address });

    test("describes the node", async () => {
      assert.equal(await web3.eth.getChainId(), 31337n);
      assert.equal(await web3.eth.net.getId(), 31337n);
      assert.equal(await web3.eth.net.isListening(), true);
      assert.equal(await web3.eth.isSyncing(), false);
      assert.match(await web3.eth.getNodeInfo(), /^anvil/);
      assert.equal((await web3.eth.getAccounts())[1], bob.address);
    });

    test("sends with the node's key and with its own", async () => {
      const to = web3.eth.accounts.create().address;
      await web3.eth.sendTransaction({ from: alice.address, to, value: 1n });
      const signed = await web3.eth.accounts.signTransaction(
        { from: bob.address, to, value: 2n, gas: 21_000, gasPrice: await web3.eth.getGasPrice() },
        bob.privateKey,
      );
      const receipt = await web3.eth.sendSignedTransaction(signed.rawTransaction);
      assert.equal(receipt.transactionHash, signed.transactionHash);
      assert.equal(await web3.eth.getBalance(to), 3n);
    });

    test("deploys, writes, reads and finds past events", async () => {
      const probe = await deploy(5);
      const receipt = await probe.methods.add(2).send({ from: bob.address });
      assert.equal(receipt.events.Counted.returnValues.count, 7n);
      assert.equal(await probe.methods.count().call(), 7n);
      const events = await probe.getPastEvents("Counted", { fromBlock: 0 });
      assert.deepEqual(
        events.map((event) => event.returnValues.by),
        [bob.address],
      );
    });

    test("decodes reverts", async () => {
      const probe = await deploy(0);
      await assert.rejects(probe.methods.failWithReason().call(), ({ cause }) => /revert.*nope/.test(cause.message));
      await assert.rejects(probe.methods.failWithError(3).call(), ({ cause }) => {
        assert.deepEqual([cause.errorName, cause.errorArgs.given, cause.errorArgs.least], ["TooSmall", 3n, 10n]);
        return true;
      });
    });

    test("has the node sign a message and typed data", async () => {
      assert.equal(await web3.eth.sign("0x6869", alice.address), await alice.signMessage({ message: "hi" }));
      const typed = {
        domain: { name: "Tatami" },
        types: { EIP712Domain: [{ name: "name", type: "string" }], Move: [{ name: "x", type: "uint8" }] },
        primaryType: "Move",
        message: { x: 3 },
      };
      assert.equal(await web3.eth.signTypedData(alice.address, typed), await alice.signTypedData(typed));
    });

    if (name === "WebSocket") {
      test("subscribes to blocks, logs and pending transactions", async () => {
        const probe = await deploy(0);
        const seen = {};
        const kinds = {
          newHeads: undefined,
          logs: { address: probe.options.address },
          newPendingTransactions: undefined,
        };
        const subscriptions = [];
        for (const [kind, filter] of Object.entries(kinds)) {
          const subscription = await web3.eth.subscribe(kind, filter);
          subscription.on("data", (data) => (seen[kind] = data));
          subscriptions.push(subscription);
        }
        const { blockHash, transactionHash } = await probe.methods.add(1).send({ from: alice.address });
        await until(
          "all three notifications",
          () => seen.newHeads?.hash === blockHash && seen.logs && seen.newPendingTransactions,
        );
        assert.equal(seen.logs.transactionHash, transactionHash);
        assert.equal(seen.newPendingTransactions, transactionHash);
        for (const subscription of subscriptions) await subscription.unsubscribe();
      });
    }
  });
}
