// The node signs EIP-712 data of every shape, and gets the signature that viem and ethers compute with the same key.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { ethers } from "ethers";
import { keccak256, slice, toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { connect } from "../harness/viem.mjs";

const alice = devAccount(0);
const domain = { name: "Tatami", chainId: 31337 };

let node;
let provider;
before(async () => {
  node = await startTatami();
  provider = new ethers.JsonRpcProvider(node.url, 31337, { staticNetwork: true, batchMaxCount: 1 });
});
after(async () => {
  provider.destroy();
  await node.stop();
});

async function agreesWithViem(data) {
  const byNode = await connect(node, { account: alice.address }).signTypedData({ domain, ...data });
  assert.equal(byNode, await alice.signTypedData({ domain, ...data }), JSON.stringify(data.types));
}

async function agreesWithBoth({ types, primaryType, message }) {
  await agreesWithViem({ types, primaryType, message });
  const byNode = await new ethers.JsonRpcSigner(provider, alice.address).signTypedData(domain, types, message);
  assert.equal(byNode, await new ethers.Wallet(alice.privateKey).signTypedData(domain, types, message));
}

const members = (fields) => Object.entries(fields).map(([name, type]) => ({ name, type }));
const names = ["A:B", "_P", "$P", "person", "intent", "bytesInfo", "uint_", "Z9"];

for (const name of names) {
  test(`a nested type named ${name}`, () =>
    agreesWithBoth({
      types: { Mail: members({ from: name, to: `${name}[]` }), [name]: members({ age: "uint8" }) },
      primaryType: "Mail",
      message: { from: { age: 1 }, to: [{ age: 2 }] },
    }));
}

test("nested and fixed arrays, and the ends of a signed range", () =>
  agreesWithBoth({
    types: { Grid: members({ cells: "int8[2][]", words: "string[][]", none: "bytes[]" }) },
    primaryType: "Grid",
    message: { cells: [[-128, 127]], words: [[], ["é", ""]], none: [] },
  }));

// ethers has no recursive types.
test("types that refer to themselves and to each other", () =>
  agreesWithViem({
    types: { Tree: members({ twigs: "Tree[]", nests: "Nest[]" }), Nest: members({ on: "Tree" }) },
    primaryType: "Tree",
    message: { twigs: [{ twigs: [], nests: [] }], nests: [{ on: { twigs: [], nests: [] } }] },
  }));

test("seeded random types and values", async () => {
  let seed = keccak256("0x01");
  const word = () => (seed = keccak256(seed));
  const below = (n) => Number(BigInt(word()) % BigInt(n));
  const pick = (list) => list[below(list.length)];
  const primitives = [
    () => ["bool", () => below(2) === 1],
    () => ["address", () => slice(word(), 0, 20)],
    () => ["string", () => pick(["", "0x12", "畳", "7"])],
    () => ["bytes", () => toHex("x".repeat(below(70)))],
    (size) => [`bytes${size}`, () => slice(word(), 0, size)],
    (size) => [`uint${8 * size}`, () => BigInt.asUintN(8 * size, BigInt(word()))],
    (size) => [`int${8 * size}`, () => BigInt.asIntN(8 * size, BigInt(word()))],
  ];
  for (let round = 0; round < 40; round++) {
    const types = {};
    const unused = [...names];
    // Each gives a type's name, and a function that makes its values.
    const struct = () => {
      const [name] = unused.splice(below(unused.length), 1);
      const fields = Array.from({ length: below(4) }, anyType);
      types[name] = fields.map(([type], i) => ({ name: `f${i}`, type }));
      return [name, () => Object.fromEntries(fields.map(([, make], i) => [`f${i}`, make()]))];
    };
    const anyType = () => {
      if (below(3) > 0) return unused.length && below(3) === 0 ? struct() : pick(primitives)(1 + below(32));
      const [type, make] = anyType();
      const length = pick(["", 1, 2]);
      return [`${type}[${length}]`, () => Array.from({ length: length || below(3) }, make)];
    };
    const [primaryType, make] = struct();
    await agreesWithBoth({ types, primaryType, message: make() });
  }
});
