// The explorer in a plain Foundry project: names, forms, addresses and failures. Each test starts from the same chain.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { encodeDeployData, parseAbi, parseEther, toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { nameId } from "../harness/artifacts.mjs";
import { go, launch, named, open, rows, shows, submit, title } from "../harness/browser.mjs";
import { startIndex, startTatami } from "../harness/devnet.mjs";
import {
  deploy,
  deployFailures,
  failuresProject,
  forgeArtifact,
  from,
  hardhatProject,
  marked,
  request,
} from "../harness/failures.mjs";
import { forge } from "../harness/foundry.mjs";
import { settles } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";

const other = devAccount(1).address;
const markup = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>";
const longName = `Odd${"AndLong".repeat(12)}`;
const oddPath = `${"a_deep_folder_".repeat(8)}/<b>/Odd.sol`;
const oddSource = `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
contract ${longName} {
    error Said(string words);
    function say${longName}(string calldata words) external {
        revert Said(words); // ${markup} \u001b[31m ${"x".repeat(150)}
    }
}`;

let browser;
let dir;
let node;
let vault;
let failures;
let snapshot;

before(async () => {
  [browser, dir] = await Promise.all([
    launch(),
    failuresProject("optimizer = true", undefined, { [oddPath]: oddSource }),
  ]);
  node = await startTatami(["--example"], { cwd: dir });
  vault = await deploy(node, forgeArtifact(dir, "Vault.sol", "Vault"));
  failures = await deployFailures(node, dir);
});
after(() => Promise.all([browser?.close(), node?.stop()]));
beforeEach(async () => {
  snapshot = await node.rpc("evm_snapshot");
});
afterEach(() => node.rpc("evm_revert", snapshot));

const visit = (t, link, options) => open(t, browser, node, link, options);
const send = (transaction) => node.rpc("eth_sendTransaction", transaction);
const artifact = (name) => forgeArtifact(dir, "Failures.sol", name);
const card = (page, name) => named(page, "region", name);
const line = (mark) => `src/Failures.sol:${marked(mark)}`;

async function showsFailedWithdrawal(page, folder) {
  await shows(card(page, "Summary"), /Failed Reason TooMuch\(asked: 7, held: 5\).* To Vault 0x/);
  await shows(card(page, "Call"), /withdraw\(uint256\) amount uint256 7/);
  const source = `Vault.withdraw ${folder}/Vault.sol:6 if \\(amount > held\\) revert TooMuch\\(amount, held\\);`;
  await shows(card(page, "Stack trace"), new RegExp(`${source}$`));
  await shows(card(page, "Call tree"), new RegExp(`withdraw\\(amount: 7\\) failed: TooMuch.* ${source}$`));
}

test("a failing withdraw(7) has its custom error and its line, in a Foundry project", async (t) => {
  await showsFailedWithdrawal(await visit(t, `#/tx/${await send(request(vault, "withdraw", 7))}`), "src");
});

test("it has the same in a Hardhat project", async (t) => {
  const project = await hardhatProject();
  const own = await startTatami([], { cwd: project.dir });
  t.after(() => own.stop());
  const hash = await own.rpc("eth_sendTransaction", request(await deploy(own, project.artifact), "withdraw", 7));
  await showsFailedWithdrawal(await open(t, browser, own, `#/tx/${hash}`), "contracts");
});

test("each failed call of a tree has its line, also one that was caught", async (t) => {
  const page = await visit(t, `#/tx/${await send(request(failures, "deep", 7))}`);
  // Neither of the outer contracts declares the error.
  await shows(card(page, "Summary"), /Reason TooMuch\(asked: 7, held: 5\)/);
  await shows(card(page, "Stack trace"), new RegExp(`Vault.sol:6 .* ${line("pass")} .* ${line("deep")} middle.pass`));
  await shows(
    card(page, "Call tree"),
    new RegExp(
      `Failures 0x\\w+ deep.* ${line("deep")} .* Middle 0x\\w+ pass.* ${line("pass")} .* withdraw.*Vault.sol:6`,
    ),
  );
  await go(page, `#/tx/${await send(request(failures, "caught"))}`);
  await shows(card(page, "Stack trace"), new RegExp(`first Failures.caught ${line("caught")} [^:]*$`));
  await shows(card(page, "Call tree"), /failed: afterwards.* failed: TooMuch.*Vault.sol:6/);
  await go(page, `#/tx/${await send({ ...request(vault, "withdraw", 1), value: "0x1" })}`);
  await shows(card(page, "Summary"), /Reason the function is not payable/);
});

