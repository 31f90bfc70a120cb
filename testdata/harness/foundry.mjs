// Foundry's binaries from npm, set up to work offline and away from the user's home.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exe, nodeModules, remappings, scratch, solcShim, testdata } from "./paths.mjs";
import { run } from "./run.mjs";

const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

/** The path of "anvil", "cast" or "forge". */
export function foundryPath(tool) {
  return join(nodeModules, `@foundry-rs/${tool}-${platform}/bin/${tool}${exe}`);
}

/** The environment that makes forge compile through npm's solc and never download one. */
export const foundryEnv = {
  HOME: scratch(),
  NO_COLOR: "1",
  FOUNDRY_OFFLINE: "true",
  FOUNDRY_SOLC: solcShim,
};

const tool = (name) => async (args, options) =>
  (await run(foundryPath(name), args, { ...options, env: { ...foundryEnv, ...options?.env } })).trim();

/** cast(args, {cwd, env}) and forge(args, {cwd, env}) resolve with the tool's trimmed output. */
export const cast = tool("cast");
export const forge = tool("forge");

/** Makes a scratch Foundry project whose src/ holds the named files of testdata/contracts. */
export function forgeProject(...files) {
  const dir = scratch();
  for (const file of files) cpSync(join(testdata, "contracts", file), join(dir, "src", file));
  const mapped = Object.entries(remappings).map(([prefix, folder]) => `${prefix}=${folder}`);
  writeFileSync(
    join(dir, "foundry.toml"),
    `[profile.default]
optimizer = true
remappings = ${JSON.stringify(mapped)}
allow_paths = ${JSON.stringify(Object.values(remappings))}

[lint]
lint_on_build = false
`,
  );
  return dir;
}
