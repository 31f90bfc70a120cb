// Sends one script to anvil and to Tatami, and compares the replies field by field.
import { compare, transcript } from "../harness/comparison.mjs";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { receiptOf } from "../harness/queries.mjs";
import { until } from "../harness/run.mjs";
import { genesisTime } from "./anvil-comparison/fixtures.mjs";
import { intended } from "./anvil-comparison/intended.mjs";
import { script } from "./anvil-comparison/script.mjs";

async function run(start) {
  const node = await start(["--steps-tracing", "--timestamp", String(genesisTime)]);
  return transcript(node, script, async (method, params) => {
    const reply = await node.request(method, params);
    const isSend = /^eth_send/.test(method) && reply.result && (await node.rpc("anvil_getAutomine"));
    if (isSend) await receiptOf(node, reply.result.transactionHash ?? reply.result);
    // anvil adds a block to its fee history in the background, and suggests tips from that.
    if (isSend || method === "evm_mine") {
      await until(
        "the fee history",
        async () => (await node.rpc("eth_feeHistory", "0x1", "latest", [])).gasUsedRatio?.length,
      );
    }
    return reply;
  });
}

compare({
  peerName: "anvil",
  page: "anvil.md",
  intended,
  transcripts: () => Promise.all([startAnvil, startTatami].map(run)),
});
