// Seeded writes, reverts, upgrades and cheats on the world of projects/client, and what its getters then give.
import {
  concat,
  decodeFunctionResult,
  encodeAbiParameters,
  encodeFunctionData,
  getAddress,
  numberToHex,
  size,
  stringToHex,
  toFunctionSelector,
} from "viem";
import { cheat } from "./client.mjs";

/** The creation code of a model class: it answers `name()` with the name, and any other call with the schema. */
function modelClass({ id, schema }) {
  const reply = encodeAbiParameters([{ type: "bytes" }], [schema]);
  const two = (n) => numberToHex(n, { size: 2 });
  const returning = (length, from) => concat(["0x61", two(length), "0x8061", two(from), "0x5f395ff3"]); // 11 bytes
  const dispatch = concat(["0x5f3560e01c63", toFunctionSelector("name()"), "0x14601957"]); // 14 bytes
  const code = concat([dispatch, returning(size(reply), 69), "0x5b", returning(32, 37), id, reply]);
  return concat([returning(size(code), 11), code]);
}

const MAX_ROOMS = 2;
const MAX_MESSAGES = 4;
const upTo = (count, each = (i) => i) => Array.from({ length: count }, (_, i) => each(i));

/**
 * Acts on a node as the world's owner. It has:
 *
 * - `versions`: the three versions of Unit, of which the world starts with the first;
 * - `actions`: by name, functions that each do one random thing; `done`: the names of those that took effect;
 * - `read()`: resolves with every record of `models`, by the model's name, as the world's getters give it.
 *
 * Each transaction of writes begins by setting Config, and ends by setting Closing to the same number.
 */
