import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { test } from "node:test";
import { ApiError, JobError, type JobStatus, Ringback } from "ringback";
import { admin, collect, newCustomer, text, url } from "./harness.js";

test("run takes paths, Files, Blobs and bytes, in order", async () => {
  const { ringback } = await newCustomer();
  await writeFile("Jürgen's.txt", "1");
  const files = ["Jürgen's.txt", text("2", 'a "b".txt'), new Blob(["3"]), Buffer.from("x4x").subarray(1, 2), Uint8Array.of(53).buffer];
  const job = await ringback.run(files, { queue: "merge", input: { dpi: 150 }, metadata: { order: "7" }, priority: 3 });

  assert.deepEqual(job.files?.map((file) => file.name), ["Jürgen's.txt", 'a "b".txt', "file", "file", "file"]);
  assert.deepEqual([job.input, job.metadata, job.priority], [{ dpi: 150 }, { order: "7" }, 3]);
  await ringback.save(job, "merged.txt");
  assert.equal(await readFile("merged.txt", "utf8"), "12345");
});

test("a job may have one file, another job's outputs, or none", async () => {
  const { ringback } = await newCustomer();
  const first = await ringback.run(Buffer.from("ring"), { file_name: "a.txt" });
  const second = await ringback.run(null, { queue: "merge", from_job: first.id });
  const output = await ringback.download(second.id, { index: 0 });

  assert.equal(first.file_name, "a.txt");
  assert.equal(await output.text(), "RING");
  assert.equal((await ringback.run(null)).files, undefined);
});

test("a job that fails is a JobError for run, and an answer for wait", async () => {
  const { ringback } = await newCustomer();
  const error = await ringback.run(text("x"), { queue: "fails" }).catch((thrown: unknown) => thrown);

  assert.ok(error instanceof JobError);
  assert.equal(error.code, "worker_failed");
  assert.equal((await ringback.wait(error.job)).status, "failed");
});

test("a refusal has its status, field and detail", async () => {
  const { ringback } = await newCustomer();
  const error = await ringback.submit(text("x"), { queue: "unknown" }).catch((thrown: unknown) => thrown);

  assert.ok(error instanceof ApiError);
  assert.deepEqual([error.status, error.field], [422, "queue"]);
  assert.match(error.detail, /no queue "unknown"/);
  await assert.rejects(new Ringback({ key: "wrong" }).queues(), { status: 401 });
});

test("a refused upload gets its answer, though the body is not all sent", async () => {
  const { ringback } = await newCustomer({ max_file_size: 1000 });
  await assert.rejects(ringback.submit(new Uint8Array(20 << 20)), { name: "ApiError", status: 413 });
});

test("mistakes are named before any request", async () => {
  const { ringback } = await newCustomer();
  await assert.rejects(ringback.run("missing.pdf"), { code: "ENOENT", message: /missing\.pdf/ });
  await assert.rejects(ringback.run("."), /not a regular file/);
  await assert.rejects(ringback.run({ queue: "merge" } as never), /must be a File/);
  await assert.rejects(ringback.job(""), /not an id/);
  await assert.rejects(ringback.delete(".."), /not an id/);
  assert.throws(() => new Ringback({ url: "api.example.com" }), /url must be/);
  assert.throws(() => new Ringback({ key: "" }), /RINGBACK_KEY/);
});

test("follow shows a job's position and its end; rerun and delete work on a finished job", async () => {
  const { ringback } = await newCustomer();
  const waiting = await ringback.submit(text("x"), { queue: "idle" });
  const seen: [JobStatus, number | undefined][] = [];
  for await (const job of ringback.follow(waiting)) {
    seen.push([job.status, job.queue_position]);
    await ringback.cancel(job);
  }
  assert.deepEqual(seen, [["queued", 1], ["canceled", undefined]]);

  const first = await ringback.run(text("again"));
  const second = await ringback.wait(await ringback.rerun(first));
  await ringback.delete(first);
  assert.equal(await (await ringback.download(second)).text(), "AGAIN");
  await assert.rejects(ringback.job(first), { status: 404 });
});

test("a signal ends a wait or a stream with its reason, and leaves the job", async () => {
  const { ringback } = await newCustomer();
  const job = await ringback.submit(null, { queue: "idle" });
  await assert.rejects(ringback.wait(job, { signal: AbortSignal.timeout(100) }), { name: "TimeoutError" });
  await assert.rejects(collect(ringback.follow(job, { signal: AbortSignal.timeout(100) })), { name: "TimeoutError" });
  assert.equal((await ringback.job(job)).status, "queued");
  await ringback.cancel(job);
});

test("lists go through all pages, with their filters", async () => {
  const { ringback, account } = await newCustomer();
  const ids: string[] = [];
  for (let n = 0; n < 5; n++) {
    const job = await ringback.run(null, { input: n });
    ids.unshift(job.id);
  }
  const jobs = await collect(ringback.jobs({ limit: 2, status: "succeeded", since: new Date(0) }));

  assert.deepEqual(jobs.map((job) => job.id), ids);
  assert.equal((await collect(admin.events({ account, type: "job.succeeded", limit: 2 }))).length, 5);
  assert.deepEqual(await collect(ringback.jobs({ status: "failed" })), []);
  assert.ok((await ringback.queues()).some((queue) => queue.name === "merge"));
});

test("endpoints can be made, changed, recovered and deleted", async () => {
  const { ringback, account } = await newCustomer();
  const made = await ringback.endpoints.create({ url: `${url}/hook`, description: "old", paused: true });
  await ringback.endpoints.update(made.id, { description: null, types: ["invoice.*"] });
  const event = { account, type: "invoice.paid", data: { n: 1 }, idempotency_key: "invoice-1" };
  const published = await admin.publish(event);
  const endpoint = await ringback.endpoints.get(made.id);

  assert.deepEqual([endpoint.description, endpoint.types], [undefined, ["invoice.*"]]);
  assert.equal((await admin.publish(event)).id, published.id);
  assert.deepEqual((await collect(ringback.deliveries({ endpoint: made.id }))).map((delivery) => delivery.event), [published.id]);
  assert.equal((await ringback.endpoints.recover(made.id, { since: "2020-01-01", dry_run: true })).count, 0);
  await ringback.endpoints.delete(made.id);
  assert.deepEqual(await collect(ringback.endpoints.list()), []);
});

test("a token runs its one job, and a link downloads with no key", async () => {
  const { ringback } = await newCustomer();
  const { token } = await ringback.jobToken({ jobs: 1, expires_in: 60 });
  const page = new Ringback({ key: token });
  const job = await page.run(text("link"));
  const links = await page.links(job, { expires_in: 60 });

  assert.equal(await (await fetch(links.output_url)).text(), "LINK");
  await assert.rejects(page.submit(text("more")), ApiError);
});
