// Verifies Standard Webhooks and handles each event once, across restarts too.
//
//   npm ci --prefix ../../sdk/typescript && npm install
//   WEBHOOK_SECRET=whsec_… node receiver.mjs
import fs from "node:fs";
import http from "node:http";
import { verifyWebhook, WebhookError } from "ringback";

const { WEBHOOK_SECRET = "", PORT = "3000", HANDLED_FILE = "handled.txt" } = process.env;
const MAX_BODY_BYTES = 4 << 20;
if (!WEBHOOK_SECRET) {
  console.error("Set WEBHOOK_SECRET to the endpoint's secret.");
  process.exit(1);
}

// In a real service this is a unique key in the database, written in one transaction with the event's effect.
const handled = new Set(fs.readFileSync(HANDLED_FILE, { encoding: "utf8", flag: "a+" }).split("\n"));

/** @param {import("ringback").StandardEvent} event */
function handleOnce(event) {
  // Nothing here awaits, so two copies that arrive together cannot both pass the check.
  if (handled.has(event.id)) {
    console.log("duplicate", event.id);
    return;
  }
  console.log("handled", event.type, event.id);
  fs.appendFileSync(HANDLED_FILE, `${event.id}\n`); // only now, so that an event whose handling failed is handled at its retry
  handled.add(event.id);
}

/**
 * Returns the status of the answer.
 * @param {http.IncomingMessage} request
 */
async function receive(request) {
  const chunks = [];
  let size = 0;
  try {
    for await (const chunk of /** @type {AsyncIterable<Buffer>} */ (request)) {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) {
        chunks.push(chunk);
      }
    }
    if (size > MAX_BODY_BYTES) {
      return 413;
    }
    handleOnce(await verifyWebhook({ secret: WEBHOOK_SECRET, headers: request.headers, body: Buffer.concat(chunks) }));
    return 204;
  } catch (error) {
    if (error instanceof WebhookError) {
      return 401;
    }
    console.error(error);
    return 500;
  }
}

const server = http.createServer((request, response) => {
  void receive(request).then((status) => response.writeHead(status).end());
});
server.listen(Number(PORT), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on http://127.0.0.1:${port}`);
});
