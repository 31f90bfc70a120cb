// Every view is a link: #/models/Position?sort=vec.x
import { Cell } from "./cell";

export interface Route {
  path: string[];
  query: URLSearchParams;
}

function current(): Route {
  const [path = "", ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query.join("?")) };
}

export const route = new Cell(current());
addEventListener("hashchange", () => route.set(current()));

export function href(...path: (string | number | bigint)[]): string {
  return `#/${path.map((part) => encodeURIComponent(String(part))).join("/")}`;
}

/** The link to this view with some of its query changed. An empty value removes its name. */
export function hrefWith(changes: Record<string, string | number | string[]>): string {
  const query = new URLSearchParams(route.value.query);
  for (const [name, value] of Object.entries(changes)) {
    query.delete(name);
    for (const part of [value].flat()) if (part !== "") query.append(name, String(part));
  }
  return `#/${route.value.path.join("/")}${query.size > 0 ? `?${query}` : ""}`;
}

/** A whole number in the query, if it holds one. */
export function numberIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}
