import { WAIT_SECONDS } from "../http.js";
import { sleep } from "../retry.js";
import { isLost, type Lease, WORKER_HEADERS } from "./lease.js";
import { RETRY_MS } from "./server.js";
import type { Logger, Progress } from "./task.js";

/** How long a job runs before its lease is watched, which spares a short job the request. */
const WATCH_AFTER_MS = 200;

/** Renews a lease, sends its job's progress, and calls `onLost` once it is lost. */
export class Keeper {
  readonly #lease: Lease;
  readonly #log: Logger;
  readonly #onLost: (reason: Error) => void;
  readonly #closed = new AbortController();
  readonly #renewMs: number;
  readonly #renewal: ReturnType<typeof setInterval>;
  #unsent: Progress | undefined;
  #sending: Promise<void> | undefined;

  constructor(lease: Lease, leaseSeconds: number, log: Logger, onLost: (reason: Error) => void) {
    this.#lease = lease;
    this.#log = log;
    this.#onLost = onLost;
    // Two renewals in a row may fail without the lease running out.
    this.#renewMs = (leaseSeconds * 1000) / 3;
    this.#renewal = setInterval(() => this.report({}), this.#renewMs);
    void this.#watch();
  }

  /** Queues a report. One is sent at a time, so they arrive in order. */
  report(progress: Progress): void {
    const newIteration = this.#unsent?.new_iteration === true || progress.new_iteration === true;
    this.#unsent = { ...this.#unsent, ...progress, new_iteration: newIteration };
    this.#sending ??= this.#send();
  }

  /** Waits until the reports so far have been sent, or the keeper is closed. */
  async flush(): Promise<void> {
    clearInterval(this.#renewal);
    await this.#sending;
  }

  close(): void {
    clearInterval(this.#renewal);
    this.#closed.abort();
  }

  async #send(): Promise<void> {
    const { signal } = this.#closed;
    const timeoutMs = Math.max(this.#renewMs, RETRY_MS);
    while (this.#unsent) {
      const json = this.#unsent;
      this.#unsent = undefined;
      try {
        await this.#lease.call({ method: "POST", path: "/v1/lease/progress", json, headers: WORKER_HEADERS, timeoutMs, signal });
      } catch (error) {
        this.#failed(error);
        // A refused report renews nothing, so a bare renewal takes its place.
        if (!signal.aborted && Object.keys(json).length > 1) {
          this.report({});
        }
      }
    }
    this.#sending = undefined;
  }

  /** Hears of a cancel at once, where a renewal would take a third of the lease. */
  async #watch(): Promise<void> {
    const { signal } = this.#closed;
    try {
      await sleep(WATCH_AFTER_MS, signal);
      for (;;) {
        const began = performance.now();
        await this.#lease.call({ method: "GET", path: "/v1/lease", wait: WAIT_SECONDS, signal });
        await sleep(Math.max(began + RETRY_MS - performance.now(), 0), signal);
      }
    } catch (error) {
      this.#failed(error);
    }
  }

  #failed(error: unknown): void {
    if (this.#closed.signal.aborted) {
      return;
    }
    if (isLost(error)) {
      this.close();
      this.#onLost(error);
      return;
    }
    this.#log.warn(`ringback: the server refused a report: ${String(error)}`);
  }
}
