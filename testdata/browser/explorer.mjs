// What the explorer's test files share: one browser and one game for each file, and the same chain for each test.
import { after, afterEach, before, beforeEach } from "node:test";
import { drawn, launch, named, open, rows } from "../harness/browser.mjs";
import { started, startIndex } from "../harness/devnet.mjs";
import { startGame } from "./game.mjs";

export let browser;
export let game;
let snapshot;

before(async () => {
  browser = await launch();
  game = await startGame();
});
after(() => Promise.all([browser?.close(), game?.node.stop()]));
beforeEach(async () => {
  snapshot = await game.node.rpc("evm_snapshot");
});
afterEach(() => game.node.rpc("evm_revert", snapshot));

export const visit = (t, link, options) => open(t, browser, game.node, link, options);
export const actAs = (page, index) => page.getByLabel("Act as").selectOption(String(index));
export const positions = (page) => rows(page, "Position", 0, 3);

/** Runs a tatami command on the game's node. The words of `line` come before the other arguments. */
export const run = (line, ...rest) => game.command(...line.split(" "), ...rest);

export async function search(page, text) {
  await drawn(page); // a new view takes the focus
  await named(page, "searchbox", "Search").fill(text);
  await page.keyboard.press("Enter");
}

/** Starts `tatami index` on the game's node, until the test ends. */
export const indexGame = (t) => started(t, startIndex(game.node));

/** Holds back the page's transactions. `arrived` resolves at the first; `release()` lets all go, `refuse()` none. */
export async function holdSends(page) {
  let arrive;
  let decide;
  const arrived = new Promise((resolve) => (arrive = resolve));
  const verdict = new Promise((resolve) => (decide = resolve));
  await page.route(`${new URL(page.url()).origin}/`, async (route) => {
    if (!route.request().postData()?.includes("eth_sendTransaction")) return route.continue();
    arrive();
    return (await verdict) ? route.continue() : route.abort();
  });
  return { arrived, release: () => decide(true), refuse: () => decide(false) };
}

/** A double click whose second half comes after `between()`, as it does when the node answers quickly. */
export async function slowDoubleClick(button, between) {
  const { mouse } = button.page();
  await button.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}
