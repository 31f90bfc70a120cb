// Keeps docs/flags.md true of both programs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { start, startAnvil, startTatami, tatami } from "../harness/devnet.mjs";
import { docsTable } from "../harness/docs.mjs";
import { foundryPath } from "../harness/foundry.mjs";
import { anvilLink } from "../harness/link.mjs";
import { run } from "../harness/run.mjs";

const flagsIn = (text) => text.match(/(?<![\w-])--?[a-zA-Z][\w-]*/g) ?? [];
const [tatamiColumn, anvilColumn] = [1, 2];
const documented = (column, answer) =>
  new Set(docsTable("flags.md").flatMap((row) => (row[column] === answer ? flagsIn(row[0]) : [])));

test("docs/flags.md lists exactly the flags of tatami --help", async () => {
  const names = (await tatami(["--help"])).match(/^ +-\S+( \S+)*/gm);
  assert.deepEqual(documented(tatamiColumn, "yes"), new Set(names.flatMap(flagsIn)));
});

test("docs/flags.md lists exactly the flags of anvil --help", async () => {
  const help = await run(foundryPath("anvil"), ["--help"]);
  const names = help.match(/^ {2,6}(-\w, )?--[\w-]+|\[aliases:[^\]]*\]/gm).flatMap(flagsIn);
  const unlisted = [
    "--silent",
    "--optimism",
    "--tempo",
    "--format-json",
    "--markdown",
    "--markdown-help",
    "--disable-gas-limit",
  ];
  const unlistedWithValue = ["--chain", "--block-gas-limit", "--cups"];
  for (const flag of unlisted) await run(foundryPath("anvil"), [flag, "--version"]);
  for (const flag of unlistedWithValue) await run(foundryPath("anvil"), [flag, "1", "--version"]);
  assert.deepEqual(documented(anvilColumn, "yes"), new Set([...names, ...unlisted, ...unlistedWithValue]));
});

test("each flag of anvil's that Tatami lacks is refused by name", async () => {
  const lacking = documented(tatamiColumn, "no");
  assert.ok(lacking.has("--optimism"));
  for (const flag of lacking) {
    await assert.rejects(tatami(["--port", "0", flag]), {
      code: 1,
      stderr: new RegExp(`anvil's ${flag} is not supported: .`),
    });
  }
});

/** Starts a node, stops it, and resolves with all that it printed. */
async function bannerOf(starting) {
  const node = await starting;
  await node.stop();
  return node.output();
}

test("--mnemonic-seed-unsafe gives anvil's accounts", async () => {
  for (const seed of ["0", "1", "42", "4294967296", "18446744073709551615"]) {
    const flags = ["--mnemonic-seed-unsafe", seed, "--accounts", "2"];
    const banners = await Promise.all([startTatami(flags), startAnvil(flags)].map(bannerOf));
    const [ours, theirs] = banners.map((banner) => banner.match(/^\(\d\) 0x\w+/gm));
    assert.equal(theirs.length, 4);
    assert.deepEqual(ours, theirs);
  }
});

test("through a link named anvil, the banner has anvil's lines", async () => {
  const link = await anvilLink();
  for (const more of [
    [],
    ["--chain-id", "base-sepolia", "--balance", "3", "--disable-block-gas-limit", "--number", "7"],
  ]) {
    const flags = ["--port", "0", "--timestamp", "1000", ...more];
    const [ours, theirs] = await Promise.all([start(link, flags), start(foundryPath("anvil"), flags)].map(bannerOf));
    const sections = (banner) => banner.match(/\nAvailable Accounts\n.*\nGenesis Number\n=+\n\n\d+\n\n/s)[0];
    assert.equal(sections(ours), sections(theirs));
    // alloy's launcher reads each line that begins with a bracket, from "Private Keys" to "Listening on", as a key.
    assert.equal(ours.split("Private Keys")[1].match(/^\(/gm).length, 10);
    assert.match(ours, /\nListening on 127\.0\.0\.1:\d+\n$/);
  }
});

test("through that link, the version begins as anvil's does, and names Tatami", async () => {
  const link = await anvilLink();
  for (const flag of ["--version", "-V"]) {
    const [ours, theirs] = await Promise.all([link, foundryPath("anvil")].map((program) => run(program, [flag])));
    assert.equal(ours.match(/^\D+[\d.]+\s/)[0], theirs.match(/^\D+[\d.]+\s/)[0]);
    assert.match(ours, /tatami/);
  }
});

test("through that link, the flags of MUD's devnode mine free blocks on a timer", async (t) => {
  const node = await start(await anvilLink(), ["-b", "2", "--block-base-fee-per-gas", "0", "--port", "0"]);
  t.after(() => node.stop());
  await node.rpc("evm_mine");
  assert.equal((await node.rpc("eth_getBlockByNumber", "latest", false)).baseFeePerGas, "0x0");
  assert.equal(await node.rpc("anvil_getIntervalMining"), 2);
});
