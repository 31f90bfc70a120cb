// The first view: the game's models with their newest records, its systems, and what has just happened.
import type { JSX } from "preact";
import { typeName } from "../data/abi";
import { useLive } from "../data/live";
import { readActivity, readRows } from "../data/records";
import type { Model } from "../data/schema";
import { counts, sameAddress, splitModels, type World } from "../data/world";
import { useCell } from "../lib/cell";
import { counted, grouped } from "../lib/format";
import { href } from "../lib/router";
import { SystemForms } from "../ui/call";
import { ActivityList } from "../ui/changes";
import { Card, Columns, Empty, Loaded, Table, View } from "../ui/layout";
import { RecordTable } from "../ui/records";
import { Copyable, Remote } from "../ui/values";
import type { ViewProps } from "./props";

/** Each table costs a query after every block. */
const mostTables = 4;

function Preview({ world, model }: { world: World; model: Model }): JSX.Element {
  const live = useLive(() => readRows(world.address, model.name, { first: 5 }), [world]);
  const link = href("models", model.name);
  return (
    <Card title={model.name} note={<a href={link}>{live.data ? counted(live.data.total, "record") : "Schema"}</a>}>
      <Loaded live={live} what="Records">
        {({ nodes }) => (
          <>
            <RecordTable model={model} rows={nodes} sortLink={(field) => `${link}?sort=${field}`} />
            {nodes.length === 0 && <p class="empty">No records yet. Call a system that writes {model.name}.</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function ModelList({ title, models }: { title: string; models: Model[] }): JSX.Element | null {
  const known = useCell(counts);
  if (models.length === 0) return null;
  const list = (params: Model["members"]): JSX.Element => (
    <span class="row">
      {params.map((param) => (
        <span key={param.name} class="nowrap">
          {param.name} <span class="type">{typeName(param)}</span>
        </span>
      ))}
    </span>
  );
  return (
    <Card title={title}>
      <Table class="flowing" label={title} head={["Model", "Keys", "Fields", "Records"]}>
        {models.map(({ name, members, keyMembers }) => (
          <tr key={name}>
            <td>
              <a href={href("models", name)}>{name}</a>
            </td>
            <td class="whole" data-label="Keys">
              {list(members.slice(0, keyMembers))}
            </td>
            <td class="whole" data-label="Fields">
              {list(members.slice(keyMembers))}
            </td>
            <td data-label="Records">{known?.has(name) ? grouped(known.get(name) ?? 0) : "–"}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function LatestActivity({ world }: { world: World }): JSX.Element {
  const live = useLive(() => readActivity(world.address, { first: 6 }), [world]);
  return (
    <Card title="Activity" note={<a href={href("transactions")}>All</a>}>
      <Loaded live={live} what="Changes">
        {({ nodes }) =>
          nodes.length > 0 ? (
            <ActivityList world={world} activity={nodes} />
          ) : (
            <Empty title="Nothing has happened yet" run="tatami room create" />
          )
        }
      </Loaded>
    </Card>
  );
}

export function OverviewView({ world }: ViewProps): JSX.Element {
  const { game, rooms } = splitModels(world);
  const hasIndex = world.all.length > 0;
  const tables = hasIndex ? mostTables : 0;
  const systems = world.systems.filter((system) => system !== world.rooms);
  return (
    <View
      title={world.name}
      kind="World"
      about={
        <>
          <Copyable text={world.address} />
          {world.version === 1 && <span class="tag">version 1</span>}
          <Remote block={world.all.find(({ address }) => sameAddress(address, world.address))?.blockNumber} />
        </>
      }
    >
      {!hasIndex && (
        <p class="notice warn">
          This node runs with <code>--no-index</code>, so records, history, rights and the list of worlds are missing.
          To see a world that you migrated, open <code>/?world=ADDRESS</code>.
        </p>
      )}
      <Columns
        side={
          <>
            <SystemForms systems={systems.slice(0, 1)} />
            <LatestActivity world={world} />
          </>
        }
      >
        {game.length === 0 && (
          <Card title="Models">
            <Empty
              title="This world has no game yet"
              run={"tatami --example\n\ntatami init game && cd game && tatami dev"}
            >
              Start the node with the example game, or make your own.
            </Empty>
          </Card>
        )}
        {game.slice(0, tables).map((model) => (
          <Preview key={model.name} world={world} model={model} />
        ))}
        <ModelList title={hasIndex ? "More models" : "Models"} models={game.slice(tables)} />
        <ModelList title="Room models" models={rooms} />
      </Columns>
    </View>
  );
}
