// Measures the client library in Chromium: from a send to the other player's redraw, and starting on a large world.
// MOVES and RECORDS choose other sizes.
import { encodeFunctionData, numberToHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { launch } from "../harness/browser.mjs";
import { clientProject, importClient } from "../harness/client.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { servePage } from "./client-page.mjs";

const MOVES = Number(process.env.MOVES ?? 200);
const RECORDS = (process.env.RECORDS ?? "10000,100000").split(",").filter(Boolean).map(Number);
const WARM_UP = 20;
const STARTS = 3;
const PER_TRANSACTION = 250;

const project = await clientProject();
const node = await startTatami();
project.url = node.url;
const { world } = await project.json("migrate");
const { Position, worldAbi } = await importClient(project);
const [site, browser] = await Promise.all([servePage(project, "production"), launch()]);

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

async function openPage() {
  const page = await browser.newPage();
  await page.goto(site.url);
  return page;
}

/** Milliseconds from a call in one page until React has put its effect into the other's document. */
async function latencies() {
  const [sender, watcher] = [await openPage(), await openPage()];
  await sender.evaluate(async (url) => {
    window.me = await (await connect({ url })).signIn({ devAccount: 1 });
  }, node.url);
  await watcher.evaluate(
    async ([url, player]) => show(await connect({ url }), [player], 0),
    [node.url, devAccount(1).address],
  );

  const times = [];
  for (let i = 0; i < WARM_UP + MOVES; i++) {
    const isSpawn = i % 11 === 0; // a spawn gives ten moves
    const sent = await sender.evaluate(async (isSpawn) => {
      const at = now();
      await (isSpawn ? me.systems.actions.spawn() : me.systems.actions.move([Direction.Right]));
      return at;
    }, isSpawn);
    const redraw = (sent) =>
      drawn.find(({ id, text, at }) => id === "player0" && text !== "undefined" && at > sent)?.at;
    times.push((await (await watcher.waitForFunction(redraw, sent, { polling: 10 })).jsonValue()) - sent);
  }
  await Promise.all([sender.close(), watcher.close()]);
  return times.slice(WARM_UP);
}

/** Gives Position the records from one count up to another. */
async function fill(from, to) {
  const abi = worldAbi.filter(({ name }) => name === "setEntity" || name === "multicall");
  const call = (functionName, args) => encodeFunctionData({ abi, functionName, args });
  for (let first = from; first < to; first += PER_TRANSACTION) {
    const writes = Array.from({ length: Math.min(PER_TRANSACTION, to - first) }, (_, i) => {
      const [n, vec] = [first + i, { x: first + i, y: 1 }];
      return call("setEntity", [Position.id, numberToHex(n, { size: 32 }), Position.encode({ vec })]);
    });
    const transaction = { from: devAccount(0).address, to: world, data: call("multicall", [writes]), gas: "0xff0000" };
    await node.rpc("eth_sendTransaction", transaction);
  }
  // The node's index reads the logs once, for all clients. That is not a client's start.
  while (!(await fetch(`${node.url}/graphql?query={status{blockNumber}}`).then((reply) => reply.json())).data);
}

/** The time until a page can list every record, and the heap that it then holds beyond an idle page's. */
async function start(source, count) {
  const page = await openPage();
  const session = await page.context().newCDPSession(page);
  const heap = () => session.send("HeapProfiler.collectGarbage").then(() => session.send("Runtime.getHeapUsage"));
  const before = await heap();
  const found = await page.evaluate(
    async (options) => {
      const began = now();
      window.game = await connect(options);
      window.all = game.list(Position);
      return { time: now() - began, count: all.length, source: game.status.source };
    },
    { url: node.url, index: source === "index" && undefined },
  );
  if (found.count !== count || found.source !== source) throw new Error(`${source} gave ${JSON.stringify(found)}`);
  const bytes = (await heap()).usedSize - before.usedSize;
  await page.close();
  return { time: found.time, bytes };
}

try {
  const times = await latencies();
  const [median, slow] = [0.5, 0.95].map((share) => quantile(times, share).toFixed(1));
  console.log(`From a send to the other player's redraw: median ${median} ms, 95th percentile ${slow} ms\n`);

  console.log("| Records | From | Time | For each record | Heap | For each record |\n|--:|---|--:|--:|--:|--:|");
  let filled = 1; // the player above
  for (const count of RECORDS) {
    await fill(filled, count);
    filled = count;
    for (const source of ["index", "logs"]) {
      const runs = [];
      for (let i = 0; i < STARTS; i++) runs.push(await start(source, count));
      const [time, bytes] = ["time", "bytes"].map((name) =>
        quantile(
          runs.map((run) => run[name]),
          0.5,
        ),
      );
      const each = (total) => Math.round(total / count);
      const figures = [
        `${(time / 1e3).toFixed(2)} s`,
        `${each(time * 1e3)} µs`,
        `${(bytes / 1e6).toFixed(1)} MB`,
        `${each(bytes)} B`,
      ];
      console.log(`| ${[count.toLocaleString("en"), source, ...figures].join(" | ")} |`);
    }
  }
} finally {
  await Promise.all([browser.close(), site.stop(), node.stop()]);
}
