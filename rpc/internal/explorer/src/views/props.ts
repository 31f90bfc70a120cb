import type { World } from "../data/world";

/** What a view is given for the link #/NAME/ID?QUERY. A new world or id makes a new view; a new query does not. */
export interface ViewProps extends ChainViewProps {
  world: World;
}

/** The same, for a view that also works on a chain with no world, as before Shanghai. */
export interface ChainViewProps {
  world?: World;
  id: string;
  query: URLSearchParams;
}
