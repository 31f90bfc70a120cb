#!/usr/bin/env node
// Stands in for a native solc, as far as forge needs one: --version and --standard-json, through npm's solc.
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { compileStandardJson, solcVersion } from "./solc-cache.mjs";

if (process.argv.includes("--version")) {
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${solcVersion()}`);
} else if (process.argv.includes("--standard-json")) {
  process.stdout.write(compileStandardJson(await text(process.stdin), (path) => readFileSync(path, "utf8")));
} else {
  console.error(`the solc shim answers only --version and --standard-json, not: ${process.argv.slice(2).join(" ")}`);
  process.exitCode = 2;
}
