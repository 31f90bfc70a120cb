// The explorer's tables, entities, histories, rights and search.
import assert from "node:assert/strict";
import { test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { nameId } from "../harness/artifacts.mjs";
import { go, named, rows, shows, submit, title } from "../harness/browser.mjs";
import { settles } from "../harness/run.mjs";
import { game, run, search, visit } from "./explorer.mjs";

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
  await settles(xs(page), down(120, 25));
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

  await named(named(page, "table", "Changes"), "link", "account 0")
    .first()
    .click();
  await shows(named(page, "region", "Position"), /vec.x uint32 11/);
  await shows(named(page, "region", "Moves"), /remaining uint8 9/);
  await shows(named(page, "region", "History"), /Moves remaining 10 9 .*Position new vec.x 10 vec.y 10 4 changes/);
});

test("singletons, tags and arrays are shown, and a change names its element", async (t) => {
  const types = ["--enum", "Kind=Axe,Bow", "--struct", "Item=Kind kind,string name"];
  await run("register model Shop --singleton", ...types, "--field", "Item[] items,uint8[2][2] grid");
  await run("register model Frozen --key", "address player");
  await run("model set Shop", "[(Axe, old)]", "[[1,2],[3,4]]");

  const page = await visit(t, "#/models/Shop");
  await settles(rows(page, "Shop", 1, 3), [['[{kind: Axe, name: "old"}]', "[[1, 2], [3, 4]]"]]);
  await shows(page.getByRole("main"), /singleton.*items Item\[\].*Axe · Bow.*grid uint8\[2\]\[2\]/);
  await run("model push Shop --field items", "(Bow, <b>new</b>)");
  await run("model set Shop --field grid --index 1 [3,9]");
  await named(page, "link", "singleton").click();
  await settles(
    async () => (await rows(page, "Changes", 3)()).slice(0, 2),
    [
      ["grid[1][1]", "4", "9"],
      ["items[1]", "", '{kind: Bow, name: "<b>new</b>"}'],
    ],
  );

  await run("model set Frozen", devAccount(1).address);
  await go(page, "#/models/Frozen");
  await settles(rows(page, "Frozen", 0, 1), [["account 1"]]);
  await shows(page.getByRole("main"), /Schema tag/);
});

