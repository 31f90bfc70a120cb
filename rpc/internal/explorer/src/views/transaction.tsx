// A transaction: its decoded call, the fields that it changed, its events and its call tree.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isHash } from "viem";
import { tryDecode } from "../data/abi";
import { decodeCall, decodeLog } from "../data/decode";
import { pagingOf } from "../data/graphql";
import { type Live, useLive } from "../data/live";
import { onDevnet } from "../data/node";
import { readChanges } from "../data/records";
import type { Frame, Log, Receipt, Transaction } from "../data/rpc";
import { readSent, trace } from "../data/send";
import { sameAddress, type World } from "../data/world";
import { ether, grouped, shortHex, visible } from "../lib/format";
import { href } from "../lib/router";
import { Failure } from "../ui/call";
import { ChangeTable } from "../ui/changes";
import { Card, CursorPager, Empty, Facts, Loaded, Table, useFirst, View } from "../ui/layout";
import { Sender } from "../ui/sender";
import { Address, BlockLink, CallLine, Copyable, FieldList, Fields, Signature, Text } from "../ui/values";
import type { ViewProps } from "./props";

/** Deeper calls start folded, so a tree of any size draws quickly. */
const openDepth = 2;

function FrameView({ frame, depth }: { frame: Frame; depth: number }): JSX.Element {
  // A Base hands its calldata on to its class. That step says nothing, so the class's calls stand in for it.
  const [only, ...others] = frame.calls ?? [];
  const proxied = only?.type === "DELEGATECALL" && only.input === frame.input && others.length === 0;
  const calls = (proxied ? only.calls : frame.calls) ?? [];
  const [open, setOpen] = useState(depth < openDepth || !!frame.error);
  const [shown, more] = useFirst(calls, 20);
  const creates = frame.type.startsWith("CREATE");
  const call = creates ? undefined : decodeCall(frame.to, frame.input);
  const returned = call && !frame.error && tryDecode(call.item.outputs, frame.output ?? "0x");
  return (
    <li>
      <div class="spread">
        <span>
          <span class="tag">{frame.type.toLowerCase()}</span>{" "}
          {creates ? frame.to && <Address of={frame.to} /> : <CallLine to={frame.to} input={frame.input} />}
          {Number(frame.value ?? 0) > 0 && ` with ${ether(frame.value ?? "0")}`}
          {returned && returned.length > 0 && (
            <span>
              <span class="muted"> returns </span>
              <Fields of={returned} brief />
            </span>
          )}
          {frame.error && (
            <span class="failed">
              {" "}
              failed: <Failure frame={frame} />
            </span>
          )}
          {calls.length > 0 && (
            <button type="button" class="more" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Fold" : `Unfold ${grouped(calls.length)}`}
            </button>
          )}
        </span>
        <span class="stamp">{grouped(frame.gasUsed)} gas</span>
      </div>
      {open && calls.length > 0 && (
        <ul>
          {shown.map((inner, i) => (
            <FrameView key={i} frame={inner} depth={depth + 1} />
          ))}
          {more && <li>{more}</li>}
        </ul>
      )}
    </li>
  );
}

function Events({ logs }: { logs: Log[] }): JSX.Element {
  const [shown, more] = useFirst(logs);
  if (logs.length === 0) return <p class="empty">It emitted no event.</p>;
  return (
    <>
      <Table label="Events" head={["Source", "Event"]}>
        {shown.map((log) => {
          const { source, decoded } = decodeLog(log);
          return (
            <tr key={log.logIndex}>
              <td>
                <Address of={source} />
              </td>
              <td class="long">
                {decoded ? (
                  <Signature of={decoded} full />
                ) : (
                  [...log.topics, log.data].map((word, i) => (
                    <p key={i} class="mono">
                      <span class="muted">{i < log.topics.length ? `topic ${i}` : "data"} </span>
                      <Text of={word} />
                    </p>
                  ))
                )}
              </td>
            </tr>
          );
        })}
      </Table>
      {more}
    </>
  );
}

