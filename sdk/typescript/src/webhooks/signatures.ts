import { WebhookError } from "../errors.js";
import { fromBase64, fromHex } from "./encoding.js";

/** A fetch request's headers, or Node's `request.headers`. */
export type WebhookHeaders = Pick<Headers, "get"> | Readonly<Record<string, string | readonly string[] | undefined>>;

export interface Signature {
  algorithm: "HMAC" | "Ed25519";
  bytes: Uint8Array<ArrayBuffer>;
}

/** What a request's headers say about it, before any of it is trusted. */
export interface Signed {
  id?: string;
  timestamp: string;
  /** The text that was signed in front of the body. */
  prefix: string;
  signatures: Signature[];
}

/** Reads the headers of Standard Webhooks, under their own names or Svix's. */
export function readStandard(headers: WebhookHeaders): Signed {
  const id = required(headers, "webhook-id", "svix-id");
  const timestamp = required(headers, "webhook-timestamp", "svix-timestamp");
  const signatures: Signature[] = [];
  for (const part of required(headers, "webhook-signature", "svix-signature").split(" ")) {
    const [version, encoded = ""] = part.split(",");
    const bytes = fromBase64(encoded);
    if (bytes && (version === "v1" || version === "v1a")) {
      signatures.push({ algorithm: version === "v1" ? "HMAC" : "Ed25519", bytes });
    }
  }
  return { id, timestamp, prefix: `${id}.${timestamp}.`, signatures };
}

/** Reads a header of the form `t=UNIX,v1=HEX`. */
export function readTimestamped(headers: WebhookHeaders, name: string): Signed {
  let timestamp = "";
  const signatures: Signature[] = [];
  for (const part of required(headers, name).split(",")) {
    const [label, value = ""] = part.trim().split("=");
    const bytes = fromHex(value);
    if (label === "t") {
      timestamp = value;
    } else if (label === "v1" && bytes) {
      signatures.push({ algorithm: "HMAC", bytes });
    }
  }
  return { timestamp, prefix: `${timestamp}.`, signatures };
}

function required(headers: WebhookHeaders, ...names: string[]): string {
  for (const name of names) {
    const value = header(headers, name);
    if (value) {
      return value;
    }
  }
  throw new WebhookError("bad_header", `the header ${names.join(" or ")} is missing`);
}

function header(headers: WebhookHeaders, name: string): string | null | undefined {
  if (typeof headers.get === "function") {
    return headers.get(name);
  }
  const entries = Object.entries(headers as Exclude<WebhookHeaders, Pick<Headers, "get">>);
  const value = entries.find(([key]) => key.toLowerCase() === name)?.[1];
  return typeof value === "string" ? value : value?.[0];
}
