// `tatami build` compiles as forge does, and a project of the first release still builds.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { startTatami, tatami, tatamiPath } from "../harness/devnet.mjs";
import { forge, foundryEnv, foundryPath } from "../harness/foundry.mjs";
import { nodeModules, scratch, testdata } from "../harness/paths.mjs";
import { run } from "../harness/run.mjs";

const solc = foundryEnv.FOUNDRY_SOLC;
const manifest = (dir) => JSON.parse(readFileSync(join(dir, "generated/manifest.json"), "utf8"));

/** Writes a project of one system, src/Game.sol, with forge on its PATH and no node_modules. */
function project(files, env) {
  const dir = scratch();
  const all = { "tatami.toml": '[world]\nname = "game"\n[systems.game]\nsource = "src/Game.sol"', ...files };
  const write = (name, text) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), name.endsWith(".sol") ? `pragma solidity ^0.8.24;\n${text}` : text);
  };
  for (const [name, text] of Object.entries(all)) write(name, text);
  const PATH = `${dirname(foundryPath("forge"))}:${process.env.PATH}`;
  const options = { cwd: dir, env: { PATH, HOME: foundryEnv.HOME, FOUNDRY_OFFLINE: "true", ...env } };
  return { dir, write, options, tatami: (...args) => tatami(args, options) };
}

test("profiles, settings and libraries are forge's", async () => {
  const env = { FOUNDRY_PROFILE: "release" };
  const game = project(
    {
      "foundry.toml": `[profile.default]
        solc = "0.8.30"
        libs = ["lib", "dependencies"]
        remappings = ["tatami/=generated/tatami/", "@far/=vendor/far"]
        [profile.release]
        via-ir = true
        optimizer-runs = 7
        revert_strings = "strip"`,
      "lib/outer/src/Outer.sol": 'import "inner/Inner.sol";',
      "lib/outer/lib/inner/src/Inner.sol": "enum Side { Left, Right }",
      "dependencies/dep-1.0/src/Dep.sol": "uint256 constant DEP = 2;",
      "vendor/far/Far.sol": "uint256 constant FAR = 3;",
      "src/Game.sol": `import "outer/Outer.sol"; import "dep-1.0/Dep.sol"; import "@far/Far.sol";
        contract Game {
          struct Node { uint8 depth; mapping(uint8 => Node) children; }
          bool open;
          mapping(address => Node[]) trees;
          function play(Side side) external pure returns (uint256) { require(side == Side.Left, "no"); return DEP * FAR; }
        }`,
    },
    env,
  );
  await game.tatami("build", "--solc", solc);
  const [{ abi, storage, creationCode }] = manifest(game.dir).systems;
  assert.equal(creationCode, await forge(["inspect", "Game", "bytecode"], game.options));
  assert.deepEqual(abi[0].inputs[0].variants, ["Left", "Right"]);
  const layout = ({ name, slot, type, members = [] }) => [`${slot} ${type} ${name}`, ...members.flatMap(layout)];
  assert.deepEqual(storage.flatMap(layout), [
    "0 bool open",
    "1 mapping(address => struct Game.Node[]) trees",
    "0 uint8 depth",
    "1 mapping(uint8 => struct Game.Node) children",
  ]);

  const compiledAt = () => statSync(join(game.dir, ".tatami/build-info/game.json")).mtimeMs;
  const [first, { cwd, env: usual }] = [compiledAt(), game.options];
  await tatami(["build", "--solc", solc], { cwd, env: { ...usual, ETHERSCAN_API_KEY: "a", ETH_RPC_URL: "b" } });
  assert.equal(compiledAt(), first);

  game.write("vendor/far/Far.sol", "uint256 constant FAR = 4;");
  await game.tatami("build", "--solc", solc);
  assert.notEqual(manifest(game.dir).systems[0].creationCode, creationCode);

  game.write("foundry.toml", '[profile.release]\nsolc = "0.8.28"');
  await assert.rejects(game.tatami("build", "--solc", solc), /ask for solc 0.8.28, and --solc names 0.8.30/);
  symlinkSync(nodeModules, join(game.dir, "node_modules"), "junction");
  await assert.rejects(game.tatami("build"), /0\.8\.28/);
});

test("a constructor has the same sender in a test as on a chain, and build warns of it", async (t) => {
  const deployer = "0x4e59b44847b379578588920cA78FbF26c0B4956C";
  const game = project(
    {
      "foundry.toml": "[profile.default]",
      "src/Game.sol": "contract Game { address public immutable admin = msg.sender; }",
      "test/Game.t.sol": `import "../generated/TestWorld.sol";
        contract GameTest { function testAdmin() public { require(spawnTestWorld().game.admin() == ${deployer}); } }`,
    },
    { TATAMI_SOLC: solc },
  );
  assert.match(await game.tatami("test"), /1 passed; 0 failed/);
  const node = await startTatami();
  t.after(() => node.stop());
  const printed = await run(
    "bash",
    ["-c", '"$0" migrate --rpc-url "$1" 2>&1', await tatamiPath(), node.url],
    game.options,
  );
  assert.match(printed, /^Warning: src.Game.sol: system game keeps msg.sender/);
  assert.match(await game.tatami("call", "game", "admin", "--rpc-url", node.url), new RegExp(deployer, "i"));
});

test("a project of the first release builds to the same code, migrates and is played", async (t) => {
  const dir = scratch();
  cpSync(join(testdata, "formats/v1/project"), dir, { recursive: true });
  const [before] = manifest(dir).systems;
  const node = await startTatami();
  t.after(() => node.stop());
  const command = (...args) => tatami([...args, "--rpc-url", node.url], { cwd: dir, env: { TATAMI_SOLC: solc } });
  await command("migrate");
  const [after] = manifest(dir).systems;
  assert.deepEqual([after.creationCode, after.abi], [before.creationCode, before.abi]);
  assert.match(await command("execute", "actions", "spawn"), /Position/);
});
