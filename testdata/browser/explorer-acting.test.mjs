// Acting from the explorer: its forms, its controls, wallets and play keys.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parseEther } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { go, named, open, rows, shows, submit } from "../harness/browser.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { settles } from "../harness/run.mjs";
import { actAs, browser, game, indexGame, positions, slowDoubleClick, visit } from "./explorer.mjs";
import { installWallets, makeWallet } from "./wallets.mjs";

const snapshots = async () => Object.keys((await game.node.rpc("anvil_metadata")).snapshots).sort((a, b) => a - b);

test("spawning and moving from the forms changes the Position table with no reload", async (t) => {
  const page = await visit(t, "#/models/Position");
  await shows(page.getByRole("main"), /No records yet/);
  await page.evaluate(() => (window.sameDocument = true));

  await submit(page, "spawn");
  await settles(positions(page), [["account 0", "10", "10"]]);
  const move = await submit(page, "move", { direction: "Right" });
  await settles(positions(page), [["account 0", "11", "10"]]);
  await shows(move, /Mined in block \d+.*Moved\(player: account 0, direction: Right\)/);

  await game.command("execute", "actions", "move", "Down");
  await settles(positions(page), [["account 0", "11", "11"]]);
  assert.equal(await page.evaluate(() => window.sameDocument), true);
});

test("a failed call shows its reason, and bad input its cause; neither is sent", async (t) => {
  const height = await game.node.rpc("eth_blockNumber");
  const page = await visit(t, "#/act/actions");
  await shows(await submit(page, "move", { direction: "Left" }), /Reverted: no moves left/);

  await named(page, "link", "notes").first().click();
  await shows(await submit(page, "write", { id: "1", text: "x".repeat(201) }), /TooLong\(length: 201, limit: 200\)/);
  await shows(await submit(page, "write", { id: "-1" }), /id: uint256 holds 0 to \d+/);
  await shows(await submit(page, "write", { id: "1", "value in ETH": "0.5wei" }), /value: enter an amount of ether/);
  await shows(await submit(page, "weigh", { divisor: "0" }), /Reverted: division by zero/);

  await go(page, `#/act/${game.world.address}`);
  await actAs(page, 3);
  const grant = await submit(page, "grantWriter", { modelName: "Position", account: "account 3" });
  await shows(grant, /Reverted: Unauthorized\(caller: account 3, role: "owner", resource: Position\)/);
  assert.equal(await game.node.rpc("eth_blockNumber"), height);

  await go(page, `#/tx/${await game.actions.write.move([1], { gas: 200_000n })}`);
  await shows(named(page, "region", "Summary"), /Failed Reason no moves left/);
});

test("forms take structs, arrays, ether and 256-bit numbers, and show what is returned", async (t) => {
  const page = await visit(t, "#/act/notes");
  for (let i = 0; i < 3; i++) await named(page, "button", "Add to items").click();
  await named(page, "button", "Remove items[2]").click();
  const items = { "items[0].weight": "-7", "items[0].rare": "true", "items[1].name": "axe", "items[1].weight": "2" };
  await shows(await submit(page, "weigh", { ...items, divisor: "3" }), /Returned total: -4, last: "axe"/);

  const id = String(2n ** 255n + 1n);
  await shows(await submit(page, "write", { id, text: "héllo", "value in ETH": "0.5" }), /Returned length: 6/);
  await go(page, "#/models/Note");
  await settles(rows(page, "Note", 0, 3), [[id, "héllo", String(parseEther("0.5"))]]);
});

test("a revert puts the table back", async (t) => {
  await game.client.mined(game.actions.write.spawn());
  const table = await visit(t, "#/models/Position");
  const last = Number((await snapshots()).at(-1));
  const controls = await visit(t, "#/controls");
  await named(controls, "button", "Take a snapshot").click();
  const revert = named(controls, "button", `Revert to snapshot ${last + 1}`);
  await revert.waitFor();

  const move = await submit(table, "move", { direction: "Up" });
  await shows(move, /Mined in block/);
  await game.client.mined(game.actions.write.spawn({ account: devAccount(1) }));
  await settles(positions(table), [
    ["account 1", "10", "10"],
    ["account 0", "10", "9"],
  ]);
  await revert.click();
  await settles(positions(table), [["account 0", "10", "10"]]);
  await shows(move, /This chain does not hold the transaction/);
});

