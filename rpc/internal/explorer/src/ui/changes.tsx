// Changes to records, field by field, before and after.
import { type ComponentChildren, Fragment, type JSX } from "preact";
import type { Hex } from "viem";
import type { Field } from "../data/abi";
import { differences } from "../data/differences";
import { type Activity, type Change, fieldsOf, type Origin } from "../data/records";
import { findModel, type World } from "../data/world";
import { dateTime, grouped, secondsOf } from "../lib/format";
import { href } from "../lib/router";
import { Icon } from "./icon";
import { Table, useFirst } from "./layout";
import { EntityLink, keysText } from "./records";
import { Sender } from "./sender";
import { BlockLink, CallLine, Remote, Stamp, TxLink, ValueView } from "./values";

/** A change has its entity's keys even when it deleted the record. */
export const keysOf = (world: World, change: Change): Field[] =>
  fieldsOf(findModel(world, change.model)?.keys ?? [], change.after ?? change.before);

function Verb({ change }: { change: Change }): JSX.Element | null {
  if (!change.after) return <span class="tag bad">deleted</span>;
  return change.before ? null : <span class="tag good">new</span>;
}

function ModelOf({ change }: { change: Change }): JSX.Element {
  return (
    <>
      <a class="entity model" href={href("models", change.model)} title={change.model}>
        {change.model}
      </a>{" "}
      <Verb change={change} />
    </>
  );
}

/** A row for each value that changed, after some cells that they share. */
function ChangeRows({ world, change, lead }: { world: World; change: Change; lead: ComponentChildren[] }): JSX.Element {
  const [shown, more] = useFirst(differences(findModel(world, change.model), change), 16);
  const rows = shown.length > 0 ? shown : [{ name: "" }];
  return (
    <>
      {rows.map(({ name, before, after }, i) => (
        <tr key={name} class={i > 0 ? "continued" : undefined}>
          {i === 0 &&
            lead.map((cell, column) => (
              <td key={column} rowSpan={rows.length} class={column === lead.length - 1 ? "whole" : undefined}>
                {cell}
              </td>
            ))}
          <td class="nowrap">
            {name || (change.before && change.after && <span class="muted">no field changed</span>)}
            {i === rows.length - 1 && more}
          </td>
          <td class="value before">{before && <ValueView {...before} />}</td>
          <td class="value" data-label={before && "→"}>
            {after && <ValueView {...after} />}
          </td>
        </tr>
      ))}
    </>
  );
}

const valueHead = ["Field", "Before", "After"];

/** A transaction's changes. */
export function ChangeTable({ world, changes }: { world: World; changes: Change[] }): JSX.Element {
  return (
    <Table class="flowing" label="Changes" head={["Model", "Entity", ...valueHead]}>
      {changes.map((change) => {
        const lead = [
          <ModelOf key="model" change={change} />,
          <EntityLink key="entity" id={change.entityId} keys={keysOf(world, change)} />,
        ];
        return <ChangeRows key={change.id} world={world} change={change} lead={lead} />;
      })}
    </Table>
  );
}

interface HistoryProps {
  world: World;
  changes: Change[];
  origins: Map<Hex | null, Origin>;
}

/** An entity's changes, each with when it was made, in which transaction and by whom. */
export function HistoryTable({ world, changes, origins }: HistoryProps): JSX.Element {
  return (
    <Table class="flowing" label="Changes" head={["When", "Transaction", "Model", ...valueHead]}>
      {changes.map((change) => {
        const origin = origins.get(change.transactionHash);
        const lead = [
          <Fragment key="when">
            <p class="stamp">{dateTime(secondsOf(change.createdAt))} </p>
            <p class="stamp">
              block <BlockLink number={change.blockNumber} />
            </p>
          </Fragment>,
          <Fragment key="transaction">
            {change.transactionHash ? <TxLink hash={change.transactionHash} /> : <span class="muted">None</span>}{" "}
            <p>{origin && <Sender of={origin.senderAddress} />}</p>
          </Fragment>,
          <ModelOf key="model" change={change} />,
        ];
        return <ChangeRows key={change.id} world={world} change={change} lead={lead} />;
      })}
    </Table>
  );
}

function ChangeLine({ world, change }: { world: World; change: Change }): JSX.Element {
  const found = change.after ? differences(findModel(world, change.model), change) : [];
  return (
    <li class="row">
      <a class="entity" href={href("entities", change.entityId)}>
        {change.model} <span class="muted">{keysText(keysOf(world, change))}</span>
      </a>
      <Verb change={change} />
      {found.slice(0, 4).map(({ name, before, after }) => (
        <span key={name}>
          <span class="muted">{name} </span>
          {before && (
            <Fragment key="before">
              <span class="before">
                <ValueView {...before} brief quoted />
              </span>
              <Icon name="to" label="becomes" />
            </Fragment>
          )}
          {after ? <ValueView {...after} brief quoted /> : <span class="muted">removed</span>}
        </span>
      ))}
      {found.length > 4 && <span class="muted">…</span>}
      {change.before && change.after && found.length === 0 && <span class="muted">unchanged</span>}
    </li>
  );
}

interface EffectsProps {
  world: World;
  changes: Change[];
  /** How many more its transaction has, and that transaction. */
  more: number;
  hash: Hex;
}

/** Some changes of a transaction, a line for each. */
export function Effects({ world, changes, more, hash }: EffectsProps): JSX.Element {
  return (
    <ul class="effects">
      {changes.map((change) => (
        <ChangeLine key={change.id} world={world} change={change} />
      ))}
      {more > 0 && (
        <li>
          <a class="muted" href={href("tx", hash)}>
            {grouped(more)} more
          </a>
        </li>
      )}
    </ul>
  );
}

/** Transactions, each with who called what, and the first of its changes. */
export function ActivityList({ world, activity }: { world: World; activity: Activity[] }): JSX.Element {
  return (
    <ol class="activity">
      {activity.map(({ transactionHash, senderAddress, to, calldata, blockNumber, createdAt, changes }) => (
        <li key={transactionHash}>
          <div class="spread">
            <span>
              <Sender of={senderAddress} />
              <Icon name="to" label="calls" />
              <CallLine to={to} input={calldata} />
            </span>
            <span class="nowrap">
              <Stamp seconds={secondsOf(createdAt)} hash={transactionHash} />
              <Remote block={blockNumber} />
            </span>
          </div>
          <Effects
            world={world}
            changes={changes.edges.map(({ node }) => node)}
            more={changes.totalCount - changes.edges.length}
            hash={transactionHash}
          />
        </li>
      ))}
    </ol>
  );
}
