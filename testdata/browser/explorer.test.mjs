// The explorer as a player and a developer use it. Each test starts from the same chain.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { createWalletClient, encodeAbiParameters, http, parseEther, toHex } from "viem";
import { foundry } from "viem/chains";
import { devAccount } from "../harness/accounts.mjs";
import { go, launch, named, open, rows, settles, shows, submit } from "../harness/browser.mjs";
import { start, startTatami, tatamiPath } from "../harness/devnet.mjs";
import { testdata } from "../harness/paths.mjs";
import { initProject } from "../harness/project.mjs";
import { deployUmpire } from "../harness/umpire.mjs";
import { nameId, startGame } from "./game.mjs";

let browser;
let game;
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

const visit = (t, link, options) => open(t, browser, game.node, link, options);
const actAs = (page, index) => page.getByLabel("Act as").selectOption(String(index));
const positions = (page) => rows(page, "Position", 0, 3);
const title = (page) => page.getByRole("heading", { level: 1 });

async function search(page, text) {
  await named(page, "searchbox", "Search").fill(text);
  await page.keyboard.press("Enter");
}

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

test("tatami index serves the explorer, with no dev accounts, no controls and no word of its provider", async (t) => {
  await game.command("execute", "actions", "spawn");
  const index = await start(await tatamiPath(), ["index", "--rpc-url", game.node.url, "--port", "0", "--poll", "50ms"]);
  const bodies = [];
  const prepare = (page) => page.on("response", (response) => bodies.push(response.text().catch(() => "")));
  const page = await open(t, browser, index, "#/models/Position", { prepare });
  t.after(() => index.stop());
  await settles(rows(page, "Position", 1, 3), [["10", "10"]]);
  await game.command("execute", "actions", "move", "Down");
  await settles(rows(page, "Position", 1, 3), [["10", "11"]]);
  assert.equal(await page.getByLabel("Act as").count(), 0);
  assert.equal(await named(page, "link", "Controls").count(), 0);

  const { transactions } = await game.node.rpc("eth_getBlockByNumber", "latest", false);
  for (const [link, text] of [
    [`#/tx/${transactions[0]}`, /Succeeded.*move.*Moved/],
    [`#/address/${devAccount(0).address}`, /Balance.*ETH.*Position/],
    ["#/blocks", /indexed by Tatami.*move/],
    ["#/rooms", /No rooms yet/],
    ["#/act", /Connect a wallet to play/],
    ["#/controls", /no such view/],
  ]) {
    await go(page, link);
    await shows(page.getByRole("main"), text);
  }
  assert.ok(!(await Promise.all(bodies)).some((body) => body.includes(new URL(game.node.url).host)));
});

