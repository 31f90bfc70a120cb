// The arena template, played by two pages: under Vite's dev server on the devnet, and as built on anvil.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { encodeFunctionData, parseAbi, parseEther, toHex } from "viem";
import { launch, named, open, shows, title } from "../harness/browser.mjs";
import { startAnvil } from "../harness/devnet.mjs";
import { reservePort } from "../harness/loopback.mjs";
import { initProject, startDev } from "../harness/project.mjs";
import { deadline, run, settles, until } from "../harness/run.mjs";
import { linkEachPackage, startVite } from "../harness/vite.mjs";
import { installWallets } from "./wallets.mjs";

const fee = parseEther("0.001");
const markup = "<img src=x>&amp;";
const phone = { viewport: { width: 360, height: 740 }, hasTouch: true };
let project;
let browser;

before(async () => {
  project = await initProject("game", "--template", "arena");
  linkEachPackage(project.dir);
  browser = await launch();
});
after(() => browser?.close());

/** Opens a tab. The test fails if it throws, or asks for anything that is not on this computer. */
async function openTab(t, context, site) {
  const page = await context.newPage();
  page.setDefaultTimeout(deadline);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "request",
    (request) => /^(blob:)?http:\/\/(localhost|127\.0\.0\.1):/.test(request.url()) || faults.push(request.url()),
  );
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(site.url);
  return page;
}

async function newContext(t, options) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  t.after(() => context.close());
  return context;
}

/** A wallet for one of a node's accounts. `prompts` lists what its user has agreed to, unless it is set to `refuse`. */
function walletOf(node, account) {
  const wallet = { name: "Purse", prompts: [], refuse: false };
  wallet.request = ({ method, params }) => {
    // A wallet asks only the first time whether a site may see the account.
    const asks = method === "eth_requestAccounts" ? wallet.prompts.length === 0 : /^wallet_|send|sign/i.test(method);
    if (asks && wallet.refuse) return { error: { code: 4001, message: "No." } };
    if (asks) wallet.prompts.push(method);
    return /^eth_(requestA|a)ccounts$/.test(method) ? { result: [account] } : node.request(method, params);
  };
  return wallet;
}

const button = (page, name) => page.getByRole("button", { name });
const headline = (page, pattern) => shows(title(page), pattern);
const address = (page) => page.locator("header code").getAttribute("title");
const balance = async (node, account) => BigInt(await node.rpc("eth_getBalance", account, "latest"));

/** Ann opens a room and wins a match there by keyboard. Her rival plays by touch, and reloads halfway. */
async function playMatch(ann, rival) {
  await ann.getByLabel("Your name").fill("Ann");
  await ann.keyboard.press("Enter");
  await headline(ann, /^Waiting for a rival$/);
  await rival.getByLabel("Your name").fill(markup);
  await shows(named(rival, "listitem", "Room 0"), /1 of 4 · 0.001 ETH Ann/);
  await button(rival, "Join").tap();
  await button(ann, "Start with 2 players").click();

  const press = async (move, key) => {
    await button(ann, move).waitFor();
    // React listens for the key only after it has drawn the button. A key that comes out of turn does nothing.
    await until(`${key} to be taken`, () => ann.keyboard.press(key).then(() => button(ann, move).isHidden()));
  };
  await press("Leap down", "Shift+ArrowDown");
  await headline(ann, /^<img src=x>&amp; to move$/);
  await button(rival, "Leap up").tap();
  await named(ann, "img", `${markup} at 5, 3`).waitFor();

  const player = await address(rival);
  await rival.reload();
  await named(rival, "img", "Ann at 1, 3").waitFor();
  assert.equal(await address(rival), player);
  assert.equal(await rival.locator(".mat.fallen").count(), 2);

  await press("Step right", "d");
  await button(rival, "Step left").tap();
  await press("Leap right", "Shift+ArrowRight");
  await headline(ann, /^You won 0.002 ETH$/);
  await headline(rival, /^Ann won 0.002 ETH$/);
  await shows(named(rival, "list", "Players"), /^Ann Winner ★ 1 <img src=x>&amp; you Shoved off$/);
  for (const page of [ann, rival]) {
    assert.equal(await page.locator("img").count(), 0);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
  }
}

test("the contracts pass their tests", async () => {
  assert.match(await project.tatami("test"), /\b14 passed; 0 failed/);
});

