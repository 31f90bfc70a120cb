// Hardhat's defaults, but for the folders that its node makes, which go to the benchmark's scratch folder.
import { tmpdir } from "node:os";
import { join } from "node:path";

export default { paths: { artifacts: join(tmpdir(), "artifacts"), cache: join(tmpdir(), "cache") } };
