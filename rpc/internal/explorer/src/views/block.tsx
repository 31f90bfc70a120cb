import type { JSX } from "preact";
import { formatGwei, type Hex, isHash, numberToHex } from "viem";
import { readFailed } from "../data/failures";
import { useLive } from "../data/live";
import { status } from "../data/node";
import { type Block, rpc, type Transaction } from "../data/rpc";
import { dateTime, ether, grouped, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { FailedTag } from "../ui/failure";
import { Card, Empty, Facts, Loaded, Pager, Problem, Table, useFirst, View } from "../ui/layout";
import { Sender } from "../ui/sender";
import { CallLine, Copyable, Remote, TxLink } from "../ui/values";
import type { ChainViewProps } from "./props";

/** `block` is the hash of theirs. Those in the pool have none. */
export function TransactionTable({ transactions, block }: { transactions: Transaction[]; block?: Hex }): JSX.Element {
  const [shown, more] = useFirst(transactions);
  const hashes = shown.map(({ hash }) => hash);
  const failed = useLive<Hex[]>(async () => (block ? readFailed(block, hashes) : []), [block, hashes.length]);
  return (
    <>
      <Table class="flowing" label="Transactions" head={["Transaction", "From", "Call", "Value"]}>
        {shown.map(({ hash, from, to, input, value }) => (
          <tr key={hash}>
            <td>
              <TxLink hash={hash} /> {failed.data?.includes(hash) && <FailedTag />}
            </td>
            <td>
              <Sender of={from} />
            </td>
            <td class="path whole">
              <CallLine to={to} input={input} />
            </td>
            <td class="stamp">{ether(value)}</td>
          </tr>
        ))}
      </Table>
      {more}
      <Problem>{failed.error}</Problem>
    </>
  );
}

/** A block by its number or its hash. */
export async function readBlock(id: string): Promise<Block | null> {
  if (isHash(id)) return rpc("eth_getBlockByHash", id, true);
  return /^\d{1,15}$/.test(id) ? rpc("eth_getBlockByNumber", numberToHex(Number(id)), true) : null;
}

export function BlockView({ id }: ChainViewProps): JSX.Element {
  const live = useLive(() => readBlock(id), []);
  const number = live.data ? Number(live.data.number) : undefined;
  const links = number !== undefined && {
    Previous: number > 0 && href("block", number - 1),
    Next: number < Number(status.value?.head.number) && href("block", number + 1),
  };
  return (
    <View
      title={`Block ${number === undefined ? shortHex(id) : grouped(number)}`}
      kind={
        <>
          <a href={href("blocks")}>Chain</a>
          <Remote block={number} />
        </>
      }
      actions={links && <Pager links={links} />}
    >
      <Loaded live={live}>
        {(block) =>
          block ? (
            <>
              <div class="card">
                <Facts
                  of={{
                    Hash: <Copyable text={block.hash} />,
                    Time: `${dateTime(block.timestamp)} (${BigInt(block.timestamp)})`,
                    Gas: `${grouped(block.gasUsed)} of ${grouped(block.gasLimit)}`,
                    "Base fee": block.baseFeePerGas && `${formatGwei(BigInt(block.baseFeePerGas))} gwei`,
                    Parent: <Copyable text={block.parentHash} />,
                    "State root": <Copyable text={block.stateRoot} />,
                  }}
                />
              </div>
              <Card title="Transactions" note={grouped(block.transactions.length)}>
                {block.transactions.length > 0 ? (
                  <TransactionTable transactions={block.transactions} block={block.hash} />
                ) : (
                  <p class="empty">This block is empty.</p>
                )}
              </Card>
            </>
          ) : (
            <Empty title="This chain has no such block">It is not mined yet, or a revert has removed it.</Empty>
          )
        }
      </Loaded>
    </View>
  );
}
