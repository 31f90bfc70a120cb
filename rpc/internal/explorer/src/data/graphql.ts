// GraphQL to the node's index.
import type { Hex } from "viem";
import { status } from "./node";
import { NoAnswer } from "./rpc";

/** The node runs with --no-index. */
export class NoIndex extends Error {}

export interface Page<T> {
  nodes: T[];
  total: number;
  /** Cursors, where there is such a page. */
  previous?: string;
  next?: string;
}

export interface Connection<T> {
  totalCount: number;
  edges: { node: T }[];
  pageInfo: { hasPreviousPage: boolean; hasNextPage: boolean; startCursor?: string; endCursor?: string };
}

/** The run of the node that was found to have no index, which need not be asked again. */
let withoutIndex: string | undefined;

export async function graphql<T>(world: Hex | undefined, query: string, variables: object = {}): Promise<T> {
  const instance = status.value?.instance;
  if (instance !== undefined && instance === withoutIndex) throw new NoIndex();
  const response = await fetch(world ? `graphql?world=${world}` : "graphql", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
  }).catch(() => {
    throw new NoAnswer();
  });
  if (response.status === 404 || response.status === 405) {
    withoutIndex = instance;
    throw new NoIndex();
  }
  const { data, errors } = await response.json();
  if (errors?.length > 0 || !data) throw new Error(errors?.[0]?.message ?? `The index answers ${response.status}.`);
  return data;
}

/** For what a view can do without: gives undefined where there is no index. */
export function ifIndexed<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => {
    if (error instanceof NoIndex) return undefined;
    throw error;
  });
}

/** Which page to read, as a view's link says. */
export interface Paging {
  first?: number;
  after?: string;
  last?: number;
  before?: string;
}

export function pagingOf(query: URLSearchParams, size: number): Paging {
  const before = query.get("before");
  if (before) return before === "end" ? { last: size } : { last: size, before };
  return { first: size, after: query.get("after") ?? undefined };
}

export const pageVariables = "$first: Int, $after: String, $last: Int, $before: String";
export const pageArguments = "first: $first, after: $after, last: $last, before: $before";

export const pageOf = (fields: string): string =>
  `{ totalCount pageInfo { hasPreviousPage hasNextPage startCursor endCursor } edges { node { ${fields} } } }`;

export function readPage<T>({ totalCount, edges, pageInfo }: Connection<T>): Page<T> {
  return {
    nodes: edges.map((edge) => edge.node),
    total: totalCount,
    previous: pageInfo.hasPreviousPage ? pageInfo.startCursor : undefined,
    next: pageInfo.hasNextPage ? pageInfo.endCursor : undefined,
  };
}
