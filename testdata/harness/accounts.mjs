// The default dev accounts, derived here so that the node's own derivation is put to the test.
import { toHex } from "viem";
import { mnemonicToAccount, privateKeyToAccount } from "viem/accounts";

const mnemonic = "test test test test test test test test test test test junk";
const parent = mnemonicToAccount(mnemonic, { path: "m/44'/60'/0'/0" }).getHdKey();

/** Dev account `index` as a viem account, with its `privateKey` for other clients. */
export function devAccount(index) {
  const privateKey = toHex(parent.deriveChild(index).privateKey);
  return { ...privateKeyToAccount(privateKey), privateKey };
}
