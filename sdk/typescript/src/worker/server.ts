import { Http } from "../http.js";
import { isTransient, retryAfter, sleep } from "../retry.js";
import type { Logger } from "./task.js";

/** The pause between tries while the server is away. It is short, since a lease runs out meanwhile. */
export const RETRY_MS = 1000;

/** The server as a worker sees it: one that may be away for any length of time. */
export class Server {
  readonly log: Logger;
  readonly #url: string;
  #away = false;

  constructor(url: string, log: Logger) {
    this.#url = url;
    this.log = log;
  }

  get away(): boolean {
    return this.#away;
  }

  /** Returns a client that makes each request once, with a key or a lease. */
  client(key: string): Http {
    return new Http(this.#url, key, 0);
  }

  /** Repeats `attempt` until the server accepts or refuses it, or the signal aborts. An outage is logged once. */
  async persist<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const answer = await attempt();
        if (this.#away) {
          this.log.info("ringback: the server answers again");
        }
        this.#away = false;
        return answer;
      } catch (error) {
        signal.throwIfAborted();
        if (!isTransient(error)) {
          throw error;
        }
        if (!this.#away) {
          this.log.warn(`ringback: waiting for the server: ${error.message}`);
        }
        this.#away = true;
        await sleep(Math.max(RETRY_MS, retryAfter(error) * 1000), signal);
      }
    }
  }
}
