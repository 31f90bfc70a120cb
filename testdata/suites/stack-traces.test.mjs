// The node reads a plain project's artifacts: names in its lines, and Solidity stack traces.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { devAccount } from "../harness/accounts.mjs";
import { start, startIndex, startTatami, tatami, tatamiPath } from "../harness/devnet.mjs";
import {
  deploy,
  deployFailures,
  failuresProject,
  forgeArtifact,
  from,
  hardhatProject,
  marked,
  request,
} from "../harness/failures.mjs";
import { forge, foundryEnv } from "../harness/foundry.mjs";
import { scratch } from "../harness/paths.mjs";
import { settles, until } from "../harness/run.mjs";
import { compile } from "../harness/solidity.mjs";

const printed = (node, pattern) => until(`the node to print ${pattern}`, () => pattern.test(node.output()));
const brief = (frames) => frames.map((f) => `${f.contract ?? ""}.${f.function ?? ""}:${f.line ?? "?"}`);

const vault6 = "Vault.withdraw:6";
const at = (name, mark) => `${name}:${marked(mark)}`;
const alike = (mark) => [at("Failures.alike", mark)];
const stacks = [
  ["deep", [7], [vault6, at("Middle.pass", "pass"), at("Failures.deep", "deep")]],
  ["guarded", [10], [at("Guarded.below", "below"), at("Failures.guarded", "guarded")]],
  ["guarded", [3], [at("Failures.guarded", "body")]],
  ["libraries", [1], [at("Inner.half", "half"), at("Failures.libraries", "callHalf")]],
  ["libraries", [2], [at("Linked.third", "third"), at("Failures.libraries", "callThird")]],
  ["libraries", [12], [at(".atMost", "free"), at("Failures.libraries", "callFree")]],
  ...["divide", "subtract", "subtractAgain", "assert", "index"].map((m, i) => [
    "panics",
    [i],
    [at("Failures.panics", m)],
  ]),
  ["endless", [], [at("Failures.endless", "endless")]],
  ...["message1", "message2", "bare1", "bare2", "custom1", "custom2"].map((m, i) => ["alike", [i + 1], alike(m)]),
  ["alike", [7], [at("Failures.check", "message3"), ...alike("callCheck")]],
  ["alike", [8], [at("Failures.check", "custom3"), ...alike("callCheck")]],
  ["alike", [9], alike("flag")],
  ["twice", [7], [at("Failures.check", "message3"), at("Failures.twice", "first")]],
  ["twice", [6], [at("Failures.check", "message3"), at("Failures.twice", "second")]],
  ["caught", [], [at("Failures.caught", "caught")]],
  ["create", [], [at("Picky.constructor", "constructor"), at("Failures.create", "create")]],
];

/** The stacks that differ under via-IR, by function and argument. */
const unmapped = {
  ...Object.fromEntries([0, 1, 2, 4].map((value) => [`panics,${value}`, ["Failures.panics:?"]])),
  "twice,6": [at("Failures.check", "message3"), "Failures.twice:?"],
  "twice,7": [at("Failures.check", "message3"), "Failures.twice:?"],
  "create,": [at("Picky.constructor", "constructor"), "Failures.create:?"],
  "endless,": ["Failures.endless:?"],
};

