// `make generate` compiles the world's contracts together, and a verifier compiles each alone. The code must be the
// same. World alone takes half a minute, so `make test` does this only for the small ones.
import assert from "node:assert/strict";
import { test } from "node:test";
import { started, startTatami } from "../harness/devnet.mjs";
import { initProject } from "../harness/project.mjs";

test("World is rebuilt from the files that a verifier gets", async (t) => {
  const game = await initProject("game");
  game.url = (await started(t, startTatami())).url;
  await game.tatami("migrate");
  const { contracts } = await game.json("verify", "World", "--check");
  assert.deepEqual(
    contracts.map(({ name, status, note }) => [name, status, note]),
    [["World", "matches", undefined]],
  );
});
