// The explorer's reader of typed numbers, on seeded input. It needs no browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { formatUnits } from "viem";
import { root } from "../harness/paths.mjs";
import { seeded } from "../harness/random.mjs";

const source = readFileSync(join(root, "rpc/internal/explorer/src/lib/number.ts"), "utf8");
const { code } = transformSync(source, { loader: "ts" });
const { readInteger } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

const below = seeded(7566);
const textOf = (pieces, most) => Array.from({ length: 1 + below(most) }, () => pieces[below(pieces.length)]).join("");

test("every spelling of a number gives that number, and a fraction of it none", () => {
  for (let i = 0; i < 2000; i++) {
    const size = BigInt(textOf("0001234789", 60));
    const [sign, value] = below(2) ? ["-", -size] : ["", size];
    const places = below(40);
    for (const text of [
      `0x${size.toString(16).toUpperCase()}`,
      size.toLocaleString("en").replaceAll(",", "_"),
      `${formatUnits(size, places)}e${places}`,
      `${size}${"0".repeat(places)}E-${places}`,
      `${formatUnits(size, 9)} gwei`,
      `${formatUnits(size, 18)}ether`,
    ]) {
      assert.equal(readInteger(` ${sign}${text} `), value, text);
    }
    assert.equal(readInteger(formatUnits(value, 18), "ether"), value);
    assert.equal(readInteger(`${value}.5`), undefined);
  }
});

test("any other text gives a number or nothing, and never throws", () => {
  const pieces = [..."019aef_.+- ", "0x", "e9", "wei", "eth", "constructor"];
  for (let i = 0; i < 20_000; i++) {
    const text = textOf(pieces, 6);
    const value = readInteger(text);
    assert.ok(value === undefined || (typeof value === "bigint" && /\d/.test(text)), text);
  }
  assert.equal(readInteger("9".repeat(257)), undefined);
});
