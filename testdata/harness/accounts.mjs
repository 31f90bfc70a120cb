// The default dev accounts, derived here so that the node's own derivation is put to the test.
import { toHex } from "viem";
import { mnemonicToAccount } from "viem/accounts";

export const mnemonic = "test test test test test test test test test test test junk";

/** Dev account `index` as a viem account, with its `privateKey` for other clients. */
export function devAccount(index) {
  const account = mnemonicToAccount(mnemonic, { addressIndex: index });
  return { ...account, privateKey: toHex(account.getHdKey().privateKey) };
}
