// Driving the explorer in headless Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";
import { exe } from "./paths.mjs";

/** How long the page may take to show something, in milliseconds, on a loaded machine. */
const deadline = 30_000;

/** Starts $CHROMIUM, or else the chromium on PATH. */
export function launch() {
  const { CHROMIUM, PATH = "" } = process.env;
  const candidates = CHROMIUM ? [CHROMIUM] : PATH.split(delimiter).map((folder) => join(folder, `chromium${exe}`));
  const executablePath = candidates.find(existsSync);
  if (!executablePath) {
    const cause = CHROMIUM ? `CHROMIUM names ${CHROMIUM}, which does not exist` : "there is no chromium on PATH";
    throw new Error(`${cause}: install it (apt-get install chromium), or set CHROMIUM to a Chrome or Chromium binary`);
  }
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: deadline });
}

/**
 * Opens a page that closes with the test `t`. The test fails if the page throws, breaks its content security
 * policy, or asks any origin but the node's for anything. `prepare(page)` runs before the page loads.
 */
export async function open(t, browser, node, link = "", { prepare, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, locale: "en-US", ...options });
  page.setDefaultTimeout(deadline);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && page.faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${node.url}/`) || page.faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(page.faults, []);
  });
  await prepare?.(page);
  await page.goto(`${node.url}/${link}`);
  return page;
}

/** Waits until `read()` gives what is expected, or text that matches it. A failure shows the last value read. */
export async function settles(read, expected) {
  const isPattern = expected instanceof RegExp;
  let actual;
  for (const end = Date.now() + deadline; Date.now() < end; await pause(25)) {
    actual = await read();
    if (isPattern ? expected.test(actual) : isDeepStrictEqual(actual, expected)) return;
  }
  (isPattern ? assert.match : assert.deepEqual)(actual, expected);
}

/** Waits until an element's text matches. */
export function shows(locator, pattern) {
  return settles(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " "), pattern);
}

export const named = (scope, role, name) => scope.getByRole(role, { name, exact: true });

/** Returns a reader of a table's rows, each as its cells' text from `start` up to `end`. */
export function rows(page, table, start, end) {
  return () =>
    named(page, "table", table)
      .locator("tbody tr")
      .evaluateAll(
        (all, range) => all.map((row) => [...row.cells].slice(...range).map((cell) => cell.textContent.trim())),
        [start, end],
      );
}

/** Fills a form's inputs by their labels, and submits it. Resolves with the form. */
export async function submit(page, name, values = {}) {
  const form = named(page, "form", name);
  for (const [label, value] of Object.entries(values)) {
    const input = form.getByLabel(label, { exact: true });
    const isSelect = await input.evaluate((element) => element.tagName === "SELECT");
    await (isSelect ? input.selectOption(value) : input.fill(value));
  }
  await form.locator("[type=submit]").click();
  return form;
}

/** Follows a link within the page, as a click would. */
export const go = (page, link) => page.evaluate((hash) => (location.hash = hash), link);
