// Compiling the suites' contracts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { remappings, testdata } from "./paths.mjs";
import { compileStandardJson } from "./solc-cache.mjs";

function read(path) {
  const prefix = Object.keys(remappings).find((prefix) => path.startsWith(prefix));
  const file = prefix ? join(remappings[prefix], path.slice(prefix.length)) : join(testdata, "contracts", path);
  return readFileSync(file, "utf8");
}

/**
 * Compiles one file, named as an import would name it: "Probe.sol" in testdata/contracts, or "tatami/World.sol".
 * Returns its contracts by name, each as {abi, bytecode, deployedBytecode}. `settings` adds to solc's settings.
 */
export function compile(file, settings = {}) {
  const input = {
    language: "Solidity",
    sources: { [file]: { content: read(file) } },
    settings: {
      optimizer: { enabled: true, runs: 200 },
      outputSelection: { [file]: { "*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"] } },
      ...settings,
    },
  };
  const output = JSON.parse(compileStandardJson(JSON.stringify(input), read));
  const errors = (output.errors ?? []).filter((error) => error.severity === "error");
  if (errors.length > 0) throw new Error(errors.map((error) => error.formattedMessage).join("\n"));
  return Object.fromEntries(
    Object.entries(output.contracts[file]).map(([name, { abi, evm }]) => [
      name,
      { abi, bytecode: `0x${evm.bytecode.object}`, deployedBytecode: `0x${evm.deployedBytecode.object}` },
    ]),
  );
}
