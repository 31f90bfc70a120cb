// A model's records as a table, and its members as a list.
import type { JSX } from "preact";
import { type Param, typeName } from "../data/abi";
import { fieldsOf, type Order, type Row } from "../data/records";
import type { Model } from "../data/schema";
import { secondsOf, shortHex } from "../lib/format";
import { href } from "../lib/router";
import { Icon } from "./icon";
import { Table } from "./layout";
import { Flash, Stamp, ValueView } from "./values";

/** The index can neither filter nor order by an array. */
export const isComparable = (param: Param): boolean => !param.type.endsWith("]");

interface Props {
  model: Model;
  rows: Row[];
  order?: Order;
  /** The link that sorts by a field. */
  sortLink(field: string): string;
}

export function RecordTable({ model, rows, order, sortLink }: Props): JSX.Element {
  const columns = [...model.keys, ...model.fields];
  const head = columns.map((param, i) => {
    const direction = order?.field === param.name ? order.direction : undefined;
    return (
      <th key={param.name} aria-sort={direction && (direction === "ASC" ? "ascending" : "descending")}>
        <a href={isComparable(param) ? sortLink(param.name) : undefined}>
          {i < model.keys.length && <Icon name="key" />}
          {param.name} <span class="type">{typeName(param)}</span>
          {direction && <Icon name={direction === "ASC" ? "up" : "down"} />}
        </a>
      </th>
    );
  });
  return (
    <Table label={model.name} head={[...head, "Entity", "Updated"]}>
      {rows.map((row) => (
        <tr key={row.entityId}>
          {columns.map((param) => {
            const [field] = fieldsOf([param], row.value);
            return (
              <td key={param.name}>
                <Flash on={String(field?.value)}>{field && <ValueView {...field} />}</Flash>
              </td>
            );
          })}
          <td>
            <a class="mono" href={href("entities", row.entityId)}>
              {shortHex(row.entityId)}
            </a>
          </td>
          <td>
            <Stamp seconds={secondsOf(row.updatedAt)} hash={row.transactionHash} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

/** Members as declared. The first `keys` of them are keys. */
export function Members({ of, keys = 0 }: { of: Param[]; keys?: number }): JSX.Element {
  return (
    <ul class="members">
      {of.map((member, i) => (
        <li key={member.name}>
          <div class="spread">
            <span>
              {member.name} {i < keys && <span class="tag">key</span>}
            </span>
            <span class="type">{typeName(member)}</span>
          </div>
          {member.variants && <p class="muted">{member.variants.join(" · ")}</p>}
          {member.components && <Members of={member.components} />}
        </li>
      ))}
    </ul>
  );
}
