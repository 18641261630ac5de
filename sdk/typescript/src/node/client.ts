import { type DownloadOptions, outputRequest, Ringback as BaseClient, type RingbackOptions } from "../client.js";
import type { FileSource } from "../form.js";
import type { JobRef } from "../types.js";
import { openFile, saveBody } from "./files.js";

/** A client of one Ringback server, which also reads and writes files by path. */
export class Ringback extends BaseClient {
  constructor(options: RingbackOptions = {}) {
    super({ ...options, url: options.url ?? process.env.RINGBACK_URL, key: options.key ?? process.env.RINGBACK_KEY });
  }

  /** Writes a succeeded job's output to a path, where it appears only once it is whole. Node only. */
  async save(job: JobRef, path: string, options: DownloadOptions = {}): Promise<void> {
    await this.http.send(outputRequest(job, options), (response) => saveBody(response, path, options.signal));
  }

  protected override open(source: FileSource): Promise<Blob> {
    return openFile(source);
  }
}
