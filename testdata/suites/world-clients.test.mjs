// The same scripts play in Tatami's genesis world, and in a world that was deployed to anvil.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, startTatami, tatami } from "../harness/devnet.mjs";
import { scratch } from "../harness/paths.mjs";
import { deployRules, registerAndWrite, upgradeASystem } from "./world-clients/models.mjs";
import { playInARoom } from "./world-clients/rooms.mjs";

const command = async ({ node, world }, ...args) =>
  JSON.parse(await tatami([...args, "--json", "--rpc-url", node.url, "--world", world], { cwd: scratch() }));

const chains = {
  async tatami(chain) {
    chain.node = await startTatami();
    ({ world: chain.world, rooms: chain.rooms } = await chain.node.rpc("tatami_info"));
  },
  async anvil(chain) {
    chain.node = await startAnvil(["--enable-tx-gas-limit"]); // as mainnet has
    const cwd = scratch();
    writeFileSync(join(cwd, "tatami.toml"), '[world]\nname = "elsewhere"\nrooms = true\n');
    await tatami(["migrate", "--rpc-url", chain.node.url], { cwd });
    const named = { node: chain.node, world: "elsewhere" };
    const { events } = await command(named, "execute", "world", "setMetadataUri", `0x${"0".repeat(64)}`, "anvil");
    chain.world = events[0].address;
    chain.rooms = await command(chain, "call", "world", "systemAddress", "rooms");
  },
};

for (const [name, start] of Object.entries(chains)) {
  describe(`on ${name}`, () => {
    const chain = {};
    before(() => start(chain));
    after(() => chain.node.stop());

    test("viem plays in a room by ERC-7566, and hears its events over WebSocket", (t) => playInARoom(t, chain));

    test("ethers registers a model, grants a writer, and decodes a stranger's refusal", (t) =>
      registerAndWrite(t, chain));

    test("a Solidity system keeps its address and data through an upgrade", (t) => upgradeASystem(t, chain));

    test("the commands read what the scripts wrote, and pay a system", async () => {
      const [{ values }] = await command(chain, "room", "messages", "0");
      assert.deepEqual(values, ["attack", [3, -4]]);
      await command(chain, "execute", "tally", "score", "--value", "1.5e18", "--dev-account", "5");
      const player = devAccount(5).address;
      assert.deepEqual(await command(chain, "model", "get", "Score", player), { player, points: 22, note: "tallied" });
      const tally = await command(chain, "call", "world", "systemAddress", "tally");
      assert.equal(BigInt(await chain.node.rpc("eth_getBalance", tally, "latest")), 15n * 10n ** 17n);
    });

    test("the commands decode the error with which a room's rules refuse", async (t) => {
      await deployRules(t, chain);
      const { room } = await command(chain, "room", "create", "--rules", "solitaire");
      await command(chain, "room", "join", room);
      await assert.rejects(command(chain, "room", "join", room, "--dev-account", "1"), {
        code: 1,
        stderr: `tatami: reverted: Occupied(room: ${room})\n`,
      });
    });
  });
}
