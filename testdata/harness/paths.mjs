// Where the repository, the installed packages and scratch folders are.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const testdata = join(root, "testdata");
export const nodeModules = join(testdata, "node_modules");
export const solcShim = join(testdata, "harness/solc-shim.mjs");
export const exe = process.platform === "win32" ? ".exe" : "";

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** Import prefixes of Solidity sources, and the folders that they stand for. */
export const remappings = {
  "tatami/": join(root, "world/solidity/src/"),
  "@openzeppelin/": join(nodeModules, "@openzeppelin/"),
  "hardhat/": join(nodeModules, "hardhat/"),
};

const scratchRoot = mkdtempSync(join(tmpdir(), "tatami-suite-"));
process.on("exit", () => {
  try {
    rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    // A program that outlives its test, such as Go's telemetry, may still be writing there.
    console.warn(`${scratchRoot} is left behind: ${error.message}`);
  }
});

/** Makes an empty folder that is removed when this process exits. */
export function scratch() {
  return mkdtempSync(join(scratchRoot, "d"));
}