test("systems, owners and writers follow the chain", async (t) => {
  const page = await visit(t, "#/systems");
  await shows(named(page, "region", "actions"), /Owners account 0 Writes (Position Moves|Moves Position)/);
  await game.client.mined(game.world.write.grantWriter([nameId("Moves"), devAccount(4).address]));
  await shows(
    named(page, "table", "Owners and writers"),
    /The world account 0.*Moves account 0 (actions account 4|account 4 actions) account 0/,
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

test("search takes values as the commands and the page print them", async (t) => {
  const { transactionHash: hash, blockHash } = await game.client.mined(game.actions.write.spawn());
  await game.client.mined(game.rooms.write.createRoom());
  await game.node.rpc("anvil_mine", 12);
  const short = (hex, dots = "…") => `${hex.slice(0, 6)}${dots}${hex.slice(-4)}`;
  const page = await visit(t, "");
  for (const [text, link] of [
    [hash.slice(2), `#/tx/${hash}`],
    ["block 12", "#/block/12"],
    [short(hash), `#/tx/${hash}`],
    [short(blockHash, "..."), `#/block/${blockHash}`],
    [`tx ${hash.slice(0, 12)}`, `#/tx/${hash}`],
    ["Room 0", "#/rooms/0"],
    [short(devAccount(3).address), `#/address/${devAccount(3).address.toLowerCase()}`],
    ["block 1e1", "#/block/10"],
    [devAccount(4).address.slice(2), `#/address/${devAccount(4).address.toLowerCase()}`],
  ]) {
    await search(page, text);
    await settles(() => new URL(page.url()).hash, link);
  }
  await search(page, "0xabcdef…abcdef");
  await shows(page.getByRole("main"), /Nothing matches.*last 200 blocks/);
});

test("strings in a list are quoted, and a filter reads numbers as the commands do", async (t) => {
  await run("register model Bag --key", "uint256 id", "--field", "string[] words");
  await run("model set Bag 1e18", String.raw`["a, b", "c", "\"d\"\n", ""]`);
  await run("model set Bag 5 []");
  const page = await visit(t, "#/models/Bag");
  const printed = String.raw`["a, b", "c", "\"d\"\n", ""]`;
  assert.ok((await run("model get Bag 1e18")).includes(printed));
  for (const text of ["1e18", "1ether", "1_000_000_000 gwei", "0.1e19", ".01e20", "0xde0_b6b3a7640000"]) {
    await go(page, "#/models/Bag");
    await shows(named(page, "navigation", "Pages"), /^2 records/);
    await submit(page, "Filter", { Value: text });
    await settles(rows(page, "Bag", 0, 2), [[String(10n ** 18n), printed]]);
  }
  for (const text of ["1.5", "1e", "1__0", "5.", "1 coin", "1e100"]) {
    await shows(await submit(page, "Filter", { Value: "-1" }), /id: uint256 holds/);
    await shows(await submit(page, "Filter", { Value: text }), /id: enter a whole number/);
  }
});

test("a wide model has compact rows, whose key stays in view and is the link", async (t) => {
  const fields = "string name,string story,uint256 gold,address guild,uint8[] bag,bytes32 seed";
  await run("register model Hero --key", "address player", "--field", fields);
  const story = "She crossed the salt flats alone, and came back with a map that nobody could read. ".repeat(2);
  const { address } = devAccount(1);
  await run("model set Hero", address, "Ilse", story, "1e40", address, "[1,2,3]", `0x${"ab".repeat(32)}`);
  for (const width of [1280, 390]) {
    const page = await visit(t, "#/models/Hero", { viewport: { width, height: 800 } });
    const table = named(page, "table", "Hero");
    assert.ok((await table.locator("tbody tr").boundingBox()).height < 48);
    const card = await named(page, "region", "Records").boundingBox();
    assert.ok(card.width > 0.75 * width, "the table has the view's whole width");

    await table.evaluate(({ parentElement: box }) => box.scrollTo(box.scrollWidth, 0));
    const key = table.locator("tbody td").first().getByRole("link");
    const { x, width: keyWidth } = await key.boundingBox();
    assert.ok(x >= card.x && x + keyWidth < width);
    await key.click();
    await shows(named(page, "region", "Hero"), new RegExp(story.trim()));
  }
});

test("a deleted entity is found by its keys, and shows them with its history", async (t) => {
  const { address } = devAccount(2);
  await game.client.mined(game.actions.write.spawn({ account: devAccount(2) }));
  for (const model of ["Position", "Moves"]) await run(`model delete ${model}`, address);
  const page = await visit(t, `#/search?q=${address}`);
  await shows(page.getByRole("main"), /All its records are deleted/);
  await named(page, "link", "History · 4 changes").click();
  await shows(named(page, "region", "Keys"), /player address account 2/);
  await shows(named(page, "region", "History"), /Moves deleted.*Position deleted.*Position new/);

  await game.client.mined(game.notes.write.write([123456n, "gone"]));
  await game.client.mined(game.notes.write.erase([123456n]));
  await search(page, "123456");
  await shows(page.getByRole("main"), /deleted\. id uint256 123456.*Note deleted text gone.*Note new text gone/);
});

test("a history has each change's date, transaction and sender, and names every element that changed", async (t) => {
  await run(
    "register model Board --key",
    "uint8 id",
    "--struct",
    "Piece=uint8 x,uint8 y",
    "--field",
    "uint8[] cells,Piece[] pieces",
  );
  await run("model set Board 1 [0,0,0,0,0,0,0,0] [(1,1),(2,2)]");
  await run("auth grant writer Board", devAccount(3).address);
  await game.node.rpc("evm_setNextBlockTimestamp", Date.UTC(2101, 2, 4, 12) / 1000);
  await run("model set Board 1 [1,0,2,3,0,4,0,5] [(1,1),(2,9)] --impersonate", devAccount(3).address);
  const { number, transactions } = await game.client.getBlock();

  const page = await visit(t, "#/models/Board", { timezoneId: "UTC" });
  await named(named(page, "table", "Board"), "link", "1").click();
  const history = named(page, "table", "Changes");
  await shows(history, new RegExp(`Mar 4, 2101, 12:00:00 PM block ${number} 0x\\w+…\\w+ account 3 Board`));
  await settles(
    async () => (await rows(page, "Changes", -3)()).slice(0, 6),
    [
      ["cells[0]", "0", "1"],
      ["cells[2]", "0", "2"],
      ["cells[3]", "0", "3"],
      ["cells[5]", "0", "4"],
      ["cells[7]", "0", "5"],
      ["pieces[1].y", "2", "9"],
    ],
  );
  assert.equal(
    await history.getByRole("link", { name: /^0x/ }).first().getAttribute("href"),
    `#/tx/${transactions[0]}`,
  );
});

test("a link with a stale order, filter or cursor has a way on", async (t) => {
  await game.client.mined(game.actions.write.spawn());
  const page = await visit(t, "");
  for (const [link, way, text] of [
    ["#/models/Position?sort=gone&where=vec.x:EQ:10", "Clear the order", /vec.x = 10.*1 record/],
    ["#/models/Moves?where=gone:EQ:1", "Clear the filters", /1 record/],
    ["#/models/Position?after=stale", "Go to the first page", /1 record/],
    ["#/transactions?before=stale", "Go to the first page", /spawn\(\)/],
  ]) {
    await go(page, link);
    await named(page.getByRole("alert"), "link", way).click();
    await shows(page.getByRole("main"), text);
  }
});

test("an owner of a model or of the world is shown as its writer", async (t) => {
  const { client, world, actions } = game;
  const page = await visit(t, "#/systems");
  await client.mined(world.write.grantOwner([nameId("Note"), actions.address]));
  await shows(named(page, "region", "actions"), /Writes Position Moves Note$/);
  await client.mined(world.write.grantOwner([nameId(""), actions.address]));
  await shows(named(page, "region", "actions"), /Writes Every model owns the world/);
  await shows(named(page, "region", "notes"), /Owners account 0 actions/);
  await go(page, "#/models/RoomSeat");
  await shows(named(page, "region", "Rights"), /Owners .*actions.* Writers .*actions/);
});
