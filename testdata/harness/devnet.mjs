// Starting real nodes on free ports.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { foundryPath } from "./foundry.mjs";
import { exe, root, scratch, testdata } from "./paths.mjs";
import { run, until } from "./run.mjs";

const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

let built;

/** Resolves with the binary's path: $TATAMI_BIN, or else a fresh build in bin/. */
export function tatamiPath() {
  const path = join(root, "bin", `tatami${exe}`);
  built ??=
    process.env.TATAMI_BIN ??
    run("go", ["build", "-o", path, "./cmd/tatami"], { cwd: root, timeout: 0 }).then(() => path);
  return Promise.resolve(built);
}

/** Runs a tatami command to its end, as `run` does. */
export async function tatami(args, options) {
  return run(await tatamiPath(), args, options);
}

/** Sends JSON and resolves with the JSON reply. The suites do this so often that fetch would cost them seconds. */
async function post(url, headers, value) {
  const sent = httpRequest(url, { method: "POST", headers: { "content-type": "application/json", ...headers } });
  const [reply] = await once(sent.end(JSON.stringify(value)), "response");
  return json(reply);
}

/**
 * Starts a program that prints `Listening on HOST:PORT`, or what `listening` matches, and resolves once it has.
 * The node has:
 *
 * - `url`, `wsUrl`: its addresses;
 * - `headers`: those given, which go with each request;
 * - `request(method, params)`: resolves with the whole JSON-RPC reply;
 * - `rpc(method, ...params)`: resolves with the result, or rejects with the error's message, `code` and `data`;
 * - `output()`: all that it has printed;
 * - `stop(signal)`: resolves with its exit code, or the signal that ended it.
 */
export async function start(
  program,
  args,
  { cwd = scratch(), env, headers, listening = /^Listening on (\S+)\r?\n/m } = {},
) {
  const child = spawn(program, args, { cwd, env: { ...process.env, HOME: scratch(), NO_COLOR: "1", ...env } });
  await once(child, "spawn");
  running.add(child);
  const closed = once(child, "close").then(([code, signal]) => {
    running.delete(child);
    return code ?? signal;
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  }
  const address = await until(`${program} to listen`, () => {
    if (!running.has(child)) throw new Error(`${program} ended before it listened:\n${output}`);
    return output.match(listening)?.[1];
  });
  const url = `http://${address}`;
  const request = (method, params) => post(url, headers, { jsonrpc: "2.0", id: 1, method, params });
  return {
    url,
    wsUrl: `ws://${address}`,
    headers,
    request,
    async rpc(method, ...params) {
      const { result, error } = await request(method, params);
      if (error) throw Object.assign(new Error(), error, { message: `${method}: ${error.message}` });
      return result;
    },
    output: () => output,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return closed;
    },
  };
}

/** Starts tatami with these flags. */
export async function startTatami(flags = [], options = {}) {
  return start(await tatamiPath(), ["--port", "0", ...flags], options);
}

/** Starts `tatami index` on a node, with these flags. */
export async function startIndex(node, flags = [], options = {}) {
  return start(
    await tatamiPath(),
    ["index", "--rpc-url", node.url, "--port", "0", "--poll", "50ms", ...flags],
    options,
  );
}

/** Starts anvil with these flags. */
export function startAnvil(flags = [], options = {}) {
  return start(foundryPath("anvil"), ["--port", "0", ...flags], options);
}

/** Starts Hardhat's own node, with its defaults but for the time of genesis, in seconds. */
export function startHardhat(genesisTime) {
  const cli = join(testdata, "node_modules/hardhat/internal/cli/cli.js");
  const config = join(testdata, "hardhat/node.config.cjs");
  return start(process.execPath, [cli, "--config", config, "node", "--hostname", "127.0.0.1", "--port", "0"], {
    cwd: join(testdata, "hardhat"),
    env: { GENESIS_TIME: genesisTime, HARDHAT_DISABLE_TELEMETRY_PROMPT: "true" },
    listening: /server at http:\/\/(\S+)\//,
  });
}

/** Resolves with a node that is starting, and stops it when the test `t` ends. */
export async function started(t, starting) {
  const node = await starting;
  t.after(() => node.stop());
  return node;
}

const onAnvil = process.env.DEVNET === "anvil";

/** Starts tatami, or anvil under DEVNET=anvil: for suites that must pass on both. */
export const startDevnet = onAnvil ? startAnvil : startTatami;

/** Options for a test in such a suite that anvil cannot pass, and why. It always runs against tatami. */
export const notOnAnvil = (reason) => ({ skip: onAnvil && reason });
