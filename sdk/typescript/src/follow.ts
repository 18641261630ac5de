import { ConnectionError } from "./errors.js";
import { type Http, route } from "./http.js";
import { chunks } from "./response.js";
import { backoff, sleep } from "./retry.js";
import { serverSentEvents } from "./sse.js";
import type { Job, JobStatus } from "./types.js";

const FINAL: readonly JobStatus[] = ["succeeded", "failed", "canceled", "quota_exceeded"];

/** Reports whether a job keeps its status for good. */
export function isFinished(job: Job): boolean {
  return FINAL.includes(job.status);
}

/** Yields a job as it is now and at each change, up to its final state. A stream that breaks is opened again. */
export async function* follow(http: Http, id: string, signal: AbortSignal | undefined): AsyncGenerator<Job, void> {
  const path = route`/v1/jobs/${id}/stream`;
  let previous = "";
  let emptyStreams = 0;
  for (;;) {
    const response = await http.send({ method: "GET", path, signal }, (opened) => opened);
    emptyStreams++;
    for await (const data of jobEvents(response, signal)) {
      emptyStreams = 0;
      // Each stream starts with the present state, which the one before may have ended with.
      if (data === previous) {
        continue;
      }
      previous = data;
      const job = JSON.parse(data) as Job;
      const finished = isFinished(job);
      yield job;
      if (finished) {
        return;
      }
    }
    if (emptyStreams > http.retries) {
      throw new ConnectionError(`${response.url} keeps ending before its first event`);
    }
    await sleep(backoff(emptyStreams), signal);
  }
}

/** Yields the data of a stream's events until it ends or breaks. */
async function* jobEvents(response: Response, signal: AbortSignal | undefined): AsyncGenerator<string, void> {
  try {
    for await (const { event, data } of serverSentEvents(chunks(response, signal))) {
      if (event === "job") {
        yield data;
      }
    }
  } catch (error) {
    if (!(error instanceof ConnectionError)) {
      throw error;
    }
  }
}
