// npm's solc takes seconds to load and more to compile, so its answers are kept on disk.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";

setFlagsFromString("--wasm-tiering-budget=1000000000"); // as in cmd/internal/solc

const require = createRequire(import.meta.url);
const release = require("solc/package.json").version;
const folder = fileURLToPath(new URL(`../node_modules/.cache/solc-${release}/`, import.meta.url));

function cached(key, compute, isCurrent = () => true) {
  const file = folder + hash("sha256", key);
  if (existsSync(file)) {
    const entry = JSON.parse(readFileSync(file, "utf8"));
    if (isCurrent(entry)) return entry;
  }
  const entry = compute();
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(entry));
  renameSync(`${file}.${process.pid}`, file);
  return entry;
}

/** The compiler's long version, such as 0.8.30+commit.73712a01.Emscripten.clang. */
export function solcVersion() {
  return cached("version", () => require("solc").version());
}

/**
 * Answers solc's standard JSON input, text to text. `read(path)` gives the text of an import, or throws.
 * A kept answer is used only while every import still reads the same.
 */
export function compileStandardJson(input, read) {
  const load = (path) => {
    try {
      return { contents: read(path) };
    } catch (error) {
      return { error: error.message };
    }
  };
  const compile = () => {
    const imports = {};
    const output = require("solc").compile(input, { import: (path) => (imports[path] = load(path)) });
    return { imports, output };
  };
  const isCurrent = ({ imports }) =>
    Object.entries(imports).every(([path, was]) => load(path).contents === was.contents);
  return cached(input, compile, isCurrent).output;
}
