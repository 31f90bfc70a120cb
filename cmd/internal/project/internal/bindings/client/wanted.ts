// What the game has asked to be copied. A read of anything else is refused, since it would look as if nothing were there.
import { type Filter, includes } from "./codec.js";
import type { Part } from "./part.js";
import type { Model } from "./types.js";

export class NotCopied extends Error {}

const holds = (wide: Part, narrow: Part) => wide.model.id === narrow.model.id && includes(wide.filter, narrow.filter);

export class Wanted {
  readonly parts = new Set<Part>();
  /** Parts that are about to be added. Meanwhile they read as those do that are loading. */
  #expected: Part[] = [];

  add(part: Part): void {
    this.parts.add(part);
    this.#expected = this.#expected.filter((expected) => !holds(part, expected));
  }

  expect(part: Part): void {
    if (!this.#holds(part)) this.#expected.push(part);
  }

  /** Fails unless one part holds all the records that a read may give. */
  require(model: Model, filter: Filter): void {
    if (this.#holds({ model, filter })) return;
    const what = [...this.parts].some((part) => part.model.id === model.id)
      ? `Only a part of ${model.name} is copied, and this read goes beyond it: give that part's keys, or sync more.`
      : `${model.name} is not copied: add it to the models of connect, or sync it first.`;
    throw new NotCopied(what);
  }

  #holds(read: Part): boolean {
    for (const part of this.parts) if (holds(part, read)) return true;
    return this.#expected.some((part) => holds(part, read));
  }
}
