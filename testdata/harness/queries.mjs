// Questions that several suites put to a node or an index.
import assert from "node:assert/strict";
import { until } from "./run.mjs";

/**
 * Waits until a node that mines each send has finished with one, and resolves with the receipt. anvil answers a send
 * before it mines, and shows the receipt before it updates its fees, filters and pool.
 */
export async function receiptOf(node, sending) {
  const hash = await sending;
  const receipt = await until(`the receipt of ${hash}`, () => node.rpc("eth_getTransactionReceipt", hash));
  await until("the pool to empty", async () => Number((await node.rpc("txpool_status")).pending) === 0);
  return receipt;
}

/** Resolves with the data of a GraphQL query, which must have no errors. */
export async function graphql(server, query) {
  const reply = await fetch(`${server.url}/graphql`, { method: "POST", body: JSON.stringify({ query }) });
  const { data, errors } = await reply.json();
  assert.equal(errors, undefined);
  return data;
}

/** Lists a frame of callTracer and all the frames below it, in the order of the calls. */
export const frames = (frame) => [frame, ...(frame.calls ?? []).flatMap(frames)];
