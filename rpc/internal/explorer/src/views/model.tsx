// A model: its records, sorted, filtered and paged as the link says; its schema; and the systems that write it.
import type { JSX } from "preact";
import type { Param } from "../data/abi";
import { pagingOf } from "../data/graphql";
import { emptyDraft, parseDraft } from "../data/input";
import { useLive } from "../data/live";
import { addressOf } from "../data/names";
import { type Condition, type Order, readRows } from "../data/records";
import { ownersOf, readPermissions, writersOf } from "../data/rights";
import type { Model } from "../data/schema";
import { findModel, sameAddress, type World } from "../data/world";
import { useDraft } from "../lib/draft";
import { messageOf, visible } from "../lib/format";
import { href, hrefWith } from "../lib/router";
import { SystemForms } from "../ui/call";
import { RemoveButton, ScalarInput, Select, TextInput } from "../ui/inputs";
import { Button, Card, Columns, CursorPager, Empty, Facts, Form, Loaded, Problem, View } from "../ui/layout";
import { isComparable, isWide, Members, RecordTable } from "../ui/records";
import { Address, Addresses } from "../ui/values";
import type { ViewProps } from "./props";

const pageSize = 25;

const operators = new Map(Object.entries({ EQ: "=", NEQ: "≠", GT: ">", GTE: "≥", LT: "<", LTE: "≤", LIKE: "like" }));

function operatorsFor({ type, variants }: Param): [string, string][] {
  const all = [...operators];
  if (variants || type === "bool") return all.slice(0, 2);
  return type.includes("int") ? all.slice(0, -1) : all;
}

/** In a link a filter is FIELD:OPERATOR:VALUE, with the value as it was typed. */
function splitFilter(filter: string): [field: string, op: string, text: string] {
  const [field = "", op = "", ...rest] = filter.split(":");
  return [field, op, rest.join(":")];
}

function conditionOf(columns: Param[], filter: string): Condition {
  const [field, op, text] = splitFilter(filter);
  const param = columns.find(({ name }) => name === field);
  if (!param || !operators.has(op)) throw new Error(`The filter ${filter} does not fit this model.`);
  if (op === "LIKE") return { field, op, value: text };
  const value = parseDraft(param, text, addressOf) as string | number | bigint | boolean;
  return { field, op, value: typeof value === "bigint" ? String(value) : value };
}

function Filters({ model, columns, filters }: { model: Model; columns: Param[]; filters: string[] }): JSX.Element {
  const start = (param: Param) => ({ param, op: "EQ", text: emptyDraft(param) as string, error: "" });
  const [draft, setDraft] = useDraft(`filter ${model.name} ${model.class}`, start(columns[0] as Param));
  const { param, op, text } = draft;
  const show = (where: string[]): void => location.assign(hrefWith({ where, after: "", before: "" }));
  const add = (): void => {
    const filter = [param.name, op, text].join(":");
    try {
      conditionOf(columns, filter);
    } catch (error) {
      setDraft({ ...draft, error: messageOf(error) });
      return;
    }
    setDraft(start(param));
    show([...new Set([...filters, filter])]);
  };
  const value = { label: "Value", value: text, onChange: (next: string) => setDraft({ ...draft, text: next }) };
  return (
    <Form class="filters" label="Filter" onSubmit={add}>
      <Select
        label="Field"
        value={param.name}
        options={columns.map(({ name }) => name)}
        onChange={(field) => setDraft(start(columns.find(({ name }) => name === field) as Param))}
      />
      <Select
        label="Operator"
        value={op}
        options={operatorsFor(param)}
        onChange={(next) => setDraft({ ...draft, op: next })}
      />
      {op === "LIKE" ? <TextInput {...value} hint="% stands for any text" /> : <ScalarInput {...value} param={param} />}
      <Button>Filter</Button>
      {filters.map((filter, i) => {
        const [field, op, text] = splitFilter(filter);
        const label = visible(`${field} ${operators.get(op) ?? op} ${text}`);
        return (
          <span class="chip" key={filter}>
            {label} <RemoveButton what={label} onClick={() => show(filters.toSpliced(i, 1))} />
          </span>
        );
      })}
      <Problem>{draft.error}</Problem>
    </Form>
  );
}

function Records({ world, model, query }: { world: World; model: Model; query: URLSearchParams }): JSX.Element {
  const columns = [...model.keys, ...model.fields].filter(isComparable);
  const [filters, sort] = [query.getAll("where"), query.get("sort")];
  const order: Order | undefined = sort
    ? { field: sort.replace(/^-/, ""), direction: sort[0] === "-" ? "DESC" : "ASC" }
    : undefined;
  const live = useLive(async () => {
    const where = filters.map((filter) => conditionOf(columns, filter));
    return readRows(world.address, model.name, pagingOf(query, pageSize), where, order);
  }, [world, query]);
  // A column's link goes from ascending to descending, and then back to the newest first.
  const sortLink = (field: string): string =>
    hrefWith({
      sort: order?.field !== field ? field : order.direction === "ASC" ? `-${field}` : "",
      after: "",
      before: "",
    });
  return (
    <section class="card" aria-label="Records">
      {!live.noIndex && columns.length > 0 && <Filters model={model} columns={columns} filters={filters} />}
      <Loaded live={live} what="Records">
        {(page) => (
          <>
            <RecordTable model={model} rows={page.nodes} order={order} sortLink={sortLink} />
            {page.total > 0 ? (
              <CursorPager page={page} noun="record" />
            ) : filters.length > 0 ? (
              <Empty title="No record passes these filters" />
            ) : (
              <Empty title="No records yet" run="tatami execute SYSTEM FUNCTION">
                Call a system that writes {model.name}, from <a href={href("act")}>its form</a> or from a terminal.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

function Found({ world, model, query }: { world: World; model: Model; query: URLSearchParams }): JSX.Element {
  const rights = useLive(() => readPermissions(world.address), [world]);
  const writers = writersOf(rights.data ?? [], model.name);
  const systems = world.systems.filter(({ address }) => writers.some((writer) => sameAddress(writer, address)));
  const traits = [
    model.keys.length === 0 && "singleton",
    model.fields.length === 0 && "tag",
    model.indexed && "indexed on chain",
  ];
  const side = (
    <>
      <SystemForms systems={systems.slice(0, 3)} />
      <Card title="Schema" note={traits.filter(Boolean).join(", ")}>
        <Members of={model.members} keys={model.keyMembers} />
      </Card>
      <Card title="Rights">
        <Loaded live={rights} what="Owners and writers">
          {(all) => (
            <Facts of={{ Owners: <Addresses of={ownersOf(all, model.name)} />, Writers: <Addresses of={writers} /> }} />
          )}
        </Loaded>
      </Card>
    </>
  );
  const about = (
    <>
      Class <Address of={model.class} />
    </>
  );
  return (
    <View title={model.name} kind="Model" about={about}>
      <Columns side={side} whole={isWide(model)}>
        <Records world={world} model={model} query={query} />
      </Columns>
    </View>
  );
}

export function ModelView({ world, id, query }: ViewProps): JSX.Element {
  const model = findModel(world, id);
  if (model) return <Found world={world} model={model} query={query} />;
  return (
    <View title={id || "Models"} kind="Model">
      <Empty title="This world has no such model" run="tatami migrate">
        Declare it in <code>tatami.toml</code>, and it will show here once it is registered.
      </Empty>
    </View>
  );
}
