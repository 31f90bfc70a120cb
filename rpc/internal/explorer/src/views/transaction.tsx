// A transaction: its decoded call, the fields that it changed, its events and its call tree.
import type { JSX } from "preact";
import { isHash } from "viem";
import { tryDecode } from "../data/abi";
import { decodeCall, decodeCreation, decodeLog } from "../data/decode";
import { useSources } from "../data/failures";
import { pagingOf } from "../data/graphql";
import { type Live, useLive } from "../data/live";
import { onDevnet } from "../data/node";
import { readChanges } from "../data/records";
import type { Frame, Log, Receipt, Transaction } from "../data/rpc";
import { readSent, trace } from "../data/send";
import { sameAddress, type World } from "../data/world";
import { ether, grouped, shortHex, visible } from "../lib/format";
import { href } from "../lib/router";
import { CallTree } from "../ui/calltree";
import { ChangeTable } from "../ui/changes";
import { Failure, hasNames, Stack } from "../ui/failure";
import { Card, CursorPager, Empty, Facts, Loaded, Table, useFirst, View } from "../ui/layout";
import { Sender } from "../ui/sender";
import { Address, BlockLink, Copyable, FieldList, Fields, Signature, Text } from "../ui/values";
import type { ChainViewProps } from "./props";

function Events({ logs }: { logs: Log[] }): JSX.Element {
  const [shown, more] = useFirst(logs);
  if (logs.length === 0) return <p class="empty">It emitted no event.</p>;
  return (
    <>
      <Table class="flowing" label="Events" head={["Source", "Event"]}>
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

/** A failed deployment's receipt has an address too, at which there is nothing. */
function Created({ receipt: { status, contractAddress } }: { receipt: Receipt }): JSX.Element {
  if (status === "0x1" && contractAddress) return <Address of={contractAddress} />;
  return <span class="failed">Nothing: the deployment failed</span>;
}

function Summary({
  transaction,
  receipt,
  frame,
  cause,
}: {
  transaction: Transaction;
  receipt?: Receipt;
  frame?: Frame;
  cause?: string;
}): JSX.Element {
  const { from, to, input, value, nonce, gas } = transaction;
  const [call, created] = [decodeCall(to, input), decodeCreation(to, input)];
  const fields = (created ?? call)?.fields ?? [];
  const what = created ? `new ${created.name}` : call?.item.signature;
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
            Reason: frame?.error && <Failure frame={frame} cause={cause} />,
            Block: receipt && <BlockLink number={receipt.blockNumber} />,
            From: <Sender of={from} />,
            To: to ? <Address of={to} /> : undefined,
            Creates: !to && receipt && <Created receipt={receipt} />,
            Value: ether(value),
            Gas: receipt ? `${grouped(receipt.gasUsed)} of ${grouped(gas)}` : `Up to ${grouped(gas)}`,
            Fee: receipt && ether(BigInt(receipt.gasUsed) * BigInt(receipt.effectiveGasPrice)),
            Nonce: grouped(nonce),
          }}
        />
      </Card>
      <Card title="Call" note={what && <span class="mono long">{visible(what)}</span>}>
        {fields.length > 0 && <FieldList of={fields} />}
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
}: ChainViewProps & { transaction: Transaction; receipt: Receipt }): JSX.Element {
  const traced: Live<Frame> = useLive(() => trace(receipt, false), [receipt.blockHash]);
  const { stack, places } = useSources(receipt.transactionHash, traced.data);
  return (
    <>
      <Summary transaction={transaction} receipt={receipt} frame={traced.data} cause={stack[0]?.cause} />
      {hasNames(stack) && (
        <Card title="Stack trace" note="Innermost first">
          <Stack of={stack} />
        </Card>
      )}
      {receipt.status === "0x1" && (
        <>
          {world && <Changes world={world} receipt={receipt} query={query} />}
          <Card title="Events" note={grouped(receipt.logs.length)}>
            <Events logs={receipt.logs} />
          </Card>
        </>
      )}
      {onDevnet() && (
        <Card title="Call tree">
          <Loaded live={traced}>{(frame) => <CallTree frame={frame} places={places} />}</Loaded>
        </Card>
      )}
    </>
  );
}

export function TransactionView(props: ChainViewProps): JSX.Element {
  const { id } = props;
  const live = useLive(async () => (isHash(id) ? readSent(id) : { transaction: null, receipt: null }), []);
  return (
    <View
      title={`Transaction ${shortHex(id)}`}
      kind={<a href={href("blocks")}>Chain</a>}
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
