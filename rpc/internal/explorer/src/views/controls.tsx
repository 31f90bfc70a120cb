// The devnet's own controls: mining, the clock and snapshots, and where a fork comes from.
import type { JSX } from "preact";
import { type Hex, numberToHex } from "viem";
import { useAction } from "../data/live";
import { type Fork, type Status, status } from "../data/node";
import { rpc } from "../data/rpc";
import { useCell } from "../lib/cell";
import { useDraft } from "../lib/draft";
import { counted, dateTime, grouped } from "../lib/format";
import { readInteger } from "../lib/number";
import { Select, TextInput } from "../ui/inputs";
import { Button, Card, Facts, Form, Problem, Table, useFirst, View } from "../ui/layout";
import { BlockLink, Copyable } from "../ui/values";

function parseCount(what: string, text: string): bigint {
  const count = readInteger(text) ?? 0n;
  if (count < 1n || count >= 10n ** 15n) throw new Error(`${what}: enter a whole number above 0, of up to 15 digits`);
  return count;
}

function Mining({ node }: { node: Status }): JSX.Element {
  const [blocks, setBlocks] = useDraft("blocks to mine", "1");
  const action = useAction();
  const mode = node.interval ? String(node.interval) : node.automine ? "auto" : "manual";
  const intervals = [...new Set([1, 5, 12, node.interval ?? 1])].sort((a, b) => a - b);
  const modes: [string, string][] = [
    ["auto", "A block for each transaction"],
    ...intervals.map((seconds): [string, string] => [String(seconds), `A block every ${seconds} s`]),
    ["manual", "Only when asked"],
  ];
  const setMode = async (next: string): Promise<void> => {
    // In Hardhat's dialect the evm_ form takes milliseconds, and neither setting changes the other.
    await rpc("anvil_setIntervalMining", Number(next) || 0);
    await rpc("anvil_setAutomine", next === "auto");
  };
  const mine = async (): Promise<unknown> => rpc("anvil_mine", numberToHex(parseCount("Blocks", blocks)));
  return (
    <Card title="Mining">
      <Facts
        of={{
          Head: <BlockLink number={node.head.number} />,
          Pool: counted(node.pooled, "transaction"),
          Mode: (
            <Select
              label="Mining mode"
              value={mode}
              options={modes}
              onChange={(next) => action.queue(() => setMode(next))}
            />
          ),
        }}
      />
      <Form class="pad composer" label="Mine" onSubmit={() => action.run(mine)}>
        <div class="line">
          <TextInput label="Blocks" hint="Blocks" value={blocks} onChange={setBlocks} />
          <span class="muted">{blocks === "1" ? "block" : "blocks"}</span>
          <Button primary busy={action.busy}>
            Mine
          </Button>
        </div>
        <Problem>{action.error}</Problem>
      </Form>
    </Card>
  );
}

const units: [string, string][] = [
  ["1", "seconds"],
  ["60", "minutes"],
  ["3600", "hours"],
  ["86400", "days"],
];

function Clock({ node }: { node: Status }): JSX.Element {
  const [amount, setAmount] = useDraft("time to move", "1");
  const [unit, setUnit] = useDraft("unit of time", "3600");
  const action = useAction();
  const advance = async (): Promise<void> => {
    await rpc("evm_increaseTime", numberToHex(parseCount("Amount", amount) * BigInt(unit)));
    await rpc("evm_mine");
  };
  return (
    <Card title="Time">
      <Facts of={{ "Last block": dateTime(node.head.timestamp), "Next block": dateTime(node.nextTime) }} />
      <Form class="pad composer" label="Move time" onSubmit={() => action.run(advance)}>
        <p class="muted">This also mines a block, so that contracts see the new time.</p>
        <div class="line">
          <TextInput label="Amount" value={amount} onChange={setAmount} />
          <Select label="Unit" value={unit} onChange={setUnit} options={units} />
          <Button primary busy={action.busy}>
            Move ahead
          </Button>
        </div>
        <Problem>{action.error}</Problem>
      </Form>
    </Card>
  );
}

function Snapshots({ node }: { node: Status }): JSX.Element {
  const action = useAction();
  const [shown, more] = useFirst(node.snapshots, 10);
  const revert = async (id: Hex): Promise<void> => {
    if (!(await rpc<boolean>("evm_revert", id))) throw new Error(`Snapshot ${Number(id)} has been used up.`);
  };
  return (
    <Card title="Snapshots" note={grouped(node.snapshots.length)}>
      <div class="pad">
        <div class="spread">
          <p class="muted">
            A snapshot keeps the chain, its clock and its pool. Reverting uses it up, with all later ones.
          </p>
          <Button primary busy={action.busy} onClick={() => action.run(() => rpc("evm_snapshot"))}>
            Take a snapshot
          </Button>
        </div>
        <Problem>{action.error}</Problem>
      </div>
      {shown.length > 0 && (
        <Table label="Snapshots" head={["Snapshot", "At block", "Blocks since", "Action"]}>
          {shown.map(({ id, block }) => (
            <tr key={id}>
              <td class="mono">{Number(id)}</td>
              <td>
                <BlockLink number={block} />
              </td>
              <td class="mono">{grouped(Math.max(Number(node.head.number) - block, 0))}</td>
              <td>
                <Button
                  label={`Revert to snapshot ${Number(id)}`}
                  busy={action.busy}
                  onClick={() => action.run(() => revert(id))}
                >
                  Revert
                </Button>
              </td>
            </tr>
          ))}
        </Table>
      )}
      {more}
    </Card>
  );
}

function Origin({ fork, head }: { fork: Fork; head: Hex }): JSX.Element {
  return (
    <Card title="Fork" note={`${counted(Math.max(Number(head) - fork.block, 0), "block")} mined here`}>
      <Facts
        of={{
          Provider: fork.host || "None: the fork reads its cache",
          "Remote chain": fork.chainId,
          Pin: <BlockLink number={fork.block} />,
          "Its hash": <Copyable text={fork.hash} />,
        }}
      />
      <p class="pad composer muted">
        Blocks up to the pin, and what was last written in them, are tagged remote. Nothing that you do here reaches the
        remote chain.
      </p>
    </Card>
  );
}

export function ControlsView(): JSX.Element {
  const node = useCell(status) as Status;
  return (
    <View title="Controls" about="These act on the node, so every client sees them.">
      {node.fork && <Origin fork={node.fork} head={node.head.number} />}
      <div class="tiles wide">
        <Mining node={node} />
        <Clock node={node} />
      </div>
      <Snapshots node={node} />
    </View>
  );
}
