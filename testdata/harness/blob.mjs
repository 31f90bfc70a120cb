// Blob transactions with no KZG library, whose set-up takes cast nine seconds.
import { commitmentToVersionedHash, concat, fromRlp, pad, parseGwei, slice, toRlp } from "viem";

// A blob of ones is the polynomial 1. Its commitment is the generator of G1, and each proof is the point at infinity.
const blob = concat(Array(4096).fill(pad("0x01")));
const commitment = "0x97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb";
const cellProofs = Array(128).fill(pad("0xc0", { dir: "right", size: 48 }));

/** Resolves with a raw transaction that carries one blob, in the form of EIP-7594. */
export async function signBlobTransaction(account, fields) {
  const signed = await account.signTransaction({
    type: "eip4844",
    chainId: 31337,
    maxFeePerGas: parseGwei("3"),
    maxPriorityFeePerGas: parseGwei("1"),
    maxFeePerBlobGas: parseGwei("1"),
    blobVersionedHashes: [commitmentToVersionedHash({ commitment })],
    ...fields,
  });
  return concat(["0x03", toRlp([fromRlp(slice(signed, 1)), "0x01", [blob], [commitment], cellProofs])]);
}
