import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFile, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { ConnectionError, type JobStatus, Ringback } from "ringback";
import { collect, cut, listen, lose, newCustomer, proxy, text } from "./harness.js";

test("a submit whose answer is lost makes one job, and the next call another", async (t) => {
  const { key } = await newCustomer();
  const { url, requests } = await proxy(t, lose, lose);
  const ringback = new Ringback({ url, key });
  await writeFile("once.txt", "once");
  const job = await ringback.run("once.txt");

  assert.equal(requests.filter((request) => request.method === "POST").length, 3);
  assert.deepEqual((await collect(ringback.jobs())).map(({ id }) => id), [job.id]);
  assert.notEqual((await ringback.submit("once.txt")).id, job.id);
});

test("a token's one job survives a lost answer", async (t) => {
  const { ringback } = await newCustomer();
  const { token } = await ringback.jobToken({ jobs: 1 });
  const { url } = await proxy(t, lose);
  const job = await new Ringback({ url, key: token }).run(text("once"));

  assert.deepEqual((await collect(ringback.jobs())).map(({ id }) => id), [job.id]);
});

test("a delete whose answer is lost succeeds", async (t) => {
  const { key, ringback } = await newCustomer();
  const job = await ringback.run(null);
  const { url } = await proxy(t, lose);
  await new Ringback({ url, key }).delete(job);

  await assert.rejects(ringback.delete(job), { status: 404 });
});

test("follow reconnects, and repeats no state", async (t) => {
  const { key, ringback } = await newCustomer();
  const job = await ringback.submit(null, { queue: "idle" });
  const { url, requests } = await proxy(t, cut, cut, (answer, response) => {
    answer.pipe(response);
    void ringback.cancel(job);
  });
  const states = await collect(new Ringback({ url, key }).follow(job));

  assert.deepEqual(states.map(({ status }) => status), ["queued", "canceled"] satisfies JobStatus[]);
  assert.equal(requests.length, 3);
});

test("save starts a broken download again, and never leaves part of a file", async (t) => {
  const { key, ringback } = await newCustomer();
  const content = randomBytes(4 << 20);
  const job = await ringback.run(content, { queue: "merge" });
  const { url } = await proxy(t, cut, cut);
  const dir = await mkdtemp("saved-");

  await assert.rejects(new Ringback({ url, key, retries: 0 }).save(job, join(dir, "out")), ConnectionError);
  assert.deepEqual(await readdir(dir), []);
  await new Ringback({ url, key }).save(job, join(dir, "out"));
  assert.ok(content.equals(await readFile(join(dir, "out"))));
  await assert.rejects(ringback.save(job, join(dir, "missing", "out")), { code: "ENOENT" });
});

test("a file that changes between tries ends the call", async (t) => {
  const { key } = await newCustomer();
  await writeFile("changing.txt", "one");
  const { url } = await proxy(t, (_, response) => {
    void appendFile("changing.txt", "two").then(() => response.destroy());
  });

  await assert.rejects(new Ringback({ url, key }).submit("changing.txt"), /changed/);
});

test("Retry-After is honoured, unless it is very long", async (t) => {
  const answers: [number, string][] = [[429, "1"], [502, "0"], [503, "3600"]];
  const times: number[] = [];
  const url = await listen(t, (_, response) => {
    const [status, retryAfter] = answers[times.length] ?? [500, "0"];
    times.push(performance.now());
    response.writeHead(status, { "Retry-After": retryAfter }).end("<html>");
  });

  await assert.rejects(new Ringback({ url }).queues(), { name: "ApiError", status: 503, retryAfter: 3600 });
  const [first = 0, second = 0] = times;
  assert.equal(times.length, 3);
  assert.ok(second - first > 990, `the second try came after ${second - first} ms`);
});

test("retries end at their limit, or at the signal", async (t) => {
  let tries = 0;
  const url = await listen(t, (_, response) => {
    tries++;
    response.destroy();
  });

  await assert.rejects(new Ringback({ url, retries: 2 }).queues(), ConnectionError);
  assert.equal(tries, 3);
  await assert.rejects(new Ringback({ url, retries: Infinity }).queues({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
});

test("a signal ends a body that has stalled, also after a garbage collection", async (t) => {
  const url = await listen(t, (_, response) => {
    response.write("{");
  });
  const ringback = new Ringback({ url });
  const collectGarbage = gc;
  assert.ok(collectGarbage, "run Node with --expose-gc");
  const collector = setInterval(() => collectGarbage(), 20);
  t.after(() => clearInterval(collector));
  const calls = [
    (signal: AbortSignal) => ringback.job("a", { signal }),
    (signal: AbortSignal) => ringback.save("a", "stalled", { signal }),
    (signal: AbortSignal) => ringback.download("a", { signal }).then((response) => response.text()),
  ];

  for (const call of calls) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 300);
    await assert.rejects(call(controller.signal), { name: "AbortError" });
  }
});

test("a download has the answer's headers, and canceling it closes the connection", async (t) => {
  let closed: Promise<unknown> | undefined;
  const url = await listen(t, (_, response) => {
    closed = once(response, "close");
    response.writeHead(200, { "Content-Type": "application/pdf" }).flushHeaders();
  });
  const download = await new Ringback({ url }).download("a");

  assert.equal(download.headers.get("Content-Type"), "application/pdf");
  await download.body?.cancel();
  await closed;
});
