import { randomUUID } from "node:crypto";
import { openAsBlob } from "node:fs";
import { access, constants, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { type FileSource, toBlob } from "../form.js";
import { chunks } from "../response.js";

/** Opens a file for upload. A path is read only as it is sent. */
export async function openFile(source: FileSource): Promise<Blob> {
  if (typeof source !== "string") {
    return toBlob(source);
  }
  // The errors of openAsBlob name neither the path nor the cause.
  await access(source, constants.R_OK);
  const info = await stat(source);
  if (!info.isFile()) {
    throw new TypeError(`${source} is not a regular file`);
  }
  return new File([await openAsBlob(source)], basename(source));
}

/** Writes a body to a path. If that fails, the path is as it was. */
export async function saveBody(response: Response, path: string, signal: AbortSignal | undefined): Promise<void> {
  const partial = join(dirname(path), `.ringback-${randomUUID()}.part`);
  try {
    await writeFile(partial, chunks(response, signal), { flag: "wx" });
    await rename(partial, path);
  } catch (error) {
    if (!response.bodyUsed) {
      await response.body?.cancel();
    }
    await rm(partial, { force: true });
    throw error;
  }
}
