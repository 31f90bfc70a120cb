// Serves the page of projects/client on loopback.
import { join } from "node:path";
import { build } from "esbuild";
import { serve } from "../harness/loopback.mjs";

/** Resolves with `url` and `stop()`. `mode` chooses React's build. */
export async function servePage({ dir }, mode = "development") {
  const { outputFiles } = await build({
    entryPoints: [join(dir, "page/page.tsx")],
    bundle: true,
    write: false,
    jsx: "automatic",
    define: { "process.env.NODE_ENV": JSON.stringify(mode) },
  });
  return serve(({ url }, response) => {
    const [type, body] =
      url === "/page.js" ? ["javascript", outputFiles[0].text] : ["html", '<body><script src="/page.js"></script>'];
    response.writeHead(200, { "content-type": `text/${type}; charset=utf-8` }).end(body);
  });
}
