// What the tests share. The Go tests in e2e start the server, and run these against the packed library.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { Ringback, type Schemas } from "ringback";

export const url = process.env.RINGBACK_URL ?? "";
export const admin = new Ringback();

/** Calls an operator's route, which the library does not cover. */
async function operate(method: string, path: string, body: object): Promise<unknown> {
  const headers = { Authorization: `Bearer ${process.env.RINGBACK_KEY ?? ""}` };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

export async function newCustomer(settings: Schemas["AccountChange"] = {}) {
  const account = randomUUID();
  await operate("PUT", `/v1/accounts/${account}`, settings);
  const { key } = (await operate("POST", "/v1/keys", { account })) as Schemas["Key"];
  return { account, key, ringback: new Ringback({ key }) };
}

/** Serves on loopback until the test ends, and returns the URL. */
export async function listen(t: TestContext, listener: http.RequestListener): Promise<string> {
  const server = http.createServer(listener).listen(0, "127.0.0.1");
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

type Fault = (answer: http.IncomingMessage, response: http.ServerResponse) => void;

/** Stands in front of the server. Each of the first answers meets one of `faults`, after the server has acted. */
export async function proxy(t: TestContext, ...faults: Fault[]) {
  const requests: http.IncomingMessage[] = [];
  const address = await listen(t, (request, response) => {
    requests.push(request);
    const fault = faults.shift() ?? pass;
    const upstream = http.request(url + (request.url ?? ""), { method: request.method, headers: request.headers, agent: false });
    upstream.on("response", (answer) => fault(answer, response));
    upstream.on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  });
  return { url: address, requests };
}

export const pass: Fault = (answer, response) => {
  answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
};

export const lose: Fault = (_, response) => {
  response.destroy();
};

/** Breaks the connection after the body's first chunk. */
export const cut: Fault = (answer, response) => {
  response.writeHead(answer.statusCode ?? 502, answer.headers);
  answer.once("data", (chunk: Buffer) => response.write(chunk, () => response.destroy()));
};

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) {
    all.push(item);
  }
  return all;
}

export function text(content: string, name = "in.txt"): File {
  return new File([content], name);
}
