// An address: its account, and the entity whose one key it is.
import type { JSX } from "preact";
import { getAddress, type Hex, isAddress } from "viem";
import { useLive } from "../data/live";
import { nameOf } from "../data/names";
import { rpc } from "../data/rpc";
import { findContract, type World } from "../data/world";
import { counted, ether, grouped, shortHex } from "../lib/format";
import { actLink } from "../ui/call";
import { Empty, Facts, Loaded, View } from "../ui/layout";
import { Copyable } from "../ui/values";
import { AddressInWorld } from "./entity";
import type { ViewProps } from "./props";

function Account({ world, address }: { world: World; address: Hex }): JSX.Element {
  const account = useLive(
    () => rpc<{ balance: Hex; nonce: Hex; code: Hex }>("eth_getAccountInfo", address, "latest"),
    [],
  );
  const contract = findContract(world, address);
  const actions = contract && (
    <a class="button" href={actLink(contract)}>
      Call its functions
    </a>
  );
  return (
    <View
      title={nameOf(address) ?? shortHex(address)}
      kind="Address"
      about={<Copyable text={address} />}
      actions={actions}
    >
      <div class="card">
        <Loaded live={account}>
          {({ balance, nonce, code }) => (
            <Facts
              of={{
                Balance: ether(balance),
                Nonce: grouped(nonce),
                Code: code === "0x" ? "None" : counted(code.length / 2 - 1, "byte"),
              }}
            />
          )}
        </Loaded>
      </div>
      <AddressInWorld world={world} address={address} />
    </View>
  );
}

export function AddressView({ world, id }: ViewProps): JSX.Element {
  if (isAddress(id, { strict: false })) return <Account world={world} address={getAddress(id)} />;
  return (
    <View title={shortHex(id)} kind="Address">
      <Empty title="This is no address">An address is 0x and 40 hex digits.</Empty>
    </View>
  );
}
