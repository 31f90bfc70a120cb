// The differences from Hardhat's node that are meant. Each name is a row of docs/hardhat.md, which gives the reason.
//
// `path` matches "METHOD LABEL .FIELD", and `holds(hardhat, tatami)` says how the two values may differ there.
import { zeroAddress, zeroHash } from "viem";
import {
  ahead,
  answeredBy,
  are,
  hashes,
  hex,
  isHash,
  listOf,
  onlyPeer as onlyHardhat,
  onlyTatami,
  says,
} from "../../harness/comparison.mjs";

const message = (steps) => new RegExp(`^(${steps}) \\.error(\\.data)?\\.message$`);
const future = "eth_get(Balance|TransactionCount|StorageAt) future";
const mistakes = `${future}|eth_feeHistory unsorted|eth_getLogs unknown block|eth_getBalance no arguments|no_suchMethod at genesis`;

const groups = {
  "Client version": [[/^web3_clientVersion |\.clientVersion$/, says(/edr\//, /^HardhatNetwork\/compatible\/tatami\//)]],
  Genesis: [
    [/^eth_getBlockByNumber genesis \.result\.extraData$/, are("0x1234", "0x")],
    [/^eth_getBlockByNumber genesis \.result\.miner$/, says(new RegExp(zeroAddress), /^0x(c014ba5e){5}$/)],
    [/^eth_getBlockByNumber genesis \.result\.transactionsRoot$/, hashes],
    [/^eth_getCode CREATE2 deployer /, says(/^0x$/, /^0x7f/)],
    [/^eth_gasPrice at genesis /, ahead(125_000_000)],
  ],
  "State roots, and what follows from them": [
    [/\.(stateRoot|mixHash)$/, hashes],
    [/\.parentBeaconBlockRoot$/, (hardhat, tatami) => isHash(hardhat) && tatami === zeroHash],
    [/^eth_getBlockByNumber (pending|pooled) \.result\.hash$/, hashes],
    [/^eth_getProof .*\.accountProof\.\d+$/, () => true], // The viem suite checks a proof against its root.
  ],
  "Block size": [[/\.size$/, (hardhat, tatami) => Math.abs(hardhat - tatami) < 16]],
  "Proof in an empty trie": [[/^eth_getProof absent .*\.proof\.0$/, are("0x80", undefined)]],
  "Further members": [
    [/\.(blockTimestamp|yParity|blobGasPrice|chainId)$/, onlyTatami],
    [/^eth_feeHistory .*\.(baseFeePerBlobGas|blobGasUsedRatio|reward)$/, onlyTatami],
    [/^eth_getBlockByNumber (pending|pooled) \.result\.(number|nonce|mixHash)$/, says(/^null$/, /^0x/)],
    [/^eth_getTransactionReceipt failed \.result\.contractAddress$/, says(/^null$/, /^0x/)],
  ],
  Estimates: [[/^eth_estimateGas .*\.result$/, (hardhat, tatami) => hardhat - tatami > 0 && hardhat - tatami < 100]],
  "Impersonated signatures": [[/^eth_\w+ impersonated \.result(\.transactionHash)?$/, hashes]],
  Filters: [
    [/^eth_getFilterChanges logs \.result\.0$/, onlyTatami],
    [/^eth_getFilterChanges blocks \.result\.0$/, (hardhat, tatami) => tatami.slice(14) - hardhat.slice(14) === 1],
    [/^eth_getFilterChanges blocks \.result\.1$/, onlyHardhat],
    ...answeredBy(onlyHardhat, "eth_getFilterChanges gone|eth_unsubscribe gone"),
  ],
  "Errors about a mistaken request": [
    [new RegExp(`^(${mistakes}) \\.error\\.data$`), onlyHardhat],
    [new RegExp(`^(${future}|eth_feeHistory unsorted) \\.error\\.code$`), are(-32000, -32602)],
    [/^eth_(getLogs unknown block|sendRawTransaction wrong chain) \.error\.code$/, are(-32602, -32000)],
    [/^no_suchMethod at genesis \.error\.code$/, are(-32004, -32601)],
    [message(future), says(/^Received invalid block tag/, /^block not found/)],
    [message("eth_getLogs unknown block"), says(/cannot be found/, /^block not found/)],
    [message("eth_feeHistory unsorted"), says(/percentiles/, /percentiles/)],
    [message("eth_getBalance no arguments"), says(/^invalid length 0/, /argument 0/)],
    [message("no_suchMethod at genesis"), says(/is not supported$/, /does not exist/)],
    [message("eth_sendRawTransaction wrong chain"), says(/chain ?id/i, /chain id/)],
    [
      message("eth_sendRawTransaction cheap replacement"),
      says(/^Replacement transaction underpriced/, /^replacement transaction underpriced/),
    ],
    [message("evm_setNextBlockTimestamp the parent's"), (hardhat, tatami) => hardhat.startsWith(`${tatami}. Enable`)],
  ],
  "The cause of a revert with no data": [
    [message("eth_\\w+ bare revert"), says(/without a reason string$/, /function selector was not recognized/)],
    [
      message(".*, through IR"),
      says(/couldn't infer the reason\.$|without a reason string$/, /^Error: Transaction reverted/),
    ],
  ],
  "A call that runs out of gas": [[/^eth_(call|estimateGas) .*\.error\.data\.txHash$/, are(null, undefined)]],
  "Requests that only Tatami answers": answeredBy(
    onlyTatami,
    [
      "txpool_status at genesis",
      "eth_getProof short slot",
      "eth_call block override",
      "hardhat_setNonce downwards",
      "eth_sendTransaction over the cap of EIP-7825",
    ].join("|"),
  ),
  "`eth_mining`": [[/^eth_mining /, are(false, true)]],
  "Ids, and readings of the wall clock": [
    [/^(eth_new\w*Filter|evm_snapshot.*) \.result$|\.instanceId$/, hex],
    [/^evm_increaseTime \.result$/, says(/^\d+$/, /^\d+$/), "may agree"],
  ],
};

export const intended = listOf(groups);
