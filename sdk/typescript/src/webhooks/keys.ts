import { fromBase64 } from "./encoding.js";

const ED25519_KEY_BYTES = 32;

/** Imports a `whsec_` secret or a `whpk_` public key. Its errors never repeat the secret. */
export async function importStandardKey(secret: string): Promise<CryptoKey> {
  const bytes = fromBase64(secret.replace(/^wh(sec|pk)_/, ""));
  if (secret.startsWith("whsk_")) {
    throw new TypeError("a whsk_ key signs webhooks; verify them with its whpk_ public key");
  }
  if (secret.startsWith("whpk_")) {
    if (bytes?.length !== ED25519_KEY_BYTES) {
      throw new TypeError("a public key must be whpk_ followed by the base64 of 32 bytes");
    }
    return crypto.subtle.importKey("raw", bytes, "Ed25519", false, ["verify"]);
  }
  if (!bytes) {
    throw new TypeError("the secret must be whsec_ followed by base64");
  }
  return importHmacKey(bytes);
}

/** Imports a secret whose own bytes are the key. */
export function importTextKey(secret: string): Promise<CryptoKey> {
  return importHmacKey(new TextEncoder().encode(secret));
}

function importHmacKey(bytes: Uint8Array<ArrayBuffer>): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
}
