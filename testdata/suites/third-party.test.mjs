// Contracts written elsewhere: OpenZeppelin's tokens from source, and Uniswap V2 from its published bytecode.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, test } from "node:test";
import { encodePacked, getContract, getCreate2Address, keccak256, parseEther, parseSignature } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startDevnet } from "../harness/devnet.mjs";
import { compile } from "../harness/solidity.mjs";
import { connect } from "../harness/viem.mjs";

const { Coin, Badge } = compile("Tokens.sol");
const [alice, bob, carol] = [0, 1, 2].map(devAccount);

function uniswap(name) {
  const { abi, bytecode } = createRequire(import.meta.url)(`@uniswap/v2-core/build/${name}.json`);
  return { abi, bytecode: `0x${bytecode}` };
}

let node;
let client;
before(async () => {
  node = await startDevnet();
  client = connect(node);
});
after(() => node.stop());

test("an ERC-20 transfers, and honours a permit that the node signed", async () => {
  const coin = await client.deploy(Coin, ["Gold", 1000n]);
  await client.mined(coin.write.transfer([bob.address, 100n]));
  await assert.rejects(coin.write.transfer([carol.address, 101n], { account: bob }), /ERC20InsufficientBalance/);

  const message = { owner: bob.address, spender: alice.address, value: 30n, nonce: 0n, deadline: 2n ** 64n };
  const types = { owner: "address", spender: "address", value: "uint256", nonce: "uint256", deadline: "uint256" };
  const signature = await client.signTypedData({
    account: bob.address,
    domain: { name: "Gold", version: "1", chainId: 31337, verifyingContract: coin.address },
    types: { Permit: Object.entries(types).map(([name, type]) => ({ name, type })) },
    primaryType: "Permit",
    message,
  });
  const { v, r, s } = parseSignature(signature);
  await client.mined(coin.write.permit([bob.address, alice.address, 30n, message.deadline, Number(v), r, s]));
  await client.mined(coin.write.transferFrom([bob.address, carol.address, 30n]));
  const balances = await Promise.all([alice, bob, carol].map(({ address }) => coin.read.balanceOf([address])));
  assert.deepEqual(balances, [900n, 70n, 30n]);
});

test("an ERC-20 balance and allowance can be dealt", async () => {
  const coin = await client.deploy(Coin, ["Gold", 0n]);
  await node.rpc("anvil_dealERC20", bob.address, coin.address, "0x64");
  await node.rpc("anvil_setERC20Allowance", bob.address, alice.address, coin.address, "0x28");
  await client.mined(coin.write.transferFrom([bob.address, carol.address, 40n]));
  assert.equal(await coin.read.balanceOf([bob.address]), 60n);
});

test("an ERC-721 mints, transfers, and refuses a contract that cannot hold it", async () => {
  const badge = await client.deploy(Badge);
  await client.mined(badge.write.mint([alice.address, 1n]));
  await client.mined(badge.write.mint([alice.address, 2n]));
  await client.mined(badge.write.transferFrom([alice.address, bob.address, 2n]));
  assert.equal(await badge.read.ownerOf([2n]), bob.address);
  await assert.rejects(badge.write.mint([badge.address, 3n]), /ERC721InvalidReceiver/);
  const history = await badge.getEvents.Transfer({ tokenId: 2n }, { fromBlock: 0n });
  assert.deepEqual(
    history.map((log) => log.args.to),
    [alice.address, bob.address],
  );
});

test("a Uniswap V2 pair is created, funded and swapped through", async () => {
  const factory = await client.deploy(uniswap("UniswapV2Factory"), [alice.address]);
  const coins = [];
  for (const name of ["A", "B"]) coins.push(await client.deploy(Coin, [name, parseEther("100")]));
  const [coin0, coin1] = coins.sort((a, b) => a.address.localeCompare(b.address));
  await client.mined(factory.write.createPair([coin0.address, coin1.address]));

  const { abi, bytecode } = uniswap("UniswapV2Pair");
  const salt = keccak256(encodePacked(["address", "address"], [coin0.address, coin1.address]));
  const address = getCreate2Address({ from: factory.address, salt, bytecode });
  assert.equal(await factory.read.getPair([coin0.address, coin1.address]), address);
  const pair = getContract({ abi, address, client });

  const [reserve0, reserve1, paid] = ["4", "9", "1"].map((amount) => parseEther(amount));
  await client.mined(coin0.write.transfer([address, reserve0]));
  await client.mined(coin1.write.transfer([address, reserve1]));
  await client.mined(pair.write.mint([alice.address]));
  assert.equal(await pair.read.totalSupply(), parseEther("6"));

  const due = (paid * 997n * reserve1) / (reserve0 * 1000n + paid * 997n);
  await client.mined(coin0.write.transfer([address, paid]));
  await assert.rejects(pair.write.swap([0n, due + 1n, bob.address, "0x"]), /UniswapV2: K/);
  await client.mined(pair.write.swap([0n, due, bob.address, "0x"]));
  assert.equal(await coin1.read.balanceOf([bob.address]), due);
  const { timestamp } = await client.getBlock();
  assert.deepEqual(await pair.read.getReserves(), [reserve0 + paid, reserve1 - due, Number(timestamp)]);
});
