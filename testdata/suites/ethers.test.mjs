import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { ethers } from "ethers";
import { devAccount } from "../harness/accounts.mjs";
import { notOnAnvil, startDevnet } from "../harness/devnet.mjs";
import { until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";

const { Probe } = compile("Probe.sol");

// ethers caches nonces for 250 ms, which is too long for any node that mines at once.
const options = { staticNetwork: true, cacheTimeout: -1, pollingInterval: 20, batchStallTime: 0 };
const providers = {
  HTTP: (node) => new ethers.JsonRpcProvider(node.url, 31337, options),
  WebSocket: (node) => new ethers.WebSocketProvider(node.wsUrl, 31337, options),
};

for (const [name, open] of Object.entries(providers)) {
  describe(`ethers over ${name}`, () => {
    let node;
    let provider;
    let wallet;
    before(async () => {
      node = await startDevnet();
      provider = open(node);
      wallet = new ethers.Wallet(devAccount(1).privateKey, provider);
    });
    after(async () => {
      await provider.destroy();
      await node.stop();
    });
    const deploy = async (start) =>
      (await new ethers.ContractFactory(Probe.abi, Probe.bytecode, wallet).deploy(start)).waitForDeployment();

    test("answers a batch of reads", async () => {
      const signers = await provider.listAccounts();
      const balances = await Promise.all(signers.map((signer) => provider.getBalance(signer)));
      assert.deepEqual(balances, Array(10).fill(ethers.parseEther("10000")));
    });

    for (const type of [0, 1, 2]) {
      test(`sends a type ${type} transaction that reads back with its signature`, async () => {
        const to = ethers.Wallet.createRandom().address;
        const receipt = await (await wallet.sendTransaction({ type, to, value: 7n })).wait();
        assert.equal(receipt.type, type);
        assert.equal(await provider.getBalance(to), 7n);
        const read = await provider.getTransaction(receipt.hash);
        const rebuilt = ethers.Transaction.from({ ...read, gasPrice: type === 2 ? null : read.gasPrice });
        assert.deepEqual([rebuilt.hash, rebuilt.from], [receipt.hash, wallet.address]);
      });
    }

    test("delegates its own account with EIP-7702", async () => {
      const probe = await deploy(0);
      const owner = new ethers.Wallet(devAccount(2).privateKey, provider);
      const authorization = await owner.authorize({ address: probe, nonce: (await owner.getNonce()) + 1 });
      const delegated = probe.attach(owner.address).connect(owner);
      await (await delegated.add(4, { type: 4, authorizationList: [authorization] })).wait();
      assert.equal(await delegated.count(), 4n);
    });

    test("signs and sends with the node's key", async () => {
      const signer = await provider.getSigner(3);
      assert.equal(ethers.verifyMessage("hi", await signer.signMessage("hi")), signer.address);
      const typed = [{ name: "Tatami", chainId: 31337 }, { Move: [{ name: "x", type: "uint8" }] }, { x: 3 }];
      assert.equal(ethers.verifyTypedData(...typed, await signer.signTypedData(...typed)), signer.address);
      const probe = (await deploy(1)).connect(signer);
      await (await probe.add(2)).wait();
      const events = await probe.queryFilter(probe.filters.Counted(signer));
      assert.deepEqual(
        events.map((event) => [...event.args]),
        [[signer.address, 3n]],
      );
    });

    test("decodes reverts", async () => {
      const probe = await deploy(1);
      await assert.rejects(probe.failWithReason(), { code: "CALL_EXCEPTION", reason: "nope" });
      await assert.rejects(probe.divide(0), { code: "CALL_EXCEPTION", reason: /DIVIDE_BY_ZERO/ });
      await assert.rejects(probe.failWithError.staticCall(3), {
        revert: { name: "TooSmall", signature: "TooSmall(uint256,uint256)", args: new ethers.Result(3n, 10n) },
      });
      const sent = await probe.failWithReason({ gasLimit: 100_000 });
      await assert.rejects(sent.wait(), (error) => error.receipt.status === 0);
    });

    test("recognises why a transaction was refused", async (t) => {
      const transfer = { to: wallet.address, gasLimit: 21_000 };
      await (await wallet.sendTransaction(transfer)).wait();
      await assert.rejects(wallet.sendTransaction({ ...transfer, nonce: 0 }), { code: "NONCE_EXPIRED" });
      const value = ethers.parseEther("20000");
      await assert.rejects(wallet.sendTransaction({ ...transfer, value }), { code: "INSUFFICIENT_FUNDS" });

      await provider.send("evm_setAutomine", [false]);
      t.after(() => provider.send("evm_setAutomine", [true]));
      const priced = (gwei) => ({ ...transfer, type: 0, gasPrice: ethers.parseUnits(gwei, "gwei") });
      const { nonce } = await wallet.sendTransaction(priced("5"));
      await assert.rejects(wallet.sendTransaction({ ...priced("4"), nonce }), { code: "REPLACEMENT_UNDERPRICED" });
      const replacement = await wallet.sendTransaction({ ...priced("6"), nonce });
      await provider.send("evm_mine", []);
      assert.deepEqual((await provider.getBlock("latest")).transactions, [replacement.hash]);
    });

    test("is refused an estimate for more than it owns", notOnAnvil("anvil answers 21000"), async () => {
      const transfer = { to: wallet.address, value: ethers.parseEther("20000") };
      await assert.rejects(wallet.estimateGas(transfer), { code: "INSUFFICIENT_FUNDS" });
    });

    test("reads an impersonated transaction", async () => {
      const { address } = ethers.Wallet.createRandom();
      await provider.send("hardhat_setBalance", [address, ethers.toQuantity(ethers.WeiPerEther)]);
      await provider.send("hardhat_impersonateAccount", [address]);
      const sent = await new ethers.JsonRpcSigner(provider, address).sendTransaction({ to: wallet, value: 1n });
      const block = await provider.getBlock((await sent.wait()).blockNumber, true);
      assert.equal(block.getPrefetchedTransaction(0).from, address);
    });

    test("hears events and blocks", async () => {
      const probe = await deploy(0);
      let count;
      let height;
      await probe.on("Counted", (_by, value) => (count = value));
      await provider.on("block", (number) => (height = number));
      // ethers does not say when a listener is installed, so send until both have spoken.
      const send = async () => (await probe.add(1)).wait();
      await until("the listeners to start", async () => (await send()) && count && height);
      const { blockNumber } = await send();
      const expected = await probe.count();
      await until("the last event and block", () => count === expected && height === blockNumber);
    });
  });
}
