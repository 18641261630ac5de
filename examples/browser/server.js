// The backend of a page that sends files straight to Ringback. It alone has the API key, and gives the page tokens.
//
//   ringback serve --cors-origin http://127.0.0.1:3000 -- pdftotext {input} {output}.txt
//   npm ci --prefix ../../sdk/typescript && npm install
//   RINGBACK_URL=http://127.0.0.1:8470 RINGBACK_KEY=… node server.js
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import http from "node:http";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Ringback } from "ringback";

const { RINGBACK_URL, QUEUE = "default", PORT = "3000" } = process.env;
const ringback = new Ringback();

// A bundler would do this part: the page gets its own files, and the two libraries as they are installed.
const { resolve } = createRequire(import.meta.url);
const library = join(dirname(resolve("ringback")), "..");
const files = new Map([
  ["/", resolve("./public/index.html")],
  ["/page.js", resolve("./public/page.js")],
  ["/tus.js", resolve("tus-js-client/dist/tus.min.js")],
]);
for (const name of readdirSync(library, { encoding: "utf8", recursive: true })) {
  if (name.endsWith(".js")) {
    files.set(`/ringback/${name.replaceAll("\\", "/")}`, join(library, name));
  }
}

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 */
async function answer(request, response) {
  if (request.method === "POST" && request.url === "/token") {
    // A real backend checks who the user is first, since each token spends the account's quota.
    const { token } = await ringback.jobToken({ queue: QUEUE, jobs: 1, expires_in: 3600 });
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify({ url: RINGBACK_URL, token }));
    return;
  }
  const path = files.get(request.url ?? "");
  if (!path) {
    response.writeHead(404).end();
    return;
  }
  const content = await readFile(path);
  response.writeHead(200, { "Content-Type": path.endsWith(".html") ? "text/html" : "text/javascript" }).end(content);
}

const server = http.createServer((request, response) => {
  answer(request, response).catch((/** @type {unknown} */ error) => {
    console.error(error);
    response.writeHead(500).end();
  });
});
server.listen(Number(PORT), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
