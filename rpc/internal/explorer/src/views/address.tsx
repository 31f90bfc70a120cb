// An address: its account, and the entity whose one key it is.
import type { JSX } from "preact";
import { getAddress, type Hex, isAddress, keccak256, pad } from "viem";
import { useLive } from "../data/live";
import { nameOf } from "../data/names";
import { readEntity } from "../data/records";
import { rpc } from "../data/rpc";
import { findContract, type World } from "../data/world";
import { counted, ether, grouped, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { actLink } from "../ui/call";
import { Empty, Facts, Loaded, View } from "../ui/layout";
import { Copyable } from "../ui/values";
import { RecordCards } from "./entity";
import type { ViewProps } from "./props";

function Account({ world, address }: { world: World; address: Hex }): JSX.Element {
  const entity = keccak256(pad(address));
  const account = useLive(
    () => rpc<{ balance: Hex; nonce: Hex; code: Hex }>("eth_getAccountInfo", address, "latest"),
    [],
  );
  const records = useLive(() => readEntity(world.address, entity), [world]);
  const contract = findContract(world, address);
  const actions = (
    <>
      {contract && (
        <a class="button" href={actLink(contract)}>
          Call its functions
        </a>
      )}
      {!!records.data?.length && (
        <a class="button" href={href("entities", entity)}>
          History
        </a>
      )}
    </>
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
      <Loaded live={records} what="Its records">
        {(rows) =>
          rows.length > 0 ? (
            <RecordCards world={world} rows={rows} />
          ) : (
            <p class="empty">No record has this address as its one key.</p>
          )
        }
      </Loaded>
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
