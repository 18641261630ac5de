// Verifies Standard Webhooks and handles each event once, across restarts too.
//
//   WEBHOOK_SECRET=whsec_… node receiver.mjs
//
// verify.mjs is from "ringback contract docs standard".
import fs from "node:fs";
import http from "node:http";
import { verify } from "./verify.mjs";

const { WEBHOOK_SECRET, PORT = "3000", HANDLED_FILE = "handled.txt" } = process.env;
const MAX_BODY_BYTES = 4 << 20;
if (!WEBHOOK_SECRET) {
  console.error("Set WEBHOOK_SECRET to the endpoint's secret.");
  process.exit(1);
}

// In a real service this is a unique key in the database, written in one transaction with the event's effect.
const handled = new Set(fs.readFileSync(HANDLED_FILE, { encoding: "utf8", flag: "a+" }).split("\n"));

function handle(event) {
  console.log("handled", event.type, event.id);
}

function receive(headers, body) {
  if (!verify(WEBHOOK_SECRET, headers, body)) return 401;
  const id = headers["webhook-id"];
  // Nothing here awaits, so two copies that arrive together cannot both pass the check.
  if (handled.has(id)) {
    console.log("duplicate", id);
    return 204;
  }
  handle(JSON.parse(body));
  fs.appendFileSync(HANDLED_FILE, `${id}\n`); // only now, so that an event whose handling failed is handled at its retry
  handled.add(id);
  return 204;
}

const server = http.createServer(async (request, response) => {
  try {
    const chunks = [];
    let size = 0;
    for await (const chunk of request) {
      if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
    }
    response.statusCode = size > MAX_BODY_BYTES ? 413 : receive(request.headers, Buffer.concat(chunks));
  } catch (error) {
    console.error(error);
    response.statusCode = 500;
  }
  response.end();
});
server.listen(Number(PORT), "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
