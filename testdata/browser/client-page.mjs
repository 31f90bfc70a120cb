// Serves the page of projects/client on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { build } from "esbuild";

/** Resolves with `url` and `stop()`. `mode` chooses React's build. */
export async function servePage({ dir }, mode = "development") {
  const { outputFiles } = await build({
    entryPoints: [join(dir, "page/page.tsx")],
    bundle: true,
    write: false,
    jsx: "automatic",
    define: { "process.env.NODE_ENV": JSON.stringify(mode) },
  });
  const server = createServer(({ url }, response) => {
    const [type, body] =
      url === "/page.js" ? ["javascript", outputFiles[0].text] : ["html", '<body><script src="/page.js"></script>'];
    response.writeHead(200, { "content-type": `text/${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}
