// Systems, and who may do what in the world.
import type { JSX } from "preact";
import { useLive } from "../data/live";
import { holders, type Permission, readPermissions } from "../data/records";
import { type System, sameAddress } from "../data/world";
import { counted, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { actLink } from "../ui/call";
import { Card, Empty, Facts, Loaded, Table, View } from "../ui/layout";
import { Address, Addresses, Copyable } from "../ui/values";
import type { ViewProps } from "./props";

function SystemCard({ system, rights }: { system: System; rights?: Permission[] }): JSX.Element {
  const writes = rights?.filter(
    (right) => right.resourceKind === "model" && sameAddress(right.account, system.address),
  );
  const functions = system.abi.filter((item) => item.type === "function").length;
  return (
    <Card
      title={system.name || shortHex(system.address)}
      note={<a href={actLink(system)}>{counted(functions, "function")}</a>}
    >
      <Facts
        of={{
          Address: <Copyable text={system.address} />,
          Class: <Address of={system.class} />,
          Owners: rights && <Addresses of={holders(rights, "owner", system.address)} />,
          Writes: writes && (
            <span class="row">
              {[...new Set(writes.map((right) => right.resource))].map((model) => (
                <a key={model} href={href("models", model)}>
                  {model}
                </a>
              ))}
              {writes.length === 0 && <span class="muted">No model</span>}
            </span>
          ),
        }}
      />
    </Card>
  );
}

export function SystemsView({ world }: ViewProps): JSX.Element {
  const live = useLive(() => readPermissions(world.address), [world]);
  return (
    <View title="Systems" about="Systems hold the game's logic. Each may write only the models that it was granted.">
      {world.systems.length === 0 && <Empty title="This world has no systems yet" run="tatami migrate" />}
      <div class="tiles wide">
        {world.systems.toReversed().map((system) => (
          <SystemCard key={system.address} system={system} rights={live.data} />
        ))}
      </div>
      <Card
        title="Owners and writers"
        note={world.open ? "Anyone may register a name" : "Only owners may register a name"}
      >
        <Loaded live={live} what="Owners and writers">
          {(rights) => (
            <Table label="Owners and writers" head={["Resource", "Owners", "Writers"]}>
              <tr>
                <td>The world</td>
                <td>
                  <Addresses
                    of={rights.filter((right) => right.resourceKind === "world").map((right) => right.account)}
                  />
                </td>
                <td class="muted">Its owners may write every model</td>
              </tr>
              {world.models.toReversed().map(({ name }) => (
                <tr key={name}>
                  <td>
                    <a href={href("models", name)}>{name}</a>
                  </td>
                  <td>
                    <Addresses of={holders(rights, "owner", name)} />
                  </td>
                  <td>
                    <Addresses of={holders(rights, "writer", name)} />
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </Loaded>
      </Card>
    </View>
  );
}
