// Running a program to its end, and waiting on conditions.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** How long anything may take, in milliseconds: generous, because the machine may be loaded. */
export const deadline = 120_000;

/**
 * Runs a program and resolves with its standard output. `env` adds to this process's environment.
 * On a non-zero exit it rejects with an error that has `code`, `stdout` and `stderr`.
 */
export function run(program, args, { env, ...options } = {}) {
  const settings = { timeout: deadline, maxBuffer: 1 << 28, env: { ...process.env, ...env }, ...options };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      if (error) reject(Object.assign(error, { stdout, stderr, message: `${error.message}\n${stdout}` }));
      else resolve(stdout);
    });
    child.stdin.end();
  });
}

/** Polls `check` until it gives something truthy, and resolves with that. */
export async function until(what, check) {
  for (const end = Date.now() + deadline; Date.now() < end; await pause(10)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Waits until `read()` gives what is expected, or text that matches it. A failure shows the last value read. */
export async function settles(read, expected) {
  const isPattern = expected instanceof RegExp;
  let actual;
  for (const end = Date.now() + deadline; Date.now() < end; await pause(10)) {
    actual = await read();
    if (isPattern ? expected.test(actual) : isDeepStrictEqual(actual, expected)) return;
  }
  (isPattern ? assert.match : assert.deepEqual)(actual, expected);
}