test("two tabs of one browser play on the devnet", async (t) => {
  const node = await startDev(project.dir, ["--port", await reservePort()]);
  t.after(() => node.stop());
  assert.match(await node.settled(), /Migrated world game/);
  const site = await startVite(project.dir, [], { VITE_RPC_URL: node.url });
  t.after(() => site.stop());
  const context = await newContext(t, { hasTouch: true });
  const ann = await openTab(t, context, site);
  const rival = await openTab(t, context, site);
  await rival.setViewportSize(phone.viewport);
  assert.notEqual(await address(ann), await address(rival));

  await playMatch(ann, rival);

  await t.test("the explorer shows the match in its room", async (t) => {
    const explorer = await open(t, browser, node, "#/rooms/0");
    await shows(named(explorer, "table", "Match"), / 0 Over /);
    await shows(named(explorer, "table", "Fighter"), /Standing .* Ann/);
    await named(explorer, "link", "2 records").click();
    await shows(explorer.getByRole("main"), /room = 0.* Shoved /);
  });

  await t.test("a refused move has one frame in Arena, though the optimizer shares its decoder", async () => {
    const { contracts } = await node.rpc("tatami_contracts");
    const to = contracts.find(({ name, implementation }) => name === "Arena" && implementation).address;
    const data = encodeFunctionData({ abi: parseAbi(["function move(uint32, uint8, bool)"]), args: [0, 0, false] });
    const frames = (await node.rpc("tatami_stackTraceCall", { to, data })).filter(({ line }) => line);
    assert.equal(frames.length, 1);
    assert.match(frames[0].text, /revert NoMatchUnderWay/);
  });

  await t.test("a silent player loses the rematch, though no block is mined meanwhile", async () => {
    await button(ann, "Rematch").click();
    await headline(ann, /^Waiting for a rival$/);
    await button(rival, "Rematch").tap();
    await headline(rival, /^Your move$/);
    await shows(ann.getByRole("timer"), /^[1-6]\d s$/);
    assert.equal(await button(ann, "Call time").count(), 0);
    const height = await node.rpc("eth_blockNumber");
    await node.rpc("evm_increaseTime", 61);
    await button(ann, "Call time").click();
    await shows(named(rival, "list", "Players"), /Ann Winner ★ 2 .* Out of time$/);
    assert.equal(await node.rpc("eth_blockNumber"), toHex(BigInt(height) + 1n));
  });

  await t.test("a call that fails says why", async () => {
    await node.rpc("anvil_setBalance", await address(ann), "0x0");
    await button(ann, "Rematch").click();
    await shows(ann.getByRole("alert"), /funds|balance|ether/i);
    await button(ann, "Dismiss").click();
    await node.rpc("anvil_setBalance", await address(ann), toHex(parseEther("1")));
  });

  await t.test("a refund that an account refuses is collected in the lobby", async () => {
    const account = await address(ann);
    await button(ann, "Rematch").click();
    await headline(ann, /^Waiting for a rival$/);
    await node.rpc("anvil_setCode", account, "0x5f5ffd"); // reverts
    await button(ann, "Leave with your fee").click();
    const collect = button(ann, "Collect 0.001 ETH");
    await collect.waitFor();
    await node.rpc("anvil_setCode", account, "0x");
    const before = await balance(node, account);
    await collect.click();
    await collect.waitFor({ state: "detached" });
    const [{ gasUsed, effectiveGasPrice }] = await node.rpc("eth_getBlockReceipts", "latest");
    assert.equal(await balance(node, account), before + fee - BigInt(gasUsed) * BigInt(effectiveGasPrice));
  });

  await t.test("the room closes when all have left", async () => {
    await button(rival, "Leave").click();
    for (const page of [ann, rival]) await page.getByText("No room is open").waitFor();
  });

  await t.test("the page says when the node has gone", async () => {
    await shows(ann.getByRole("status"), /^Live$/);
    await node.stop();
    await shows(ann.getByRole("status"), /^Offline$/);
    await ann.reload();
    await headline(ann, /^Looking for the arena/);
    await shows(ann.getByRole("alert"), new RegExp(new URL(node.url).host));
  });
});

test("the built page plays on anvil, with 1 s blocks, no index and one prompt for each wallet", async (t) => {
  const node = await startAnvil(["--chain-id", "31338"]);
  t.after(() => node.stop());
  project.url = node.url;
  const { systems } = await project.json("migrate");
  await node.rpc("evm_setIntervalMining", 1);
  await run("npm", ["run", "build"], { cwd: project.dir, env: { VITE_RPC_URL: node.url } });
  const site = await startVite(project.dir, ["preview"]);
  t.after(() => site.stop());

  const accounts = await node.rpc("eth_accounts");
  async function signIn(account, options) {
    const context = await newContext(t, options);
    const wallet = walletOf(node, account);
    await installWallets(wallet)(context);
    const page = await openTab(t, context, site);
    wallet.refuse = true;
    await button(page, "Play with Purse").click();
    await shows(page.getByRole("alert"), /^The request was refused in Purse/);
    wallet.refuse = false;
    await button(page, "Play with Purse").click();
    assert.equal((await address(page)).toLowerCase(), account);
    return { page, prompts: wallet.prompts, account, before: await balance(node, account) };
  }
  const [ann, rival] = await Promise.all([signIn(accounts[5]), signIn(accounts[6], phone)]);

  await playMatch(ann.page, rival.page);

  // Beside letting the page see the account, each wallet was asked for one thing.
  for (const { prompts } of [ann, rival]) assert.deepEqual(prompts, ["eth_requestAccounts", "eth_sendTransaction"]);
  assert.equal(await balance(node, ann.account), ann.before + 2n * fee);
  assert.equal(await balance(node, systems.find(({ name }) => name === "arena").address), 0n);

  await button(rival.page, "Sign out").tap();
  await headline(rival.page, /^Step onto the mat$/);
  await settles(async () => (await balance(node, rival.account)) > rival.before, true);
});
