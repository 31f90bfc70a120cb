// The binary under another program's name.
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { tatamiPath } from "./devnet.mjs";
import { exe, scratch } from "./paths.mjs";

/** Resolves with the path of a link named anvil to the binary, alone in its folder. */
export async function anvilLink() {
  const link = join(scratch(), `anvil${exe}`);
  symlinkSync(resolve(await tatamiPath()), link);
  return link;
}