test("a contract is found by its name, and its forms read, write and explain a refusal", async (t) => {
  const page = await visit(t, "#/contracts");
  const names = async () => (await rows(page, "Contracts", 0, 1)()).map(([cell]) => cell.split(" ")[0]);
  await settles(names, ["Failures", "Linked", "Middle", "Vault", "Vault"]);
  await go(page, "#/search?q=middle");
  await shows(title(page), /^Middle 0x/);

  await go(page, `#/address/${vault.address}`);
  await shows(page.getByRole("main"), /Source src\/Vault.sol:Vault/);
  await shows(await submit(page, "withdraw", { amount: "2" }), /Mined .* Withdrawn\(to: account 0, amount: 2\)/);
  await shows(await submit(page, "held"), /Returned 3/);
  await shows(await submit(page, "withdraw", { amount: "7" }), /TooMuch\(asked: 7, held: 3\) .*Vault.sol:6 if/);
  await shows(card(page, "Transactions"), /withdraw\(amount: 2\).*Creates Vault/);
});

test("a proxy has the forms of the contract behind it, and follows an upgrade", async (t) => {
  const beacon = await deploy(node, artifact("Beacon"), failures.address);
  const proxy = await deploy(node, artifact("BeaconProxy"), beacon.address);
  const page = await visit(t, `#/address/${proxy.address}`);
  await shows(page.getByRole("main"), /Proxy of Failures 0x/);
  await shows(await submit(page, "guarded", { value: "1" }), /Mined/);
  assert.equal(Number(await node.rpc("eth_getStorageAt", proxy.address, "0x0")), 1);

  await send(request(beacon, "upgradeTo", vault.address));
  await shows(title(page), /^Vault 0x/);
  await shows(await submit(page, "held"), /Returned 1/);
  assert.equal(await named(page, "form", "guarded").count(), 0);
});

