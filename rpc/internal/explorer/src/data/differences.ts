// What a change did to a record, down to the single values.
import { elementOf, type Field, type Param, type Value } from "./abi";
import { type Change, fieldsOf } from "./records";
import type { Model } from "./schema";

export interface Difference {
  /** A path, such as `vec.x` or `items[2].weight`. */
  name: string;
  before?: Field;
  after?: Field;
}

/** An array or struct that is there both before and after is compared part by part. */
function compare(name: string, param: Param, before?: Value, after?: Value): Difference[] {
  if (!Array.isArray(before) || !Array.isArray(after)) {
    const field = (value?: Value): Field | undefined => (value === undefined ? undefined : { param, value });
    return before === after ? [] : [{ name, before: field(before), after: field(after) }];
  }
  const element = elementOf(param)?.element;
  return (before.length > after.length ? before : after).flatMap((_, i) => {
    const part = element ?? (param.components?.[i] as Param);
    return compare(element ? `${name}[${i}]` : `${name}.${part.name}`, part, before[i], after[i]);
  });
}

export function differences(model: Model | undefined, change: Change): Difference[] {
  return (model?.fields ?? []).flatMap((param) => {
    const [[before], [after]] = [fieldsOf([param], change.before), fieldsOf([param], change.after)];
    return compare(param.name, param, before?.value, after?.value);
  });
}
