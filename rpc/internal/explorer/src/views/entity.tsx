// An entity: its keys, its record in each model, and its history.
import type { JSX } from "preact";
import { type Hex, keccak256, pad } from "viem";
import { pagingOf } from "../data/graphql";
import { useLive } from "../data/live";
import { fieldsOf, type Row, readChanges, readEntity, readOrigins } from "../data/records";
import { findModel, type World } from "../data/world";
import { counted, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { HistoryTable, keysOf } from "../ui/changes";
import { Card, CursorPager, Empty, Loaded, View } from "../ui/layout";
import { isWide, keysText } from "../ui/records";
import { Copyable, FieldList, Remote } from "../ui/values";
import { KeysOfAddress } from "./keys";
import type { ViewProps } from "./props";

function RecordCards({ world, rows }: { world: World; rows: Row[] }): JSX.Element {
  return (
    <div class="tiles below">
      {rows.map(({ model: name, value, blockNumber }) => {
        const model = findModel(world, name);
        const note = (
          <>
            <Remote block={blockNumber} /> <a href={href("models", name)}>Table</a>
          </>
        );
        return (
          model && (
            <Card key={name} title={name} note={note} whole={isWide(model)}>
              <FieldList of={fieldsOf([...model.keys, ...model.fields], value)} />
            </Card>
          )
        );
      })}
    </div>
  );
}

/** What the world holds for an address: its play keys, and the entity whose one key it is, deleted or not. */
export function AddressInWorld({ world, address }: { world: World; address: Hex }): JSX.Element {
  const entity = keccak256(pad(address));
  const live = useLive(
    () => Promise.all([readEntity(world.address, entity), readChanges(world.address, { entity }, { first: 1 })]),
    [world, entity],
  );
  return (
    <>
      <KeysOfAddress world={world} address={address} />
      <Loaded live={live} what="Its records">
        {([rows, { total }]) =>
          total > 0 && (
            <>
              <p class="spread">
                <span class="muted">
                  {rows.length > 0 ? `Its records in the world ${world.name}` : "All its records are deleted."}
                </span>
                <a class="nowrap" href={href("entities", entity)}>
                  History · {counted(total, "change")}
                </a>
              </p>
              {rows.length > 0 && <RecordCards world={world} rows={rows} />}
            </>
          )
        }
      </Loaded>
    </>
  );
}

export function EntityView({ world, id, query }: ViewProps): JSX.Element {
  const entity = id as Hex;
  const live = useLive(async () => {
    const [rows, history, latest] = await Promise.all([
      readEntity(world.address, entity),
      readChanges(world.address, { entity }, pagingOf(query, 25)),
      readChanges(world.address, { entity }, { first: 1 }),
    ]);
    const hashes = history.nodes.map((change) => change.transactionHash);
    const keys = latest.nodes.flatMap((change) => keysOf(world, change));
    return { rows, history, keys, origins: await readOrigins(world.address, hashes) };
  }, [world, query]);
  return (
    <View title={keysText(live.data?.keys ?? []) || shortHex(id)} kind="Entity" about={<Copyable text={id} />}>
      <Loaded live={live} what="Entities">
        {({ rows, history, keys, origins }) =>
          history.total === 0 ? (
            <Empty title="Nothing has been written under this id">An entity's id is the keccak256 of its keys.</Empty>
          ) : (
            <>
              {rows.length > 0 ? (
                <RecordCards world={world} rows={rows} />
              ) : (
                <Card title="Keys" note="All its records are deleted.">
                  {keys.length > 0 && <FieldList of={keys} />}
                </Card>
              )}
              <Card title="History">
                <HistoryTable world={world} changes={history.nodes} origins={origins} />
                <CursorPager page={history} noun="change" />
              </Card>
            </>
          )
        }
      </Loaded>
    </View>
  );
}
