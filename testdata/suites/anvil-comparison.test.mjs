// Sends one script to anvil and to Tatami, and compares the replies field by field.
import { compare, transcript } from "../harness/comparison.mjs";
import { startAnvil, startTatami } from "../harness/devnet.mjs";
import { until } from "../harness/run.mjs";
import { genesisTime } from "./anvil-comparison/fixtures.mjs";
import { intended } from "./anvil-comparison/intended.mjs";
import { script } from "./anvil-comparison/script.mjs";

async function run(start) {
  const node = await start(["--steps-tracing", "--timestamp", String(genesisTime)]);
  return transcript(node, script, async (method, params) => {
    const reply = await node.request(method, params);
    // anvil answers a send before it has mined it.
    if (/^eth_send(Raw|Unsigned)?Transaction$/.test(method) && reply.result && (await node.rpc("anvil_getAutomine"))) {
      await until(`the receipt of ${reply.result}`, () => node.rpc("eth_getTransactionReceipt", reply.result));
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
