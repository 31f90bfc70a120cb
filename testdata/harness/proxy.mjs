// A proxy on loopback in front of a node, which can cut its connections or pass for a hosted provider.
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { serve } from "./loopback.mjs";

/**
 * The proxy has:
 *
 * - `url`, and `node`, which may be replaced;
 * - `cut()`: drops every connection. While `down` is set, it drops new ones too;
 * - `intercept(call, forward)`: may be set, to answer JSON-RPC calls over HTTP. If it throws, the connection drops;
 * - `onSocketData()`: may be set, to hear of each piece that a client has sent on a WebSocket;
 * - `sockets()`: the number of open WebSockets; `stop()`.
 *
 * With `hosted` it is no dev chain: it serves only `eth_` methods, and logs of at most `maxRange` blocks.
 * Without `batches` it refuses every batch.
 */
export async function startProxy(node, { hosted = false, maxRange = 5, batches = true } = {}) {
  const [connections, upgraded] = [new Set(), new Set()];
  const pass = async (path, body) => {
    const response = await fetch(proxy.node.url + path, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    return [response.status, await response.text()];
  };

  async function forward(call) {
    const refuse = (code, message) => ({ error: { code, message } });
    if (hosted && call.method === "web3_clientVersion") return { result: "Geth/v1.17.0" };
    if (hosted && !call.method.startsWith("eth_")) return refuse(-32601, "the method does not exist");
    if (hosted && call.method === "eth_getLogs" && call.params[0].toBlock - call.params[0].fromBlock >= maxRange) {
      return refuse(-32602, "the block range is too wide");
    }
    return JSON.parse((await pass("/", JSON.stringify(call)))[1]);
  }

  async function answer(call) {
    return { ...(await (proxy.intercept ?? forward)(call, forward)), jsonrpc: "2.0", id: call.id };
  }

  const { server, url, stop } = await serve(async (request, response) => {
    try {
      const body = await text(request);
      if (request.url.startsWith("/graphql")) {
        const [status, reply] = await pass(request.url, body);
        return response.writeHead(status).end(reply);
      }
      const calls = JSON.parse(body);
      if (!batches && Array.isArray(calls)) return response.writeHead(400).end("no batches");
      const reply = await (Array.isArray(calls) ? Promise.all(calls.map(answer)) : answer(calls));
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
    } catch {
      response.destroy();
    }
  });
  server.on("connection", (socket) => {
    if (proxy.down) return socket.destroy();
    connections.add(socket.on("close", () => connections.delete(socket)));
  });
  server.on("upgrade", (request, socket) => {
    const { port, hostname } = new URL(proxy.node.url);
    const upstream = connect(port, hostname);
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET / HTTP/1.1\r\n${headers.join("")}\r\n`);
    upgraded.add(socket);
    const end = () => [socket.destroy(), upstream.destroy(), upgraded.delete(socket)];
    for (const side of [socket, upstream]) side.on("error", end).on("close", end);
    socket.pipe(upstream).pipe(socket);
    socket.on("data", () => proxy.onSocketData?.());
  });

  const proxy = {
    url,
    node,
    down: false,
    sockets: () => upgraded.size,
    cut() {
      for (const socket of connections) socket.destroy();
    },
    stop() {
      stop();
      proxy.cut();
    },
  };
  return proxy;
}
