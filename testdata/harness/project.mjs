// Projects in scratch folders, driven through the real binary.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { start, tatami, tatamiPath } from "./devnet.mjs";
import { nodeModules, readJson, root, scratch, solcShim } from "./paths.mjs";
import { run, until } from "./run.mjs";

/** Stands in for `npm install`, offline: links the repository's packages, which must be the versions asked for. */
export function install(dir) {
  const { dependencies, devDependencies } = readJson(dir, "package.json");
  for (const [name, version] of Object.entries({ ...dependencies, ...devDependencies })) {
    assert.equal(readJson(nodeModules, name, "package.json").version, version, `the template's ${name}`);
  }
  symlinkSync(nodeModules, join(dir, "node_modules"), "junction");
}

/** Replaces the first `from` in a file, which must have one. */
export function edit(file, from, to) {
  const text = readFileSync(file, "utf8");
  assert.ok(text.includes(from), `${file} has no ${from}`);
  writeFileSync(
    file,
    text.replace(from, () => to),
  );
}

/** The text of a project's TypeScript, which need not be compiled again while it is the same. */
const typeScriptIn = (dir) =>
  ["client", "generated"]
    .flatMap((top) => readdirSync(join(dir, top), { recursive: true }).map((name) => join(dir, top, name)))
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => file + readFileSync(file, "utf8"))
    .join("\n");

// Gives Go's tools their caches under the scratch HOME of a node.
const goEnv = async () => JSON.parse(await run("go", ["env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"]));

/**
 * Starts `tatami dev` in a folder. Beside all that a node has, `settled(change)` calls `change`, waits for the end of
 * the build that follows, and resolves with what was printed meanwhile. With no argument it waits for the first build.
 */
export async function startDev(dir, flags = [], program = tatamiPath()) {
  const node = await start(await program, ["dev", "--port", "0", ...flags], { cwd: dir, env: await goEnv() });
  const settled = async (change) => {
    const from = change ? node.output().length : 0;
    change?.();
    const printed = () => node.output().slice(from);
    await until("a build to end", () => /^(Watching for changes|Waiting for a save)/m.test(printed()));
    return printed();
  };
  return { ...node, settled };
}

/**
 * Runs `tatami init` in an empty folder, and installs. The project has:
 *
 * - `dir`, `edit(file, from, to)`;
 * - `env`: may be set, to add to the commands' environment;
 * - `url`: to be set before a command that talks to a node;
 * - `tatami(...args)`, `json(...args)`: resolve with a command's output, as text or parsed;
 * - `play(script)`: compiles the client, checking its types the first time, and resolves with a script's output.
 */
export async function initProject(folder, ...flags) {
  const parent = scratch();
  await tatami(["init", folder, ...flags], { cwd: parent });
  const dir = join(parent, folder);
  install(dir);
  const options = () => ({
    cwd: dir,
    timeout: 600_000,
    env: { NO_COLOR: "1", TATAMI_RPC_URL: project.url, ETH_RPC_URL: "", ...project.env },
  });
  let compiled;
  const project = {
    dir,
    url: join(parent, "no-node.ipc"),
    edit: (file, from, to) => edit(join(dir, file), from, to),
    tatami: (...args) => tatami(args, options()),
    json: async (...args) => JSON.parse(await project.tatami(...args, "--json")),
    async play(script = "play") {
      const sources = typeScriptIn(dir);
      const tsc = [join(nodeModules, "typescript/bin/tsc"), ...(compiled ? ["--noCheck"] : [])];
      if (sources !== compiled) await run("node", tsc, options());
      compiled = sources;
      return run("node", [`dist/client/${script}.js`], options());
    },
  };
  return project;
}

/** The example game, for suites that only need one to migrate. The shim compiles it once for all of them. */
export async function exampleProject(folder) {
  return Object.assign(await initProject(folder), { env: { TATAMI_SOLC: solcShim } });
}

/**
 * Makes a project in Go, in a workspace with this checkout, so that it finds the checkout's packages in Go's cache.
 * As a plain dependency under -trimpath, Tatami would be compiled anew, in most of a minute.
 */
export async function initGo(folder, ...flags) {
  const game = await initProject(folder, "--lang", "go", "--checkout", root, ...flags);
  await run("go", ["work", "init", ".", root], { cwd: game.dir });
  return game;
}