test("two accounts exchange messages in a room", async (t) => {
  const first = await visit(t, "#/rooms");
  await shows(first.getByRole("main"), /No rooms yet.*tatami room create/);
  await submit(first, "New room");
  await named(first, "link", "Room 0").click();
  await submit(first, "Join");
  await settles(rows(first, "Members", 0, 2), [["0", "account 0"]]);

  const second = await visit(t, "#/rooms/0");
  await actAs(second, 1);
  await submit(second, "Join");
  await shows(named(first, "table", "Members"), /1 account 1/);

  await submit(first, "Send a message", { "Value 1": "your move" });
  await shows(named(second, "list", "Messages"), /account 0 #0 · member 0 to 1 .*your move/);
  await named(second, "button", "Add a value").click();
  await submit(second, "Send a message", { "Value 1": "e4", "Type 2": "int16", "Value 2": "-300" });
  await shows(named(first, "list", "Messages"), /your move account 1 #1 · member 1 to 0 .*e4 -300 int16/);

  const sent = encodeAbiParameters([{ type: "string" }, { type: "int16" }], ["e4", -300]);
  assert.deepEqual(await game.rooms.read.getMessage([0n, 1n]), [sent, [99, 2], 1n, [0n]]);

  await shows(await submit(first, "Send a message", { To: "7" }), /Reverted: MemberNotFound\(room: 0, member: 7\)/);
  await game.client.mined(game.rooms.write.sendMessage([0n, [], toHex(256, { size: 32 }), [33]]));
  await shows(named(first, "list", "Messages"), /0x0+100 does not fit its types/);
});

test("a member pays to join and leaves, and the creator closes the room", async (t) => {
  const { client, rooms } = game;
  const umpire = await deployUmpire(client, game.world.address);
  await client.mined(umpire.write.configure([parseEther("0.5"), 0, true]));
  await client.mined(rooms.write.createRoomWithRules([umpire.address]));
  await client.mined(rooms.write.createRoom());
  await client.mined(rooms.write.joinRoomWith([0n, "0x"], { account: devAccount(1), value: parseEther("0.5") }));
  await client.mined(rooms.write.leaveRoom([0n], { account: devAccount(1) }));

  const page = await visit(t, "#/rooms/0");
  await shows(await submit(page, "Join"), /Reverted: WrongFee/);
  await submit(page, "Join", { "Ether for the rules": "0.5" });
  await settles(rows(page, "Members", 0, 2), [
    ["0", "account 1 left"],
    ["1", "account 0"],
  ]);
  await submit(page, "Send a message", {
    "Value 1": "raise",
    "Ether for the rules": "1",
    "Data for the rules": "0x01",
  });
  await shows(named(page, "list", "Messages"), /member 1 to no one/);
  assert.equal(await client.getBalance({ address: umpire.address }), parseEther("1.5"));

  await named(page, "button", "Close room").click();
  await shows(page.getByRole("main"), /This room is closed/);
  await named(page, "button", "Leave room").click();
  await shows(named(page, "region", "About"), /closed.*MemberLeft/);
  await go(page, "#/rooms");
  await settles(rows(page, "Rooms", 0, 3), [
    ["Room 1", "open", "0"],
    ["Room 0", "closed", "0 · 2 left"],
  ]);
  await named(page, "link", "Open").click();
  await settles(rows(page, "Rooms", 0, 2), [["Room 1", "open"]]);
});

test("the first release's Rooms is read and played", async (t) => {
  const node = await startTatami(["--load-state", join(testdata, "formats/v1/state/state.json")]);
  t.after(() => node.stop());
  const page = await open(t, browser, node, "#/rooms");
  await settles(rows(page, "Rooms", 0, 4), [["Room 0", "open", "1", "1"]]);
  await named(page, "link", "Room 0").click();
  await actAs(page, 1);
  await submit(page, "Join");
  await submit(page, "Send a message", { "Value 1": "again" });
  await shows(named(page, "list", "Messages"), /hello.*member 1 to 0 .*again/);
  assert.equal(await named(page, "button", "Leave room").count(), 0);
});

test("a revert puts the table back", async (t) => {
  await game.client.mined(game.actions.write.spawn());
  const table = await visit(t, "#/models/Position");
  const controls = await visit(t, "#/controls");
  await named(controls, "button", "Take a snapshot").click();
  const revert = named(controls, "button", `Revert to snapshot ${Number(snapshot) + 1}`);
  await revert.waitFor();

  const move = await submit(table, "move", { direction: "Up" });
  await game.client.mined(game.actions.write.spawn({ account: devAccount(1) }));
  await settles(positions(table), [
    ["account 1", "10", "10"],
    ["account 0", "10", "9"],
  ]);
  await revert.click();
  await settles(positions(table), [["account 0", "10", "10"]]);
  await shows(move, /This chain does not hold the transaction/);
});

test("a failed call shows its reason, and bad input its cause; neither is sent", async (t) => {
  const height = await game.node.rpc("eth_blockNumber");
  const page = await visit(t, "#/act/actions");
  await shows(await submit(page, "move", { direction: "Left" }), /Reverted: no moves left/);

  await named(page, "link", "notes").first().click();
  await shows(await submit(page, "write", { id: "1", text: "x".repeat(201) }), /TooLong\(length: 201, limit: 200\)/);
  await shows(await submit(page, "write", { id: "-1" }), /id: uint256 holds 0 to \d+/);
  await shows(await submit(page, "write", { id: "1", "value in ETH": "1e3" }), /value: enter an amount of ether/);
  await shows(await submit(page, "weigh", { divisor: "0" }), /Reverted: division by zero/);

  await go(page, `#/act/${game.world.address}`);
  await actAs(page, 3);
  const grant = await submit(page, "grantWriter", { modelName: "Position", account: "account 3" });
  await shows(grant, /Reverted: Unauthorized\(caller: account 3, role: owner, resource: Position\)/);
  assert.equal(await game.node.rpc("eth_blockNumber"), height);

  await go(page, `#/tx/${await game.actions.write.move([1], { gas: 200_000n })}`);
  await shows(named(page, "region", "Summary"), /Failed Reason no moves left/);
});

test("forms take structs, arrays, ether and 256-bit numbers, and show what is returned", async (t) => {
  const page = await visit(t, "#/act/notes");
  for (let i = 0; i < 3; i++) await named(page, "button", "Add to items").click();
  await named(page, "button", "Remove items[2]").click();
  const items = { "items[0].weight": "-7", "items[0].rare": "true", "items[1].name": "axe", "items[1].weight": "2" };
  await shows(await submit(page, "weigh", { ...items, divisor: "3" }), /Returned total: -4, last: axe/);

  const id = String(2n ** 255n + 1n);
  await shows(await submit(page, "write", { id, text: "héllo", "value in ETH": "0.5" }), /Returned length: 6/);
  await go(page, "#/models/Note");
  await settles(rows(page, "Note", 0, 3), [[id, "héllo", String(parseEther("0.5"))]]);
});

test("an injected wallet adds the network and sends a transaction", async (t) => {
  const account = devAccount(42); // the node has no key for it
  const asked = [];
  let chainId = "0x1";
  let network;
  const request = async ({ method, params: [first] }) => {
    asked.push(method);
    if (method === "eth_requestAccounts") return { result: [account.address] };
    if (method === "eth_chainId") return { result: chainId };
    if (method === "wallet_addEthereumChain") network = first;
    else if (method === "wallet_switchEthereumChain") return { error: { code: 4001, message: "The user declined." } };
    else if (method === "eth_sendTransaction") {
      const wallet = createWalletClient({ account, chain: foundry, transport: http(network.rpcUrls[0]) });
      return { result: await wallet.sendTransaction({ to: first.to, data: first.data }) };
    }
    return { result: null };
  };
  const prepare = async (page) => {
    await page.exposeFunction("askWallet", request);
    await page.addInitScript(() => {
      window.ethereum = {
        async request(call) {
          const { result, error } = await window.askWallet(call);
          if (error) throw error;
          return result;
        },
      };
    });
  };
  const page = await visit(t, "#/act/actions", { prepare });
  await named(page, "button", "Connect wallet").click();
  await named(page, "button", "Give it 100 ETH").click();
  await shows(named(page, "region", "Browser wallet"), /grown by 100 ETH/);

  await shows(await submit(page, "spawn"), /The user declined/);
  assert.ok(!asked.includes("eth_sendTransaction"), "nothing is sent while the wallet is on another chain");

  await named(page, "button", "Add this network").click();
  await settles(() => [network?.chainId, network?.rpcUrls], ["0x7a69", [game.node.url]]);
  chainId = network.chainId;
  await shows(await submit(page, "spawn"), /Mined in block/);
  const [sent] = (await game.client.getBlock({ includeTransactions: true })).transactions;
  assert.equal(sent.from, account.address.toLowerCase());
  await go(page, "#/models/Position");
  await settles(positions(page), [["my wallet", "10", "10"]]);
});

test("HTML and script in a record, a message or an ABI stay text", async (t) => {
  const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`;
  const { client, notes, rooms } = game;
  const { transactionHash } = await client.mined(notes.write.write([1n, markup]));
  await client.mined(notes.write.write([2n, "a\u202eb\0"]));
  await client.mined(rooms.write.createRoom());
  await client.mined(rooms.write.joinRoom([0n]));
  await client.mined(rooms.write.sendMessage([0n, [], encodeAbiParameters([{ type: "string" }], [markup]), [99]]));
  const input = { name: markup, type: "uint8", variants: [markup] };
  const odd = JSON.stringify([{ type: "function", name: markup, inputs: [input] }]);
  // Twice, since a search that has one match goes straight to it.
  for (const name of ["odd", "twin"]) await game.deploySystem(name, game.notesClass, odd);
  await game.deploySystem("broken", game.notesClass, markup);
  const huge = { type: "function", name: "f", inputs: [{ type: "uint8[999][999][999]" }] };
  await game.deploySystem("huge", game.notesClass, JSON.stringify([huge]));

  const page = await visit(t, "#/models/Note");
  await settles(rows(page, "Note", 1, 2), [["a\\u{202e}b\\u{0}"], [markup]]);
  const links = ["#/rooms/0", `#/tx/${transactionHash}`, "#/act/odd", `#/search?q=${encodeURIComponent(markup)}`];
  for (const [i, heading] of [/Room 0/, /Transaction/, /Act/, /img/].entries()) {
    await go(page, links[i]);
    await shows(title(page), heading);
    await page.getByRole("main").getByText(markup).first().waitFor();
    assert.equal(await page.locator("main img, main script").count(), 0);
  }
  await go(page, "#/act/broken");
  await shows(page.getByRole("main"), /This system's ABI cannot be read/);
  await go(page, "#/act/huge");
  await shows(page.getByRole("main"), /must hold 1 to 4096 values/);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("the browser enforces the content security policy", async (t) => {
  const page = await visit(t, "");
  await title(page).waitFor();
  const refused = await page.evaluate(() => {
    const fails = (attempt) => {
      try {
        attempt();
        return false;
      } catch {
        return true;
      }
    };
    const style = document.head.appendChild(document.createElement("style"));
    style.textContent = "body { display: none }";
    return {
      markup: fails(() => (document.body.innerHTML = "<b>markup</b>")),
      script: fails(() => (document.createElement("script").text = "1")),
      style: getComputedStyle(document.body).display !== "none",
    };
  });
  assert.deepEqual(refused, { markup: true, script: true, style: true });
  await settles(() => page.faults.splice(0).join(), /inline style/); // the last report, which the other tests would fail on
});

test("a table sorts, filters and pages, and its link keeps all three", async (t) => {
  await game.client.mined(game.notes.write.populate([1, 120]));
  const page = await visit(t, "#/models/Position");
  const xs = (of) => async () => (await rows(of, "Position", 1, 2)()).flat().map(Number);
  const down = (first, count) => Array.from({ length: count }, (_, i) => first - i);
  await settles(xs(page), down(120, 25));

  const sortByX = named(page, "link", "vec.x uint32");
  await sortByX.click();
  await settles(xs(page), down(25, 25).reverse());
  await sortByX.click();
  await submit(page, "Filter", { Field: "vec.x", Operator: "LTE", Value: "60" });
  await settles(xs(page), down(60, 25));
  await named(page, "link", "Next").click();
  await settles(xs(page), down(35, 25));
  await settles(xs(await visit(t, new URL(page.url()).hash)), down(35, 25));
  await named(page, "link", "Previous").click();
  await settles(xs(page), down(60, 25));
  await named(page, "link", "Last").click();
  await settles(xs(page), down(25, 25));

  await submit(page, "Filter", { Field: "vec.y", Value: "0" });
  await settles(xs(page), [56, 49, 42, 35, 28, 21, 14, 7]);
  await named(page, "button", "Remove vec.x ≤ 60").click();
  await shows(named(page, "navigation", "Pages"), /^17 records/);
  await shows(await submit(page, "Filter", { Value: "many" }), /vec.y: enter a whole number/);

  await game.client.mined(game.actions.write.spawn());
  await go(page, "#/models/Moves?where=last_direction:EQ:None&where=player:EQ:account 0");
  await settles(rows(page, "Moves", 0, 3), [["account 0", "10", "None"]]);
});

test("a transaction shows its call, changes, events and call tree, and leads to its entity", async (t) => {
  await game.client.mined(game.actions.write.spawn());
  const { transactionHash } = await game.client.mined(game.actions.write.move([2]));
  const page = await visit(t, `tx/${transactionHash}`); // as a wallet links to it
  await shows(named(page, "region", "Call"), /move\(uint8\) direction Direction Right/);
  await settles(rows(page, "Changes", -3), [
    ["vec.x", "10", "11"],
    ["remaining", "10", "9"],
    ["last_direction", "None", "Right"],
  ]);
  await shows(named(page, "table", "Events"), /StoreSetRecord\(model: Position.*actions Moved\(player: account 0/);
  await shows(
    named(page, "region", "Call tree"),
    /actions move\(direction: Right\).*world setEntity\(modelName: Moves/,
  );

  await named(page, "table", "Changes").getByRole("link", { name: /^0x/ }).first().click();
  await shows(named(page, "region", "Position"), /vec.x uint32 11/);
  await shows(named(page, "region", "Moves"), /remaining uint8 9/);
  await shows(named(page, "region", "History"), /Moves remaining 10 9 .*Position new vec.x 10 vec.y 10 4 changes/);
});

test("a deleted entity keeps its history", async (t) => {
  await game.client.mined(game.notes.write.write([123456n, "gone"]));
  await game.client.mined(game.notes.write.erase([123456n]));
  const page = await visit(t, "#/search?q=123456");
  await shows(page.getByRole("main"), /All its records are deleted.*Note deleted text gone.*Note new text gone/);
});

test("systems, owners and writers follow the chain", async (t) => {
  const page = await visit(t, "#/systems");
  await shows(named(page, "region", "actions"), /Owners account 0 Writes (Position Moves|Moves Position)/);
  await game.client.mined(game.world.write.grantWriter([nameId("Moves"), devAccount(4).address]));
  await shows(
    named(page, "table", "Owners and writers"),
    /The world account 0.*Moves account 0 (actions account 4|account 4 actions)/,
  );
  await game.command("register", "model", "Health", "--key", "address player", "--field", "uint16 constructor");
  await named(page, "navigation", "Models").getByRole("link", { name: "Health" }).click();
  await shows(named(page, "region", "Schema"), /player key address constructor uint16/);
});

test("one search box takes a hash, an address, a number or a name", async (t) => {
  const { transactionHash, blockHash, blockNumber } = await game.client.mined(game.actions.write.spawn());
  const page = await visit(t, "");
  for (const [text, heading] of [
    [transactionHash, /^Transaction 0x/],
    [blockHash, new RegExp(`^Block ${blockNumber}$`)],
    [` ${devAccount(2).address} `, /^account 2$/],
    ["3", /^Block 3$/],
    ["position", /^Position$/],
    ["actions", /^Act$/],
    ["account 5", /^account 5$/],
  ]) {
    await search(page, text);
    await shows(title(page), heading);
  }
  await search(page, "RoomM");
  await settles(rows(page, "Matches", 0, 1), [["RoomMember"], ["RoomMessage"]]);
  await search(page, "no such thing");
  await shows(page.getByRole("main"), /Nothing matches/);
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

test("it works by keyboard, and no view overflows a narrow window", async (t) => {
  const page = await visit(t, "", { viewport: { width: 360, height: 700 } });
  await title(page).waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("actions\n");
  await shows(title(page), /^Act$/);
  const send = named(page, "form", "spawn").getByRole("button");
  for (let tabs = 0; !(await send.evaluate((button) => button === document.activeElement)); tabs++) {
    assert.ok(tabs < 10, "the button is a few tabs from the top of the view");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await shows(named(page, "form", "spawn"), /Mined in block/);

  const { transactions, number } = await game.client.getBlock();
  const views = ["", "models/Position", "systems", "rooms", "blocks", "transactions", "controls"];
  for (const view of [...views, `block/${number}`, `tx/${transactions[0]}`, `address/${devAccount(0).address}`]) {
    await go(page, `#/${view}`);
    await page.waitForFunction(() =>
      new Promise(requestAnimationFrame).then(() => !document.querySelector(".loading")),
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
});

test("it reconnects when the node restarts", async (t) => {
  let node = await startTatami(["--example"]);
  t.after(() => node.stop());
  const page = await open(t, browser, node, "#/models/Position");
  await submit(page, "spawn");
  await settles(positions(page), [["account 0", "10", "10"]]);
  await node.stop();
  await shows(page.getByRole("alert"), /The node does not answer/);

  node = await startTatami(["--example", "--port", new URL(node.url).port]);
  await shows(page.getByRole("main"), /No records yet/);
  await actAs(page, 2);
  await submit(page, "spawn");
  await settles(positions(page), [["account 2", "10", "10"]]);
  await settles(() => page.getByRole("alert").allInnerTexts(), []);
});

test("with --no-index it says what is missing, and the rest works", async (t) => {
  const node = await startTatami(["--example", "--no-index"]);
  t.after(() => node.stop());
  const page = await open(t, browser, node, "#/models/Position");
  await shows(
    page.getByRole("main"),
    /Records need the index This node runs with --no-index.*Schema player key address/,
  );
  await go(page, "#/");
  await shows(page.getByRole("main"), /records, history, rights and the list of worlds are missing/);
  await (await submit(page, "spawn")).getByRole("link", { name: /^0x/ }).click();
  await shows(page.getByRole("main"), /Succeeded.*Changed fields need the index.*StoreSetRecord/);

  await go(page, "#/rooms");
  await submit(page, "New room");
  await named(page, "link", "Room 0").click();
  await submit(page, "Join");
  await submit(page, "Send a message", { "Value 1": "anyone there?" });
  await shows(named(page, "list", "Messages"), /anyone there\?/);
});

test("it follows the newest world, and a link can choose another", async (t) => {
  const page = await visit(t, "");
  await shows(title(page), /^genesis$/);
  const project = await initProject("arena");
  project.url = game.node.url;
  await project.tatami("migrate");
  await shows(title(page), /^arena$/);
  await submit(page, "spawn");
  await settles(positions(page), [["account 0", "10", "10"]]);

  await named(page, "combobox", "World").selectOption(game.world.address.toLowerCase());
  await page.waitForURL(/\?world=0x7a7a/);
  await shows(title(page), /^genesis$/);
  await shows(named(page, "region", "Position"), /No records yet/);
  await shows((await visit(t, "?world=nowhere")).getByRole("alert"), /No world is named nowhere/);
});

test("before Shanghai it says why there is no world", async (t) => {
  const node = await startTatami(["--hardfork", "london"]);
  t.after(() => node.stop());
  const page = await open(t, browser, node);
  await shows(page.locator("body"), /There is no world to show: a world needs the Shanghai hardfork/);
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

test("the GraphQL console runs a query and a subscription, and loads nothing from elsewhere", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.route(/^https?:/, (route) => {
    if (route.request().url().startsWith(game.node.url)) return route.continue();
    faults.push(route.request().url());
    return route.abort();
  });
  await page.goto(`${game.node.url}/graphql/ui`);
  const result = page.locator(".result-window");
  await page.locator(".graphiql-execute-button").click();
  await shows(result, /"world"/);

  // GraphiQL opens with the query that it has stored. It would parse a typed one only after a pause.
  await page.addInitScript(() => {
    localStorage.clear();
    localStorage.setItem("graphiql:query", "subscription { entityUpdated { keys } }");
  });
  await page.reload();
  await shows(page.locator(".graphiql-query-editor"), /entityUpdated/);
  const sent = [];
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(JSON.parse(payload).type)));
  await page.locator(".graphiql-execute-button").click();
  await settles(() => sent, ["connection_init", "subscribe"]);
  await game.command("execute", "actions", "spawn");
  await shows(result, /"entityUpdated"/);
  assert.deepEqual(faults, []);
});

test("singletons, tags and arrays are shown, and a change names its element", async (t) => {
  const run = (line, ...rest) => game.command(...line.split(" "), ...rest);
  const types = ["--enum", "Kind=Axe,Bow", "--struct", "Item=Kind kind,string name"];
  await run("register model Shop --singleton", ...types, "--field", "Item[] items,uint8[2][2] grid");
  await run("register model Frozen --key", "address player");
  await run("model set Shop", "[(Axe, old)]", "[[1,2],[3,4]]");

  const page = await visit(t, "#/models/Shop");
  await settles(rows(page, "Shop", 0, 2), [["[{kind: Axe, name: old}]", "[[1, 2], [3, 4]]"]]);
  await shows(page.getByRole("main"), /singleton.*items Item\[\].*Axe · Bow.*grid uint8\[2\]\[2\]/);
  await run("model push Shop --field items", "(Bow, <b>new</b>)");
  await run("model set Shop --field grid --index 1 [3,9]");
  await named(page, "table", "Shop").getByRole("link", { name: /^0x/ }).click();
  await settles(
    async () => (await rows(page, "Changes", 3)()).slice(0, 2),
    [
      ["grid[1][1]", "4", "9"],
      ["items[1]", "", "{kind: Bow, name: <b>new</b>}"],
    ],
  );

  await run("model set Frozen", devAccount(1).address);
  await go(page, "#/models/Frozen");
  await settles(rows(page, "Frozen", 0, 1), [["account 1"]]);
  await shows(page.getByRole("main"), /Schema tag/);
});
