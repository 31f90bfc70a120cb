// Sends one script to Hardhat's node and to Tatami in Hardhat's dialect, and compares the replies field by field.
import { compare, transcript } from "../harness/comparison.mjs";
import { startHardhat, startTatami } from "../harness/devnet.mjs";
import { fees, genesisTime } from "./anvil-comparison/fixtures.mjs";
import { intended } from "./hardhat-comparison/intended.mjs";
import { script, time } from "./hardhat-comparison/script.mjs";
import { builds } from "./hardhat-comparison/silent.mjs";

/** Runs the script with nothing left to the wall clock or to the node's choice of fees, so that hashes can be compared. */
async function run(node) {
  let steady = true;
  const request = async (method, params) => {
    if (steady) {
      const { timestamp } = await node.rpc("eth_getBlockByNumber", "latest", false);
      await node.rpc("evm_setNextBlockTimestamp", Number(timestamp) + 12);
    }
    const [first] = params;
    const fill = method === "eth_sendTransaction" && !first.gasPrice;
    return node.request(method, fill ? [{ ...fees, ...first }] : params);
  };
  const both = async (ask) => {
    await script(ask);
    steady = false;
    await time(ask, node);
  };
  return transcript(node, both, request);
}

async function withSources(node) {
  for (const { input, output } of builds) await node.rpc("hardhat_addCompilationResult", "0.8.30", input, output);
  return node;
}

compare({
  peerName: "Hardhat",
  page: "hardhat.md",
  intended,
  transcripts: () =>
    Promise.all([
      startHardhat(genesisTime).then(withSources).then(run),
      startTatami(["--dialect", "hardhat", "--timestamp", String(genesisTime)]).then(run),
    ]),
});