export async function churn(node, generated, { world, rooms }, random) {
  const { Bag, Closing, Config, Frozen, Room, RoomMessage, RoomSeat, Unit, Unit2, Unit3, worldAbi, roomsAbi } =
    generated;
  const [owner, ...players] = (await node.rpc("eth_accounts")).slice(0, 3).map((account) => getAddress(account));
  const versions = [Unit, Unit2, Unit3].map((model) => ({ ...model, name: Unit.name, id: Unit.id }));
  const pick = (list) => list[random(list.length)];
  const some = (each) => upTo(random(3), each);
  const done = new Set();

  const ofRooms = (each) => upTo(MAX_ROOMS).flatMap((room) => each.map((rest) => ({ room, ...rest })));
  const byPlayer = players.map((player) => ({ player }));
  const keysOf = new Map([
    [Config, [{}]],
    [Closing, [{}]],
    [Frozen, byPlayer],
    [Bag, byPlayer],
    [Unit, ofRooms([{ cell: { x: -3, tag: "0x00ff" } }, { cell: { x: 3, tag: "0xab00" } }])],
    [Room, ofRooms([{}])],
    [RoomSeat, ofRooms(byPlayer)],
    [RoomMessage, ofRooms(upTo(MAX_MESSAGES, (id) => ({ id })))],
  ]);

  // The type of each flattened field, and a random value of each type. A string is sent as bytes, so it may be no UTF-8.
  const item = { type: "tuple", components: [{ type: "uint64" }, { type: "bytes" }] };
  const typed = (...types) => types.map((type) => ({ type }));
  const fieldsOf = new Map([
    [Frozen, []],
    [Bag, [{ ...item, type: "tuple[]" }, ...typed("uint8[3]", "bytes", "int64", "uint8[]", "address")]],
    [Unit, typed("uint32", "uint32", "int16[2]", "bytes", "uint256", "bytes[]")],
  ]);
  const unitFields = [3, 4, 6];
  const elementOf = (field) => ({ ...field, type: field.type.replace(/\[\d*\]$/, "") });
  function randomOf(field) {
    const length = /\[(\d*)\]$/.exec(field.type)?.[1];
    if (length !== undefined) return upTo(Number(length) || random(3), () => randomOf(elementOf(field)));
    if (field.components) return field.components.map(randomOf);
    if (field.type === "bytes") return pick(["0x", "0xe282", "0x6100", "0xefbbbf", stringToHex("é".repeat(20))]);
    if (field.type === "address") return pick(players);
    if (field.type === "uint8") return random(5);
    const bits = BigInt(field.type.replace(/\D/g, ""));
    return pick([0n, 1n, field.type.startsWith("u") ? 2n ** bits - 1n : -(2n ** (bits - 1n))]);
  }
  const encoded = (fields) => encodeAbiParameters(fields, fields.map(randomOf));

  const call = (functionName, args, abi = worldAbi) => encodeFunctionData({ abi, functionName, args });
  async function ask(calls) {
    const data = await node.rpc("eth_call", { to: world, data: call("multicall", [calls.map((c) => call(...c))]) });
    const decode = (functionName, data) => decodeFunctionResult({ abi: worldAbi, functionName, data });
    return decode("multicall", data).map((result, i) => decode(calls[i][0], result));
  }
  async function send(data, to = world, from = owner) {
    const hash = await node.rpc("eth_sendTransaction", { from, to, data, gas: "0x800000" });
    return node.rpc("eth_getTransactionReceipt", hash);
  }
  const note = (name, receipt) => receipt?.status === "0x1" && done.add(name);
  async function version() {
    const [[, schema]] = await ask([["model", [Unit.id]]]);
    return versions.findIndex((model) => model.schema === schema);
  }

  /** Random writes to one record, each as `[function, args]`. The world refuses some, such as a pop of an empty array. */
  function write(unitVersion, model = pick([Bag, Bag, Unit, Unit, Frozen]), key = pick(keysOf.get(model))) {
    const all = fieldsOf.get(model);
    const fields = model === Unit ? all.slice(0, unitFields[unitVersion]) : all;
    const record = [model.id, model.encodeKey(key)];
    const arrays = (pattern) => upTo(fields.length).filter((i) => pattern.test(fields[i].type));
    const element = (i) => encoded([elementOf(fields[i])]);
    // A system that was built before an upgrade writes fewer fields.
    const written = model === Unit ? all.slice(0, unitFields[random(unitVersion + 1)]) : all;
    const whole = () => [["setEntity", [...record, encoded(written)]]];
    const field = (i) => [["setField", [...record, i, encoded([fields[i]])]]];
    const push = (i) => [["push", [...record, i, element(i)]]];
    const grow = (i) => (fields[i].type.endsWith("[]") ? some(() => push(i)).flat() : []);
    return pick([
      whole,
      whole,
      () => [["deleteEntity", record]],
      ...upTo(Math.min(fields.length, 2), () => () => field(random(fields.length))),
      ...arrays(/\[\]$/).flatMap((i) => [() => push(i), () => [...grow(i), ["pop", [...record, i]]]]),
      ...arrays(/\]$/).map((i) => () => [...grow(i), ["setElement", [...record, i, random(2), element(i)]]]),
    ])();
  }

  let count = 0;
  async function writes() {
    const unitVersion = await version();
    const list = [write(unitVersion), ...some(() => write(unitVersion))].flat();
    const calls = [
      ["setEntity", [Config.id, "0x", Config.encode({ opened: ++count })]],
      ...list,
      ["setEntity", [Closing.id, "0x", Closing.encode({ closed: count })]],
    ];
    const receipt = await send(call("multicall", [calls.map((c) => call(...c))]));
    for (const [name] of list) note(name, receipt);
  }

  async function read() {
    const unit = versions[await version()];
    const places = [...keysOf].flatMap(([model, keys]) => keys.map((key) => [model, key]));
    const argsOf = ([model, key]) => [model.id, model.encodeKey(key)];
    const answers = await ask(places.flatMap((place) => ["has", "entity"].map((getter) => [getter, argsOf(place)])));
    const records = Object.fromEntries([...keysOf.keys()].map(({ name }) => [name, []]));
    for (const [i, [model, key]] of places.entries()) {
      const fields = () => (model === Unit ? unit : model).decode?.(answers[2 * i + 1]);
      if (answers[2 * i]) records[model.name].push([argsOf([model, key])[1], { ...key, ...fields() }]);
    }
    const inOrder = (list) => list.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, record]) => record);
    return Object.fromEntries(Object.entries(records).map(([name, list]) => [name, inOrder(list)]));
  }

  const snapshots = [];
  const height = async () => Number(await node.rpc("eth_blockNumber"));
  const floor = await height();
  const actions = {
    writes,
    async block() {
      await node.rpc("evm_setAutomine", false);
      for (let i = 0; i < 3; i++) await writes();
      await node.rpc("evm_mine");
      await node.rpc("evm_setAutomine", true);
      done.add("block");
    },
    async gap() {
      await writes();
      await node.rpc("anvil_mine", numberToHex(10 + random(20)));
      await writes();
      done.add("gap");
    },
    async rooms() {
      const [now, room, from] = [await read(), random(MAX_ROOMS), pick(players)];
      const seated = now.RoomSeat.some((seat) => seat.room === room && seat.player === from && seat.joined);
      let next = ["joinRoom", [room]];
      if (!now.Room[room]) next = ["createRoom", []];
      else if (seated && now.Room[room].messages < MAX_MESSAGES) next = ["sendMessage", [room, [0], "0x01", [33]]];
      else if (seated) next = ["leaveRoom", [room]];
      note("rooms", await send(call(...next, roomsAbi), rooms, from));
    },
    async upgrade() {
      const next = versions[(await version()) + 1];
      if (!next) return;
      const { contractAddress } = await send(modelClass(next), null);
      note("upgrade", await send(call("registerModel", [contractAddress])));
    },
    async snapshot() {
      snapshots.push(await node.rpc("evm_snapshot"));
    },
    async revert() {
      const [id] = snapshots.splice(random(snapshots.length));
      if (id && (await node.rpc("evm_revert", id))) done.add("revert");
    },
    async reorg() {
      const depth = Math.min(1 + random(4), (await height()) - floor);
      if (depth > 0) await node.rpc("anvil_reorg", depth, []).then(() => done.add("reorg"));
    },
    async cheat() {
      const { player } = pick((await read()).Bag) ?? {};
      if (!player) return;
      const args = [write(0, Bag, { player }).map((c) => call(...c))];
      const { error } = await node.request("eth_call", [{ from: owner, to: world, data: call("multicall", args) }]);
      if (error) return;
      await cheat(node, { from: owner, to: world, abi: worldAbi, functionName: "multicall", args });
      done.add("cheat");
    },
  };
  return { models: [...keysOf.keys()], versions, actions, done, read, height };
}