for (const settings of ["optimizer = false", "optimizer = true", "optimizer = true\nvia_ir = true"]) {
  describe(`a Foundry project with ${settings.replace("\n", ", ")}`, () => {
    const viaIR = settings.includes("via_ir");
    let node;
    let failures;
    let artifact;
    before(async () => {
      const dir = await failuresProject(settings);
      artifact = (name) => forgeArtifact(dir, "Failures.sol", name);
      node = await startTatami([], { cwd: dir });
      failures = await deployFailures(node, dir);
    });
    after(() => node.stop());
    const stackOf = async (call) =>
      brief(await node.rpc("tatami_stackTrace", await node.rpc("eth_sendTransaction", call)));

    test("each failure has its stack", async () => {
      const got = [];
      for (const [name, args] of stacks) got.push([name, args, await stackOf(request(failures, name, ...args))]);
      // Under via-IR the source map has no place for some code. There a frame has no line, and never a wrong one.
      const known = ([name, args, frames]) => [name, args, (viaIR && unmapped[[name, args]]) || frames];
      assert.deepEqual(got.map(String), stacks.map(known).map(String));
    });

    test("of two equal functions, neither gets the other's line", async () => {
      for (const name of ["twinA", "twinB"]) {
        const [frame, ...more] = await stackOf(request(failures, name));
        assert.ok([at(`Failures.${name}`, name), `Failures.${name}:?`].includes(frame) && !more.length, frame);
      }
    });

    test("the compiler's own refusals and a lack of gas have a cause, and a bare require has none", async () => {
      const causeOf = async (call) => (await node.rpc("tatami_stackTraceCall", call))[0].cause;
      const to = failures.address;
      assert.equal(await causeOf({ ...request(failures, "deep", 1), value: "0x1" }), "the function is not payable");
      assert.equal(await causeOf({ from, to, data: "0x12345678" }), "it has no such function");
      assert.equal(await causeOf({ from, to, value: "0x1" }), "it has no receive function");
      assert.match(await causeOf(request(failures, "endless")), /^out of gas/);
      assert.equal(await causeOf(request(failures, "alike", 3)), undefined);
    });

    test("a failure that was caught has its place too", async () => {
      const hash = await node.rpc("eth_sendTransaction", request(failures, "caught"));
      const calls = await node.rpc("tatami_failedCalls", hash);
      assert.deepEqual(
        [calls.map(({ call }) => call), brief(calls)],
        [
          [1, 0],
          [vault6, at("Failures.caught", "caught")],
        ],
      );
    });

    test("a proxy and a clone show the contract behind them", async () => {
      const proxy = await deploy(node, artifact("Proxy"), failures.address);
      const clone = `0x3d602d80600a3d3981f3363d3d373d3d3d363d73${failures.address.slice(2)}5af43d82803e903d91602b57fd5bf3`;
      for (const [{ address }, frame] of [
        [proxy, at("Proxy.fallback", viaIR ? "assembly" : "proxy")],
        [await deploy(node, { abi: [], bytecode: clone }), ".:?"],
      ]) {
        const call = request({ ...failures, address }, "guarded", 3);
        assert.deepEqual(await stackOf(call), [at("Failures.guarded", "body"), frame]);
        assert.deepEqual(brief(await node.rpc("tatami_stackTraceCall", call)), [at("Failures.guarded", "body"), frame]);
        const { name, implementation } = await node.rpc("tatami_contract", address);
        assert.deepEqual([name, implementation], ["Failures", failures.address]);
      }
    });

    test("a beacon proxy goes by the contract that its beacon names now", async () => {
      const beacon = await deploy(node, artifact("Beacon"), failures.address);
      const { address } = await deploy(node, artifact("BeaconProxy"), beacon.address);
      assert.equal((await stackOf(request({ ...failures, address }, "guarded", 3)))[0], at("Failures.guarded", "body"));
      assert.equal((await node.rpc("tatami_contract", address)).name, "Failures");
      const middle = await deploy(node, artifact("Middle"));
      await node.rpc("eth_sendTransaction", request(beacon, "upgradeTo", middle.address));
      const { name, implementation } = await node.rpc("tatami_contract", address);
      assert.deepEqual([name, implementation], ["Middle", middle.address]);
    });
  });
}

const failedWithdrawal = (folder) =>
  `Vault.withdraw\\(amount: 7\\)  REVERTED: TooMuch\\(asked: 7, held: 5\\).*\n    at Vault.withdraw \\(${folder}/Vault.sol:6\\)\n`;

