import type { World } from "../data/world";

/** What a view is given for the link #/NAME/ID?QUERY. A new world or id makes a new view; a new query does not. */
export interface ViewProps {
  world: World;
  id: string;
  query: URLSearchParams;
}
