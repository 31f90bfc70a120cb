// Keeps the table in docs/flags.md true of both programs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { tatami } from "../harness/devnet.mjs";
import { docsTable } from "../harness/docs.mjs";
import { foundryPath } from "../harness/foundry.mjs";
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
  const unlisted = ["--silent", "--optimism", "--tempo"];
  for (const flag of unlisted) await run(foundryPath("anvil"), [flag, "--version"]);
  assert.deepEqual(documented(anvilColumn, "yes"), new Set([...names, ...unlisted]));
});

test("each flag of anvil's that Tatami lacks is refused by name", async () => {
  const lacking = documented(tatamiColumn, "no");
  assert.ok(lacking.has("--fork-url"));
  for (const flag of lacking) {
    await assert.rejects(tatami(["--port", "0", flag]), {
      code: 1,
      stderr: new RegExp(`anvil's ${flag} is not supported: .`),
    });
  }
});
