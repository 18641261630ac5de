import type { NewJob } from "./types.js";

/** A file's content. A `File` has a name too, and a string is a path, which only Node can read. */
export type FileSource = Blob | ArrayBuffer | ArrayBufferView | string;

/** No file, one, or several in order. A `FileList` will do. */
export type Files = FileSource | Iterable<FileSource> | null;

export function listFiles(files: Files): FileSource[] {
  if (files === null) {
    return [];
  }
  if (typeof files === "string" || ArrayBuffer.isView(files) || !(Symbol.iterator in files)) {
    return [files];
  }
  return [...files];
}

export function toBlob(source: FileSource): Blob {
  if (typeof source === "string") {
    throw new TypeError("a string is a path, which only Node can read; pass a File, a Blob or bytes");
  }
  if (source instanceof Blob) {
    return source;
  }
  // Blob would take anything else for text, and upload "[object Object]".
  if (!(source instanceof ArrayBuffer || ArrayBuffer.isView(source))) {
    throw new TypeError("a file must be a File, a Blob, bytes or a path");
  }
  return new Blob([source as BlobPart]);
}

/** Makes a multipart body of a job's fields and its files. */
export function toForm(fields: NewJob, files: Blob[]): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined || value === null) {
      continue;
    }
    if (name === "input" || name === "metadata") {
      form.append(name, JSON.stringify(value));
      continue;
    }
    for (const item of [value].flat()) {
      form.append(name, typeof item === "string" ? item : JSON.stringify(item));
    }
  }
  for (const file of files) {
    form.append("file", file, file instanceof File ? file.name : "file");
  }
  return form;
}
