import { Endpoints } from "./endpoints.js";
import { JobError } from "./errors.js";
import { follow, isFinished } from "./follow.js";
import { type Files, type FileSource, listFiles, toBlob, toForm } from "./form.js";
import { Http, newIdempotencyKey, type Request, route, WAIT_SECONDS } from "./http.js";
import { guarded } from "./response.js";
import type * as api from "./types.js";

export interface RingbackOptions {
  /** The server's address. In Node it is RINGBACK_URL by default. */
  url?: string | undefined;
  /** An API key or, in a page, a job token. In Node it is RINGBACK_KEY by default. */
  key?: string | undefined;
  /** How often a request is repeated after a network error, 408, 429 or 5xx; 6 by default. */
  retries?: number | undefined;
}

export type SubmitOptions = api.NewJob & api.CreateOptions;

export interface WaitOptions extends api.CallOptions {
  /** Gets the job at each change, as of its `queue_position`, `stage` or `percent`. */
  onProgress?: ((job: api.Job) => void) | undefined;
}

export type RunOptions = SubmitOptions & WaitOptions;

export interface DownloadOptions extends api.CallOptions {
  /** One of the job's `outputs`, from 0. By default it is the only output, or a zip of several. */
  index?: number | undefined;
}

/** A client of one Ringback server. */
export class Ringback {
  readonly endpoints: Endpoints;
  protected readonly http: Http;

  constructor({ url, key, retries = 6 }: RingbackOptions = {}) {
    if (!url || !key) {
      throw new TypeError(url ? "pass a key, or in Node set RINGBACK_KEY" : "pass a url, or in Node set RINGBACK_URL");
    }
    this.http = new Http(url, key, retries);
    this.endpoints = new Endpoints(this.http);
  }

  /**
   * Submits a job, waits for it, and returns it once it has succeeded. An abort ends the wait, not the job.
   * @throws {JobError} if the job ends in another way.
   */
  async run(files: Files, { onProgress, ...options }: RunOptions = {}): Promise<api.Job> {
    // A short job takes one request, unless the caller wants to hear of it meanwhile.
    let job = await this.#submit(files, options, onProgress ? 0 : WAIT_SECONDS);
    if (onProgress || !isFinished(job)) {
      job = await this.wait(job, { onProgress, signal: options.signal });
    }
    if (job.status !== "succeeded") {
      throw new JobError(job);
    }
    return job;
  }

  /** Submits a job, and returns it as soon as it is stored. */
  async submit(files: Files, options: SubmitOptions = {}): Promise<api.Job> {
    return this.#submit(files, options, 0);
  }

  /** Returns a job as it is now. */
  async job(job: api.JobRef, { signal }: api.CallOptions = {}): Promise<api.Job> {
    return this.http.json({ method: "GET", path: route`/v1/jobs/${idOf(job)}`, signal });
  }

  /** Returns a job once it has ended, whether or not it has succeeded. */
  async wait(job: api.JobRef, { onProgress, signal }: WaitOptions = {}): Promise<api.Job> {
    let latest: api.Job | undefined;
    if (onProgress) {
      for await (const state of this.follow(job, { signal })) {
        onProgress(state);
        latest = state;
      }
    }
    while (!latest || !isFinished(latest)) {
      latest = await this.http.json<api.Job>({ method: "GET", path: route`/v1/jobs/${idOf(job)}`, wait: WAIT_SECONDS, signal });
    }
    return latest;
  }

  /** Yields a job as it is now and at each change, up to its final state. It reconnects by itself. */
  follow(job: api.JobRef, { signal }: api.CallOptions = {}): AsyncGenerator<api.Job, void> {
    return follow(this.http, idOf(job), signal);
  }

  /** Opens a succeeded job's output. Read it with `text()`, `json()`, `blob()` or `body`. */
  async download(job: api.JobRef, options: DownloadOptions = {}): Promise<Response> {
    return this.http.send(outputRequest(job, options), (response) => guarded(response, options.signal));
  }

  /** Makes links to a succeeded job's outputs that need no key. */
  async links(job: api.JobRef, { signal, ...json }: api.Schemas["NewLinks"] & api.CallOptions = {}): Promise<api.Links> {
    return this.http.json({ method: "POST", path: route`/v1/jobs/${idOf(job)}/links`, json, signal });
  }

  async cancel(job: api.JobRef, { signal }: api.CallOptions = {}): Promise<api.Job> {
    return this.http.json({ method: "POST", path: route`/v1/jobs/${idOf(job)}/cancel`, signal });
  }

  /** Makes a new job from a finished one's files and input. */
  async rerun(job: api.JobRef, options: api.CreateOptions = {}): Promise<api.Job> {
    return this.http.create(route`/v1/jobs/${idOf(job)}/rerun`, options);
  }

  /** Removes a job with its files, events and deliveries. */
  async delete(job: api.JobRef, { signal }: api.CallOptions = {}): Promise<void> {
    return this.http.delete(route`/v1/jobs/${idOf(job)}`, signal);
  }

  /** Makes a token that a page can use as its key. */
  async jobToken(options: api.NewJobToken & api.CreateOptions = {}): Promise<api.JobToken> {
    return this.http.create("/v1/job-tokens", options);
  }

  /** Returns the queues that the key may use, with what each takes. */
  async queues({ signal }: api.CallOptions = {}): Promise<api.Queue[]> {
    const list = await this.http.json<{ data: api.Queue[] }>({ method: "GET", path: "/v1/queues", signal });
    return list.data;
  }

  /** Yields jobs, newest first. */
  jobs(filter: api.JobFilter = {}): AsyncGenerator<api.Job, void> {
    return this.http.list("/v1/jobs", filter);
  }

  /** Yields events, newest first. */
  events(filter: api.EventFilter = {}): AsyncGenerator<api.Event, void> {
    return this.http.list("/v1/events", filter);
  }

  /** Yields deliveries, newest first. */
  deliveries(filter: api.DeliveryFilter = {}): AsyncGenerator<api.Delivery, void> {
    return this.http.list("/v1/deliveries", filter);
  }

  /** Publishes an event, which takes an admin key. */
  async publish({ idempotency_key, ...event }: api.NewEvent & api.CreateOptions): Promise<api.Published> {
    return this.http.create("/v1/events", { ...event, idempotencyKey: event.idempotencyKey ?? idempotency_key });
  }

  /** Opens a file for upload. Node's client adds paths. */
  protected open(source: FileSource): Promise<Blob> {
    return Promise.resolve(toBlob(source));
  }

  async #submit(files: Files, options: SubmitOptions, wait: number): Promise<api.Job> {
    const { signal, idempotencyKey = newIdempotencyKey(), ...fields } = options;
    const blobs = await Promise.all(listFiles(files).map((source) => this.open(source)));
    const body = blobs.length > 0 ? { upload: toForm(fields, blobs) } : { json: fields };
    return this.http.json({ method: "POST", path: "/v1/jobs", ...body, wait, idempotencyKey, signal });
  }
}

export function outputRequest(job: api.JobRef, { index, signal }: DownloadOptions): Request {
  const id = idOf(job);
  const path = index === undefined ? route`/v1/jobs/${id}/output` : route`/v1/jobs/${id}/outputs/${index}`;
  return { method: "GET", path, signal };
}

function idOf(job: api.JobRef): string {
  return typeof job === "string" ? job : job.id;
}
