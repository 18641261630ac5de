import { RingbackError } from "../errors.js";
import type { Files } from "../form.js";
import type { FileInfo, Job, Schemas } from "../types.js";

export type Progress = Schemas["Progress"];

export type Logger = Pick<Console, "info" | "warn">;

/** One of a job's files. Its `name` is the customer's, so never use that as a path. */
export interface InputFile extends FileInfo {
  /** A local copy. */
  path: string;
}

/** One run of a job. */
export interface Task {
  readonly job: Job;
  /** The job's first file. Reading this fails a job that has none. */
  readonly file: InputFile;
  readonly files: InputFile[];
  /** A private folder for outputs, which is removed after the run. */
  readonly dir: string;
  /** Aborts on a cancel, a lost lease, the run's time limit and the worker's stop. */
  readonly signal: AbortSignal;
  /** The W3C trace context of the job's submission, if it had one. */
  readonly traceparent: string | undefined;
  /** Says how far the job is. It returns at once, and reports in quick succession are sent as one. */
  readonly progress: (progress: Progress) => void;
}

/** What a job has made. */
export interface Outcome extends Omit<Schemas["Success"], "output"> {
  /** The files that the customer downloads. Several need names that differ. */
  outputs?: Files;
}

/** Does one run of a job. The customer sees the message of a JobFailure; any other error goes to the job's logs. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- A handler need not return anything.
export type Handler = (task: Task) => Outcome | void | Promise<Outcome | void>;

/** Fails a job with a message for the customer, or asks for another run. */
export class JobFailure extends RingbackError {
  override name = "JobFailure";
  readonly failure: Schemas["Failure"];

  constructor(message: string, details: Omit<Schemas["Failure"], "message"> = {}) {
    super(message);
    this.failure = { ...details, message };
  }
}
