// Sending one script to another node (the peer) and to Tatami, and comparing the replies field by field.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import WebSocket from "ws";
import { docsTable } from "./docs.mjs";

/**
 * Runs a script on a fresh node, stops the node, and returns each reply by its step's name.
 * `request(method, params)` sends one step. It may do more, such as wait for the step's effects.
 */
export async function transcript(node, script, request = node.request) {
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
    const reply = await request(method, params);
    record(`${method} ${label}`.trim(), reply);
    if (!/^(eth_get|eth_call|debug_)/.test(method)) await noteBlocks();
    return reply.result;
  };
  try {
    await script(Object.assign(ask, { record, socket: () => new WebSocket(node.wsUrl, { headers: node.headers }) }));
  } finally {
    await node.stop();
  }
  // Block hashes follow from the state root, which differs. Naming them still shows that each is the right block's.
  return JSON.parse(JSON.stringify(replies), (_key, value) =>
    heights.has(value) ? `hash of block ${heights.get(value)}` : value,
  );
}

/** Yields {path, peer, tatami, same} for each leaf, as a difference or not. */
function* leaves(peer, tatami, path) {
  const kind = (value) => (value && typeof value === "object" ? value.constructor : undefined);
  const keys = kind(peer) && kind(peer) === kind(tatami) ? new Set(Object.keys({ ...peer, ...tatami })) : [];
  for (const key of keys) yield* leaves(peer[key], tatami[key], `${path}.${key}`);
  if (!keys.size) yield { path, peer, tatami, same: JSON.stringify(peer) === JSON.stringify(tatami) };
}

const explains = ({ path, holds }, difference) =>
  path.test(difference.path) && holds(difference.peer, difference.tatami);

/**
 * Declares the tests of a comparison. `transcripts()` resolves with the peer's and then Tatami's.
 *
 * Each of `intended` is {name, path, holds, mayAgree}. Its name is a row under "Replies that differ" in docs/PAGE,
 * `path` matches "METHOD LABEL .FIELD", and `holds(peer, tatami)` says how the two values may differ there. It must
 * occur in every run, unless it `mayAgree`.
 */
export function compare({ peerName, page, intended, transcripts }) {
  let steps;
  let fields;
  let differences;
  before(async () => {
    const [peer, tatami] = await transcripts();
    assert.deepEqual(Object.keys(tatami), Object.keys(peer));
    steps = Object.keys(peer).length;
    fields = Object.keys(peer).flatMap((step) => [...leaves(peer[step], tatami[step], `${step} `)]);
    differences = fields.filter((field) => !field.same);
  });

  test(`every field equals ${peerName}'s, or differs as intended`, (t) => {
    t.diagnostic(`${steps} calls, ${fields.length} fields compared, ${differences.length} differ`);
    const show = (value) => JSON.stringify(value)?.slice(0, 160);
    const unexplained = differences
      .filter((difference) => !intended.some((entry) => explains(entry, difference)))
      .map(({ path, peer, tatami }) => `${path}: ${peerName} ${show(peer)}, tatami ${show(tatami)}`);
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

  test(`docs/${page} gives exactly these differences, each with a reason`, () => {
    const cells = docsTable(page, "## Replies that differ");
    assert.deepEqual(
      cells.map(([name]) => name),
      [...new Set(intended.map(({ name }) => name))],
    );
    for (const row of cells) assert.ok(row.length === 4 && row.every(Boolean), `a cell is empty in: ${row}`);
  });
}

// Ways in which two values may differ, for `holds`.
export const isHash = (value) => /^(0x[0-9a-f]{64}|hash of block \d+)$/.test(value);
export const hashes = (peer, tatami) => isHash(peer) && isHash(tatami);
export const hex = (peer, tatami) => [peer, tatami].every((value) => /^0x[0-9a-f]+$/.test(value));
export const are = (peerValue, tatamiValue) => (peer, tatami) => peer === peerValue && tatami === tatamiValue;
export const onlyPeer = (_peer, tatami) => tatami === undefined;
export const onlyTatami = (peer) => peer === undefined;
export const ahead = (by) => (peer, tatami) => tatami - peer === by;
export const says = (peerWords, tatamiWords) => (peer, tatami) => peerWords.test(peer) && tatamiWords.test(tatami);

/** The [path, holds] pairs for steps where one node gives a result and the other an error. */
export const answeredBy = (only, steps) => [
  [new RegExp(`^(${steps}) \\.result$`), only],
  [new RegExp(`^(${steps}) \\.error$`), (peer, tatami) => only(tatami, peer)],
];

/** Turns {name: [[path, holds, mayAgree], ...]} into the list that `compare` takes. */
export const listOf = (groups) =>
  Object.entries(groups).flatMap(([name, rules]) =>
    rules.map(([path, holds, mayAgree]) => ({ name, path, holds, mayAgree })),
  );
