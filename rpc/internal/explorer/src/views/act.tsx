// Forms for every function of a system or of the world, and the browser's wallet.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { numberToHex, parseEther } from "viem";
import { useAction } from "../data/live";
import { nameOf } from "../data/names";
import { onDevnet } from "../data/node";
import { rpc } from "../data/rpc";
import { actor } from "../data/send";
import { addNetwork, chooseWallet, chosen, chosenWallet, connectWallet, installed, wallet } from "../data/wallet";
import { type Contract, findContract, type System } from "../data/world";
import { useCell } from "../lib/cell";
import { shortHex } from "../lib/format";
import { actLink, CallForms, functionsOf } from "../ui/call";
import { Select } from "../ui/inputs";
import { Button, Card, Columns, Empty, Problem, Tabs, View } from "../ui/layout";
import { Copyable } from "../ui/values";
import { LatestActivity } from "./overview";
import type { ViewProps } from "./props";

function WalletCard(): JSX.Element {
  const wallets = useCell(installed).map(({ id, name }): [string, string] => [id, name]);
  useCell(chosen);
  const action = useAction();
  const [news, setNews] = useState("");
  const run = (work: () => Promise<unknown>, done: string) => (): unknown =>
    action.run(async () => {
      setNews("");
      await work();
      setNews(done);
    });
  const connect = async (): Promise<void> => {
    await connectWallet("eth_requestAccounts");
    if (wallet.value) actor.set("wallet");
  };
  const fund = (): Promise<unknown> => rpc("anvil_addBalance", wallet.value, numberToHex(parseEther("100")));
  return (
    <Card title="Browser wallet">
      <div class="pad">
        {wallet.value ? (
          <Copyable text={wallet.value} />
        ) : (
          <p class="muted">
            {onDevnet()
              ? "Dev accounts need no wallet. Connect one to play as a player would."
              : "Connect a wallet to play."}
          </p>
        )}
        <div class="row">
          {wallets.length > 1 && (
            <Select label="Wallet" value={chosenWallet()?.id ?? ""} options={wallets} onChange={chooseWallet} />
          )}
          {wallet.value && onDevnet() && (
            <Button key="fund" onClick={run(fund, "Its balance has grown by 100 ETH.")}>
              Give it 100 ETH
            </Button>
          )}
          {!wallet.value && (
            <Button key="connect" onClick={run(connect, "")}>
              Connect wallet
            </Button>
          )}
          {onDevnet() && <Button onClick={run(addNetwork, "The wallet has this network.")}>Add this network</Button>}
        </div>
        <Problem>{action.error}</Problem>
        {news && (
          <p class="notice good" role="status">
            {news}
          </p>
        )}
      </div>
    </Card>
  );
}

function Functions({ contract }: { contract: Contract & Partial<System> }): JSX.Element {
  const [writes, reads] = [functionsOf(contract, "write"), functionsOf(contract, "read")];
  if (contract.fault) return <Problem>This system's ABI cannot be read: {contract.fault}</Problem>;
  if (writes.length + reads.length === 0) {
    return (
      <Empty title="The world holds no functions for this system" run="tatami migrate">
        Its owner puts its name and ABI on chain with <code>describeSystem</code>, as this command does.
      </Empty>
    );
  }
  return (
    <>
      {writes.length > 0 && (
        <Card title="Transactions">
          <CallForms contract={contract} items={writes} />
        </Card>
      )}
      {reads.length > 0 && (
        <Card title="Reads">
          <CallForms contract={contract} items={reads} />
        </Card>
      )}
    </>
  );
}

export function ActView({ world, id }: ViewProps): JSX.Element {
  const game = world.systems.filter((system) => system !== world.rooms);
  const contracts = [...game, ...(world.rooms ? [world.rooms] : []), world.contract];
  const contract = id ? findContract(world, id) : contracts[0];
  const label = ({ address }: Contract): string => nameOf(address) ?? shortHex(address);
  const side = (
    <>
      <WalletCard />
      <LatestActivity world={world} />
    </>
  );
  return (
    <View
      title="Act"
      about="Call any function, as the account chosen at the top. A call that would revert is not sent."
    >
      <Tabs
        links={Object.fromEntries(contracts.map((each) => [label(each), actLink(each)]))}
        current={contract ? label(contract) : ""}
      />
      <Columns side={side}>
        {contract ? (
          <Functions contract={contract} />
        ) : (
          <Empty title="This world has no such system" run="tatami migrate" />
        )}
      </Columns>
    </View>
  );
}
