// The explorer as a whole: its safety, and how it follows worlds, forks, restarts and each kind of server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeAbiParameters } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { go, named, open, rows, shows, submit, title } from "../harness/browser.mjs";
import { startTatami, tatami } from "../harness/devnet.mjs";
import { reservePort } from "../harness/loopback.mjs";
import { exampleProject } from "../harness/project.mjs";
import { deadline, settles, until } from "../harness/run.mjs";
import { actAs, browser, game, indexGame, positions, search, visit } from "./explorer.mjs";

test("tatami index serves the explorer, with no dev accounts, no controls and no word of its provider", async (t) => {
  await game.command("execute", "actions", "spawn");
  const index = await indexGame(t);
  const bodies = [];
  const prepare = (page) => page.on("response", (response) => bodies.push(response.text().catch(() => "")));
  const page = await open(t, browser, index, "#/models/Position", { prepare });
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
  const views = ["", "models/Position", "systems", "rooms", "keys", "blocks", "transactions", "controls"];
  for (const view of [...views, `block/${number}`, `tx/${transactions[0]}`, `address/${devAccount(0).address}`]) {
    await go(page, `#/${view}`);
    await settles(() => page.locator(".loading").count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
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

test("before Shanghai it says why there is no world, and still shows the chain", async (t) => {
  const node = await startTatami(["--hardfork", "london"]);
  t.after(() => node.stop());
  const page = await open(t, browser, node);
  await shows(page.locator("body"), /There is no world to show: a world needs the Shanghai hardfork/);

  const to = "0x000000000000000000000000000000000000dEaD";
  const hash = await node.rpc("eth_sendTransaction", { from: devAccount(0).address, to, value: "0xde0b6b3a7640000" });
  await search(page, hash.slice(0, 20));
  await shows(title(page), /^Transaction /);
  await shows(page.getByRole("main"), /Call tree/);
  await search(page, to);
  await shows(page.getByRole("main"), /Balance\s*1 ETH/);
  await search(page, "1");
  await shows(title(page), /^Block 1$/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("it reconnects when the node restarts, and every draft stays", async (t) => {
  const flags = ["--example", "--port", await reservePort()];
  let node = await startTatami(flags);
  t.after(() => node.stop());
  const makeRoom = async () => {
    for (const command of [["create"], ["join", "0"]]) await tatami(["room", ...command, "--rpc-url", node.url]);
  };
  await makeRoom();
  const page = await open(t, browser, node, "#/models/Position");
  await submit(page, "spawn");
  await settles(positions(page), [["account 0", "10", "10"]]);
  const drafts = [
    ["#/models/Position", named(page, "form", "Filter").getByLabel("Value"), "account 1"],
    ["#/act/rooms", named(page, "form", "joinRoom").getByLabel("room"), "12"],
    ["#/controls", named(page, "textbox", "Blocks"), "1e3"],
    ["#/rooms/0", named(page, "textbox", "Value 1"), "half a thought"],
  ];
  for (const [link, input, text] of drafts) {
    await go(page, link);
    await input.fill(text);
  }
  await node.stop();
  await shows(page.getByRole("alert"), /The node does not answer/);

  node = await startTatami(flags);
  await shows(page.getByRole("main"), /There is no such room/);
  await makeRoom();
  for (const [link, input, text] of drafts.toReversed()) {
    await go(page, link);
    await settles(() => input.inputValue(), text);
  }
  await shows(page.getByRole("main"), /No records yet/);
  await actAs(page, 2);
  await submit(page, "spawn");
  await settles(positions(page), [["account 2", "10", "10"]]);
  await settles(() => page.getByRole("alert").allInnerTexts(), []);
});

test("a tab and its links keep their world when another is migrated, and every view names it", async (t) => {
  await game.client.mined(game.actions.write.spawn());
  const page = await visit(t, "#/models/Position");
  const shown = (of) => () => named(of, "combobox", "World").locator(":checked").innerText();
  await settles(positions(page), [["account 0", "10", "10"]]);
  const copied = await named(page, "navigation", "Models")
    .getByRole("link", { name: "Position" })
    .evaluate((a) => a.href);

  const project = await exampleProject("second");
  project.url = game.node.url;
  await project.tatami("migrate");
  await shows(page.getByRole("banner"), /shows the world genesis\. The one last migrated is second/);
  for (const each of [page, await visit(t, copied.slice(game.node.url.length + 1))]) {
    await settles(positions(each), [["account 0", "10", "10"]]);
    await settles(shown(each), "genesis");
    await settles(() => each.title(), "Position · genesis · Tatami");
  }

  await page.getByRole("link", { name: /^second/ }).click();
  await shows(page.getByRole("main"), /No records yet/);
  await settles(shown(page), "second");
  await settles(shown(await visit(t, "#/blocks")), "second");
  await named(page, "combobox", "World").selectOption({ label: "genesis" });
  await page.waitForURL(/\?world=0x7a7a/);
  await settles(positions(page), [["account 0", "10", "10"]]);

  const lost = await visit(t, "?world=nowhere#/systems");
  await shows(lost.getByRole("alert"), /No world is named nowhere/);
  await named(lost, "link", "Show the default world").click();
  await lost.waitForURL(/\?world=0x\w+#\/systems$/);
});

test("a fork names its provider's host and its pin, and tags what is remote", async (t) => {
  const { blockNumber: pin, blockHash } = await game.client.mined(game.actions.write.spawn({ account: devAccount(1) }));
  const fork = await startTatami(["--fork-url", `${game.node.url}/?key=s3cret`, "--no-storage-caching"]);
  t.after(() => fork.stop());
  const bodies = [];
  const prepare = (page) => page.on("response", (response) => bodies.push(response.text().catch(() => "")));
  const page = await open(t, browser, fork, `?world=${game.world.address}#/models/Position`, { prepare });
  await submit(page, "spawn");
  const isRemote = async () => (await rows(page, "Position")()).map((row) => [row[0], /remote/.test(row.at(-1))]);
  await settles(isRemote, [
    ["account 0", false],
    ["account 1", true],
  ]);
  await named(named(page, "table", "Position"), "link", "account 1").click();
  await shows(named(page, "region", "History"), new RegExp(`block ${pin} remote`));

  const { host } = new URL(game.node.url);
  await named(page, "link", `Fork of ${host} at ${pin}`).click();
  const facts = `1 block mined here Provider ${host} Remote chain 31337 Pin ${pin} remote Its hash ${blockHash}`;
  await shows(named(page, "region", "Fork"), new RegExp(facts));
  assert.ok(!(await Promise.all(bodies)).some((body) => body.includes("s3cret")));

  await fork.rpc("anvil_reset");
  await settles(() => page.getByText(/Fork/).count(), 0);
});

test("the GraphQL console runs a query, keeps a subscription through a restart, and loads nothing from elsewhere", async (t) => {
  const flags = ["--example", "--port", await reservePort()];
  let node = await startTatami(flags);
  t.after(() => node.stop());
  const page = await browser.newPage();
  t.after(() => page.close());
  page.setDefaultTimeout(deadline);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.route(/^https?:/, (route) => {
    if (route.request().url().startsWith(node.url)) return route.continue();
    faults.push(route.request().url());
    return route.abort();
  });
  await page.goto(`${node.url}/graphql/ui`);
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
  /** Spawns until the subscription, which may have only just been sent, tells of it. */
  const hearsOf = (account) =>
    settles(
      async () => {
        await tatami([
          "execute",
          "actions",
          "spawn",
          "--impersonate",
          devAccount(account).address,
          "--rpc-url",
          node.url,
        ]);
        return result.innerText();
      },
      new RegExp(`entityUpdated[^]*${devAccount(account).address}`, "i"),
    );
  await hearsOf(0);

  let refused = false;
  page.on("websocket", (socket) => socket.on("socketerror", () => (refused = true)));
  await node.stop();
  await shows(page.locator("#outage:visible"), /The node does not answer/);
  await until("a reconnection to be refused", () => refused);
  node = await startTatami(flags);
  await page.locator("#outage").waitFor({ state: "hidden" });
  await hearsOf(1);
  assert.deepEqual(faults, []);
});
