// Driving the explorer in headless Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { exe } from "./paths.mjs";
import { deadline, settles } from "./run.mjs";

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

/** Waits until the page has drawn the view that its address names. */
export const drawn = (page) =>
  page.evaluate(() => new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve))));

/** Follows a link within the page, as a click would, and waits until the old view has gone. */
export async function go(page, link) {
  await page.evaluate((hash) => (location.hash = hash), link);
  await drawn(page);
}

export const title = (page) => page.getByRole("heading", { level: 1 });
