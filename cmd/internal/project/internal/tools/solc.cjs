#!/usr/bin/env node
// Stands in for a native solc, as far as forge needs one, through npm's. Written by `tatami test`.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { text } = require("node:stream/consumers");

const folder = "PACKAGE";

/** @param {string} path */
function load(path) {
  try {
    return { contents: readFileSync(path, "utf8") };
  } catch (error) {
    return { error: String(error) };
  }
}

if (process.argv.includes("--version")) {
  const [release] = require(join(folder, "package.json")).version.split("-");
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${release}+commit.00000000`);
} else if (process.argv.includes("--standard-json")) {
  text(process.stdin).then((input) => {
    const unmarked = input.replaceAll('"content":"\ufeff', '"content":"'); // solc refuses a byte-order mark
    require("node:v8").setFlagsFromString("V8_FLAGS");
    process.stdout.write(require(folder).compile(unmarked, { import: load }));
  });
} else {
  console.error("This solc answers only --version and --standard-json.");
  process.exitCode = 2;
}
