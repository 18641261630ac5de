import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { JobError } from "ringback";
import { type Handler, JobFailure, work, type WorkOptions } from "ringback/worker";
import { admin, newCustomer, text } from "./harness.js";

const queue = "idle";

/** Works until the test ends, or the returned function is called. */
function start(t: TestContext, handler: Handler, options: WorkOptions = {}): () => Promise<void> {
  const controller = new AbortController();
  const log = { info: (line: string) => t.diagnostic(line), warn: (line: string) => t.diagnostic(line) };
  const working = work({ queue, signal: controller.signal, log, ...options }, handler);
  const stop = () => {
    controller.abort();
    return working;
  };
  t.after(stop);
  return stop;
}

/** A promise that another part of a test resolves. */
function latch<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a handler gets local files, and gives outputs, a result and units", async (t) => {
  const { ringback } = await newCustomer();
  let dir = "";
  const stop = start(t, async (task) => {
    dir = task.dir;
    const contents = await Promise.all(task.files.map((file) => readFile(file.path, "utf8")));
    await writeFile(join(dir, "joined.txt"), contents.join("+"));
    task.progress({ new_iteration: true });
    return { outputs: [join(dir, "joined.txt"), text("note", "note.txt")], result: { first: task.file.name }, units: 2 };
  }, { queue: "several", severalFiles: true });
  const job = await ringback.run([text("a", "a.txt"), text("b", "b.txt")], { queue: "several" });
  await stop();

  assert.deepEqual([job.result, job.units, job.iteration], [{ first: "a.txt" }, 2, 2]);
  assert.deepEqual(job.outputs?.map((output) => output.name), ["joined.txt", "note.txt"]);
  assert.equal(await (await ringback.download(job, { index: 0 })).text(), "a+b");
  assert.equal(existsSync(dir), false);
});

test("progress reaches the customer, and the lease is kept past its length", async (t) => {
  const { ringback } = await newCustomer();
  const seen = latch();
  let runs = 0;
  start(t, async (task) => {
    runs++;
    task.progress({ percent: 400 }); // A refused report must not cost the lease.
    await sleep(3000);
    task.progress({ stage: "half", percent: 50 });
    await seen.opened;
    return { outputs: text("done", ".md") };
  });
  const job = await ringback.run(text("x", "report.txt"), {
    queue,
    onProgress: ({ stage, percent }) => {
      if (stage === "half" && percent === 50) {
        seen.open();
      }
    },
  });

  assert.deepEqual([runs, job.outputs?.[0]?.name], [1, "report.md"]);
});

test("a cancel aborts the handler's signal, and the worker goes on", async (t) => {
  const { ringback } = await newCustomer();
  const started = latch<AbortSignal>();
  start(t, async ({ job, signal }) => {
    if (job.input === "hang") {
      started.open(signal);
      await sleep(60_000, undefined, { signal });
    }
  });
  const job = await ringback.submit(null, { queue, input: "hang" });
  const signal = await started.opened;
  await Promise.all([once(signal, "abort"), ringback.cancel(job)]);

  assert.equal((await ringback.run(null, { queue })).status, "succeeded");
  assert.equal((await ringback.job(job)).status, "canceled");
});

test("the time limit aborts the handler's signal", async (t) => {
  const { ringback } = await newCustomer();
  const aborted = latch();
  start(t, ({ signal }) => sleep(60_000, undefined, { signal }).finally(aborted.open), { queue: "brief" });

  await assert.rejects(ringback.run(null, { queue: "brief" }), { name: "JobError", code: "timeout" });
  await aborted.opened;
});

test("a JobFailure is for the customer, and any other error for the operator", async (t) => {
  const { ringback } = await newCustomer();
  let busy = true;
  start(t, (task) => {
    switch (task.job.input) {
      case "refuse":
        throw new JobFailure("Send a PDF.", { code: "not_pdf" });
      case "crash":
        throw new Error("the password is hunter2");
      case "twins":
        return { outputs: [text("1"), text("2")] };
      case "bigint":
        return { result: 1n };
      case "busy":
        if (busy) {
          busy = false;
          throw new JobFailure("Busy.", { retry: true, retry_after: 0 });
        }
        return { result: "second run" };
      default:
        return { result: task.file.size };
    }
  });
  const run = (input: string) => ringback.run(null, { queue, input });

  await assert.rejects(run("refuse"), { code: "not_pdf", message: "Send a PDF." });
  await assert.rejects(run("file"), { message: "the job needs a file" });
  await assert.rejects(run("twins"), { name: "JobError", message: /name/ });
  await assert.rejects(run("bigint"), { code: "worker_failed" });
  assert.equal((await run("busy")).result, "second run");
  const crash = await run("crash").catch((error: unknown) => error);
  assert.ok(crash instanceof JobError);
  assert.doesNotMatch(JSON.stringify(crash.job), /hunter2/);
  assert.match((await admin.job(crash.job)).logs ?? "", /hunter2/);
});

test("jobs run side by side, and a stop hands back even those whose handler ignores it", async (t) => {
  const { ringback } = await newCustomer();
  const bothRunning = latch();
  let running = 0;
  const stop = start(t, async ({ job, signal }) => {
    running++;
    if (running === 2) {
      bothRunning.open();
    }
    await (job.input === "deaf" ? latch().opened : once(signal, "abort"));
    return { result: "just in time" };
  }, { concurrency: 2 });
  const deaf = await ringback.submit(null, { queue, input: "deaf" });
  const prompt = await ringback.submit(null, { queue });
  await bothRunning.opened;
  await stop();

  assert.equal((await ringback.job(deaf)).status, "queued");
  assert.equal((await ringback.job(prompt)).result, "just in time");
  await ringback.cancel(deaf);
});

test("a wrong key ends the worker", async () => {
  await assert.rejects(work({ key: "wrong", concurrency: 2 }, () => undefined), { name: "ApiError", status: 401 });
});
