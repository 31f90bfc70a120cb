// The standard GraphQL clients read the node's own index, and one that runs alone against anvil.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { buildClientSchema, getIntrospectionQuery, parse, validate, validateSchema } from "graphql";
import { createClient } from "graphql-ws";
import WebSocket from "ws";
import { devAccount } from "../harness/accounts.mjs";
import { startAnvil, startIndex, startTatami, tatami } from "../harness/devnet.mjs";
import { docsBlocks } from "../harness/docs.mjs";
import { scratch } from "../harness/paths.mjs";
import { exampleProject } from "../harness/project.mjs";
import { graphql } from "../harness/queries.mjs";
import { deadline, until } from "../harness/run.mjs";

const player = devAccount(0).address;
const positions = "{ positionModels { edges { node { player vec { x y } } } } }";
const at = (x, y) => ({ positionModels: { edges: [{ node: { player, vec: { x, y } } }] } });

/** Resolves, once the subscription is in force, with a function that resolves with its next value. */
async function subscribe(t, server, query) {
  const client = createClient({ url: `${server.wsUrl}/graphql`, webSocketImpl: WebSocket, retryAttempts: 0 });
  t.after(() => client.dispose());
  const answers = client.iterate({ query });
  await client.iterate({ query: "{ world { name } }" }).next(); // a socket takes its requests in order
  return async () => Object.values((await answers.next()).value.data)[0];
}

const setUps = {
  async "inside the node"(game) {
    game.chain = await startTatami(["--example"]);
    game.index = game.chain;
    game.command = (...args) => tatami([...args, "--rpc-url", game.chain.url], { cwd: scratch() });
  },
  async "alone, against anvil"(game) {
    game.chain = await startAnvil();
    const project = await exampleProject("game");
    project.url = game.chain.url;
    await project.tatami("migrate");
    game.command = project.tatami;
    const flags = ["--database", join(scratch(), "game.sqlite")];
    game.startIndex = () => startIndex(game.chain, flags, { cwd: project.dir });
    game.index = await game.startIndex();
  },
};

for (const [name, setUp] of Object.entries(setUps)) {
  describe(name, { timeout: 5 * deadline }, () => {
    const game = {};
    before(() => setUp(game));
    after(() => Promise.all([game.index.stop(), game.chain.stop()]));

    test("a query sees a spawn at once, and an entity has both its models", async () => {
      await game.command("execute", "actions", "spawn");
      assert.deepEqual(await graphql(game.index, positions), at(10, 10));
      const models = "__typename ... on Position { vec { x } } ... on Moves { remaining last_direction }";
      const { entities } = await graphql(
        game.index,
        `{ entities(keys: ["${player}"]) { edges { node { models { ${models} } } } } }`,
      );
      assert.deepEqual(
        entities.edges.flatMap(({ node }) => node.models).sort((a, b) => a.__typename.localeCompare(b.__typename)),
        [
          { __typename: "Moves", remaining: 10, last_direction: "None" },
          { __typename: "Position", vec: { x: 10 } },
        ],
      );
    });

    test("graphql builds a valid schema by introspection, which the manual's query fits", async () => {
      const schema = buildClientSchema(await graphql(game.index, getIntrospectionQuery()));
      assert.deepEqual(validateSchema(schema), []);
      const [example] = docsBlocks("index.md", "graphql");
      assert.deepEqual(validate(schema, parse(example)), []);
      assert.equal((await graphql(game.index, example)).positionModels.totalCount, 1);
    });

    test("graphql-ws hears of a move, its event, and the revert that undoes it", async (t) => {
      const entity = await subscribe(
        t,
        game.index,
        "subscription { entityUpdated { models { ... on Position { vec { x } } } } }",
      );
      const event = await subscribe(t, game.index, "subscription { eventEmitted { name args } }");
      const x = async () => (await entity()).models.find((model) => model.vec).vec.x;
      const snapshot = await game.chain.rpc("evm_snapshot");
      await game.command("execute", "actions", "move", "Right");
      assert.equal(await x(), 11);
      assert.deepEqual(await event(), { name: "Moved", args: { player, direction: "Right" } });
      await game.chain.rpc("evm_revert", snapshot);
      assert.equal(await x(), 10);
      assert.deepEqual(await graphql(game.index, positions), at(10, 10));
    });

    test("the schema follows a new model", async (t) => {
      const registered = await subscribe(t, game.index, "subscription { modelRegistered { graphqlField } }");
      await game.command("register", "model", "Gold", "--key", "address player", "--field", "uint256 coins");
      assert.deepEqual(await registered(), { graphqlField: "goldModels" });
      assert.deepEqual(await graphql(game.index, "{ goldModels { totalCount } }"), { goldModels: { totalCount: 0 } });
    });

    test("SQL reads the same record", async () => {
      const [sql] = docsBlocks("index.md", "sql");
      const reply = await fetch(`${game.index.url}/sql`, { method: "POST", body: sql });
      assert.deepEqual(await reply.json(), [{ player: player.toLowerCase(), "vec.x": 10, remaining: 10 }]);
    });

    if (name.includes("alone")) {
      test("it resumes after a kill, on a chain that was rewritten meanwhile, and shows its height", async () => {
        const snapshot = await game.chain.rpc("evm_snapshot");
        await game.command("execute", "actions", "move", "Left");
        assert.deepEqual(await graphql(game.index, positions), at(9, 10));
        await game.index.stop("SIGKILL");
        await game.chain.rpc("evm_revert", snapshot);
        for (const direction of ["Down", "Down"]) await game.command("execute", "actions", "move", direction);

        game.index = await game.startIndex();
        const height = Number(await game.chain.rpc("eth_blockNumber"));
        await until("progress", () => game.index.output().includes(`Block ${height} of ${height},`));
        assert.match(game.index.output(), new RegExp(`The chain has changed: back to block ${height - 2}\n`));
        assert.deepEqual(await graphql(game.index, positions), at(10, 12));
        assert.deepEqual(await graphql(game.index, "{ status { blockNumber } }"), { status: { blockNumber: height } });
      });
    }
  });
}

test("on a plain node, a room in the genesis world can be queried", async (t) => {
  const node = await startTatami();
  t.after(() => node.stop());
  await tatami(["room", "create", "--rpc-url", node.url], { cwd: scratch() });
  const { roomModels } = await graphql(node, "{ roomModels { edges { node { room creator } } } }");
  assert.deepEqual(roomModels.edges, [{ node: { room: 0, creator: player } }]);
});
