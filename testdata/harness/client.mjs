// The project of projects/client, and the library that its build writes.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { encodeFunctionData, zeroHash } from "viem";
import { solcShim, testdata } from "./paths.mjs";
import { initProject } from "./project.mjs";

// The shim keeps its answers, so the suites compile the project only once between them.
process.env.TATAMI_SOLC = solcShim;

/** Resolves with the project, which `initProject` describes. It is not built yet. */
export async function clientProject() {
  const project = await initProject("client");
  for (const path of ["test", "foundry.toml"]) rmSync(join(project.dir, path), { recursive: true });
  cpSync(join(testdata, "projects/client"), project.dir, { recursive: true });
  return project;
}

let bundles = 0;

/**
 * Imports all that a project's generated TypeScript exports, but for the hooks. A `fault` is `[file, from, to]`, and
 * changes a file of the library first.
 */
export async function importClient({ dir }, fault) {
  const outfile = join(dir, `dist/bundle${bundles++}.mjs`);
  const contents = ["game", "models", "events", "rooms", "systems", "client/schema"].map(
    (name) => `export * from "./${name}.ts";`,
  );
  const plant = ({ onLoad }) =>
    onLoad({ filter: new RegExp(`client.${fault[0]}$`) }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      assert.ok(source.includes(fault[1]), `${fault[0]} has no ${fault[1]}`);
      return { contents: source.replace(fault[1], fault[2]), loader: "ts" };
    });
  await build({
    stdin: { contents: contents.join("\n"), resolveDir: join(dir, "generated") },
    bundle: true,
    packages: "external",
    format: "esm",
    target: "node20",
    outfile,
    plugins: fault ? [{ name: "fault", setup: plant }] : [],
  });
  return import(pathToFileURL(outfile));
}

/** A stand-in for the browser's localStorage. */
export function memoryStorage() {
  const items = new Map();
  return {
    items,
    getItem: (name) => items.get(name) ?? null,
    setItem: (name, value) => items.set(name, value),
    removeItem: (name) => items.delete(name),
  };
}

/** Gives a contract the storage that a call would, with no transaction and so no log. */
export async function cheat(node, { from, to, ...call }) {
  const tracer = { tracer: "prestateTracer", tracerConfig: { diffMode: true } };
  const { pre, post } = await node.rpc(
    "debug_traceCall",
    { from, to, data: encodeFunctionData(call) },
    "latest",
    tracer,
  );
  const [before, after] = [pre, post].map((state) => state[to.toLowerCase()]?.storage);
  for (const slot of Object.keys({ ...before, ...after })) {
    await node.rpc("anvil_setStorageAt", to, slot, after?.[slot] ?? zeroHash);
  }
}
