// Systems, and who may do what in the world.
import type { JSX } from "preact";
import type { Hex } from "viem";
import { useLive } from "../data/live";
import { ownersOf, type Permission, readPermissions, worldOwners, writersOf } from "../data/rights";
import { type System, sameAddress, type World } from "../data/world";
import { counted, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { actLink } from "../ui/call";
import { Card, Empty, Facts, Loaded, Table, View } from "../ui/layout";
import { Address, Addresses, Copyable } from "../ui/values";
import type { ViewProps } from "./props";

function Writes({ world, system, rights }: { world: World; system: System; rights: Permission[] }): JSX.Element {
  const isAmong = (accounts: Hex[]): boolean => accounts.some((account) => sameAddress(account, system.address));
  if (isAmong(worldOwners(rights))) {
    return (
      <span>
        Every model <span class="tag warn">owns the world</span>
      </span>
    );
  }
  const models = world.models.filter(({ name }) => isAmong(writersOf(rights, name)));
  return (
    <span class="row">
      {models.map(({ name }) => (
        <a key={name} href={href("models", name)}>
          {name}
        </a>
      ))}
      {models.length === 0 && <span class="muted">No model</span>}
    </span>
  );
}

function SystemCard({ world, system, rights }: { world: World; system: System; rights?: Permission[] }): JSX.Element {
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
          Owners: rights && <Addresses of={ownersOf(rights, system.address)} />,
          Writes: rights && <Writes world={world} system={system} rights={rights} />,
        }}
      />
    </Card>
  );
}

export function SystemsView({ world }: ViewProps): JSX.Element {
  const live = useLive(() => readPermissions(world.address), [world]);
  return (
    <View
      title="Systems"
      about="Systems hold the game's logic. These are the rights in effect: an owner may also write."
    >
      {world.systems.length === 0 && <Empty title="This world has no systems yet" run="tatami migrate" />}
      <div class="tiles wide">
        {world.systems.toReversed().map((system) => (
          <SystemCard key={system.address} world={world} system={system} rights={live.data} />
        ))}
      </div>
      <Card
        title="Owners and writers"
        note={world.open ? "Anyone may register a name" : "Only owners may register a name"}
      >
        <Loaded live={live} what="Owners and writers">
          {(rights) => (
            <Table class="flowing" label="Owners and writers" head={["Resource", "Owners", "Writers"]}>
              <tr>
                <td class="whole">The world</td>
                <td data-label="Owners">
                  <Addresses of={worldOwners(rights)} />
                </td>
                <td class="muted">Its owners own every model and system too</td>
              </tr>
              {world.models.toReversed().map(({ name }) => (
                <tr key={name}>
                  <td class="whole">
                    <a href={href("models", name)}>{name}</a>
                  </td>
                  <td data-label="Owners">
                    <Addresses of={ownersOf(rights, name)} />
                  </td>
                  <td data-label="Writers">
                    <Addresses of={writersOf(rights, name)} />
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
