// A blob transaction, and what it does to blocks and fees.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cast } from "../../harness/foundry.mjs";
import { scratch } from "../../harness/paths.mjs";
import { dave, inspect, nobody } from "./fixtures.mjs";

let signed;

/** cast makes the commitments and proofs, which takes seconds: so both nodes get one copy. */
function sign() {
  const path = join(scratch(), "blob");
  writeFileSync(path, "tatami");
  const fields = "--chain 31337 --nonce 0 --gas-limit 21000 --gas-price 3gwei --priority-gas-price 1gwei";
  return cast([
    "mktx",
    nobody,
    "--blob",
    "--path",
    path,
    "--blob-gas-price",
    "1gwei",
    "--private-key",
    dave.privateKey,
    ...fields.split(" "),
  ]);
}

export async function blobs(ask) {
  signed ??= sign();
  const hash = await ask("blob", "eth_sendRawTransaction", await signed);
  await inspect(ask, "blob", hash);
  const { blobVersionedHashes } = await ask("blob again", "eth_getTransactionByHash", hash);
  await ask("", "anvil_getBlobByHash", blobVersionedHashes[0]);
  await ask("", "anvil_getBlobsByTransactionHash", hash);
  await ask("after a blob", "eth_blobBaseFee");
  await ask("after a blob", "eth_feeHistory", "0x1", "latest", [50]);
}
