// An address's tokens and transactions, which only a devnet can search for.
import type { JSX } from "preact";
import { formatUnits, type Hex } from "viem";
import { type Position, readAddressTransactions, readTokenBalances, type TokenBalance } from "../data/contracts";
import { useLive } from "../data/live";
import { status } from "../data/node";
import { ether, grouped, visible } from "../lib/format";
import { hrefWith, numberIn } from "../lib/router";
import { FailedTag } from "../ui/failure";
import { Icon } from "../ui/icon";
import { Card, Loaded, Pager, Table, useFirst } from "../ui/layout";
import { Sender } from "../ui/sender";
import { Address, BlockLink, CallLine, Stamp, TxLink } from "../ui/values";

function amountOf({ amount, decimals = 0, symbol = "", id }: TokenBalance): string {
  const [whole = "0", fraction] = formatUnits(BigInt(amount), decimals).split(".");
  const number = fraction ? `${grouped(whole)}.${fraction}` : grouped(whole);
  return id ? `${number} of id ${BigInt(id)}` : `${number} ${visible(symbol)}`;
}

/** Nothing is shown for an address that holds none. */
export function TokenBalances({ address }: { address: Hex }): JSX.Element | null {
  const live = useLive(() => readTokenBalances(address), []);
  const [shown, more] = useFirst(live.data?.balances ?? [], 10);
  if (shown.length === 0 && !live.error && !live.data?.truncated) return null;
  return (
    <Card title="Tokens">
      <Loaded live={live}>
        {({ truncated }) => (
          <>
            <Table label="Tokens" head={["Token", "Balance"]}>
              {shown.map((balance) => (
                <tr key={balance.token + balance.id}>
                  <td>
                    <Address of={balance.token} />
                  </td>
                  <td class="mono path">
                    <bdi>{amountOf(balance)}</bdi>
                  </td>
                </tr>
              ))}
            </Table>
            {more}
            {truncated && <p class="notice warn">The chain has too many tokens to ask them all.</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function positionIn(query: URLSearchParams): Position | undefined {
  const block = numberIn(query, "block");
  return block === undefined ? undefined : { block, index: numberIn(query, "index") ?? 0 };
}

export function AddressTransactions({ address, query }: { address: Hex; query: URLSearchParams }): JSX.Element {
  const from = positionIn(query);
  const live = useLive(() => readAddressTransactions(address, from), [query]);
  return (
    <Card title="Transactions" note={status.value?.fork && "Since the fork"}>
      <Loaded live={live}>
        {({ transactions, next }) => (
          <>
            <ol class="activity">
              {transactions.map(({ transaction: { hash, from, to, input, value, blockNumber }, timestamp, failed }) => (
                <li key={hash} class="long">
                  <p>
                    <Sender of={from} />
                    <Icon name="to" label="calls" />
                    <CallLine to={to} input={input} />
                    {BigInt(value) > 0n && ` with ${ether(value)}`} {failed && <FailedTag />}
                  </p>
                  <p class="row stamp">
                    <TxLink hash={hash} />{" "}
                    <span>
                      block <BlockLink number={blockNumber ?? 0} />
                    </span>{" "}
                    <Stamp seconds={timestamp} />
                  </p>
                </li>
              ))}
            </ol>
            {transactions.length === 0 && (
              <p class="empty">
                {next ? `None as far back as block ${grouped(next.block)}.` : "No transaction names it."}
              </p>
            )}
            {(from || next) && (
              <Pager
                links={{ Newest: !!from && hrefWith({ block: "", index: "" }), Older: !!next && hrefWith({ ...next }) }}
              />
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
