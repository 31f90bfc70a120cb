// `tatami lsp`, through the client library that VS Code uses.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { tatamiPath } from "../harness/devnet.mjs";
import { scratch, testdata } from "../harness/paths.mjs";
import { until } from "../harness/run.mjs";

const dir = join(scratch(), "mon jeu d'été");
cpSync(join(testdata, "projects/tournament"), dir, { recursive: true });
const sound = readFileSync(join(dir, "tatami.toml"), "utf8");
const uri = pathToFileURL(join(dir, "tatami.toml")).href;

/** Starts the server, and opens a text in it. */
async function edit(t, text) {
  const server = spawn(await tatamiPath(), ["lsp"], { cwd: scratch() });
  t.after(() => server.kill());
  const connection = createProtocolConnection(server.stdout, server.stdin);
  t.after(() => connection.dispose());
  const published = [];
  connection.onNotification("textDocument/publishDiagnostics", (params) => published.push(params));
  connection.listen();
  const { capabilities } = await connection.sendRequest("initialize", {
    processId: null,
    rootUri: null,
    capabilities: {},
  });
  await connection.sendNotification("initialized", {});
  let version = 1;
  await connection.sendNotification("textDocument/didOpen", {
    textDocument: { uri, languageId: "toml", version, text },
  });

  const offsetOf = ({ line, character }) => text.split("\n").slice(0, line).join("\n").length + (line > 0) + character;
  const editor = {
    server,
    connection,
    capabilities,
    published,
    at: ({ start, end }) => text.slice(offsetOf(start), offsetOf(end)),
    faults: async () => (await until("diagnostics", () => published.find((p) => p.version === version))).diagnostics,
    set(changed) {
      text = changed;
      const change = { textDocument: { uri, version: ++version }, contentChanges: [{ text }] };
      return connection.sendNotification("textDocument/didChange", change);
    },
    apply: ({ range, newText }) =>
      editor.set(text.slice(0, offsetOf(range.start)) + newText + text.slice(offsetOf(range.end))),
    /** Sets the text, in which ‸ is the cursor, and resolves with what is offered there. */
    async complete(marked) {
      await editor.set(marked.replace("‸", ""));
      const lines = marked.split("‸")[0].split("\n");
      const position = { line: lines.length - 1, character: lines.at(-1).length };
      return connection.sendRequest("textDocument/completion", { textDocument: { uri }, position });
    },
  };
  return editor;
}

for (const [name, saved] of Object.entries({
  "as it is": (text) => text,
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
})) {
  test(`a faulty file, ${name}, is mended by its quick fixes`, async (t) => {
    const faulty = sound
      .replace('"uint32 wins"', '"u32 wins"')
      .replace('writes = ["Entrant"]', 'writes = ["Entrants"]')
      .replace('source = "src/Prizes.sol"', "$&\nwrite = []")
      .replace('{ name = "Gold", minter = "@lobby" }', '["Ör 🪙", "@loby"]');
    const editor = await edit(t, saved(faulty));
    const faults = await editor.faults();
    assert.deepEqual(
      faults.map(({ range }) => editor.at(range)),
      ["u32", "loby", "Entrants", "write"],
    );
    assert.equal(faults[0].message, 'unknown type "u32": did you mean "uint32"?');

    for (let left = faults.length; left > 0; left--) {
      const diagnostics = await editor.faults();
      assert.equal(diagnostics.length, left);
      const asked = { textDocument: { uri }, range: diagnostics[0].range, context: { diagnostics: [diagnostics[0]] } };
      const [fix, ...others] = await editor.connection.sendRequest("textDocument/codeAction", asked);
      assert.deepEqual([fix.kind, others], ["quickfix", []]);
      await editor.apply(fix.edit.changes[uri][0]);
    }
    assert.deepEqual(await editor.faults(), []);
  });
}

test("broken TOML, a missing source and a file past the limit are faults", async (t) => {
  const editor = await edit(t, sound.replace('"tournament"', "tournament"));
  const only = async () => (await editor.faults()).map(({ range, message }) => `${range.start.line} ${message}`).join();
  assert.match(await only(), /^1 this is not TOML/);
  await editor.set(sound.replace("src/Arena.sol", "src/Gone.sol"));
  assert.match(await only(), /^\d\d system arena: there is no file src\/Gone.sol/);
  await editor.set("#".repeat(200_000));
  assert.match(await only(), /^0 .*the limit is 131072/);
  await editor.set(`\ufeff${sound}`);
  assert.equal(await only(), "");
});

test("keys, types and names complete, in lines that are not yet TOML", async (t) => {
  const editor = await edit(t, sound);
  const offered = async (marked) => (await editor.complete(marked)).map(({ label }) => label);
  const has = async (marked, ...wanted) => {
    const labels = await offered(marked);
    assert.deepEqual(
      wanted.filter((label) => !labels.includes(label)),
      [],
      `${marked.slice(-40)} gave ${labels}`,
    );
  };
  await has(`${sound}\n[‸`, "models", "events", "contracts", "networks");
  await has(`${sound}\n[networks.base]\nmax‸`, "rpc_url", "max_fee", "owners");
  await has(`${sound}\n[models.New]\nfields = ["‸`, "uint32", "address", "Move", "Prize");
  await has(`${sound}\n[events.New]\nkeys = [\n  "Mo‸",\n]`, "Move");
  await has(sound.replace('"@prizes"', '"@‸"'), "gold", "lobby", "world", "deployer");
  assert.deepEqual(await offered(`${sound}‸`), ["contract", "init", "writes"]);
  assert.deepEqual(await offered(`${sound}writes = ["‸`), ["Config", "Entrant"]);
  assert.deepEqual(await offered(`${sound}# a comment ‸`), []);

  const [{ textEdit }] = await editor.complete(`${sound}writes = ["Co‸n"]`);
  assert.deepEqual([editor.at(textEdit.range), textEdit.newText], ["Con", "Config"]);
});

test("other files are left alone, closing clears the faults, and exit ends the server", async (t) => {
  const editor = await edit(t, "");
  const { connection, published, server } = editor;
  assert.equal((await editor.faults()).length, 1);
  const other = {
    uri: pathToFileURL(join(dir, "foundry.toml")).href,
    languageId: "toml",
    version: 1,
    text: "[profile]",
  };
  await connection.sendNotification("textDocument/didOpen", { textDocument: other });
  await connection.sendNotification("textDocument/didClose", { textDocument: { uri } });
  await assert.rejects(connection.sendRequest("textDocument/hover", { textDocument: { uri } }), { code: -32601 });
  assert.deepEqual(
    published.slice(1).map((p) => [p.uri, p.diagnostics]),
    [[uri, []]],
  );
  assert.equal(await connection.sendRequest("shutdown"), null);
  const ended = once(server, "exit");
  await connection.sendNotification("exit");
  assert.deepEqual(await ended, [0, null]);
});
