// A blob transaction, and what it does to blocks and fees.
import { signBlobTransaction } from "../../harness/blob.mjs";
import { dave, inspect, nobody } from "./fixtures.mjs";

export async function blobs(ask) {
  const signed = await signBlobTransaction(dave, { to: nobody, nonce: 0, gas: 21_000n });
  const hash = await ask("blob", "eth_sendRawTransaction", signed);
  await inspect(ask, "blob", hash);
  const { blobVersionedHashes } = await ask("blob again", "eth_getTransactionByHash", hash);
  await ask("", "anvil_getBlobByHash", blobVersionedHashes[0]);
  await ask("", "anvil_getBlobsByTransactionHash", hash);
  await ask("after a blob", "eth_blobBaseFee");
  await ask("after a blob", "eth_feeHistory", "0x1", "latest", [50]);
}
