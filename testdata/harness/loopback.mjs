// Servers and ports on 127.0.0.1.
import { once } from "node:events";
import { createServer } from "node:http";

/** Serves HTTP on a port, by default a free one. Resolves with the `server`, its `url` and `stop()`. */
export async function serve(handler, port = 0) {
  // Closing idle connections would race with a client's next request.
  const server = createServer({ keepAliveTimeout: 0 }, handler);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

// Each process has 50 ports of its own, below the range from which the system chooses (32768 and up).
const portsEach = 50;
const firstPort = 20_000 + (process.pid % 250) * portsEach;
let portsTried = 0;

/**
 * Resolves with a free port that no other suite's server will be given: for a server that is told its port, restarts
 * on it, or must leave it unanswered once stopped.
 */
export async function reservePort() {
  while (portsTried < portsEach) {
    const port = firstPort + portsTried++;
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch (error) {
      if (error.code === "EADDRINUSE") continue;
      throw error;
    }
    await once(server.close(), "close");
    return port;
  }
  throw new Error(`no port is left among the ${portsEach} from ${firstPort}`);
}
