import { ApiError, ConnectionError, RingbackError } from "./errors.js";
import type { Schemas } from "./types.js";

/** How long a body may be silent. A job's stream has a comment every 15 seconds. */
const IDLE_MS = 45_000;

/** Describes a failure of fetch, which in Node keeps its reason in `cause`. */
export function connectionError(url: string, error: unknown): ConnectionError {
  const reason = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return new ConnectionError(`no answer from ${url}: ${String(reason)}`, { cause: error });
}

/**
 * Yields a body's chunks, and throws a ConnectionError if it breaks or stalls. Leaving early closes the connection.
 * It watches the signal itself, since Node's fetch stops doing so once its request has been garbage collected.
 */
export async function* chunks(response: Response, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array, void> {
  const reader = response.body?.getReader();
  if (!reader) {
    return;
  }
  const stalled = new AbortController();
  const ended = signal ? AbortSignal.any([signal, stalled.signal]) : stalled.signal;
  const close = () => {
    reader.cancel().catch(() => undefined); // It rejects if the body has already failed.
  };
  ended.addEventListener("abort", close);
  try {
    for (;;) {
      ended.throwIfAborted();
      const timer = setTimeout(() => stalled.abort(new Error("the body stalled")), IDLE_MS);
      const chunk = await reader.read().finally(() => clearTimeout(timer));
      ended.throwIfAborted();
      if (chunk.done) {
        return;
      }
      yield chunk.value;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw connectionError(response.url, error);
  } finally {
    ended.removeEventListener("abort", close);
    close();
  }
}

/** Returns a copy of an answer whose body is read by `chunks`. */
export function guarded(response: Response, signal: AbortSignal | undefined): Response {
  const canceled = new AbortController();
  const source = chunks(response, signal ? AbortSignal.any([signal, canceled.signal]) : canceled.signal);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const chunk = await source.next();
      if (chunk.done) {
        controller.close();
      } else {
        controller.enqueue(chunk.value);
      }
    },
    async cancel() {
      canceled.abort();
      await source.next().catch(() => undefined); // A generator that has not started closes nothing.
    },
  });
  return new Response(body, response);
}

/** Reads a JSON answer, which is undefined for a 204. */
export async function readJson(response: Response, signal: AbortSignal | undefined): Promise<unknown> {
  if (response.status === 204) {
    return undefined;
  }
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of chunks(response, signal)) {
    text += decoder.decode(chunk, { stream: true });
  }
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new RingbackError(`the answer of ${response.url} is not JSON; check the server's URL`, { cause });
  }
}

/** Reads a refusal, or describes one that came from a proxy. */
export async function readProblem(response: Response, signal: AbortSignal | undefined): Promise<ApiError> {
  const problem = (await readJson(response, signal).catch(() => null)) as Partial<Schemas["Problem"]> | null;
  const detail = typeof problem?.detail === "string" ? problem.detail : `${response.url} answered ${response.status}`;
  return new ApiError({ ...problem, status: response.status, detail }, parseRetryAfter(response.headers.get("Retry-After")));
}

function parseRetryAfter(header: string | null): number | undefined {
  if (header === null) {
    return undefined;
  }
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}
