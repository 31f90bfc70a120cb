// The differences from anvil that are meant. Each name is a row of docs/anvil.md, which gives the reason.
//
// `path` matches "METHOD LABEL .FIELD", and `holds(anvil, tatami)` says how the two values may differ there.
import { zeroAddress, zeroHash } from "viem";
import {
  ahead,
  answeredBy,
  are,
  hashes,
  hex,
  isHash,
  listOf,
  onlyPeer as onlyAnvil,
  onlyTatami,
  says,
} from "../../harness/comparison.mjs";
import { nobody } from "./fixtures.mjs";

const message = /\.error\.message$/;
const simulated = (fields) => new RegExp(`^eth_simulateV1 .*\\.(${fields})$`);

const groups = {
  "Client version": [
    [/^web3_clientVersion |\.clientVersion$/, says(/^anvil\//, /^anvil-compatible\/tatami\//)],
    [/^anvil_metadata \.result\.client(Semver|CommitSha)$/, onlyAnvil],
  ],
  "Name of the default fork": [[/^anvil_nodeInfo .*\.hardFork$/, are("Bpo1", "Osaka")]],
  "State roots, and what follows from them": [
    [/\.(stateRoot|mixHash)$/, hashes],
    [/^eth_getBlockByNumber (pending|pooled) \.result\.hash$/, hashes],
    [/^eth_getProof .*\.accountProof\.\d+$/, () => true], // The viem suite checks a proof against its root.
  ],
  "Block size": [[/\.size$/, ahead(1)]],
  "Suggested tip": [[/^eth_maxPriorityFeePerGas after high tips /, (_anvil, tatami) => Number(tatami) === 1e9]],
  "Last base fee of a fee history": [
    [/^eth_feeHistory no percentiles \.result\.baseFeePerGas\.2$/, hex],
    [/^eth_feeHistory more than there are \.result\.baseFeePerGas\.3$/, hex],
  ],
  "Proof in an empty trie": [[/^eth_getProof absent .*\.proof\.0$/, are("0x80", undefined)]],
  "Impersonated signatures": [
    [/^eth_(sendUnsignedTransaction|sendTransaction impersonated.*) \.result$/, hashes],
    [/^eth_getTransaction\w+ impersonated.*\.(hash|transactionHash|transactionsRoot)$/, hashes],
    [/^eth_getTransactionByHash impersonated.*\.[rs]$/, (anvil, tatami) => anvil === "0x0" && BigInt(tatami) > 0n],
  ],
  "Blob data": [
    [/ blob.*\.(blobs|commitments|cellProofs)$/, onlyAnvil],
    [/^eth_getRawTransactionByHash blob /, says(/^0x03.{200000}/, /^0x03.{200,400}$/)],
    [/ blob \.result\.transactionsRoot$/, hashes],
    [/ blob \.result\.size$/, (anvil, tatami) => anvil - tatami > 131_072],
  ],
  "Settings after a revert": [
    [/^eth_coinbase reverted /, are(nobody, zeroAddress)],
    [/^anvil_nodeInfo reverted .*\.(baseFee|gasPrice)$/, hex],
  ],
  "Simulated blocks": [
    [simulated("hash|transactionsRoot|receiptsRoot|transactionHash|transactions\\.\\d"), hashes],
    [simulated("parentHash"), (anvil, tatami) => anvil === zeroHash && isHash(tatami)],
    [simulated("blockHash"), (_anvil, tatami) => isHash(tatami)],
    [simulated("number|logs\\.\\d\\.blockNumber"), ahead(1)],
    [simulated("timestamp|logs\\.\\d\\.blockTimestamp"), ahead(12)],
    [simulated("baseFeePerGas"), (_anvil, tatami) => tatami === "0x0"],
    [simulated("withdrawals(Root)?|blobGasUsed|excessBlobGas|parentBeaconBlockRoot|requestsHash"), onlyTatami],
    [simulated("totalDifficulty|size"), onlyTatami],
    [simulated("transactions\\.0\\.chainId"), are("0x1", "0x7a69")],
    [simulated("transactions\\.0\\.(nonce|blockNumber|blockTimestamp|transactionIndex)"), (anvil) => !Number(anvil)],
  ],
  "Simulated failures": [
    [simulated("calls\\.0\\.error\\.code"), (anvil, tatami) => anvil === -3200 && [3, -32015].includes(tatami)],
    [simulated("calls\\.0\\.error\\.message"), says(/^execution failed$/, /^execution reverted: nope$/)],
    [simulated("calls\\.0\\.error\\.message"), says(/^execution failed$/, /^vm execution error: out of gas$/)],
    [simulated("calls\\.0\\.error\\.data"), onlyTatami],
    [/^eth_simulateV1 no funds \.error\.code$/, are(-32003, -38014)],
    ...answeredBy(onlyAnvil, "eth_simulateV1 used nonce"),
  ],
  "Access list of a failing call": answeredBy(onlyTatami, "eth_createAccessList reason"),
  "Gas of a trace's top call": [
    [/^debug_trace.*\.result\.gas$/, (anvil, tatami) => tatami - anvil >= 21_000 && tatami - anvil < 100_000],
  ],
  "Optional members of traces": [
    [/^debug_trace.*\.codeHash$/, onlyTatami],
    [/\.structLogs\.\d+\.refund$/, are(0, undefined)],
    [/\.structLogs\.\d+\.memory$/, (anvil, tatami) => anvil?.length === 0 && tatami === undefined],
  ],
  "Steps of a `vmTrace`": [
    [/\.vmTrace\.ops\.\d+\.ex\.used$/, (anvil, tatami) => tatami < anvil],
    [/\.vmTrace\.ops\.\d+\.ex\.mem$/, (_anvil, tatami) => tatami === null],
    [/\.vmTrace\.ops\.\d+\.ex\.mem\.(off|data)$/, (anvil, tatami) => typeof anvil === typeof tatami],
    [/\.vmTrace\.ops\.\d+\.ex\.store$/, (anvil, tatami) => anvil === null && tatami.key === "0x0"],
  ],
  "Creations and self-destructs in Otterscan": [
    // These shift the entries after them, so the script also compares the calls alone.
    [
      /^ots_traceTransaction (frames created|every kind|short-lived|every failure) \.result\.\d/,
      (_anvil, tatami) => tatami !== undefined,
    ],
    [/^ots_searchTransactionsBefore heir \.result\.(txs|receipts)\.0$/, onlyTatami],
  ],
  "Otterscan's pages of a block": [
    [/^ots_getBlockTransactions \w+ page .*\.transactionCount$/, are(1, 3)],
    [/^ots_getBlockTransactions first page .*\.transactionIndex$/, are("0x0", "0x2")],
    [
      /^ots_getBlockTransactions first page .*\.0\.(nonce|[rsv]|yParity|hash|transactionHash|(cumulativeG|g)asUsed)$/,
      hex,
    ],
  ],
  "Fork id": [
    [
      /^eth_config \.result\.current\.forkId$/,
      (anvil, tatami) => anvil === "0x00000000" && /^0x[0-9a-f]{8}$/.test(tatami),
    ],
  ],
  "Methods of later anvils": answeredBy(onlyTatami, "\\w+ of later anvils"),
  "Code of a halt": [[/^eth_call (out of gas|invalid opcode) \.error\.code$/, are(-32603, -32003)]],
  "Wording of errors": [
    [message, (anvil, tatami) => tatami?.toLowerCase().includes(anvil?.toLowerCase())],
    [message, says(/^Method not found$/, /^the method \w+ does not exist/)],
    [message, says(/^BlockOutOfRangeError|^unknown block$/, /^block not found/)],
    [message, says(/^execution reverted: custom error 0xe94fe3af: /, /^execution reverted: custom error 0xe94fe3af$/)],
    [message, says(/^EVM error OutOfGas$/, /^out of gas$/)],
    [message, says(/^EVM error InvalidFEOpcode$/, /^invalid opcode/)],
    ...[
      /gas required exceeds allowance/,
      /^intrinsic gas too high/,
      /^invalid block range/,
      /is lower than previous block's timestamp/,
      /depth must not exceed current chain height/,
    ].map((words) => [message, says(words, words)]),
    [/ (bad address|no arguments) \.error\.message$/, says(/^invalid/, /argument 0/)],
    [/^anvil_loadState rubbish \.error\.message$/, says(/state/, /^the state is damaged/)],
  ],
  "Requests that only Tatami answers": answeredBy(
    onlyTatami,
    [
      "(net_peerCount|eth_mining) at genesis",
      "eth_getProof short slot",
      "eth_getBlockTransactionCountByNumber unknown",
      "eth_getLogs from the future",
      "debug_traceCall selectors",
      "ots_getBlockDetails unknown",
      "anvil_setMinGasPrice",
    ].join("|"),
  ),
  "Requests that only anvil answers": answeredBy(
    onlyAnvil,
    "eth_feeHistory unsorted|(debug_traceTransaction|trace_transaction|trace_block) unknown|eth_unsubscribe gone",
  ),
  "State dumps": [[/^anvil_dumpState /, says(/^0x1f8b/, /^0x1f8b/)]],
  "Random ids, and readings of the wall clock": [
    [/^eth_new\w*Filter \.result$|\.instanceId$/, hex],
    [/^evm_(setTime|increaseTime) \.result$/, (anvil, tatami) => Math.abs(anvil - tatami) < 600, "may agree"],
  ],
};

export const intended = listOf(groups);
