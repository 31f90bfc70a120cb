// An address: its account, its functions, tokens and transactions, and what the world holds of it.
import type { JSX } from "preact";
import { getAddress, type Hex, isAddress } from "viem";
import { contractAt, type KnownContract } from "../data/contracts";
import { useLive } from "../data/live";
import { nameOf } from "../data/names";
import { onDevnet, revision } from "../data/node";
import { rpc } from "../data/rpc";
import { findContract } from "../data/world";
import { useCell } from "../lib/cell";
import { counted, ether, grouped, shortHex, visible } from "../lib/format";
import { actLink, CallForms, functionsOf } from "../ui/call";
import { Card, Columns, Empty, Facts, Loaded, View } from "../ui/layout";
import { Address, Copyable } from "../ui/values";
import { AddressTransactions, TokenBalances } from "./address-lists";
import { AddressInWorld } from "./entity";
import type { ChainViewProps } from "./props";

function AccountFacts({ address, known }: { address: Hex; known?: KnownContract }): JSX.Element {
  const account = useLive(
    () => rpc<{ balance: Hex; nonce: Hex; code: Hex }>("eth_getAccountInfo", address, "latest"),
    [],
  );
  return (
    <div class="card">
      <Loaded live={account}>
        {({ balance, nonce, code }) => (
          <Facts
            of={{
              Balance: ether(balance),
              Nonce: grouped(nonce),
              Code: code === "0x" ? "None" : counted(code.length / 2 - 1, "byte"),
              Source: known?.file && <span class="mono">{visible(`${known.file}:${known.name}`)}</span>,
              Standard: known?.standard,
              "Proxy of": known?.implementation && <Address of={known.implementation} />,
            }}
          />
        )}
      </Loaded>
    </div>
  );
}

function Functions({ address, known }: { address: Hex; known: KnownContract }): JSX.Element {
  const groups = { Writes: functionsOf(known, "write"), Reads: functionsOf(known, "read") };
  return (
    <>
      {Object.entries(groups).map(
        ([title, items]) =>
          items.length > 0 && (
            <Card key={title} title={title}>
              <CallForms contract={{ address }} items={items} />
            </Card>
          ),
      )}
    </>
  );
}

function Account({ world, address, query }: Omit<ChainViewProps, "id"> & { address: Hex }): JSX.Element {
  // Each change to the chain may change the code, and so what `contractAt` says.
  useCell(revision);
  const [system, known] = [findContract(world, address), contractAt(address)];
  const actions = system && (
    <a class="button" href={actLink(system)}>
      Call its functions
    </a>
  );
  const hasForms = !system?.abi.length && known?.abi.some(({ type }) => type === "function");
  const holdings = (
    <>
      {onDevnet() && <TokenBalances address={address} />}
      {world && <AddressInWorld world={world} address={address} />}
      {onDevnet() && <AddressTransactions address={address} query={query} />}
    </>
  );
  return (
    <View
      title={nameOf(address) ?? shortHex(address)}
      kind={known ? "Contract" : "Address"}
      about={<Copyable text={address} />}
      actions={actions}
    >
      <AccountFacts address={address} known={known} />
      {hasForms && known ? (
        <Columns side={holdings}>
          <Functions address={address} known={known} />
        </Columns>
      ) : (
        holdings
      )}
    </View>
  );
}

export function AddressView({ world, id, query }: ChainViewProps): JSX.Element {
  if (isAddress(id, { strict: false })) return <Account world={world} address={getAddress(id)} query={query} />;
  return (
    <View title={shortHex(id)} kind="Address">
      <Empty title="This is no address">An address is 0x and 40 hex digits.</Empty>
    </View>
  );
}
