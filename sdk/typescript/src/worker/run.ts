import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { ApiError } from "../errors.js";
import { listFiles } from "../form.js";
import { openFile } from "../node/files.js";
import type { Schemas } from "../types.js";
import { Keeper } from "./keeper.js";
import { isLost, Lease } from "./lease.js";
import type { Server } from "./server.js";
import { type Handler, type InputFile, JobFailure, type Logger, type Outcome, type Task } from "./task.js";

/** How long after a stop a handler may still finish. Its job is then handed back without it. */
const HANDLER_GRACE_MS = 2000;
/** How long after a stop the worker tries to report. It is within the 10 seconds that Docker allows. */
const REPORT_GRACE_MS = 7000;
/** Frees a slot whose report the server never takes, counted from the end of the run's time limit. */
const REPORT_LIMIT_MS = 10 * 60_000;
/** A timer with a longer delay fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_LOG_LENGTH = 16 << 10;

/** Takes one claim to its end: a report, a release, or the loss of the lease. */
export class Run {
  readonly #claim: Schemas["Claim"];
  readonly #lease: Lease;
  readonly #keeper: Keeper;
  readonly #log: Logger;
  /** Tells the handler to stop. */
  readonly #handling = new AbortController();
  /** Ends the wait for the handler and the upload of its outputs, soon after a stop. */
  readonly #waiting = new AbortController();
  /** Ends the tries to report. It outlasts a stop, so that finished work is not thrown away. */
  readonly #reporting = new AbortController();
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  #dir: string | undefined;
  #stopped = false;

  constructor(server: Server, claim: Schemas["Claim"]) {
    this.#claim = claim;
    this.#log = server.log;
    this.#lease = new Lease(server, claim.lease);
    this.#keeper = new Keeper(this.#lease, claim.lease_seconds, server.log, (reason) => {
      this.#handling.abort(reason);
      this.#reporting.abort(reason);
    });
    this.#reporting.signal.addEventListener("abort", () => this.#keeper.close());
    if (claim.timeout_seconds > 0) {
      const timeout = new JobFailure("the job ran past its time limit", { code: "timeout" });
      this.#abortAfter(claim.timeout_seconds * 1000, this.#handling, timeout);
      this.#abortAfter(claim.timeout_seconds * 1000 + REPORT_LIMIT_MS, this.#reporting, timeout);
    }
  }

  /** Stops the handler, and has the job handed back unless it finishes at once. */
  stop(): void {
    const reason = new DOMException("the worker is stopping", "AbortError");
    this.#stopped = !this.#handling.signal.aborted;
    this.#handling.abort(reason);
    this.#abortAfter(HANDLER_GRACE_MS, this.#waiting, reason);
    this.#abortAfter(REPORT_GRACE_MS, this.#reporting, reason);
  }

  async finish(handler: Handler): Promise<void> {
    try {
      await this.#succeed(handler).catch((error: unknown) => this.#giveUp(error));
    } catch (error) {
      if (isLost(error)) {
        this.#log.info(`ringback: job ${this.#claim.job.id} was dropped: ${error.message}`);
      } else {
        this.#log.warn(`ringback: job ${this.#claim.job.id} runs again when its lease expires: ${String(error)}`);
      }
    } finally {
      await this.#cleanUp();
    }
  }

  async #succeed(handler: Handler): Promise<void> {
    const task = await this.#prepare();
    const outcome = await unlessAborted(this.#waiting.signal, async () => (await handler(task)) ?? {});
    const { outputs = null, ...success }: Outcome = outcome;
    const blobs = await Promise.all(listFiles(outputs).map(openFile));
    try {
      await this.#lease.putOutputs(blobs, AbortSignal.any([this.#waiting.signal, this.#reporting.signal]));
      await this.#keeper.flush();
      await this.#end("succeed", success);
    } catch (error) {
      if (isLost(error)) {
        this.#handling.abort(error);
        throw error;
      }
      // The customer should hear that an output is too large, or does not fit their storage.
      throw error instanceof ApiError ? new JobFailure(error.detail) : error;
    }
  }

  async #prepare(): Promise<Task> {
    const { job, traceparent } = this.#claim;
    const { signal } = this.#handling;
    const dir = await mkdtemp(join(tmpdir(), "ringback-"));
    this.#dir = dir;
    const files: InputFile[] = [];
    for (const [index, file] of (job.files ?? []).entries()) {
      const extension = /\.[a-z0-9]{1,16}$/i.exec(file.name)?.[0] ?? "";
      const path = join(dir, `input-${index + 1}${extension}`);
      await this.#lease.saveInput(index, path, signal);
      files.push({ ...file, path });
    }
    signal.throwIfAborted();
    return {
      job,
      files,
      dir,
      signal,
      traceparent,
      progress: (progress) => this.#keeper.report(progress),
      get file() {
        if (!files[0]) {
          throw new JobFailure("the job needs a file");
        }
        return files[0];
      },
    };
  }

  async #giveUp(error: unknown): Promise<void> {
    const { signal } = this.#handling;
    // A handler that was told to stop may throw anything; the reason for the stop is what counts.
    const cause: unknown = signal.aborted ? signal.reason : error;
    if (isLost(cause) && signal.aborted) {
      throw cause;
    }
    if (this.#stopped) {
      return this.#end("release", {});
    }
    const failure = failureOf(cause);
    this.#log.warn(`ringback: job ${this.#claim.job.id} failed: ${failure.logs ?? String(cause)}`);
    try {
      await this.#end("fail", failure);
    } catch (refusal) {
      if (!(refusal instanceof ApiError) || isLost(refusal)) {
        throw refusal;
      }
      // The job must end even if the server dislikes how its failure was put.
      await this.#end("fail", { retry: failure.retry ?? false, logs: `the server refused the worker's report: ${refusal.detail}` });
    }
  }

  async #end(how: "succeed" | "fail" | "release", json: object): Promise<void> {
    // The watch would take the job's own end for a lost lease.
    this.#keeper.close();
    await this.#lease.call({ method: "POST", path: `/v1/lease/${how}`, json, signal: this.#reporting.signal });
  }

  #abortAfter(ms: number, controller: AbortController, reason: Error): void {
    this.#timers.push(setTimeout(() => controller.abort(reason), Math.min(ms, MAX_TIMER_MS)));
  }

  async #cleanUp(): Promise<void> {
    this.#keeper.close();
    if (this.#dir) {
      await rm(this.#dir, { recursive: true, force: true }).catch((error: unknown) => this.#log.warn(`ringback: ${String(error)}`));
    }
    this.#timers.forEach(clearTimeout);
  }
}

function failureOf(error: unknown): Schemas["Failure"] {
  if (error instanceof JobFailure) {
    return error.failure;
  }
  return { message: "the worker could not process the job", logs: inspect(error).slice(0, MAX_LOG_LENGTH) };
}

/** Returns what `work` does, or throws the signal's reason and leaves it running. */
function unlessAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason as Error));
    work().then(resolve, reject);
  });
}
