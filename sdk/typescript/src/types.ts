import type { components } from "./schema.js";

/** Every JSON shape of the API, by its name in the OpenAPI document. */
export type Schemas = components["schemas"];

export type Delivery = Schemas["Delivery"];
export type Endpoint = Schemas["Endpoint"];
export type Event = Schemas["Event"];
export type FileInfo = Schemas["File"];
export type Job = Schemas["Job"];
export type JobStatus = Job["status"];
export type JobToken = Schemas["JobToken"];
export type Links = Schemas["Links"];
export type NewEndpoint = Schemas["NewEndpoint"];
export type NewEvent = Schemas["NewEvent"];
export type NewJob = Schemas["NewJob"];
export type NewJobToken = Schemas["NewJobToken"];
export type Published = Schemas["Published"];
export type Queue = Schemas["Queue"];

/** A job, or its id. */
export type JobRef = string | Pick<Job, "id">;

export interface CallOptions {
  /** Ends the call, its retries included. The call then throws the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface CreateOptions extends CallOptions {
  /** Makes the call safe to repeat from another process. By default each call has a random one. */
  idempotencyKey?: string | undefined;
}

export interface ListOptions extends CallOptions {
  /** The customer, when the key is an admin key. */
  account?: string;
  /** The size of each page. The iterator still goes through all of them. */
  limit?: number;
}

interface Span {
  since?: string | Date;
  until?: string | Date;
}

export interface JobFilter extends ListOptions, Span {
  queue?: string;
  status?: JobStatus;
}

export interface EventFilter extends ListOptions, Span {
  type?: string;
  job?: string;
}

export interface DeliveryFilter extends EventFilter {
  status?: Delivery["status"];
  endpoint?: string;
  event?: string;
}
