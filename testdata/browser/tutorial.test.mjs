// Follows docs/tutorial.md, block by block. Two things differ from a reader's run: the servers take free ports, and
// `npm install` links the repository's packages.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { launch } from "../harness/browser.mjs";
import { tatamiPath } from "../harness/devnet.mjs";
import { root, scratch } from "../harness/paths.mjs";
import { edit, install, startDev } from "../harness/project.mjs";
import { deadline, run, settles } from "../harness/run.mjs";
import { linkEachPackage, startVite } from "../harness/vite.mjs";

const page = readFileSync(join(root, "docs/tutorial.md"), "utf8");

/** Each line of a text block is a line of the output, in order. An ellipsis stands for anything. */
function pattern(text) {
  const lines = text.trim().split("\n");
  const quoted = lines.map((line) => line.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll("…", ".*"));
  return new RegExp(quoted.map((line) => `^${line}$`).join("[^]*"), "m");
}

function side(diff, sign) {
  const lines = diff.trimEnd().split("\n");
  const kept = lines.filter((line) => line[0] === " " || line[0] === sign);
  return kept.map((line) => line.slice(1)).join("\n");
}

/** Opens the page in two tabs, presses an arrow key in the first, and returns a reader of what the second shows. */
async function playInTwoTabs(t, site) {
  const browser = await launch();
  t.after(() => browser.close());
  const context = await browser.newContext();
  context.setDefaultTimeout(deadline);
  const tabs = [await context.newPage(), await context.newPage()];
  for (const tab of tabs) {
    await tab.goto(site.url);
    await tab.getByText("You:").waitFor();
  }
  await tabs[0].keyboard.press("ArrowRight");
  return () => tabs[1].locator("body").innerText();
}

test("the tutorial works as printed", async (t) => {
  const bin = scratch();
  copyFileSync(await tatamiPath(), join(bin, "tatami")); // spares `go install` the link, if it finds this up to date
  const env = {
    GOBIN: bin,
    PATH: bin + delimiter + process.env.PATH,
    NO_COLOR: "1",
    TATAMI_RPC_URL: join(bin, "none"),
  };
  let cwd = root;
  let output = "";
  let dev;
  let readTab;
  const onOurPort = (text) => {
    assert.ok(dev || !text.includes(":8545"), "no node is running yet");
    return dev ? text.replaceAll("127.0.0.1:8545", new URL(dev.url).host) : text;
  };

  async function command(line) {
    if (line.startsWith("cd ")) {
      cwd = join(cwd, line.slice(3));
    } else if (line === "npm install") {
      install(cwd);
    } else if (line === "npm install --save-dev vite") {
      linkEachPackage(cwd);
    } else if (line === "npx vite") {
      const site = await startVite(cwd);
      t.after(() => site.stop());
      readTab = await playInTwoTabs(t, site);
    } else if (line === "tatami dev") {
      dev = await startDev(cwd, [], join(bin, "tatami"));
      t.after(() => dev.stop());
      env.TATAMI_RPC_URL = dev.url;
      output += await dev.settled();
    } else {
      output += await run("sh", ["-c", onOurPort(line)], { cwd, env, timeout: 600_000 });
      if (cwd === root) cwd = scratch(); // the install is done
    }
  }

  let checked = 0;
  const edits = []; // saved together, for one compile
  for (const block of page.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    const [, kind, text] = block;
    const file = () => join(cwd, [...page.slice(0, block.index).matchAll(/`([\w/]+\.(?:toml|sol|html))`/g)].at(-1)[1]);
    if (kind === "sh") {
      output = "";
      for (const line of text.trim().split(/(?<!\\)\n/)) await command(line);
    } else if (kind === "diff") {
      edits.push([file(), side(text, "-"), side(text, "+")]);
    } else if (kind === "html") {
      writeFileSync(file(), onOurPort(text));
    } else if (kind === "toml") {
      assert.ok(readFileSync(file(), "utf8").includes(text), `${file()} lacks\n${text}`);
    } else {
      assert.equal(kind, "text");
      if (edits.length > 0) output = await dev.settled(() => edits.splice(0).map((change) => edit(...change)));
      if (readTab) await settles(readTab, pattern(text));
      else assert.match(output, pattern(onOurPort(text)));
      checked++;
    }
  }
  assert.equal(checked, page.split("```text").length - 1);
  assert.ok(dev, "the tutorial starts no node");
  assert.ok(readTab, "the tutorial opens no page");
});
