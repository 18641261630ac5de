import { ApiError, RingbackError } from "./errors.js";
import { connectionError, readJson, readProblem } from "./response.js";
import { retry } from "./retry.js";
import type { CreateOptions, ListOptions } from "./types.js";

/** The wait of a long poll, which stays under the idle limit of common proxies. */
export const WAIT_SECONDS = 25;
/** How long an answer may take beyond its wait. Without a limit, a server that vanished would hold a call for ever. */
const TIMEOUT_MS = 45_000;

export interface Request {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: object;
  json?: object;
  /** A body of files, which takes as long as it needs. */
  upload?: Blob | FormData;
  headers?: Record<string, string>;
  /** The seconds for which the server may hold its answer. */
  wait?: number;
  idempotencyKey?: string;
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

interface Page<T> {
  data: T[];
  next?: string;
}

/** A template tag that escapes each value as one segment of a path. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  for (const value of values) {
    // No escape keeps a URL parser from resolving these, which would name another route.
    if (value === "" || value === "." || value === "..") {
      throw new TypeError(`"${value}" is not an id or a name`);
    }
  }
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value)));
}

/** Returns a random key. `crypto.randomUUID` is missing on pages without HTTPS. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Sends requests to one server with one key, and repeats those that fail for a passing reason. */
export class Http {
  readonly url: string;
  readonly retries: number;
  readonly #authorization: string;

  constructor(url: string, key: string, retries: number) {
    if (!/^https?:\/\/[^@?#]+$/i.test(url)) {
      throw new TypeError("url must be the server's address, such as https://api.example.com");
    }
    // fetch would report such a key as a failed request, and quote it.
    if (!/^[ -~]+$/.test(key.trim())) {
      throw new TypeError("key is empty, or has a character that no key has");
    }
    this.url = new URL(url).href.replace(/\/+$/, "");
    this.retries = retries;
    this.#authorization = `Bearer ${key.trim()}`;
  }

  /** Sends a request and returns its JSON answer. */
  json<T>(request: Request): Promise<T> {
    return this.send(request, (response) => readJson(response, request.signal)) as Promise<T>;
  }

  /** Posts a request that creates something. All its tries have the same idempotency key. */
  create<T>(path: string, options: CreateOptions): Promise<T> {
    const { signal, idempotencyKey = newIdempotencyKey(), ...json } = options;
    return this.json({ method: "POST", path, json, idempotencyKey, signal });
  }

  /** Deletes something. A 404 on a retry means that the try whose answer was lost has done it. */
  delete(path: string, signal: AbortSignal | undefined): Promise<void> {
    return retry(this.retries, signal, async (failures) => {
      try {
        await this.#attempt({ method: "DELETE", path, signal }, (response) => readJson(response, signal));
      } catch (error) {
        const alreadyDeleted = failures > 0 && error instanceof ApiError && error.status === 404;
        if (!alreadyDeleted) {
          throw error;
        }
      }
    });
  }

  /** Yields a list's items, and fetches each page when it is needed. */
  async *list<T>(path: string, { signal, ...filter }: ListOptions): AsyncGenerator<T, void> {
    let after: string | undefined;
    do {
      const page = await this.json<Page<T>>({ method: "GET", path, query: { ...filter, after }, signal });
      yield* page.data;
      after = page.next;
    } while (after);
  }

  /** Sends a request and passes its 2xx answer to `read`. A ConnectionError from `read` is retried too. */
  send<T>(request: Request, read: (response: Response) => T | Promise<T>): Promise<T> {
    return retry(this.retries, request.signal, () => this.#attempt(request, read));
  }

  async #attempt<T>(request: Request, read: (response: Response) => T | Promise<T>): Promise<T> {
    const response = await this.#fetch(request);
    if (!response.ok) {
      throw await readProblem(response, request.signal);
    }
    return read(response);
  }

  async #fetch(request: Request): Promise<Response> {
    const url = this.url + request.path + queryString(request.query ?? {});
    const timeout = new AbortController();
    const init: RequestInit = {
      method: request.method,
      headers: this.#headers(request),
      body: request.upload ?? (request.json ? JSON.stringify(request.json) : null),
      signal: request.signal ? AbortSignal.any([request.signal, timeout.signal]) : timeout.signal,
      // Without both of these, Node keeps a copy of the whole body in case of a redirect.
      redirect: "error",
      window: null,
    };
    const limit = request.timeoutMs ?? TIMEOUT_MS + (request.wait ?? 0) * 1000;
    const timer = request.upload ? undefined : setTimeout(() => timeout.abort(new Error("timed out")), limit);
    try {
      return await fetch(url, init);
    } catch (error) {
      if (error instanceof Error && error.cause instanceof DOMException && error.cause.name === "NotReadableError") {
        throw new RingbackError("a file was changed or removed during its upload", { cause: error });
      }
      throw connectionError(url, error);
    } finally {
      clearTimeout(timer);
    }
  }

  #headers(request: Request): Headers {
    const headers = new Headers(request.headers);
    headers.set("Authorization", this.#authorization);
    if (request.json) {
      headers.set("Content-Type", "application/json");
    }
    if (request.wait) {
      headers.set("Prefer", `wait=${request.wait}`);
    }
    if (request.idempotencyKey) {
      headers.set("Idempotency-Key", request.idempotencyKey);
    }
    return headers;
  }
}

function queryString(query: object): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) {
      params.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
  }
  const text = params.toString();
  return text && `?${text}`;
}
