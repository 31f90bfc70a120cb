// Plain Foundry and Hardhat projects of the contracts in contracts/failures, built as their users would build them.
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { encodeDeployData, encodeFunctionData } from "viem";
import { devAccount } from "./accounts.mjs";
import { forge, foundryEnv } from "./foundry.mjs";
import { nodeModules, scratch, testdata } from "./paths.mjs";
import { run } from "./run.mjs";
import { solcVersion } from "./solc-cache.mjs";

export const from = devAccount(0).address;
const sources = join(testdata, "contracts/failures");
const lines = readFileSync(join(sources, "Failures.sol"), "utf8").split("\n");

/** The number of the line of Failures.sol that ends with `// @mark`. */
export const marked = (mark) => lines.findIndex((line) => line.endsWith(`// @${mark}`)) + 1;

/** Resolves with the project's folder. `more` has the texts of further sources, by their paths in src. */
export async function failuresProject(settings, files = readdirSync(sources), more = {}) {
  const dir = scratch();
  for (const file of files) cpSync(join(sources, file), join(dir, "src", file));
  for (const [file, text] of Object.entries(more)) {
    mkdirSync(dirname(join(dir, "src", file)), { recursive: true });
    writeFileSync(join(dir, "src", file), text);
  }
  writeFileSync(join(dir, "foundry.toml"), `[profile.default]\n${settings}\n[lint]\nlint_on_build = false\n`);
  await forge(["build"], { cwd: dir });
  return dir;
}

export function forgeArtifact(dir, file, name) {
  const { abi, bytecode } = JSON.parse(readFileSync(join(dir, "out", file, `${name}.json`), "utf8"));
  return { abi, bytecode: bytecode.object };
}

/** Resolves with a project of Vault.sol: `dir`, the `artifact`, and the `cli` and `env` with which to run Hardhat. */
export async function hardhatProject() {
  const dir = scratch();
  cpSync(join(sources, "Vault.sol"), join(dir, "contracts/Vault.sol"));
  symlinkSync(nodeModules, join(dir, "node_modules"));
  const build = {
    compilerPath: foundryEnv.FOUNDRY_SOLC,
    isSolcJs: false,
    version: "0.8.30",
    longVersion: solcVersion(),
  };
  writeFileSync(
    join(dir, "hardhat.config.cjs"),
    `require("hardhat/config").subtask("compile:solidity:solc:get-build", async () => (${JSON.stringify(build)}));
module.exports = { solidity: "0.8.30" };`,
  );
  const cli = join(nodeModules, "hardhat/internal/cli/cli.js");
  const env = { HOME: scratch(), HARDHAT_DISABLE_TELEMETRY_PROMPT: "true" };
  await run(process.execPath, [cli, "compile"], { cwd: dir, env });
  const artifact = JSON.parse(readFileSync(join(dir, "artifacts/contracts/Vault.sol/Vault.json"), "utf8"));
  return { dir, artifact, cli, env };
}

export async function deploy(node, { abi, bytecode }, ...args) {
  const hash = await node.rpc("eth_sendTransaction", { from, data: encodeDeployData({ abi, bytecode, args }) });
  return { abi, address: (await node.rpc("eth_getTransactionReceipt", hash)).contractAddress };
}

/** Deploys Failures, with the library that it links. */
export async function deployFailures(node, dir) {
  const linked = await deploy(node, forgeArtifact(dir, "Failures.sol", "Linked"));
  const { abi, bytecode } = forgeArtifact(dir, "Failures.sol", "Failures");
  return deploy(node, { abi, bytecode: bytecode.replaceAll(/__\$\w{34}\$__/g, linked.address.slice(2)) });
}

/** A request with its gas given, so that it is mined even if it fails. */
export const request = ({ abi, address }, functionName, ...args) => ({
  from,
  to: address,
  gas: "0x100000",
  data: encodeFunctionData({ abi, functionName, args }),
});
