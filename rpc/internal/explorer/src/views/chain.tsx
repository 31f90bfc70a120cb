// The chain's lists: its blocks and its pool, and the world's transactions.
import type { ComponentChildren, JSX } from "preact";
import { type Hex, numberToHex } from "viem";
import { readFailed } from "../data/failures";
import { pagingOf } from "../data/graphql";
import { useLive } from "../data/live";
import { onDevnet, status } from "../data/node";
import { readActivity } from "../data/records";
import { type Block, rpc, type Transaction } from "../data/rpc";
import { useCell } from "../lib/cell";
import { counted, dateTime, grouped } from "../lib/format";
import { range } from "../lib/list";
import { href, numberIn } from "../lib/router";
import { ActivityList } from "../ui/changes";
import { FailedTag } from "../ui/failure";
import { Card, CursorPager, Empty, IdPager, idsBefore, Loaded, Table, Tabs, View } from "../ui/layout";
import { BlockLink, CallLine, TxLink } from "../ui/values";
import { TransactionTable } from "./block";
import type { ChainViewProps, ViewProps } from "./props";

const pageSize = 25;

export function ChainView({ tab, children }: { tab: string; children: ComponentChildren }): JSX.Element {
  const server = onDevnet() ? `${status.value?.info.engine} engine ·` : "indexed by";
  return (
    <View title="Chain" about={`Chain id ${status.value?.chainId} · ${server} Tatami ${status.value?.info.version}`}>
      <Tabs
        links={{
          Blocks: href("blocks"),
          ...(onDevnet() && { Contracts: href("contracts") }),
          "World transactions": href("transactions"),
        }}
        current={tab}
      />
      {children}
    </View>
  );
}

interface Line {
  block: Block<Hex>;
  first?: Transaction | null;
  failed: Hex[];
}

/** A block and its first transaction. A chain that was loaded from a state file may lack its early blocks. */
async function readLine(number: number): Promise<Line[]> {
  const block = await rpc<Block<Hex> | null>("eth_getBlockByNumber", numberToHex(number), false);
  if (!block) return [];
  const [hash] = block.transactions;
  if (!hash) return [{ block, failed: [] }];
  const [first, failed] = await Promise.all([
    rpc<Transaction | null>("eth_getTransactionByHash", hash),
    readFailed(block.hash, [hash]),
  ]);
  return [{ block, first, failed }];
}

function PoolCard(): JSX.Element {
  type Pool = Record<"pending" | "queued", Record<Hex, Record<string, Transaction>>>;
  const live = useLive(async () => {
    const { pending, queued } = await rpc<Pool>("txpool_content");
    return [...Object.values(pending), ...Object.values(queued)].flatMap((byNonce) => Object.values(byNonce));
  }, []);
  return (
    <Card title="Waiting in the pool" note={<a href={href("controls")}>Mine</a>}>
      <Loaded live={live}>{(transactions) => <TransactionTable transactions={transactions} />}</Loaded>
    </Card>
  );
}

function Pool(): JSX.Element | null {
  return useCell(status)?.pooled ? <PoolCard /> : null;
}

export function BlocksView({ query }: ChainViewProps): JSX.Element {
  const live = useLive(async () => {
    const total = Number(await rpc<Hex>("eth_blockNumber")) + 1;
    const ids = idsBefore(numberIn(query, "before"), total, pageSize);
    return { total, ...ids, lines: (await Promise.all(range(ids.first, ids.end).map(readLine))).flat() };
  }, [query]);
  return (
    <ChainView tab="Blocks">
      <Pool />
      <div class="card">
        <Loaded live={live}>
          {({ lines, ...ids }) => (
            <>
              <Table class="flowing" label="Blocks" head={["Block", "Time", "Transactions", "First call", "Gas used"]}>
                {lines.toReversed().map(({ block, first, failed }) => (
                  <tr key={block.hash}>
                    <td>
                      <BlockLink number={block.number} />
                    </td>
                    <td class="stamp">{dateTime(block.timestamp)}</td>
                    <td class="muted nowrap">
                      {first && block.transactions.length === 1 ? (
                        <TxLink hash={first.hash} />
                      ) : (
                        counted(block.transactions.length, "transaction")
                      )}{" "}
                      {failed.length > 0 && (
                        <FailedTag count={block.transactions.length > 1 ? failed.length : undefined} />
                      )}
                    </td>
                    <td class="path whole">{first && <CallLine to={first.to} input={first.input} />}</td>
                    <td class="mono" data-label="gas">
                      {grouped(block.gasUsed)}
                    </td>
                  </tr>
                ))}
              </Table>
              <IdPager {...ids} size={pageSize} noun="block" />
            </>
          )}
        </Loaded>
      </div>
    </ChainView>
  );
}

export function TransactionsView({ world, query }: ViewProps): JSX.Element {
  const live = useLive(() => readActivity(world.address, pagingOf(query, pageSize)), [world, query]);
  return (
    <ChainView tab="World transactions">
      <div class="card">
        <Loaded live={live} what="World transactions">
          {(page) =>
            page.total === 0 ? (
              <Empty title="No transaction has touched this world" run="tatami room create" />
            ) : (
              <>
                <ActivityList world={world} activity={page.nodes} />
                <CursorPager page={page} noun="transaction" />
              </>
            )
          }
        </Loaded>
      </div>
    </ChainView>
  );
}
