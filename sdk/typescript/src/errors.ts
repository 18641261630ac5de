import type { Job, Schemas } from "./types.js";

/** The base of the library's errors. */
export class RingbackError extends Error {
  override name = "RingbackError";
}

/** The server refused a request, or failed. */
export class ApiError extends RingbackError {
  override name = "ApiError";
  readonly status: number;
  /** What is wrong, and how to fix it. */
  readonly detail: string;
  /** The field, parameter or header at fault, such as `input.pages`. */
  readonly field: string | undefined;
  /** The seconds after which the server asks for another try. */
  readonly retryAfter: number | undefined;

  constructor(problem: Omit<Schemas["Problem"], "title">, retryAfter?: number) {
    super(problem.detail);
    this.status = problem.status;
    this.detail = problem.detail;
    this.field = problem.field;
    this.retryAfter = retryAfter;
  }
}

/** No whole answer came, so the request may or may not have taken effect. */
export class ConnectionError extends RingbackError {
  override name = "ConnectionError";
}

/** A job ended without success. */
export class JobError extends RingbackError {
  override name = "JobError";
  readonly job: Job;
  /** Such as `worker_failed`, `timeout`, `canceled`, or a worker's own code. */
  readonly code: string;

  constructor(job: Job) {
    super(job.error?.message ?? `the job is ${job.status}`);
    this.job = job;
    this.code = job.error?.code ?? job.status;
  }
}

/** A request is not a genuine, recent webhook. */
export class WebhookError extends RingbackError {
  override name = "WebhookError";
  readonly code: "bad_header" | "bad_signature" | "bad_timestamp";

  constructor(code: WebhookError["code"], message: string) {
    super(message);
    this.code = code;
  }
}
