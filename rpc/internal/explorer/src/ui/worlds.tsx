// Which world the page shows, and the way to the others.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { sameAddress, type World } from "../data/world";
import { shortHex } from "../lib/format";
import { route } from "../lib/router";
import { Icon } from "./icon";
import { Select } from "./inputs";

/** The same view in another world. Its order, filter and page belong to this one. */
const linkIn = (address: string): string => `?world=${address}#/${route.value.path.join("/")}`;

export function WorldPicker({ world }: { world: World }): JSX.Element {
  const isListed = world.all.some(({ address }) => sameAddress(address, world.address));
  const all = isListed ? world.all : [world, ...world.all];
  const options = all.map(({ address, name }): [string, string] => [
    address.toLowerCase(),
    all.some((other) => other.name === name && other.address !== address) ? `${name} · ${shortHex(address)}` : name,
  ]);
  const choose = (address: string): void => location.assign(linkIn(address));
  return (
    <div class="world-picker" title={world.address}>
      <Icon name="world" />
      <Select label="World" value={world.address.toLowerCase()} options={options} onChange={choose} />
    </div>
  );
}

/** Says so when commands and queries go to another world than this one, as after a migration. */
export function OtherDefault({ world }: { world: World }): JSX.Element | null {
  const [dismissed, setDismissed] = useState("");
  const latest = world.all.find(({ isDefault }) => isDefault);
  if (!latest || sameAddress(latest.address, world.address) || dismissed === latest.address) return null;
  return (
    <p class="notice spread other-world" role="status">
      <span>
        This page shows the world <b>{world.name}</b>. The one last migrated is{" "}
        <a href={linkIn(latest.address)}>
          {latest.name} · {shortHex(latest.address)}
        </a>
        .
      </span>
      <button type="button" class="bare" onClick={() => setDismissed(latest.address)}>
        <Icon name="close" label="Dismiss" />
      </button>
    </p>
  );
}