test("tokens need no artifact: their calls, events, errors, forms and balances", async (t) => {
  const [{ Coin, Badge }, { Items, Shares }] = [compile("Tokens.sol"), compile("Standards.sol")];
  const coin = await deploy(node, Coin, "Gold", parseEther("1500"));
  const [badge, shares] = [await deploy(node, Badge), await deploy(node, Shares, coin.address)];
  const items = await deploy(node, Items, [4, 9], [10, 1]);
  const page = await visit(t, `#/tx/${await send(request(badge, "mint", from, 12))}`);
  await shows(card(page, "Events"), /ERC721 0x\w+ Transfer\(from: 0x0, to: account 0, tokenId: 12\)/);
  await send(request(coin, "approve", shares.address, parseEther("1")));
  await go(page, `#/tx/${await send(request(shares, "deposit", parseEther("0.25"), from))}`);
  await shows(card(page, "Events"), /ERC4626 0x\w+ Deposit\(sender: account 0, owner: account 0, assets: 250*, /);
  await shows(card(page, "Call tree"), /ERC20 0x\w+ transferFrom\(from: account 0, to: ERC4626 0x\w+, value: 250*\)/);
  await go(page, `#/tx/${await send(request(items, "safeTransferFrom", from, other, 9, 2, "0x"))}`);
  await shows(
    card(page, "Summary"),
    /ERC1155InsufficientBalance\(sender: account 0, balance: 1, needed: 2, tokenId: 9\)/,
  );
  await send(request(items, "safeTransferFrom", from, other, 9, 1, "0x"));

  const balances = async () => (await rows(page, "Tokens", 1, 2)()).flat();
  await go(page, `#/address/${from}`);
  await settles(balances, ["10 of id 4", "1,499.75 Gold", "0.25 SHR", "1 BDG"]);
  await go(page, `#/address/${coin.address}`);
  await shows(await submit(page, "transfer", { to: "account 1", value: "2e18" }), /Mined.* Transfer\(from: account 0/);
  await go(page, `#/address/${other}`);
  await settles(balances, ["1 of id 9", "2 Gold"]);
  await shows(card(page, "Transactions"), /transfer\(to: account 1, value: 20*\)/);
  // A cheat gives a balance with no event.
  await node.rpc("anvil_dealERC20", other, shares.address, toHex(parseEther("3")));
  await settles(balances, ["1 of id 9", "2 Gold", "3 SHR"]);
});

test("an address's transactions page back through one block and into the next", async (t) => {
  const to = `0x${"77".repeat(20)}`;
  const hashes = [await send({ from, to, value: "0x1" })];
  await node.rpc("evm_setAutomine", false);
  t.after(() => node.rpc("evm_setAutomine", true));
  for (let i = 0; i < 26; i++) hashes.unshift(await send({ from, to, value: "0x1" }));
  await node.rpc("evm_mine");
  const page = await visit(t, `#/address/${to}`);
  const listed = () =>
    card(page, "Transactions")
      .locator('a[href^="#/tx/"]')
      .evaluateAll((links) => links.map((link) => link.title));
  await settles(listed, hashes.slice(0, 25));
  await named(page, "link", "Older").click();
  await settles(listed, hashes.slice(25));
});

test("a call that ran out of gas inside a system says so, at that frame", async (t) => {
  const { world } = await node.rpc("tatami_info");
  const abi = parseAbi(["function systemAddress(bytes32)", "function spawn()"]);
  const word = await node.rpc("eth_call", request({ abi, address: world }, "systemAddress", nameId("actions")));
  const hash = await send({ ...request({ abi, address: `0x${word.slice(-40)}` }, "spawn"), gas: toHex(28_000) });
  const page = await visit(t, `#/tx/${hash}`);
  await shows(card(page, "Summary"), /Reason out of gas in actions /);
  await shows(card(page, "Call tree"), / delegatecall 0x\S+ spawn\(\) failed: out of gas [\d,]+ gas/);
});

test("a failed deployment looks failed, and so do failures in every list", async (t) => {
  await node.rpc("evm_setAutomine", false);
  t.after(() => node.rpc("evm_setAutomine", true));
  await send(request(vault, "withdraw", 1));
  const hash = await send({ from, gas: "0x100000", data: encodeDeployData({ ...artifact("Picky"), args: [2] }) });
  await send(request(vault, "withdraw", 7));
  await node.rpc("evm_mine");
  const block = Number(await node.rpc("eth_blockNumber"));
  await send(request(vault, "withdraw", 7));
  await node.rpc("evm_mine");

  const page = await visit(t, `#/tx/${hash}`);
  await shows(card(page, "Summary"), /Failed Reason not one .* Creates Nothing: the deployment failed Value/);
  await shows(
    card(page, "Call tree"),
    new RegExp(`Creates Picky\\(value: 2\\) failed: not one .*${line("constructor")}`),
  );
  await go(page, `#/address/${from}`);
  const failedOnes = (page) => async () =>
    (await card(page, "Transactions").locator("li, tbody tr").allInnerTexts())
      .slice(0, 4)
      .map((row) => /failed/.test(row));
  await settles(failedOnes(page), [true, true, true, false]);

  // An index has only its provider's receipts, and asks for those of the transactions that it shows.
  const index = await startIndex(node, [], { cwd: dir });
  t.after(() => index.stop());
  const indexed = await open(t, browser, index, `#/tx/${hash}`);
  await shows(card(indexed, "Summary"), /Failed .* Creates Nothing/);
  assert.doesNotMatch(await indexed.getByRole("main").innerText(), /Picky|\.sol/);
  for (const [each, count] of [
    [page, " 2 failed"],
    [indexed, ""],
  ]) {
    await go(each, `#/block/${block}`);
    await settles(failedOnes(each), [false, true, true]);
    await go(each, "#/blocks");
    const newest = async () => (await rows(each, "Blocks", 2, 3)()).slice(0, 2).join();
    await settles(newest, new RegExp(`^0x\\S+ failed,3 transactions${count}$`));
  }
});

test("an address follows a balance, a nonce and code that another client sets", async (t) => {
  const address = `0x${"55".repeat(20)}`;
  const page = await visit(t, `#/address/${address}`);
  await shows(page.getByRole("main"), /Balance 0 ETH Nonce 0 Code None/);
  await node.rpc("anvil_setBalance", address, toHex(parseEther("12.5")));
  await shows(page.getByRole("main"), /Balance 12.5 ETH/);
  await node.rpc("anvil_setNonce", address, "0x9");
  await shows(page.getByRole("main"), /Nonce 9/);
  await node.rpc("anvil_setCode", address, await node.rpc("eth_getCode", vault.address));
  await shows(title(page), /^Vault 0x5555$/);
});

test("source and names stay text, and long ones fit a narrow window", async (t) => {
  const odd = await deploy(node, forgeArtifact(dir, "Odd.sol", longName));
  const hash = await send(request(odd, `say${longName}`, markup));
  const page = await visit(t, `#/tx/${hash}`, { viewport: { width: 390, height: 800 } });
  await shows(card(page, "Stack trace"), /<b>\/Odd.sol:6 revert/);
  assert.ok((await card(page, "Stack trace").innerText()).includes(`${markup} \\u{1b}[31m`));
  for (const [link, pattern] of [
    [`#/tx/${hash}`, /Call tree .*Odd.sol:6/],
    [`#/address/${odd.address}`, /Odd.sol:Odd.* Writes .* failed /],
    ["#/contracts", /Odd.sol/],
    ["#/blocks", /sayOdd/],
  ]) {
    await go(page, link);
    await shows(page.getByRole("main"), pattern);
    assert.equal(await page.locator("main :is(img, script)").count(), 0);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${link} overflows`);
  }
});

test("an open page follows a rebuild", async (t) => {
  const own = await failuresProject("", ["Vault.sol"]);
  const rebuilt = await startTatami([], { cwd: own });
  t.after(() => rebuilt.stop());
  const deployed = await deploy(rebuilt, forgeArtifact(own, "Vault.sol", "Vault"));
  const hash = await rebuilt.rpc("eth_sendTransaction", request(deployed, "withdraw", 7));
  const page = await open(t, browser, rebuilt, `#/tx/${hash}`);
  await shows(card(page, "Stack trace"), /Vault.sol:6/);
  const file = join(own, "src/Vault.sol");
  writeFileSync(file, `// A new first line.\n${readFileSync(file, "utf8")}`);
  await forge(["build"], { cwd: own });
  await shows(card(page, "Stack trace"), /Vault.sol:7/);
});
