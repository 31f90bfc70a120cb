// The explorer's rooms: playing in one, leaving and closing it, and what its rules did.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { encodeAbiParameters, encodeFunctionData, parseEther, toHex } from "viem";
import { devAccount } from "../harness/accounts.mjs";
import { nameId } from "../harness/artifacts.mjs";
import { go, named, open, rows, shows, submit } from "../harness/browser.mjs";
import { startTatami } from "../harness/devnet.mjs";
import { testdata } from "../harness/paths.mjs";
import { settles } from "../harness/run.mjs";
import { deployUmpire, moods } from "../harness/umpire.mjs";
import { actAs, browser, game, holdSends, indexGame, visit } from "./explorer.mjs";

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

  const misdirected = await submit(first, "Send a message", { "Value 1": "hi", To: "7" });
  await shows(misdirected, /Reverted: MemberNotFound\(room: 0, member: 7\)/);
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
  await shows(named(page, "region", "About"), /MemberLeft/);
  await go(page, "#/rooms");
  await settles(rows(page, "Rooms", 0, 3), [
    ["Room 1", "open", "0"],
    ["Room 0", "closed", "0 here · 2 left"],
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

  await go(page, "#/keys");
  await shows(page.getByRole("main"), /A world of version 1 has no play keys/);
  await go(page, `#/act/${(await node.rpc("tatami_info")).world}`);
  await named(page, "form", "grantWriter").waitFor();
  assert.equal(await named(page, "form", "grantPlayKey").count(), 0);
});

/** Room 0, which account 0 has created and joined. */
async function joinedRoom(rules) {
  const { client, rooms } = game;
  await client.mined(rules ? rooms.write.createRoomWithRules([rules.address]) : rooms.write.createRoom());
  await client.mined(rooms.write.joinRoom([0n]));
}

const bubbles = (page) => () => page.locator(".bubble").allInnerTexts();

test("what is typed while a message is on its way is the next message", async (t) => {
  await joinedRoom();
  const page = await visit(t, "#/rooms/0");
  const sends = await holdSends(page);
  const box = named(page, "textbox", "Value 1");
  await box.pressSequentially("hello\n");
  await sends.arrived;
  await box.pressSequentially("bye\n");
  sends.release();
  await shows(named(page, "form", "Send a message"), /Mined in block/);
  assert.equal(await box.inputValue(), "bye");
  await named(page, "button", "Send").click();
  await settles(bubbles(page), ["hello", "bye"]);
  await shows(await submit(page, "Send a message"), /Type a message first/);
  assert.equal((await game.rooms.read.getRoom([0n])).messages, 2n);

  await go(page, "#/rooms/0?before=0");
  await named(page, "link", "Newest").click();
  await settles(bubbles(page), ["hello", "bye"]);
});

test("a message that could not be sent is kept, also when the next one was begun", async (t) => {
  await joinedRoom();
  const page = await visit(t, "#/rooms/0");
  const sends = await holdSends(page);
  const [form, box] = [named(page, "form", "Send a message"), named(page, "textbox", "Value 1")];
  await box.pressSequentially("first\n");
  await sends.arrived;
  await box.fill("second");
  sends.refuse();
  await shows(form, /Not sent: first.*does not answer/);
  await named(form, "button", "Edit").click();
  await shows(form, /Not sent: second/);
  await shows(await submit(page, "Send a message", { To: "9" }), /MemberNotFound/);
  assert.equal(await box.inputValue(), "first");
});

test("a room offers only what can work for the chosen account", async (t) => {
  const { client, rooms } = game;
  const umpire = await deployUmpire(client, game.world.address);
  await joinedRoom(umpire);
  const page = await visit(t, "#/rooms/0");
  const buttons = () => page.getByRole("main").getByRole("button").allInnerTexts();
  await settles(buttons, ["Add a value", "Send", "Leave room"]); // the rules keep it open while it has members

  await client.mined(umpire.write.configure([0n, moods.failing, false]));
  await client.mined(rooms.write.leaveRoom([0n], { gas: 5_000_000n }));
  await settles(buttons, ["Finish leaving", "Close room"]);
  await client.mined(umpire.write.configure([0n, moods.calm, false]));
  await named(page, "button", "Finish leaving").click();
  await settles(buttons, ["Join again", "Close room"]);
  await shows(named(page, "form", "Join"), /account 0 has left/);

  await actAs(page, 1);
  await settles(buttons, ["Join room"]);
  await client.mined(rooms.write.closeRoom([0n]));
  await settles(buttons, []);
  await shows(page.getByRole("main"), /Room 0 closed.*This room is closed/);
});

test("each message has the records that the rules changed, also under tatami index", async (t) => {
  const { client, rooms, notes } = game;
  const umpire = await deployUmpire(client, game.world.address);
  const instruct = (id, text) => {
    const input = encodeFunctionData({ abi: notes.abi, functionName: "write", args: [id, text] });
    return client.mined(umpire.write.instructHook([nameId("message"), notes.address, input]));
  };
  await joinedRoom(umpire);
  for (const text of ["check", "mate"]) {
    await instruct(7n, text);
    await client.mined(rooms.write.sendMessage([0n, [], "0x", []]));
  }
  const effects = (page) => async () =>
    (await page.locator(".timeline .effects").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  const expected = ['Note 7 new text "check" paid 0', 'Note 7 text "check""mate"'];
  await settles(effects(await visit(t, "#/rooms/0")), expected);

  const indexed = await open(t, browser, await indexGame(t), "#/rooms/0");
  await settles(effects(indexed), expected);
  await shows(indexed.getByRole("main"), /Connect a wallet to join/);
  assert.equal(await indexed.getByRole("main").getByRole("button").count(), 0);
});

test("the rules of a game of version 1 show their changes too", async (t) => {
  const node = await startTatami(["--load-state", join(testdata, "formats/v1/game/state.json")]);
  t.after(() => node.stop());
  const page = await open(t, browser, node, "?world=duel#/rooms/0");
  await shows(named(page, "list", "Messages"), /#0 .*Fighter 0, 1 health 100 ?75 Match 0 turn 0 ?1/);
});
