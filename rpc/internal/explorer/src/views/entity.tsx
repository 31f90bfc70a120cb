// An entity: its record in each model, and its history.
import type { JSX } from "preact";
import type { Hex } from "viem";
import { pagingOf } from "../data/graphql";
import { useLive } from "../data/live";
import { fieldsOf, type Row, readChanges, readEntity } from "../data/records";
import { findModel, type World } from "../data/world";
import { shortHex } from "../lib/format";
import { href } from "../lib/router";
import { ChangeTable } from "../ui/changes";
import { Card, CursorPager, Empty, Loaded, View } from "../ui/layout";
import { Copyable, FieldList } from "../ui/values";
import type { ViewProps } from "./props";

export function RecordCards({ world, rows }: { world: World; rows: Row[] }): JSX.Element {
  return (
    <div class="tiles">
      {rows.map(({ model: name, value }) => {
        const model = findModel(world, name);
        return (
          model && (
            <Card key={name} title={name} note={<a href={href("models", name)}>Table</a>}>
              <FieldList of={fieldsOf([...model.keys, ...model.fields], value)} />
            </Card>
          )
        );
      })}
    </div>
  );
}

export function EntityView({ world, id, query }: ViewProps): JSX.Element {
  const entity = id as Hex;
  const live = useLive(
    () => Promise.all([readEntity(world.address, entity), readChanges(world.address, { entity }, pagingOf(query, 25))]),
    [world, query],
  );
  return (
    <View title={shortHex(id)} kind="Entity" about={<Copyable text={id} />}>
      <Loaded live={live} what="Entities">
        {([rows, history]) =>
          history.total === 0 ? (
            <Empty title="Nothing has been written under this id">An entity's id is the keccak256 of its keys.</Empty>
          ) : (
            <>
              {rows.length > 0 ? (
                <RecordCards world={world} rows={rows} />
              ) : (
                <p class="notice">All its records are deleted.</p>
              )}
              <Card title="History">
                <ChangeTable world={world} changes={history.nodes} of="entity" />
                <CursorPager page={history} noun="change" />
              </Card>
            </>
          )
        }
      </Loaded>
    </View>
  );
}
