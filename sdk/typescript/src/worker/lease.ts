import { hostname } from "node:os";
import { ApiError } from "../errors.js";
import { toForm } from "../form.js";
import { type Http, type Request, route } from "../http.js";
import { saveBody } from "../node/files.js";
import type { Server } from "./server.js";

/** Names this process in the dashboard's list of live workers. */
export const WORKER_HEADERS = { "Ringback-Worker": `${encodeURIComponent(hostname())}:${process.pid}` };

/** Reports that a lease is no good any more. One whose job was deleted may be unknown altogether. */
export function isLost(error: unknown): error is ApiError & { status: 401 | 409 } {
  return error instanceof ApiError && (error.status === 409 || error.status === 401);
}

/** The routes of one lease. Each call waits for a server that is away, until its signal aborts. */
export class Lease {
  readonly #server: Server;
  readonly #http: Http;

  constructor(server: Server, token: string) {
    this.#server = server;
    this.#http = server.client(token);
  }

  async call(request: Request & { signal: AbortSignal }): Promise<void> {
    await this.#server.persist(request.signal, () => this.#http.json(request));
  }

  async saveInput(index: number, path: string, signal: AbortSignal): Promise<void> {
    const request: Request = { method: "GET", path: route`/v1/lease/inputs/${index}`, signal };
    await this.#server.persist(signal, () => this.#http.send(request, (response) => saveBody(response, path, signal)));
  }

  async putOutputs(outputs: Blob[], signal: AbortSignal): Promise<void> {
    const [first] = outputs;
    if (outputs.length > 1) {
      await this.call({ method: "PUT", path: "/v1/lease/outputs", upload: toForm({}, outputs), signal });
    } else if (first) {
      const name = first instanceof File ? first.name : undefined;
      await this.call({ method: "PUT", path: "/v1/lease/output", query: { name }, upload: first, signal });
    }
  }
}
