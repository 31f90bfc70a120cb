// The console at /graphql/ui: GraphiQL, pointed at the world that the page's own query string names.
import "graphiql/graphiql.css";
import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-ws";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const url = `${location.origin}/graphql${location.search}`;
const fetcher = createGraphiQLFetcher({ url, wsClient: createClient({ url: url.replace("http", "ws") }) });
const defaultQuery = "{\n  world { name address }\n  entities { edges { node { keys records { model value } } } }\n}\n";

createRoot(document.getElementById("console") as HTMLElement).render(
  createElement(GraphiQL, { fetcher, defaultQuery }),
);
