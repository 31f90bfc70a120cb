// A model's records as a table, and its members as a list.
import type { JSX } from "preact";
import { getAddress, type Hex } from "viem";
import { elementOf, type Field, nameIn, type Param, typeName } from "../data/abi";
import { nameOf } from "../data/names";
import { fieldsOf, type Order, type Row } from "../data/records";
import type { Model } from "../data/schema";
import { escaped, secondsOf, shortHex, visible } from "../lib/format";
import { href } from "../lib/router";
import { Icon } from "./icon";
import { Table } from "./layout";
import { Flash, Remote, Stamp, Swatch, ValueView } from "./values";

/** The index can neither filter nor order by an array. */
export const isComparable = (param: Param): boolean => !param.type.endsWith("]");

/** Whether a model's table needs more than the wide one of two columns. */
export const isWide = ({ keys, fields }: Model): boolean => keys.length + fields.length > 4;

interface Props {
  model: Model;
  rows: Row[];
  order?: Order;
  /** The link that sorts by a field. */
  sortLink(field: string): string;
}

function keyText({ param, value }: Field): string {
  const element = elementOf(param)?.element;
  if (Array.isArray(value)) {
    const parts = value.map((part, i) => keyText({ param: element ?? (param.components?.[i] as Param), value: part }));
    return element ? `[${parts.join(", ")}]` : `(${parts.join(", ")})`;
  }
  const text = String(value);
  if (param.variants) return param.variants[Number(value)] ?? text;
  if (param.type === "address") return nameOf(text) ?? shortHex(getAddress(text));
  if (param.type === "string") return `"${escaped(text)}"`;
  return param.type.startsWith("bytes") ? (nameIn(text) ?? shortHex(text)) : text;
}

/** An entity's keys as one line of text, such as `account 0, 7`. */
export const keysText = (keys: Field[]): string => visible(keys.map(keyText).join(", ").slice(0, 200));

/** A record's keys, as the link to its entity. */
export function EntityLink({ id, keys }: { id: Hex; keys: Field[] }): JSX.Element {
  const [first] = keys;
  const text = keysText(keys) || "singleton";
  return (
    <a class="entity" href={href("entities", id)} title={text}>
      {first?.param.type === "address" && <Swatch of={String(first.value)} />}
      {text}
    </a>
  );
}

/** Each record takes one line, whose keys stay in view as the rest scrolls. Its entity's view has long values whole. */
export function RecordTable({ model, rows, order, sortLink }: Props): JSX.Element {
  const heading = (params: Param[], isKey: boolean): JSX.Element => {
    const direction = params.some(({ name }) => name === order?.field) ? order?.direction : undefined;
    return (
      <th key={isKey || params[0]?.name} aria-sort={direction && (direction === "ASC" ? "ascending" : "descending")}>
        {params.map((param, i) => (
          <a key={param.name} href={isComparable(param) ? sortLink(param.name) : undefined}>
            {isKey && i === 0 && <Icon name="key" />}
            {param.name} <span class="type">{typeName(param)}</span>
            {order?.field === param.name && <Icon name={direction === "ASC" ? "up" : "down"} />}
          </a>
        ))}
        {params.length === 0 && "Entity"}
      </th>
    );
  };
  const head = [heading(model.keys, true), ...model.fields.map((param) => heading([param], false)), "Updated"];
  return (
    <Table class="records" label={model.name} head={head}>
      {rows.map((row) => (
        <tr key={row.entityId}>
          <td>
            <EntityLink id={row.entityId} keys={fieldsOf(model.keys, row.value)} />
          </td>
          {model.fields.map((param) => {
            const [field] = fieldsOf([param], row.value);
            const text = String(field?.value);
            return (
              <td key={param.name}>
                <div
                  class="cell"
                  title={
                    /^(string|u?int\d+)$/.test(param.type) && text.length > 20
                      ? visible(text.slice(0, 1000))
                      : undefined
                  }
                >
                  <Flash on={text}>{field && <ValueView {...field} />}</Flash>
                </div>
              </td>
            );
          })}
          <td>
            <Stamp seconds={secondsOf(row.updatedAt)} hash={row.transactionHash} />
            <Remote block={row.blockNumber} />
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
