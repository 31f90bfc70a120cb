// The three subscriptions.
import { once } from "node:events";
import { until } from "../../harness/run.mjs";
import { alice, calldata } from "./fixtures.mjs";

export async function subscriptions(ask, to) {
  const socket = ask.socket();
  const messages = [];
  socket.on("message", (data) => messages.push(JSON.parse(data)));
  await once(socket, "open");
  const request = (id, method, ...params) => {
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return until(id, () => messages.find((message) => message.id === id));
  };
  const kinds = { newHeads: [], logs: [{ address: to }], newPendingTransactions: [] };
  const ids = {};
  for (const [kind, rest] of Object.entries(kinds))
    ids[kind] = (await request(kind, "eth_subscribe", kind, ...rest)).result;
  await ask("subscribed", "eth_sendTransaction", {
    from: alice.address,
    to,
    data: calldata("add", 1n),
    gas: "0x20000",
  });
  for (const [kind, id] of Object.entries(ids)) {
    const { params } = await until(`news of ${kind}`, () => messages.find(({ params }) => params?.subscription === id));
    ask.record(`eth_subscribe ${kind}`, { result: params.result });
    ask.record(`eth_unsubscribe ${kind}`, await request(`end ${kind}`, "eth_unsubscribe", id));
  }
  ask.record("eth_unsubscribe gone", await request("gone", "eth_unsubscribe", ids.logs));
  socket.close();
}
