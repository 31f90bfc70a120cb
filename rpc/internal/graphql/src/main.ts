// The console at /graphql/ui: GraphiQL, pointed at the world that the page's own query string names.
import "graphiql/graphiql.css";
import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-ws";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const url = `${location.origin}/graphql${location.search}`;

const retryMs = 1000;
const outage = document.getElementById("outage") as HTMLElement;
let hiding: ReturnType<typeof setTimeout> | undefined;

/** A subscription waits for the node for as long as it runs. The notice goes when the tries end. */
const wsClient = createClient({
  url: url.replace("http", "ws"),
  retryAttempts: Number.POSITIVE_INFINITY,
  // A refused connection gives a bare error event, which the client would otherwise take as final.
  shouldRetry: () => true,
  retryWait() {
    outage.hidden = false;
    clearTimeout(hiding);
    hiding = setTimeout(() => (outage.hidden = true), 5 * retryMs);
    return new Promise((resolve) => setTimeout(resolve, retryMs));
  },
  on: { connected: () => (outage.hidden = true) },
});
const fetcher = createGraphiQLFetcher({ url, wsClient });
const defaultQuery = "{\n  world { name address }\n  entities { edges { node { keys records { model value } } } }\n}\n";

createRoot(document.getElementById("console") as HTMLElement).render(
  createElement(GraphiQL, { fetcher, defaultQuery }),
);
