import { WebhookError } from "../errors.js";
import type { WebhookEvents, WebhookFormat } from "./events.js";
import { importStandardKey, importTextKey } from "./keys.js";
import { readStandard, readTimestamped, type Signature, type Signed, type WebhookHeaders } from "./signatures.js";

/** Bounds the work that a stranger can cause, since each check hashes the whole body. A rotation needs two. */
const MAX_SIGNATURES = 16;

export interface VerifyOptions<Format extends WebhookFormat> {
  /** The account's or the endpoint's contract; `standard` by default. */
  format?: Format;
  /** The secret or the `whpk_` public key. Of several, as during a rotation, any one may match. */
  secret: string | readonly string[];
  headers: WebhookHeaders;
  /** The body as it arrived, before any JSON parsing. */
  body: string | ArrayBuffer | Uint8Array;
  /** How far the signed time may be from now, which limits replays; 300 by default. */
  toleranceSeconds?: number;
  /** The time to compare with, as for a request that was saved. */
  now?: Date;
}

interface Scheme {
  read: (headers: WebhookHeaders) => Signed;
  importKey: (secret: string) => Promise<CryptoKey>;
}

const standard: Scheme = { read: readStandard, importKey: importStandardKey };

function timestamped(name: string): Scheme {
  return { read: (headers) => readTimestamped(headers, name), importKey: importTextKey };
}

const SCHEMES: Record<WebhookFormat, Scheme> = {
  standard,
  svix: standard,
  accessful: timestamped("x-accessful-signature"),
  "accessful-2026-06-05": timestamped("x-accessful-signature"),
  extract: timestamped("extract-signature"),
};

/**
 * Returns a webhook's event if its signature matches and is recent.
 * @throws {WebhookError} if the request is at fault, and a TypeError if the options are.
 */
export async function verifyWebhook<Format extends WebhookFormat = "standard">(
  options: VerifyOptions<Format>,
): Promise<WebhookEvents[Format]> {
  const { format = "standard", toleranceSeconds = 300, now = new Date() } = options;
  if (!Object.hasOwn(SCHEMES, format)) {
    throw new TypeError(`format must be one of ${Object.keys(SCHEMES).join(", ")}`);
  }
  const scheme = SCHEMES[format];
  const keys = await Promise.all(listSecrets(options.secret).map(scheme.importKey));
  const body = toBytes(options.body);

  const signed = scheme.read(options.headers);
  if (!/^\d{1,15}$/.test(signed.timestamp)) {
    throw new WebhookError("bad_header", "the timestamp must be in Unix seconds");
  }
  if (signed.signatures.length > MAX_SIGNATURES) {
    throw new WebhookError("bad_header", `there are more than ${MAX_SIGNATURES} signatures`);
  }
  const message = await new Blob([signed.prefix, body as BlobPart]).arrayBuffer();
  const genuine = await anyMatches(keys, signed.signatures, message);
  if (!genuine) {
    throw new WebhookError("bad_signature", "no signature matches; check the secret, and that the body is unchanged");
  }
  const skew = Math.abs(now.getTime() / 1000 - Number(signed.timestamp));
  const recent = skew <= toleranceSeconds;
  if (!recent) {
    throw new WebhookError("bad_timestamp", `the signed time is ${Math.round(skew)} seconds from this clock`);
  }

  const data: unknown = JSON.parse(new TextDecoder().decode(body));
  return (format === "svix" ? { id: signed.id, data } : data) as WebhookEvents[Format];
}

function listSecrets(secret: string | readonly string[]): string[] {
  const secrets = [secret].flat();
  if (secrets.length === 0 || !secrets.every(Boolean)) {
    throw new TypeError("the secret is empty");
  }
  return secrets;
}

function toBytes(body: string | ArrayBuffer | Uint8Array): ArrayBuffer | Uint8Array {
  if (typeof body === "string") {
    return new TextEncoder().encode(body);
  }
  if (!(body instanceof ArrayBuffer || ArrayBuffer.isView(body))) {
    throw new TypeError("body must be the request's raw text or bytes, not parsed JSON");
  }
  return body;
}

/** Leaves the comparison to WebCrypto, which takes constant time. */
async function anyMatches(keys: CryptoKey[], signatures: Signature[], message: ArrayBuffer): Promise<boolean> {
  for (const key of keys) {
    for (const { algorithm, bytes } of signatures) {
      if (algorithm === key.algorithm.name && (await crypto.subtle.verify(algorithm, key, bytes, message))) {
        return true;
      }
    }
  }
  return false;
}