test("the controls mine, hold transactions back and move time", async (t) => {
  t.after(() => game.node.rpc("evm_setAutomine", true));
  const start = await game.client.getBlock();
  const page = await visit(t, "#/controls");
  await submit(page, "Mine", { Blocks: "40" });
  await shows(page.getByRole("banner"), new RegExp(`Block ${start.number + 40n}\\b`));
  await submit(page, "Move time", { Amount: "2", Unit: "days" });
  await shows(page.getByRole("banner"), new RegExp(`Block ${start.number + 41n}\\b`));
  assert.ok((await game.client.getBlock()).timestamp >= start.timestamp + 2n * 86400n);

  await page.getByLabel("Mining mode").selectOption("manual");
  await settles(() => game.node.rpc("anvil_getAutomine"), false);
  const acting = await visit(t, "#/act/actions");
  const spawn = await submit(acting, "spawn");
  await shows(spawn, /waits in the pool/);
  await go(page, "#/blocks");
  await shows(named(page, "region", "Waiting in the pool"), /account 0 actions spawn\(\)/);
  await game.node.rpc("evm_mine");
  await shows(spawn, /Mined in block/);

  await named(page, "link", "Oldest").click();
  await settles(async () => (await rows(page, "Blocks", 0, 1)()).at(-1), ["0"]);
});

test("it acts, explains a revert and sets the mining mode in Hardhat's dialect", async (t) => {
  const node = await startTatami(["--example", "--dialect", "hardhat"]);
  t.after(() => node.stop());
  const page = await open(t, browser, node, "#/act/actions");
  await shows(await submit(page, "move", { direction: "Left" }), /Reverted: no moves left/);
  await shows(await submit(page, "spawn"), /Mined in block/);

  await go(page, "#/controls");
  const mode = () => Promise.all(["anvil_getIntervalMining", "anvil_getAutomine"].map((method) => node.rpc(method)));
  await page.getByLabel("Mining mode").selectOption("12");
  await settles(mode, [12, false]);
  await page.getByLabel("Mining mode").selectOption("auto");
  await settles(mode, [null, true]);
});

test("a double click or a held key acts once, however quickly the node answers", async (t) => {
  const nonce = () => game.client.getTransactionCount(devAccount(0));
  const start = await nonce();
  const page = await visit(t, "#/act/actions");
  const spawn = named(page, "form", "spawn");
  const send = spawn.getByRole("button");
  const idle = () => settles(() => page.locator("button[aria-disabled=true]").count(), 0);
  /** Waits until the page has nothing on its way, and the chain has mined this many of its transactions. */
  const sent = async (count) => {
    await settles(async () => (await nonce()) >= start + count, true);
    await idle();
    assert.equal(await nonce(), start + count);
  };
  await slowDoubleClick(send, () => sent(1));
  await sent(1);
  await send.evaluate((button) => [button.click(), button.click()]);
  await sent(2);
  await page.keyboard.down("Enter");
  await sent(3);
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await sent(3);

  const kept = [...(await snapshots()), await game.node.rpc("evm_snapshot")];
  const newest = Number(await game.node.rpc("evm_snapshot"));
  await go(page, "#/controls");
  const revert = named(page, "button", `Revert to snapshot ${newest}`);
  await slowDoubleClick(revert, () => revert.waitFor({ state: "detached" }).then(idle));
  await idle();
  assert.deepEqual(await snapshots(), kept);
});

