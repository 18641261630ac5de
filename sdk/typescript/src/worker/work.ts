import { type Http, route, WAIT_SECONDS } from "../http.js";
import type { Schemas } from "../types.js";
import { WORKER_HEADERS } from "./lease.js";
import { Run } from "./run.js";
import { Server } from "./server.js";
import type { Handler, Logger } from "./task.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

export interface WorkOptions {
  /** The server's address; RINGBACK_URL by default. */
  url?: string | undefined;
  /** A worker key; RINGBACK_KEY by default. */
  key?: string | undefined;
  /** `default` by default. */
  queue?: string;
  /** The jobs that run at once; 1 by default. */
  concurrency?: number;
  /** Says that the handler reads all of a job's files, so a queue that sets no `max_files` takes several. */
  severalFiles?: boolean;
  /** Stops the worker, in place of SIGINT and SIGTERM. */
  signal?: AbortSignal;
  /** `console` by default. */
  log?: Logger;
}

/**
 * Runs `handler` for each job of a queue until the worker is stopped, then hands its jobs back and returns.
 * It waits for a server that is away, and throws if the server refuses its claims, as for a wrong key.
 */
export async function work(options: WorkOptions, handler: Handler): Promise<void> {
  const { url = process.env.RINGBACK_URL, key = process.env.RINGBACK_KEY, concurrency = 1, signal } = options;
  if (!url || !key) {
    throw new TypeError(url ? "pass a key, or set RINGBACK_KEY" : "pass a url, or set RINGBACK_URL");
  }
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new TypeError("concurrency must be a whole number from 1");
  }
  const server = new Server(url, options.log ?? console);
  const worker = new Worker(server, server.client(key), options, handler);
  const stop = () => {
    unhook(); // A second signal ends the process at once.
    worker.stop();
  };
  const unhook = onStop(signal, stop);
  if (signal?.aborted) {
    stop();
  }
  const slots = Array.from({ length: concurrency }, () => worker.slot().finally(stop));
  await Promise.allSettled(slots);
  await Promise.all(slots);
}

/** Calls `stop` at the signal, or without one at SIGINT and SIGTERM, until the returned function is called. */
function onStop(signal: AbortSignal | undefined, stop: () => void): () => void {
  if (signal) {
    signal.addEventListener("abort", stop);
    return () => signal.removeEventListener("abort", stop);
  }
  STOP_SIGNALS.forEach((name) => process.on(name, stop));
  return () => STOP_SIGNALS.forEach((name) => process.off(name, stop));
}

class Worker {
  readonly #claims = new Set<AbortController>();
  readonly #runs = new Set<Run>();
  #stopped = false;

  constructor(
    private readonly server: Server,
    private readonly http: Http,
    private readonly options: WorkOptions,
    private readonly handler: Handler,
  ) {}

  stop(): void {
    if (this.#stopped) {
      return;
    }
    this.#stopped = true;
    this.#claims.forEach((claim) => claim.abort());
    this.#runs.forEach((run) => run.stop());
  }

  /** Runs one job at a time. Each slot claims for itself, since the server counts waiting claims as live workers. */
  async slot(): Promise<void> {
    while (!this.#stopped) {
      const claim = await this.#claim();
      if (claim) {
        await this.#run(claim);
      }
    }
  }

  async #claim(): Promise<Schemas["Claim"] | undefined> {
    const path = route`/v1/queues/${this.options.queue ?? "default"}/claim`;
    const json: Schemas["ClaimRequest"] = { several_files: this.options.severalFiles ?? false };
    // Each claim has its own signal, since Node 20 never frees what AbortSignal.any ties to a long-lived one.
    const controller = new AbortController();
    const { signal } = controller;
    this.#claims.add(controller);
    try {
      const list = await this.server.persist(signal, () => {
        // An answer at once shows that an outage is over.
        const wait = this.server.away ? 0 : WAIT_SECONDS;
        return this.http.json<{ data: Schemas["Claim"][] }>({ method: "POST", path, json, headers: WORKER_HEADERS, wait, signal });
      });
      return list.data[0];
    } catch (error) {
      if (signal.aborted) {
        return undefined;
      }
      throw error;
    } finally {
      this.#claims.delete(controller);
    }
  }

  async #run(claim: Schemas["Claim"]): Promise<void> {
    const run = new Run(this.server, claim);
    this.#runs.add(run);
    if (this.#stopped) {
      run.stop();
    }
    await run.finish(this.handler);
    this.#runs.delete(run);
  }
}