function Changes({ world, receipt, query }: { world: World; receipt: Receipt; query: URLSearchParams }): JSX.Element {
  const transaction = receipt.transactionHash;
  const live = useLive(() => readChanges(world.address, { transaction }, pagingOf(query, 25)), [world, query]);
  const other = world.all.find(
    ({ address }) =>
      !sameAddress(address, world.address) && receipt.logs.some((log) => sameAddress(log.address, address)),
  );
  const note = other && (
    <a href={`?world=${other.address}${href("tx", transaction)}`}>See it in the world {other.name}</a>
  );
  return (
    <Card title="Changed fields" note={note}>
      <Loaded live={live} what="Changed fields">
        {(page) =>
          page.total === 0 ? (
            <p class="empty">It changed no record in this world.</p>
          ) : (
            <>
              <ChangeTable world={world} changes={page.nodes} />
              {page.total > page.nodes.length && <CursorPager page={page} noun="change" />}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function Summary({
  transaction,
  receipt,
  frame,
}: {
  transaction: Transaction;
  receipt?: Receipt;
  frame?: Frame;
}): JSX.Element {
  const { from, to, input, value, nonce, gas } = transaction;
  const call = decodeCall(to, input);
  const returned = call && frame && !frame.error && tryDecode(call.item.outputs, frame.output ?? "0x");
  const [tone, verdict] = !receipt
    ? ["warn", "In the pool"]
    : receipt.status === "0x1"
      ? ["good", "Succeeded"]
      : ["bad", "Failed"];
  return (
    <div class="tiles wide">
      <Card title="Summary" note={<span class={`tag ${tone}`}>{verdict}</span>}>
        <Facts
          of={{
            Reason: frame?.error && <Failure frame={frame} />,
            Block: receipt && <BlockLink number={receipt.blockNumber} />,
            From: <Sender of={from} />,
            To: to ? <Address of={to} /> : undefined,
            Creates: receipt?.contractAddress ? <Address of={receipt.contractAddress} /> : undefined,
            Value: ether(value),
            Gas: receipt ? `${grouped(receipt.gasUsed)} of ${grouped(gas)}` : `Up to ${grouped(gas)}`,
            Fee: receipt && ether(BigInt(receipt.gasUsed) * BigInt(receipt.effectiveGasPrice)),
            Nonce: grouped(nonce),
          }}
        />
      </Card>
      <Card title="Call" note={call && <span class="mono">{visible(call.item.signature)}</span>}>
        {call && call.fields.length > 0 && <FieldList of={call.fields} />}
        <Facts
          of={{
            Returned: !!returned && returned.length > 0 && <Fields of={returned} />,
            Data: <Copyable text={input} />,
          }}
        />
      </Card>
    </div>
  );
}

function Mined({
  world,
  query,
  transaction,
  receipt,
}: ViewProps & { transaction: Transaction; receipt: Receipt }): JSX.Element {
  const traced: Live<Frame> = useLive(() => trace(receipt, false), [receipt.blockHash]);
  return (
    <>
      <Summary transaction={transaction} receipt={receipt} frame={traced.data} />
      <Changes world={world} receipt={receipt} query={query} />
      <Card title="Events" note={grouped(receipt.logs.length)}>
        <Events logs={receipt.logs} />
      </Card>
      {onDevnet() && (
        <Card title="Call tree">
          <Loaded live={traced}>
            {(frame) => (
              <ul class="tree">
                <FrameView frame={frame} depth={0} />
              </ul>
            )}
          </Loaded>
        </Card>
      )}
    </>
  );
}

export function TransactionView(props: ViewProps): JSX.Element {
  const { id } = props;
  const live = useLive(async () => (isHash(id) ? readSent(id) : { transaction: null, receipt: null }), []);
  return (
    <View
      title={`Transaction ${shortHex(id)}`}
      kind={<a href={href("transactions")}>Chain</a>}
      about={<Copyable text={id} />}
    >
      <Loaded live={live}>
        {({ transaction, receipt }) => {
          if (!transaction) {
            return (
              <Empty title="This chain has no such transaction">
                It was never sent here, or a revert has removed it.
              </Empty>
            );
          }
          return receipt ? (
            <Mined {...props} transaction={transaction} receipt={receipt} />
          ) : (
            <Summary transaction={transaction} />
          );
        }}
      </Loaded>
    </View>
  );
}