test("an injected wallet adds the network and sends a transaction", async (t) => {
  const account = devAccount(42); // the node has no key for it
  const wallet = makeWallet(account, { chainId: "0x1" });
  const page = await visit(t, "#/act/actions", { prepare: installWallets(wallet) });
  await named(page, "button", "Connect wallet").click();
  await named(page, "button", "Give it 100 ETH").click();
  await shows(named(page, "region", "Browser wallet"), /grown by 100 ETH/);

  await shows(await submit(page, "spawn"), /The user declined/);
  assert.ok(!wallet.asked.includes("eth_sendTransaction"), "nothing is sent while the wallet is on another chain");

  await named(page, "button", "Add this network").click();
  await settles(() => [wallet.chainId, wallet.url], ["0x7a69", game.node.url]);
  await shows(await submit(page, "spawn"), /Mined in block/);
  const [sent] = (await game.client.getBlock({ includeTransactions: true })).transactions;
  assert.equal(sent.from, account.address.toLowerCase());
  await go(page, "#/models/Position");
  await settles(positions(page), [["my wallet", "10", "10"]]);
});

test("one of several wallets is chosen, and one whose chain 31337 is another node sends nothing", async (t) => {
  const other = await startTatami();
  t.after(() => other.stop());
  const wallets = [
    makeWallet(devAccount(1), { name: "Strict", url: other.url }),
    makeWallet(devAccount(2), { name: "Lax", url: other.url, permissive: true }),
    makeWallet(devAccount(3), { name: "Here", url: game.node.url, permissive: true }),
  ];
  const page = await visit(t, "#/act/actions", { prepare: installWallets(...wallets) });
  for (const { name, asked, url } of wallets) {
    await named(page, "combobox", "Wallet").selectOption({ label: name });
    await named(page, "button", "Connect wallet").click();
    await named(page, "button", "Give it 100 ETH").waitFor();
    const form = await submit(page, "spawn");
    await settles(() => asked.includes("anvil_metadata"), true);
    const refusal = new RegExp(`chain 31337 is another node, so nothing was sent. Set .* to ${game.node.url}`);
    await shows(form, url === other.url ? refusal : /Mined in block/);
    assert.equal(asked.includes("eth_sendTransaction"), url !== other.url);
  }
  await page.reload();
  await shows(named(page, "region", "Browser wallet"), new RegExp(devAccount(3).address));
});

const keyStates = (page) => async () => (await rows(page, "Play keys", 1, 3)()).map((row) => row.join(" "));

test("play keys show who acts for whom, where and until when, and their player revokes them", async (t) => {
  const page = await visit(t, "#/keys", { timezoneId: "UTC" });
  await shows(page.getByRole("main"), /No play keys yet/);
  const key = await game.grantKey(
    devAccount(1),
    [game.actions.address, game.rooms.address],
    Date.UTC(2100, 0, 2) / 1000,
  );
  await game.grantKey(devAccount(2), [game.notes.address], Date.UTC(2099, 0, 1) / 1000);
  await shows(
    named(page, "table", "Play keys"),
    /account 2 active notes .*account 1 active actions rooms Jan 2, 2100, 12:00:00 AM/,
  );
  assert.equal(await page.getByRole("button", { name: /^Revoke/ }).count(), 0);

  const { transactionHash } = await game.client.mined(game.actions.write.spawn({ account: key }));
  for (const link of ["#/transactions", `#/tx/${transactionHash}`]) {
    await go(page, link);
    await shows(page.getByRole("main"), new RegExp(`${key.address.slice(-4)} key of account 1`));
  }
  await go(page, "#/keys");
  await game.node.rpc("evm_setNextBlockTimestamp", Date.UTC(2099, 0, 1) / 1000);
  await settles(keyStates(page), ["account 2 expired", "account 1 active"]);

  await submit(page, "Look up", { "Player or key": key.address });
  await settles(keyStates(page), ["account 1 active"]);
  await actAs(page, 1);
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await settles(keyStates(page), ["account 1 revoked"]);
  assert.equal((await game.world.read.playKey([key.address]))[1], 0n);
});

test("under tatami index a wallet sees and revokes its play keys", async (t) => {
  await game.grantKey(devAccount(1), [game.actions.address], Date.UTC(2100, 0, 2) / 1000);
  const prepare = installWallets(makeWallet(devAccount(1), { url: game.node.url }));
  const page = await open(t, browser, await indexGame(t), "#/keys", { prepare });
  await named(page, "link", "Connect one").click();
  await named(page, "button", "Connect wallet").click();
  await go(page, "#/keys");
  await settles(keyStates(page), ["my wallet active"]);
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await settles(keyStates(page), ["my wallet revoked"]);
});
