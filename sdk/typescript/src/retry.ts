import { ApiError, ConnectionError } from "./errors.js";

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 8000;
/** A caller would rather have the error than be held for longer. */
const MAX_RETRY_AFTER_SECONDS = 60;

/** Reports whether another try might end differently. */
export function isTransient(error: unknown): error is ApiError | ConnectionError {
  if (error instanceof ApiError) {
    return error.status === 408 || error.status === 429 || error.status >= 500;
  }
  return error instanceof ConnectionError;
}

/** Calls `attempt` until it succeeds, fails for good, or has been repeated `retries` times. */
export async function retry<T>(
  retries: number,
  signal: AbortSignal | undefined,
  attempt: (failures: number) => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures);
    } catch (error) {
      signal?.throwIfAborted();
      if (failures >= retries || !isTransient(error) || retryAfter(error) > MAX_RETRY_AFTER_SECONDS) {
        throw error;
      }
      await sleep(Math.max(backoff(failures), retryAfter(error) * 1000), signal);
    }
  }
}

/** The seconds that the server asked a client to wait, or 0. */
export function retryAfter(error: ApiError | ConnectionError): number {
  return error instanceof ApiError ? (error.retryAfter ?? 0) : 0;
}

/** A delay in milliseconds, with jitter so that clients do not all come back at once. */
export function backoff(failures: number): number {
  const longest = Math.min(FIRST_DELAY_MS * 2 ** failures, MAX_DELAY_MS);
  return (longest * (1 + Math.random())) / 2;
}

/** Waits, and throws the signal's reason if that comes first. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
  signal?.throwIfAborted();
}
