// The explorer. data/ talks to the node, ui/ holds the shared parts, and views/ holds one view for each kind of link.
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/views.css";
import "./styles/contracts.css";
import { type ComponentType, type JSX, render } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { lookedUp } from "./data/lookup";
import { accounts, follow, onDevnet, outage, status } from "./data/node";
import { actor } from "./data/send";
import { connectWallet, findWallets, installed, wallet } from "./data/wallet";
import { chosenWorld, followWorld, type World, world } from "./data/world";
import { useCell } from "./lib/cell";
import { messageOf } from "./lib/format";
import { ignoreRepeats } from "./lib/repeats";
import { href, route } from "./lib/router";
import { Empty, Problem, View } from "./ui/layout";
import { Shell } from "./ui/shell";
import { ActView } from "./views/act";
import { AddressView } from "./views/address";
import { BlockView } from "./views/block";
import { BlocksView, TransactionsView } from "./views/chain";
import { ContractsView } from "./views/contracts";
import { ControlsView } from "./views/controls";
import { EntityView } from "./views/entity";
import { KeysView } from "./views/keys";
import { ModelView } from "./views/model";
import { OverviewView } from "./views/overview";
import type { ChainViewProps, ViewProps } from "./views/props";
import { RoomsView } from "./views/rooms";
import { SearchView } from "./views/search";
import { SystemsView } from "./views/systems";
import { TransactionView } from "./views/transaction";

const worldViews = new Map<string, ComponentType<ViewProps>>([
  ["", OverviewView],
  ["models", ModelView],
  ["entities", EntityView],
  ["systems", SystemsView],
  ["act", ActView],
  ["rooms", RoomsView],
  ["keys", KeysView],
  ["transactions", TransactionsView],
]);

const chainViews = new Map<string, ComponentType<ChainViewProps>>([
  ["blocks", BlocksView],
  ["contracts", ContractsView],
  ["block", BlockView],
  ["tx", TransactionView],
  ["address", AddressView],
  ["controls", ControlsView],
  ["search", SearchView],
]);

function NoView(): JSX.Element {
  return (
    <View title="Not found">
      <Empty title="The explorer has no such view">
        Start again from the <a href={href()}>world</a>.
      </Empty>
    </View>
  );
}

function Routed({ world }: { world?: World }): JSX.Element {
  const [error] = useErrorBoundary();
  if (error) return <Problem>This view cannot be shown: {messageOf(error)}</Problem>;
  const [name = "", id = ""] = route.value.path;
  if (!onDevnet() && ["controls", "contracts"].includes(name)) return <NoView />;
  const [OfChain, OfWorld] = [chainViews.get(name), worldViews.get(name)];
  const { query } = route.value;
  if (OfChain) return <OfChain world={world} id={id} query={query} />;
  if (!OfWorld) return <NoView />;
  return world ? <OfWorld world={world} id={id} query={query} /> : <BlocksView id="" query={query} />;
}

function App(): JSX.Element {
  // Names for addresses come from these, so all is drawn again when one changes.
  useCell(accounts);
  useCell(wallet);
  useCell(lookedUp);
  const { data, error } = useCell(world);
  const down = useCell(outage);
  const { path } = useCell(route);
  const worldless = !!error && !!status.value?.info.noWorld;
  return (
    <Shell world={data}>
      {error && !down && !(worldless && chainViews.has(path[0] ?? "")) && (
        <Problem>
          {error} {chosenWorld() && <a href={`./${location.hash}`}>Show the default world</a>}
        </Problem>
      )}
      {(data || worldless) && <Routed key={[data?.address, ...path].join("/")} world={data} />}
      {!data && !error && <p class="empty loading">Reading the world. On a long chain, the index first catches up.</p>}
    </Shell>
  );
}

const stopWaiting = status.watch(() => {
  stopWaiting();
  followWorld();
});
ignoreRepeats();
void follow();
findWallets();
function resumeWallet(): void {
  if (actor.value === "wallet") connectWallet("eth_accounts").catch(() => wallet.set(undefined));
}
installed.watch(resumeWallet);
resumeWallet();
render(<App />, document.body);
