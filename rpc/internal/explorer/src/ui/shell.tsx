// What surrounds every view: the side bar, and the top bar.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { accounts, onDevnet, outage, status } from "../data/node";
import type { Model } from "../data/schema";
import { actor, useSender } from "../data/send";
import { wallet } from "../data/wallet";
import { counts, splitModels, type World } from "../data/world";
import { rememberedCell, useCell } from "../lib/cell";
import { grouped, shortHex } from "../lib/format";
import { href, route } from "../lib/router";
import { Icon, type IconName } from "./icon";
import { namesList, Select } from "./inputs";
import { Form } from "./layout";
import { Swatch } from "./values";
import { OtherDefault, WorldPicker } from "./worlds";

interface Section {
  label: string;
  icon: IconName;
  /** The first parts of the paths that belong to it, starting with its own. */
  paths: string[];
}

const sections: Section[] = [
  { label: "World", icon: "world", paths: ["", "entities"] },
  { label: "Systems", icon: "systems", paths: ["systems"] },
  { label: "Act", icon: "act", paths: ["act"] },
  { label: "Rooms", icon: "rooms", paths: ["rooms"] },
  { label: "Keys", icon: "key", paths: ["keys"] },
  { label: "Chain", icon: "chain", paths: ["blocks", "contracts", "transactions", "block", "tx", "address"] },
  { label: "Controls", icon: "controls", paths: ["controls"] },
];

const theme = rememberedCell("theme", "auto");

function ThemePicker(): JSX.Element {
  const value = useCell(theme);
  document.documentElement.dataset.theme = value;
  const options: [string, string][] = [
    ["auto", "System theme"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  return <Select label="Theme" value={value} onChange={(next) => theme.set(next)} options={options} />;
}

function ModelLinks({ models }: { models: Model[] }): JSX.Element {
  const known = useCell(counts);
  const [section, current] = route.value.path;
  return (
    <>
      {models.map(({ name }) => (
        <a key={name} href={href("models", name)} aria-current={section === "models" && current === name && "page"}>
          <span>{name}</span>
          {known?.has(name) && <span class="count">{grouped(known.get(name) ?? 0)}</span>}
        </a>
      ))}
    </>
  );
}

function SideBar({ world }: { world?: World }): JSX.Element {
  const models = world && splitModels(world);
  const [first = "", second] = route.value.path;
  useCell(status);
  const shown = sections.filter(({ paths }) => onDevnet() || paths[0] !== "controls");
  return (
    <div class="side">
      <a class="brand" href={href()}>
        <img src="explorer/icon.svg" alt="" width="22" height="22" /> Tatami
      </a>
      {world && <WorldPicker world={world} />}
      <nav class="sections" aria-label="Sections">
        {shown.map(({ label, icon, paths }) => (
          <a key={label} href={href(paths[0] ?? "")} aria-current={paths.includes(first) && "page"}>
            <Icon name={icon} /> {label}
          </a>
        ))}
        {!!world?.all.length && (
          <a class="console" href={`graphql/ui?world=${world.address}`}>
            <Icon name="query" /> GraphQL
          </a>
        )}
      </nav>
      {models && (
        <nav class="models" aria-label="Models">
          {models.game.length > 0 && <p class="kind">Models</p>}
          <ModelLinks models={models.game} />
          {models.rooms.length > 0 && (
            <details open={models.rooms.some(({ name }) => first === "models" && name === second)}>
              <summary class="kind">Room models</summary>
              <ModelLinks models={models.rooms} />
            </details>
          )}
        </nav>
      )}
      <ThemePicker />
    </div>
  );
}

function SearchBox(): JSX.Element {
  const [text, setText] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    addEventListener("keydown", (event) => {
      const typing = (event.target as Element).matches("input, select");
      if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
    });
  }, []);
  const search = (): void => {
    if (text.trim()) location.hash = `${href("search")}?${new URLSearchParams({ q: text.trim() })}`;
    setText("");
  };
  return (
    <Form class="search" label="Search" onSubmit={search}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Hash, address, number or name"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </Form>
  );
}

function ActorPicker(): JSX.Element | null {
  const sender = useSender();
  const options = accounts.value.map((address, i): [string, string] => [
    String(i),
    `account ${i} · ${shortHex(address)}`,
  ]);
  if (wallet.value) options.push(["wallet", `my wallet · ${shortHex(wallet.value)}`]);
  else if (actor.value === "wallet") options.push(["wallet", "my wallet · not connected"]);
  if (options.length === 0) return null;
  const value = options.some(([id]) => id === actor.value) ? actor.value : "0";
  return (
    <div class="actor">
      {sender && <Swatch of={sender} />}
      <Select label="Act as" value={value} onChange={(next) => actor.set(next)} options={options} />
    </div>
  );
}

function Pulse(): JSX.Element | null {
  const [node, down] = [useCell(status), useCell(outage)];
  if (!node) return null;
  return (
    <a class={down ? "pulse down" : "pulse"} href={href("blocks")}>
      Block <b>{grouped(node.head.number)}</b>
      {node.pooled > 0 && <span class="tag warn">{grouped(node.pooled)} pending</span>}
    </a>
  );
}

function ForkTag(): JSX.Element | null {
  const fork = useCell(status)?.fork;
  if (!fork) return null;
  return (
    <a class="tag remote fork" href={href("controls")}>
      Fork of {fork.host || `chain ${fork.chainId}`} at {grouped(fork.block)}
    </a>
  );
}

function Outage(): JSX.Element | null {
  const reason = useCell(outage);
  if (!reason) return null;
  return (
    <p class="outage" role="alert">
      {reason} This page reconnects when <code>tatami</code> runs again.
    </p>
  );
}

export function Shell({ world, children }: { world?: World; children: ComponentChildren }): JSX.Element {
  const main = useRef<HTMLElement>(null);
  const path = route.value.path.join("/");
  const shown = useRef(path);
  useLayoutEffect(() => {
    // As a page load would, a new view starts at its top, for the eye and for the keyboard.
    if (shown.current === path) return;
    shown.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);
  const names = [...accounts.value.map((_, i) => `account ${i}`), ...(world?.systems.map(({ name }) => name) ?? [])];
  return (
    <div class="shell">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <SideBar world={world} />
      <div class="body">
        <header class="top">
          <SearchBox />
          <ForkTag />
          <Pulse />
          <ActorPicker />
          <Outage />
          {world && <OtherDefault world={world} />}
        </header>
        <main ref={main} tabIndex={-1}>
          {children}
        </main>
      </div>
      <datalist id={namesList}>
        {names.filter(Boolean).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}
