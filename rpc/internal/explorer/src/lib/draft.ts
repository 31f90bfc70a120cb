// What the user has typed. It is kept outside the forms, which leave the page with their view, room or system.
import { Cell, useCell } from "./cell";

const drafts = new Map<string, Cell<unknown>>();

/** The draft of a name, which lasts as long as the page. */
export function draftCell<T>(name: string, initial: T): Cell<T> {
  if (!drafts.has(name)) drafts.set(name, new Cell(initial));
  return drafts.get(name) as Cell<T>;
}

/** Like useState, for an input. Its name must change with the shape of its value. */
export function useDraft<T>(name: string, initial: T): [T, (value: T) => void] {
  const cell = draftCell(name, initial);
  return [useCell(cell), (value) => cell.set(value)];
}
