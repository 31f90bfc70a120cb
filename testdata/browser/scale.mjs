// Times the explorer on a node with 100,000 entities and 100,000 blocks. Run it with `make bench-explorer`.
import { toHex } from "viem";
import { launch } from "../harness/browser.mjs";
import { startGame } from "./game.mjs";

const size = 100_000;
const perTransaction = 500;
const runs = 5;

const browser = await launch();
const { node, client, notes } = await startGame();
let crowded;
for (let first = 1; first <= size; first += perTransaction) {
  crowded = await client.mined(notes.write.populate([first, perTransaction], { gas: 29_000_000n }));
}
await node.rpc("anvil_mine", size - Number(crowded.blockNumber));

const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, locale: "en-US" });
page.setDefaultTimeout(300_000);
await page.addInitScript(() => {
  window.longestTask = 0;
  new PerformanceObserver((tasks) => {
    for (const { duration } of tasks.getEntries()) window.longestTask = Math.max(window.longestTask, duration);
  }).observe({ type: "longtask" });
});

/** Waits, frame by frame, until the view holds a text, and resolves with the page's clock. */
async function drawn(text) {
  const holds = (text) => document.querySelector("main")?.textContent.includes(text) && performance.now();
  return (await page.waitForFunction(holds, text)).jsonValue();
}

async function medianOf(start, act, text) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    await start();
    const began = await page.evaluate(() => performance.now());
    await act();
    times.push((await drawn(text(run))) - began);
  }
  return Math.round(times.sort((a, b) => a - b)[runs >> 1]);
}

const results = {};
await page.goto(node.url);
results["First visit, which builds the index"] = Math.round(await drawn("100,000 records"));
await page.reload();
results["Loading the page again"] = Math.round(await drawn("100,000 records"));

// The harness's `go` waits for a frame, which would count towards the times.
const go = (page, link) => page.evaluate((hash) => (location.hash = hash), link);
const leave = () => go(page, "#/controls").then(() => drawn("Take a snapshot"));
for (const [name, link, text] of [
  ["The world", "", "100,000 records"],
  ["A table", "models/Position", "100,000 records"],
  ["Sorted by a field", "models/Position?sort=-vec.y", "100,000 records"],
  ["Filtered and sorted", "models/Position?sort=vec.x&where=vec.y:EQ:3", "14,286 records"],
  ["Its last page", "models/Position?before=end", "100,000 records"],
  ["An entity, by its address", `search?q=${toHex(size / 2, { size: 20 })}`, "50000"],
  ["The blocks", "blocks", "100,001 blocks"],
  ["A page of old blocks", "blocks?before=100", "100,001 blocks"],
  ["The world's transactions", "transactions", "496 more"],
  [`A transaction of ${perTransaction} writes`, `tx/${crowded.transactionHash}`, "480 more"],
]) {
  results[name] = await medianOf(
    leave,
    () => go(page, `#/${link}`),
    () => text,
  );
}

await go(page, "#/models/Position?where=player:EQ:account 0");
const spawn = page.getByRole("form", { name: "spawn" }).getByRole("button");
results["From a click on Send to the changed row"] = await medianOf(
  () => page.locator("[aria-label=spawn] [aria-disabled=false]").waitFor(),
  () => spawn.dispatchEvent("click"),
  (run) => `account 0${10 * (run + 1)}`,
);
results["The longest task on the page's thread (0 if under 50)"] = Math.round(
  await page.evaluate(() => window.longestTask),
);

for (const [name, ms] of Object.entries(results)) console.log(`${String(ms).padStart(7)} ms  ${name}`);
await Promise.all([browser.close(), node.stop()]);
