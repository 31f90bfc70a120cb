// A viem script that knows nothing of Tatami but a Rooms address, ERC-7566's functions and the three events.
import assert from "node:assert/strict";
import { decodeAbiParameters, encodeAbiParameters, getContract, parseAbi, parseAbiParameters, webSocket } from "viem";
import { devAccount } from "../../harness/accounts.mjs";
import { until } from "../../harness/run.mjs";
import { connect } from "../../harness/viem.mjs";

const abi = parseAbi([
  "function createRoom() returns (uint256)",
  "function getRoomCount() view returns (uint256)",
  "function joinRoom(uint256 room) returns (uint256)",
  "function getMemberId(uint256 room, address member) view returns (uint256)",
  "function hasMember(uint256 room, address member) view returns (bool)",
  "function getRoomIds(address member) view returns (uint256[])",
  "function getMemberCount(uint256 room) view returns (uint256)",
  "function sendMessage(uint256 room, uint256[] to, bytes message, uint8[] types) returns (uint256)",
  "function getMessageIds(uint256 room, uint256 member) view returns (uint256[])",
  "function getMessage(uint256 room, uint256 id) view returns (bytes, uint8[], uint256, uint256[])",
  "event RoomCreated(uint256 indexed room, address indexed creator, address rules)",
  "event MemberJoined(uint256 indexed room, address indexed player, uint256 member)",
  "event MessageSent(uint256 indexed room, uint256 indexed from, uint256 id, uint256[] to, bytes message, uint8[] types)",
]);

export async function playInARoom(t, { node, rooms: address }) {
  const client = connect(node);
  const { read, write, simulate, estimateGas } = getContract({ abi, address, client });
  const players = [1, 2, 3].map(devAccount);

  const listener = connect(node, { transport: webSocket(node.wsUrl, { reconnect: false }) });
  const heard = [];
  const unwatch = listener.watchContractEvent({ abi, address, onLogs: (logs) => heard.push(...logs) });
  const socket = await listener.transport.getRpcClient();
  t.after(() => socket.close());
  await until("the subscription", () => socket.subscriptions.size > 0);

  const room = await read.getRoomCount();
  await client.mined(write.createRoom());
  for (const account of players) await client.mined(write.joinRoom([room], { account }));
  assert.equal(await read.getMemberCount([room]), 3n);
  assert.equal(await read.getMemberId([room, players[2].address]), 2n);
  assert.deepEqual(await read.getRoomIds([players[0].address]), [room]);
  assert.equal(await read.hasMember([room, client.account.address]), false);

  const shape = parseAbiParameters("string, int16[]");
  const types = [99, 101];
  const attack = encodeAbiParameters(shape, ["attack", [3, -4]]);
  const reply = encodeAbiParameters(shape, ["parry", []]);
  // An estimate is enough though another message is mined first, and the clock moves on.
  const answer = [room, [0n, 2n], reply, types];
  const gas = await estimateGas.sendMessage(answer, { account: players[1] });
  await client.mined(write.sendMessage([room, [1n, 2n], attack, types], { account: players[0] }));
  await client.increaseTime({ seconds: 5 });
  await client.mined(write.sendMessage(answer, { account: players[1], gas }));
  await assert.rejects(simulate.sendMessage([room, [0n], reply, types]), /reverted/);
  await assert.rejects(simulate.sendMessage([room, [3n], reply, types], { account: players[0] }), /reverted/);

  const inboxes = await Promise.all([0n, 1n, 2n].map((member) => read.getMessageIds([room, member])));
  assert.deepEqual(inboxes, [[1n], [0n], [0n, 1n]]);
  const [message, ...envelope] = await read.getMessage([room, 0n]);
  assert.deepEqual(decodeAbiParameters(shape, message), ["attack", [3, -4]]);
  assert.deepEqual(envelope, [types, 0n, [1n, 2n]]);

  await until("the events", () => heard.length >= 6);
  await unwatch();
  assert.deepEqual(
    heard.map(({ eventName, args }) => [eventName, args]),
    [
      ["RoomCreated", { room, creator: client.account.address, rules: `0x${"0".repeat(40)}` }],
      ...players.map(({ address }, i) => ["MemberJoined", { room, player: address, member: BigInt(i) }]),
      ["MessageSent", { room, from: 0n, id: 0n, to: [1n, 2n], message: attack, types }],
      ["MessageSent", { room, from: 1n, id: 1n, to: [0n, 2n], message: reply, types }],
    ],
  );
}
