import { type Http, route } from "./http.js";
import type { CallOptions, CreateOptions, Endpoint, ListOptions, NewEndpoint, Published, Schemas } from "./types.js";

/** The settings to change. One that is left out stays, and null clears it. */
export type EndpointChange = Schemas["EndpointChange"];

/** An account's stored webhook URLs. */
export class Endpoints {
  readonly #http: Http;

  constructor(http: Http) {
    this.#http = http;
  }

  /** Adds an endpoint. The answer has its secret. */
  async create(endpoint: NewEndpoint & { url: string } & CreateOptions): Promise<Endpoint> {
    return this.#http.create("/v1/endpoints", endpoint);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Endpoint> {
    return this.#http.json({ method: "GET", path: route`/v1/endpoints/${id}`, signal });
  }

  list(options: ListOptions = {}): AsyncGenerator<Endpoint, void> {
    return this.#http.list("/v1/endpoints", options);
  }

  /** Changes settings, such as `url`, `types` or `paused`. */
  async update(id: string, { signal, ...json }: EndpointChange & CallOptions): Promise<Endpoint> {
    return this.#http.json({ method: "PATCH", path: route`/v1/endpoints/${id}`, json, signal });
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#http.delete(route`/v1/endpoints/${id}`, signal);
  }

  /** Sends the endpoint a sample event. */
  async test(id: string, options: Schemas["TestEvent"] & CreateOptions = {}): Promise<Published> {
    return this.#http.create(route`/v1/endpoints/${id}/test`, options);
  }

  /** Replaces the signing secret. The old one signs too for `grace_seconds`. */
  async rotateSecret(id: string, options: Schemas["Rotation"] & CreateOptions = {}): Promise<Schemas["Secret"]> {
    return this.#http.create(route`/v1/endpoints/${id}/secret/rotate`, options);
  }

  /** Sends the endpoint what it has missed since a time. */
  async recover(id: string, options: Schemas["Recovery"] & { since: string } & CreateOptions): Promise<Schemas["Replay"]> {
    return this.#http.create(route`/v1/endpoints/${id}/recover`, options);
  }
}
