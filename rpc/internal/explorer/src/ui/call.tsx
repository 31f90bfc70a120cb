// A form for a contract's function, and what came of calling it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Hex } from "viem";
import { type Item, isRead, tryDecode } from "../data/abi";
import { decodeLog } from "../data/decode";
import { useSources } from "../data/failures";
import { emptyDraft, parseDraft, parseEtherAmount } from "../data/input";
import { useAction, useLive } from "../data/live";
import { addressOf } from "../data/names";
import { onDevnet } from "../data/node";
import { invoke, type Outcome, readSent, trace } from "../data/send";
import { type Contract, sameAddress, world } from "../data/world";
import { useDraft } from "../lib/draft";
import { grouped, shortHex, visible } from "../lib/format";
import { href } from "../lib/router";
import { Failure, Stack } from "./failure";
import { ParamInputs, TextInput } from "./inputs";
import { Button, Card, Form, Problem } from "./layout";
import { BlockLink, Fields, Reason, Signature, TxLink } from "./values";

function SentView({ hash, item }: { hash: Hex; item: Item }): JSX.Element {
  const { data, error } = useLive(async () => {
    const sent = await readSent(hash);
    return { ...sent, frame: sent.receipt && (await trace(sent.receipt, sent.receipt.status === "0x1")) };
  }, [hash]);
  const { stack } = useSources(hash, data?.frame);
  if (error) return <Problem>{error}</Problem>;
  if (!data) return <div class="notice">Sent.</div>;
  const { transaction, receipt, frame } = data;
  if (!receipt && !onDevnet()) {
    return (
      <div class="notice">
        <TxLink hash={hash} /> waits to be mined.
      </div>
    );
  }
  if (!transaction)
    return <div class="notice">This chain does not hold the transaction, as happens after a revert.</div>;
  if (!receipt || !frame) {
    return (
      <div class="notice">
        <TxLink hash={hash} /> waits in the pool until a block is <a href={href("controls")}>mined</a>.
      </div>
    );
  }
  if (frame.error) {
    return (
      <Problem>
        <TxLink hash={hash} /> failed: <Failure frame={frame} cause={stack[0]?.cause} />
        <Stack of={stack} />
      </Problem>
    );
  }
  const returned = tryDecode(item.outputs, frame.output ?? "0x") ?? [];
  const events = receipt.logs
    .slice(0, 100)
    .map(decodeLog)
    .flatMap(({ source, decoded }) => (decoded && !sameAddress(source, world.value.data?.address) ? [decoded] : []));
  return (
    <div class="notice good">
      <p>
        Mined in block <BlockLink number={receipt.blockNumber} /> · {grouped(receipt.gasUsed)} gas ·{" "}
        <TxLink hash={hash} />
      </p>
      {returned.length > 0 && (
        <p>
          Returned <Fields of={returned} />
        </p>
      )}
      {events.slice(0, 5).map((event, i) => (
        <p key={i}>
          <Signature of={event} />
        </p>
      ))}
    </div>
  );
}

function OutcomeView({ outcome }: { outcome: Outcome }): JSX.Element {
  if (outcome.kind === "sent") return <SentView hash={outcome.hash} item={outcome.item} />;
  if (outcome.kind === "refused") {
    return (
      <Problem>
        Reverted: <Reason to={outcome.to} data={outcome.data} />
        <Stack of={outcome.stack} />
      </Problem>
    );
  }
  return (
    <div class="notice good">Returned {outcome.fields.length > 0 ? <Fields of={outcome.fields} /> : "nothing"}</div>
  );
}

interface Caller {
  busy: boolean;
  run(call: () => Promise<Outcome>): Promise<void>;
  /** The last call's result or failure, for the form to show. */
  result: JSX.Element;
}

export function useCaller(): Caller {
  const action = useAction();
  const [outcome, setOutcome] = useState<Outcome>();
  return {
    busy: action.busy,
    run: (call) => action.run(async () => setOutcome(await call())),
    result: (
      <div class="result" role="status">
        {action.error ? <Problem>{action.error}</Problem> : outcome && <OutcomeView outcome={outcome} />}
      </div>
    ),
  };
}

function CallForm({ to, item }: { to: Hex; item: Item }): JSX.Element {
  const [drafts, setDrafts] = useDraft(`${to} ${item.signature}`, item.inputs.map(emptyDraft));
  const [ether, setEther] = useDraft(`${to} ${item.signature} value`, "");
  const caller = useCaller();
  const call = (): Promise<Outcome> => {
    const args = item.inputs.map((param, i) => parseDraft(param, drafts[i] ?? "", addressOf));
    return invoke(to, item, args, parseEtherAmount(ether));
  };
  return (
    <Form class="call" label={item.name} onSubmit={() => caller.run(call)}>
      <h3 title={item.signature}>{visible(item.name)}</h3>
      <div class="inputs">
        <ParamInputs params={item.inputs} label="" value={drafts} onChange={setDrafts} />
        {item.stateMutability === "payable" && (
          <div class="field">
            <span>
              value <span class="type">ETH</span>
            </span>
            <TextInput label="value in ETH" hint="0" value={ether} onChange={setEther} />
          </div>
        )}
      </div>
      <Button primary={!isRead(item)} busy={caller.busy}>
        {isRead(item) ? "Read" : "Send"}
      </Button>
      {caller.result}
    </Form>
  );
}

export function functionsOf({ abi }: Pick<Contract, "abi">, kind: "read" | "write"): Item[] {
  return abi.filter((item) => item.type === "function" && isRead(item) === (kind === "read"));
}

export function CallForms({ contract, items }: { contract: Pick<Contract, "address">; items: Item[] }): JSX.Element {
  return (
    <>
      {items.map((item) => (
        <CallForm key={contract.address + item.signature} to={contract.address} item={item} />
      ))}
    </>
  );
}

/** The world goes by its address, since a system may be named world. */
export function actLink(contract: Contract): string {
  const isWorld = sameAddress(contract.address, world.value.data?.address);
  return href("act", (!isWorld && contract.name) || contract.address);
}

/** The first few transactions of each system, to stand beside the records that they change. */
export function SystemForms({ systems }: { systems: Contract[] }): JSX.Element {
  return (
    <>
      {systems.map((system) => {
        // Only Rooms may call the hooks of a room's rules.
        const items = functionsOf(system, "write").filter(
          ({ name }) => !/^on(Create|(Join|Message)(With)?|Leave|Close)$/.test(name),
        );
        const all = <a href={actLink(system)}>All functions</a>;
        return (
          items.length > 0 && (
            <Card key={system.address} title={system.name || shortHex(system.address)} note={all}>
              <CallForms contract={system} items={items.slice(0, 4)} />
            </Card>
          )
        );
      })}
    </>
  );
}
