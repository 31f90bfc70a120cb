// Serving a project's page with Vite.
import { mkdirSync, readdirSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { start } from "./devnet.mjs";
import { nodeModules } from "./paths.mjs";

/** Turns a project's link to the repository's packages into a folder of links, since Vite keeps its cache there. */
export function linkEachPackage(dir) {
  const folder = join(dir, "node_modules");
  unlinkSync(folder);
  mkdirSync(folder);
  for (const name of readdirSync(nodeModules).filter((name) => name === ".bin" || !name.startsWith("."))) {
    symlinkSync(join(nodeModules, name), join(folder, name), "junction");
  }
}

/** Starts `vite` with these arguments in a project, on a free port. The result has `url` and `stop()`, as a node does. */
export function startVite(dir, args = [], env = {}) {
  const options = { cwd: dir, env, listening: /Local: +http:\/\/(\S+)\// };
  return start(process.execPath, [join(nodeModules, "vite/bin/vite.js"), ...args, "--port", "0"], options);
}
