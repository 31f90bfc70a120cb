// Reading the manual, for the tests that keep it true.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.mjs";

/** Returns the cells of each row of the first table in docs/PAGE, or of the first one after `heading`. */
export function docsTable(page, heading = "") {
  const text = readFileSync(join(root, "docs", page), "utf8");
  const start = text.indexOf(heading);
  if (start < 0) throw new Error(`docs/${page} has no heading ${heading}`);
  const [table] = text.slice(start).match(/(^\|.*\|\r?\n)+/m);
  const rows = table.trim().split("\n").slice(2);
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

/** Returns the text of each block of a language in docs/PAGE. */
export function docsBlocks(page, language) {
  const text = readFileSync(join(root, "docs", page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\r?\n([^]*?)^\`\`\``, "gm"))].map(([, block]) => block);
}
