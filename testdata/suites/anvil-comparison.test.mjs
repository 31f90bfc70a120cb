// Sends one script to anvil and to Tatami, and compares the replies field by field.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import WebSocket from "ws";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { docsTable } from "../harness/docs.mjs";
import { until } from "../harness/run.mjs";
import { genesisTime } from "./anvil-comparison/fixtures.mjs";
import { intended } from "./anvil-comparison/intended.mjs";
import { script } from "./anvil-comparison/script.mjs";

/** Runs the script on a fresh node, and returns each reply by its step's name. */
async function transcript(start) {
  const node = await start(["--steps-tracing", "--timestamp", String(genesisTime)]);
  const replies = {};
  const heights = new Map();
  const noteBlocks = async () => {
    let block = await node.rpc("eth_getBlockByNumber", "latest", false);
    while (block && !heights.has(block.hash)) {
      heights.set(block.hash, Number(block.number));
      block = await node.rpc("eth_getBlockByHash", block.parentHash, false);
    }
  };
  const record = (step, reply) => {
    assert.ok(!(step in replies), `two steps are named ${step}`);
    replies[step] = reply;
  };
  const ask = async (label, method, ...params) => {
    const step = `${method} ${label}`.trim();
    const reply = await node.request(method, params);
    record(step, reply);
    // anvil answers a send before it has mined it.
    if (/^eth_send(Raw|Unsigned)?Transaction$/.test(method) && reply.result && (await node.rpc("anvil_getAutomine"))) {
      await until(`the receipt of ${step}`, () => node.rpc("eth_getTransactionReceipt", reply.result));
    }
    if (!/^(eth_get|eth_call|debug_)/.test(method)) await noteBlocks();
    return reply.result;
  };
  try {
    await script(Object.assign(ask, { record, socket: () => new WebSocket(node.wsUrl) }));
  } finally {
    await node.stop();
  }
  // Block hashes follow from the state root, which differs. Naming them still shows that each is the right block's.
  return JSON.parse(JSON.stringify(replies), (_key, value) =>
    heights.has(value) ? `hash of block ${heights.get(value)}` : value,
  );
}

/** Yields {path, anvil, tatami} for each leaf, as a difference or not. */
function* leaves(anvil, tatami, path) {
  const kind = (value) => (value && typeof value === "object" ? value.constructor : undefined);
  const keys = kind(anvil) && kind(anvil) === kind(tatami) ? new Set(Object.keys({ ...anvil, ...tatami })) : [];
  for (const key of keys) yield* leaves(anvil[key], tatami[key], `${path}.${key}`);
  if (!keys.size) yield { path, anvil, tatami, same: JSON.stringify(anvil) === JSON.stringify(tatami) };
}

let steps;
let fields;
let differences;
before(async () => {
  const [anvil, tatami] = await Promise.all([startAnvil, startTatami].map(transcript));
  assert.deepEqual(Object.keys(tatami), Object.keys(anvil));
  steps = Object.keys(anvil).length;
  fields = Object.keys(anvil).flatMap((step) => [...leaves(anvil[step], tatami[step], `${step} `)]);
  differences = fields.filter((field) => !field.same);
});

const explains = ({ path, holds }, difference) =>
  path.test(difference.path) && holds(difference.anvil, difference.tatami);

test("every field equals anvil's, or differs as intended", (t) => {
  t.diagnostic(`${steps} calls, ${fields.length} fields compared, ${differences.length} differ`);
  const show = (value) => JSON.stringify(value)?.slice(0, 160);
  const unexplained = differences
    .filter((difference) => !intended.some((entry) => explains(entry, difference)))
    .map(({ path, anvil, tatami }) => `${path}: anvil ${show(anvil)}, tatami ${show(tatami)}`);
  assert.ok(unexplained.length === 0, `replies differ:\n${unexplained.join("\n")}`);
});

test("every intended difference still occurs", () => {
  const stale = intended.filter(
    (entry) => !entry.mayAgree && !differences.some((difference) => explains(entry, difference)),
  );
  assert.deepEqual(
    stale.map(({ name, path }) => `${name}: ${path}`),
    [],
  );
});

test("docs/anvil.md gives exactly these differences, each with a reason", () => {
  const cells = docsTable("anvil.md", "## Replies that differ");
  assert.deepEqual(
    cells.map(([name]) => name),
    [...new Set(intended.map(({ name }) => name))],
  );
  for (const row of cells) assert.ok(row.length === 4 && row.every(Boolean), `a cell is empty in: ${row}`);
});
