// Inputs made from ABI parameters.
import type { JSX } from "preact";
import { elementOf, type Param, typeName } from "../data/abi";
import { type Draft, emptyDraft } from "../data/input";
import { visible } from "../lib/format";
import { Icon } from "./icon";
import { Button } from "./layout";

interface Props<T> {
  label: string;
  value: T;
  onChange(value: T): void;
}

export function TextInput({
  label,
  value,
  onChange,
  hint,
  list,
}: Props<string> & { hint?: string; list?: string }): JSX.Element {
  return (
    <input
      aria-label={label}
      placeholder={hint}
      list={list}
      value={value}
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

/** An option is its own label, or a value and a label. */
export function Select({
  label,
  value,
  onChange,
  options,
}: Props<string> & { options: (string | [string, string])[] }): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map((option) => {
        const [id, text] = typeof option === "string" ? [option, option] : option;
        return (
          <option key={id} value={id}>
            {visible(text)}
          </option>
        );
      })}
    </select>
  );
}

/** The id of the page's list of the names that stand for addresses. */
export const namesList = "address-names";

function hintFor(type: string): string {
  if (type === "address" || type === "bytes32") return "0x… or a name";
  return type.startsWith("bytes") ? "0x…" : "";
}

export function ScalarInput({ param, ...props }: Props<string> & { param: Param }): JSX.Element {
  const options = param.variants ?? (param.type === "bool" ? ["false", "true"] : undefined);
  if (options) return <Select {...props} options={options} />;
  return <TextInput {...props} hint={hintFor(param.type)} list={param.type === "address" ? namesList : undefined} />;
}

export function RemoveButton({ what, onClick }: { what: string; onClick(): void }): JSX.Element {
  return (
    <button type="button" class="bare" onClick={onClick}>
      <Icon name="close" label={`Remove ${what}`} />
    </button>
  );
}

/** The inputs for one value of any type. */
export function DraftInput({ param, label, value, onChange }: Props<Draft> & { param: Param }): JSX.Element {
  if (typeof value === "string") return <ScalarInput param={param} label={label} value={value} onChange={onChange} />;
  const array = elementOf(param);
  if (!array) {
    return (
      <div class="nested">
        <ParamInputs params={param.components ?? []} label={`${label}.`} value={value} onChange={onChange} />
      </div>
    );
  }
  const growable = array.length === undefined;
  return (
    <div class="nested">
      {value.map((part, i) => (
        <div class="line" key={i}>
          <DraftInput
            param={array.element}
            label={`${label}[${i}]`}
            value={part}
            onChange={(next) => onChange(value.with(i, next))}
          />
          {growable && <RemoveButton what={`${label}[${i}]`} onClick={() => onChange(value.toSpliced(i, 1))} />}
        </div>
      ))}
      {growable && (
        <Button repeats label={`Add to ${label}`} onClick={() => onChange([...value, emptyDraft(array.element)])}>
          <Icon name="add" /> Add
        </Button>
      )}
    </div>
  );
}

/** Captioned inputs for a list of parameters. Each one's label is `label` and its name. */
export function ParamInputs({ params, label, value, onChange }: Props<Draft[]> & { params: Param[] }): JSX.Element {
  return (
    <>
      {params.map((param, i) => (
        <div class="field" key={i}>
          <span>
            {visible(param.name)} <span class="type">{visible(typeName(param))}</span>
          </span>
          <DraftInput
            param={param}
            label={label + (param.name || i)}
            value={value[i] as Draft}
            onChange={(next) => onChange(value.with(i, next))}
          />
        </div>
      ))}
    </>
  );
}
