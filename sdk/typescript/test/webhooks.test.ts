import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { EventEmitter, on } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { isJobEvent, type VerifyOptions, verifyWebhook, type WebhookFormat } from "ringback";
import { listen, newCustomer, text } from "./harness.js";

interface Received {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

async function receiver(t: TestContext) {
  const emitter = new EventEmitter();
  const webhooks = on(emitter, "webhook");
  const url = await listen(t, (request, response) => {
    void buffer(request).then((body) => {
      emitter.emit("webhook", { headers: request.headers, body });
      response.end();
    });
  });
  async function next(): Promise<Received> {
    const result = await webhooks.next();
    return (result.value as [Received])[0];
  }
  return { url, next };
}

function newSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

/** Runs a job under a contract, and returns its last webhook after checking that no altered copy passes. */
async function lastWebhook<Format extends WebhookFormat>(t: TestContext, format: Format) {
  const secret = newSecret();
  const { ringback } = await newCustomer({ contract: format, secret });
  const { url, next } = await receiver(t);
  const job = await ringback.run(text("x", "Jürgen.txt"), { webhook_url: url, webhook_secret: secret, webhook_events: ["job.succeeded"] });
  const options = { format, secret, ...(await next()) };
  await refusesAltered(options, newSecret());
  return { job, event: await verifyWebhook(options), headers: options.headers };
}

async function refusesAltered(genuine: VerifyOptions<WebhookFormat> & Received, otherSecret: string) {
  const refuses = (code: string, change: Partial<VerifyOptions<WebhookFormat>>) =>
    assert.rejects(verifyWebhook({ ...genuine, ...change }), { name: "WebhookError", code });
  const headers = JSON.stringify(genuine.headers);
  const replace = (pattern: RegExp, by: string) => JSON.parse(headers.replace(pattern, by)) as IncomingHttpHeaders;
  const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000);

  await refuses("bad_signature", { body: `${genuine.body.toString()} ` });
  await refuses("bad_signature", { secret: otherSecret });
  await refuses("bad_signature", { headers: replace(/(?<=t=|timestamp":")\d/g, "9") });
  await refuses("bad_signature", { headers: replace(/(?<=v1=|v1a?,)[^"]+/g, "") });
  await refuses("bad_signature", { headers: replace(/(?<=v1=|v1a?,)[^"]{4}/g, "") });
  await refuses("bad_header", { headers: replace(/(?<=t=|timestamp":")\d/g, "x") });
  await refuses("bad_header", { headers: {} });
  await refuses("bad_timestamp", { now: inMinutes(6) });
  await refuses("bad_timestamp", { now: inMinutes(-6) });

  const event = await verifyWebhook(genuine);
  const variants: Partial<VerifyOptions<WebhookFormat>>[] = [
    { now: inMinutes(6), toleranceSeconds: 600 },
    { secret: [otherSecret, genuine.secret].flat() },
    { headers: new Headers(genuine.headers as Record<string, string>), body: genuine.body.toString() },
    { headers: Object.fromEntries(Object.entries(genuine.headers as IncomingHttpHeaders).map(([name, value]) => [name.toUpperCase(), value])) },
  ];
  for (const variant of variants) {
    assert.deepEqual(await verifyWebhook({ ...genuine, ...variant }), event);
  }
}

test("standard", async (t) => {
  const { job, event } = await lastWebhook(t, "standard");
  assert.ok(isJobEvent(event));
  assert.deepEqual([event.type, event.data.id, event.data.file_name], ["job.succeeded", job.id, "Jürgen.txt"]);
});

test("svix", async (t) => {
  const { job, event, headers } = await lastWebhook(t, "svix");
  assert.equal(event.id, headers["svix-id"]);
  assert.equal((event.data as typeof job).id, job.id);
});

for (const [format, apiVersion] of [["accessful", "2026-06-26"], ["accessful-2026-06-05", "2026-06-05"]] as const) {
  test(format, async (t) => {
    const { job, event } = await lastWebhook(t, format);
    assert.deepEqual([event.type, event.apiVersion, event.data.caseId], ["case.completed", apiVersion, job.id]);
  });
}

test("extract", async (t) => {
  const { job, event } = await lastWebhook(t, "extract");
  assert.deepEqual([event.event, event.data.id, event.data.status], ["analysis.succeeded", job.id, "succeeded"]);
});

test("ed25519, and both keys during a rotation", async (t) => {
  const { ringback } = await newCustomer();
  const { url, next } = await receiver(t);
  const endpoint = await ringback.endpoints.create({ url, algorithm: "ed25519" });
  await ringback.endpoints.test(endpoint.id);
  const before = await next();
  const rotated = await ringback.endpoints.rotateSecret(endpoint.id);
  const { id } = await ringback.endpoints.test(endpoint.id);
  const during = await next();
  const [oldKey = "", newKey = ""] = [endpoint.public_key, rotated.public_key];

  await refusesAltered({ secret: oldKey, ...before }, newKey);
  await assert.rejects(verifyWebhook({ secret: newSecret(), ...before }), { code: "bad_signature" });
  await assert.rejects(verifyWebhook({ secret: rotated.secret, ...during }), /whpk_ public key/);
  for (const secret of [oldKey, newKey]) {
    const event = await verifyWebhook({ secret, ...during });
    assert.equal(event.id, id);
    assert.equal(isJobEvent(event), false);
  }
});

test("a receiver's own mistake is a TypeError", async () => {
  const request = { headers: {}, body: "{}" };
  for (const secret of ["", [], "whsec_", "not base64!", "whpk_AAAA"]) {
    await assert.rejects(verifyWebhook({ ...request, secret }), TypeError);
  }
  await assert.rejects(verifyWebhook({ ...request, secret: newSecret(), body: {} as never }), /not parsed JSON/);
  await assert.rejects(verifyWebhook({ ...request, secret: newSecret(), format: "stripe" as never }), /format must be/);
});
