// Changes to records, field by field, before and after.
import { Fragment, type JSX } from "preact";
import { elementOf, type Field, type Param, type Value } from "../data/abi";
import { type Activity, type Change, fieldsOf } from "../data/records";
import { findModel, type World } from "../data/world";
import { grouped, secondsOf, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { Icon } from "./icon";
import { Table } from "./layout";
import { Address, BlockLink, CallLine, Fields, Stamp, ValueView } from "./values";

interface Difference {
  name: string;
  before?: Field;
  after?: Field;
}

/** An array in which more elements than this changed is shown whole. */
const mostElements = 4;

const differ = ({ before, after }: Difference): boolean =>
  JSON.stringify(before?.value) !== JSON.stringify(after?.value);

/** Narrows a difference in an array to the elements that changed, if those are few. */
function narrowed(whole: Difference, param: Param): Difference[] {
  const element = elementOf(param)?.element;
  const [before, after] = [whole.before?.value, whole.after?.value];
  if (!element || !Array.isArray(before) || !Array.isArray(after)) return [whole];
  const field = (value?: Value): Field | undefined => (value === undefined ? undefined : { param: element, value });
  const changed = Array.from({ length: Math.max(before.length, after.length) }, (_, i) => ({
    name: `${whole.name}[${i}]`,
    before: field(before[i]),
    after: field(after[i]),
  })).filter(differ);
  return changed.length > mostElements ? [whole] : changed.flatMap((each) => narrowed(each, element));
}

function differences(world: World, change: Change): Difference[] {
  return (findModel(world, change.model)?.fields ?? []).flatMap((param) => {
    const [[before], [after]] = [fieldsOf([param], change.before), fieldsOf([param], change.after)];
    const whole = { name: param.name, before, after };
    return differ(whole) ? narrowed(whole, param) : [];
  });
}

function Verb({ change }: { change: Change }): JSX.Element | null {
  if (!change.after) return <span class="tag bad">deleted</span>;
  return change.before ? null : <span class="tag good">new</span>;
}

function Keys({ world, change }: { world: World; change: Change }): JSX.Element {
  return <Fields of={fieldsOf(findModel(world, change.model)?.keys ?? [], change.after ?? change.before)} brief />;
}

/** For a transaction, each change names its entity; in an entity's history, its time. */
export function ChangeTable({
  world,
  changes,
  of,
}: {
  world: World;
  changes: Change[];
  of: "transaction" | "entity";
}): JSX.Element {
  const head = of === "entity" ? ["Time", "Block", "Model"] : ["Model", "Keys", "Entity"];
  return (
    <Table label="Changes" head={[...head, "Field", "Before", "After"]}>
      {changes.map((change) => {
        const found = differences(world, change);
        const rows = found.length > 0 ? found : [{ name: "" }];
        const model = (
          <>
            <a href={href("models", change.model)}>{change.model}</a> <Verb change={change} />
          </>
        );
        const lead =
          of === "entity"
            ? [
                <Stamp key="time" seconds={secondsOf(change.createdAt)} hash={change.transactionHash} />,
                <BlockLink key="block" number={change.blockNumber} />,
                model,
              ]
            : [
                model,
                <Keys key="keys" world={world} change={change} />,
                <a key="entity" class="mono" href={href("entities", change.entityId)}>
                  {shortHex(change.entityId)}
                </a>,
              ];
        return rows.map(({ name, before, after }, i) => (
          <tr key={change.id + name} class={i > 0 ? "continued" : undefined}>
            {i === 0 &&
              lead.map((cell, column) => (
                <td key={column} rowSpan={rows.length}>
                  {cell}
                </td>
              ))}
            <td>{name || (change.before && change.after && <span class="muted">no field changed</span>)}</td>
            <td class="before">{before && <ValueView {...before} />}</td>
            <td>{after && <ValueView {...after} />}</td>
          </tr>
        ));
      })}
    </Table>
  );
}

function ChangeLine({ world, change }: { world: World; change: Change }): JSX.Element {
  const found = change.after ? differences(world, change) : [];
  return (
    <li>
      <a href={href("entities", change.entityId)}>{change.model}</a>
      <span class="row">
        <Verb change={change} />
        {found.slice(0, 4).map(({ name, before, after }) => (
          <span key={name}>
            <span class="muted">{name} </span>
            {before && (
              <Fragment key="before">
                <span class="before">
                  <ValueView {...before} brief />
                </span>
                <Icon name="to" label="becomes" />
              </Fragment>
            )}
            {after ? <ValueView {...after} brief /> : <span class="muted">removed</span>}
          </span>
        ))}
        {found.length > 4 && <span class="muted">…</span>}
        {change.before && change.after && found.length === 0 && <span class="muted">unchanged</span>}
      </span>
    </li>
  );
}

/** Transactions, each with who called what, and the first of its changes. */
export function ActivityList({ world, activity }: { world: World; activity: Activity[] }): JSX.Element {
  return (
    <ol class="activity">
      {activity.map(({ transactionHash, senderAddress, to, calldata, createdAt, changes }) => (
        <li key={transactionHash}>
          <div class="spread">
            <span>
              <Address of={senderAddress} />
              <Icon name="to" label="calls" />
              <CallLine to={to} input={calldata} />
            </span>
            <Stamp seconds={secondsOf(createdAt)} hash={transactionHash} />
          </div>
          <ul class="effects">
            {changes.edges.map(({ node }) => (
              <ChangeLine key={node.id} world={world} change={node} />
            ))}
            {changes.totalCount > changes.edges.length && (
              <li>
                <a class="muted" href={href("tx", transactionHash)}>
                  {grouped(changes.totalCount - changes.edges.length)} more
                </a>
              </li>
            )}
          </ul>
        </li>
      ))}
    </ol>
  );
}