test("the node's lines name a contract, a failed send and a failed estimate, and follow rebuilds", async (t) => {
  const dir = await failuresProject("", ["Vault.sol"]);
  const node = await startTatami([], { cwd: dir });
  t.after(() => node.stop());
  const vault = await deploy(node, forgeArtifact(dir, "Vault.sol", "Vault"));
  const hash = await node.rpc("eth_sendTransaction", request(vault, "withdraw", 7));
  await node.request("eth_estimateGas", [request(vault, "withdraw", 7)]);
  await node.request("eth_estimateGas", [{ from, to: vault.address, value: "0x1" }]);
  await printed(node, /creates Vault 0x/);
  await printed(node, /^eth_estimateGas .* calls Vault {2}FAILED: it has no receive function\n {4}at Vault\n/m);
  await printed(node, new RegExp(`^block 2 .* ${failedWithdrawal("src")}`, "m"));
  await printed(node, new RegExp(`^eth_estimateGas .* ${failedWithdrawal("src")}`, "m"));

  // Once the file is edited, the old line is no longer the user's. A rebuild of the same code finds the new one.
  const file = join(dir, "src/Vault.sol");
  writeFileSync(file, `// A new first line.\r\n${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
  await settles(async () => brief(await node.rpc("tatami_stackTrace", hash)), ["Vault.withdraw:?"]);
  await forge(["build"], { cwd: dir });
  await settles(async () => brief(await node.rpc("tatami_stackTrace", hash)), ["Vault.withdraw:7"]);
});

test("a line is about the contract that was there, though a revert has put another in its place", async (t) => {
  const dir = await failuresProject("optimizer = false");
  const node = await startTatami(["--artifacts", join(dir, "out"), "--print-traces", "--json"]);
  t.after(() => node.stop());
  const snapshot = await node.rpc("evm_snapshot");
  const vault = await deploy(node, forgeArtifact(dir, "Vault.sol", "Vault"));
  const { bytecode } = forgeArtifact(dir, "Failures.sol", "Middle");
  const batch = [
    ["eth_sendTransaction", request(vault, "withdraw", 2)],
    ["eth_sendTransaction", request(vault, "withdraw", 7)],
    ["evm_revert", snapshot],
    ["eth_sendTransaction", { from, data: bytecode }],
  ].map(([method, param], id) => ({ jsonrpc: "2.0", id, method, params: [param] }));
  await fetch(node.url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(batch),
  });
  await printed(node, /creates Middle/);
  const [, ok, failed] = node
    .output()
    .match(/^\{.*"type":"transaction".*$/gm)
    .map(JSON.parse);
  assert.deepEqual(
    ok.trace.map((step) => step.action),
    ["Vault.withdraw(amount: 2)", `Vault.Withdrawn(to: ${from}, amount: 2)`],
  );
  assert.deepEqual([failed.reason, ...brief(failed.stack)], ["TooMuch(asked: 7, held: 3)", vault6]);
});

test("damaged and huge artifacts are left out by name, and the rest still work", async (t) => {
  const dir = await failuresProject("optimizer = false");
  const [vault, middle] = [forgeArtifact(dir, "Vault.sol", "Vault"), forgeArtifact(dir, "Failures.sol", "Middle")];
  truncateSync(join(dir, "out/Failures.sol/Middle.json"), 1000);
  truncateSync(join(dir, "out/Failures.sol/Picky.json"), 2 ** 30);
  const node = await startTatami([], { cwd: dir });
  t.after(() => node.stop());
  const args = [(await deploy(node, vault)).address, 7];
  const frames = await node.rpc("tatami_stackTraceCall", request(await deploy(node, middle), "pass", ...args));
  assert.deepEqual(brief(frames), [vault6, ".:?"]);
  await printed(node, /Middle.json is left out: unexpected end of JSON/);
  await printed(node, /Picky.json is left out: it is larger than 256 MiB/);
});

test("a line of source goes only to those who may call the node, and no file that an artifact does not vouch for", async (t) => {
  const dir = await failuresProject("", ["Vault.sol"]);
  const node = await startTatami([], { cwd: dir });
  t.after(() => node.stop());
  const vault = await deploy(node, forgeArtifact(dir, "Vault.sol", "Vault"));
  const hash = await node.rpc("eth_sendTransaction", request(vault, "withdraw", 7));
  const ask = async (url, method, headers) => {
    const sent = httpRequest(url, { method: "POST", headers: { "content-type": "application/json", ...headers } });
    sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: [hash] }));
    const [reply] = await once(sent, "response");
    return `${reply.statusCode} ${await text(reply)}`;
  };
  const index = await startIndex(node, [], { cwd: dir });
  t.after(() => index.stop());
  for (const method of ["tatami_stackTrace", "tatami_failedCalls"]) {
    assert.match(await ask(node.url, method), /^200 .*revert TooMuch/);
    assert.match(await ask(node.url, method, { origin: "https://elsewhere.example" }), /^403 (?!.*TooMuch)/s);
    assert.match(await ask(node.url, method, { host: "elsewhere.example" }), /^403 (?!.*TooMuch)/s);
    assert.match(await ask(index.url, method), /^200 .*"code":-32601/);
  }
  for (const path of ["src/Vault.sol", "explorer/src/Vault.sol", "explorer/..%2Fsrc%2FVault.sol"]) {
    assert.doesNotMatch(await (await fetch(`${node.url}/${path}`)).text(), /TooMuch/);
  }

  // An artifact that names another file, whose hash it does not have, gets nothing of it.
  writeFileSync(
    join(dir, "secret.sol"),
    readFileSync(join(dir, "src/Vault.sol"), "utf8").replace("held);\n  ", "SECRET"),
  );
  for (const file of ["Vault.sol/Vault.json", `build-info/${readdirSync(join(dir, "out/build-info"))}`]) {
    const path = join(dir, "out", file);
    writeFileSync(path, readFileSync(path, "utf8").replaceAll("src/Vault.sol", "secret.sol"));
  }
  await until("the new artifact", async () => (await node.rpc("tatami_contract", vault.address)).file === "secret.sol");
  const [frame, ...more] = await node.rpc("tatami_stackTrace", hash);
  assert.deepEqual([frame, more], [{ address: vault.address, depth: 0, contract: "Vault", function: "withdraw" }, []]);
});

test("a game's system has its lines, under tatami dev and under tatami, on both engines", async (t) => {
  const parent = scratch();
  await tatami(["init", "game"], { cwd: parent });
  const dir = join(parent, "game");
  const source = readFileSync(join(dir, "src/Actions.sol"), "utf8").split("\n");
  const frameOf = (name, words) =>
    `at Actions.${name} \\(src/Actions.sol:${source.findIndex((line) => line.includes(words)) + 1}\\)`;
  const options = { cwd: dir, env: { TATAMI_SOLC: foundryEnv.FOUNDRY_SOLC } };
  for (const [command, engine] of [
    [["dev"], "native"],
    [["dev"], "evm"],
    [[], "native"],
    [[], "evm"],
  ]) {
    const node = await start(await tatamiPath(), [...command, "--port", "0", "--engine", engine], options);
    t.after(() => node.stop());
    if (command.length > 0) await printed(node, /^Watching for changes/m);
    else await tatami(["migrate", "--rpc-url", node.url], options);
    const { contracts } = await node.rpc("tatami_contracts");
    const { address } = contracts.find(({ name, implementation }) => name === "Actions" && implementation);
    const actions = { address, abi: (await node.rpc("tatami_contract", address)).abi };

    await node.rpc("eth_sendTransaction", request(actions, "move", 1));
    await printed(node, new RegExp(`REVERTED: no moves left .*\n +${frameOf("move", "no moves left")}\n`));
    await node.rpc("eth_sendTransaction", { ...request(actions, "spawn"), gas: "0xea60" });
    await printed(node, /actions.spawn\(\) {2}FAILED: in an inner call, out of gas /);
    await printed(node, new RegExp(frameOf("spawn", "Position.setVec(world(), who, Vec2")));
    await node.stop();
  }
});

test("a token needs no artifact", async (t) => {
  const node = await startTatami(["--print-traces"]);
  t.after(() => node.stop());
  const token = await deploy(node, compile("Tokens.sol").Coin, "Gold", 100);
  const to = devAccount(1).address;
  await node.rpc("eth_sendTransaction", request(token, "approve", to, 3));
  await node.rpc("eth_sendTransaction", { ...request(token, "transfer", from, 9), from: to });
  await printed(node, /ERC20.Approval\(owner: 0x\w+, spender: 0x\w+, value: 3\)/);
  await printed(
    node,
    /ERC20.transfer\(to: 0x\w+, value: 9\) {2}REVERTED: ERC20InsufficientBalance\(sender: 0x\w+, balance: 0, needed: 9\)/,
  );
});

test("a fork lists the tokens that it has changed, and its own transactions", async (t) => {
  const remote = await startTatami();
  t.after(() => remote.stop());
  const token = await deploy(remote, compile("Tokens.sol").Coin, "Gold", 100);
  const fork = await startTatami(["--fork-url", remote.url]);
  t.after(() => fork.stop());
  assert.equal((await fork.rpc("tatami_contract", token.address)).standard, "ERC20");
  const hash = await fork.rpc("eth_sendTransaction", request(token, "transfer", devAccount(1).address, 1));
  assert.deepEqual((await fork.rpc("tatami_tokenBalances", from)).balances, [
    { token: token.address, standard: "ERC20", amount: "0x63", symbol: "Gold", decimals: 18 },
  ]);
  const { transactions, next } = await fork.rpc("tatami_addressTransactions", token.address);
  assert.deepEqual([transactions.map(({ transaction }) => transaction.hash), next], [[hash], null]);
  assert.equal(await fork.rpc("tatami_failedTransactions", "0x1"), null);
  assert.deepEqual(await fork.rpc("tatami_failedTransactions", "0x2"), []);
});

test("in a Hardhat project, custom errors read as on Hardhat's node, and the line is printed", async (t) => {
  const { dir, artifact, cli, env } = await hardhatProject();
  const nodes = await Promise.all([
    startTatami([], { cwd: dir, headers: { "user-agent": "hardhat 2.29.1" } }),
    start(process.execPath, [cli, "node", "--hostname", "127.0.0.1", "--port", "0"], {
      cwd: dir,
      env,
      listening: /server at http:\/\/(\S+)\//,
    }),
  ]);
  t.after(() => Promise.all(nodes.map((node) => node.stop())));
  const [ours, theirs] = await Promise.all(
    nodes.map(async (node) => {
      const vault = await deploy(node, artifact);
      const sent = await node.request("eth_sendTransaction", [request(vault, "withdraw", 7)]);
      return [sent.error.message, (await node.request("eth_call", [request(vault, "wide")])).error.message];
    }),
  );
  assert.match(ours[0], /reverted with custom error 'TooMuch\(7, 5\)'$/);
  assert.deepEqual(ours, theirs);
  await printed(nodes[0], new RegExp(failedWithdrawal("contracts")));
});
