// Verifies webhooks in the format "standard". Node 18 or later.
import crypto from "node:crypto";

const TOLERANCE_MS = 5 * 60 * 1000;

// headers is request.headers. body is the bytes as they arrived, before any JSON parsing.
export function verify(secret, headers, body, now = Date.now()) {
  const read = (name, pattern) =>
    String((headers instanceof Headers ? headers.get(name) : headers[name]) ?? "").match(pattern)?.slice(1) ?? [];
  const [id] = read("webhook-id", "^(.+)$");
  const [timestamp] = read("webhook-timestamp", "^([0-9]{1,15})$");
  const [signature] = read("webhook-signature", "^(.+)$");
  if (!secret || !id || !timestamp || !signature) return false;
  const sent = Number(timestamp) * 1000;
  if (!(Math.abs(now - sent) <= TOLERANCE_MS)) return false;

  const parts = [id, ".", timestamp, ".", body];
  const signed = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const candidates = signature.split(" ", 16);
  if (secret.startsWith("whpk_")) {
    const x = Buffer.from(secret.slice(5), "base64").toString("base64url");
    const key = crypto.createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
    const prefix = "v1a,";
    return candidates.some(
      (c) => c.startsWith(prefix) && crypto.verify(null, signed, key, Buffer.from(c.slice(prefix.length), "base64")),
    );
  }
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  if (key.length === 0) return false;
  const expected = Buffer.from("v1," + crypto.createHmac("sha256", key).update(signed).digest("base64"));
  return candidates.map((c) => Buffer.from(c)).some((c) => c.length === expected.length && crypto.timingSafeEqual(c, expected));
}
