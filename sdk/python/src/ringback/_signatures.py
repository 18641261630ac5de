"""Turning a secret into a check of signatures. No error repeats the secret."""

import base64
import hmac
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

Check: TypeAlias = Callable[[bytes, Sequence[str]], bool]
"""Reports whether any of the signatures, which are ASCII, is that of the message."""


def text_check(secret: str) -> Check:
    """Check hex HMAC-SHA256, whose key is the secret's own bytes."""

    def check(message: bytes, signatures: Sequence[str]) -> bool:
        expected = hmac.digest(secret.encode(), message, "sha256").hex()
        return any(hmac.compare_digest(expected, signature) for signature in signatures)

    return check


def standard_check(secret: str) -> Check:
    """Check the v1 signatures of Standard Webhooks with a whsec_ secret, or the v1a ones with a whpk_ key."""
    if secret.startswith("whsk_"):
        raise ValueError("a whsk_ key is the sender's; verify with its whpk_ public key")
    if secret.startswith("whpk_"):
        return _ed25519_check(_decode_key(secret.removeprefix("whpk_")))
    key = _decode_key(secret.removeprefix("whsec_"))

    def check(message: bytes, signatures: Sequence[str]) -> bool:
        expected = "v1," + base64.b64encode(hmac.digest(key, message, "sha256")).decode()
        return any(hmac.compare_digest(expected, signature) for signature in signatures)

    return check


def _ed25519_check(key: bytes) -> Check:
    try:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    except ImportError as error:
        raise ImportError("a whpk_ key needs the package cryptography; install ringback[ed25519]") from error
    public_key = Ed25519PublicKey.from_public_bytes(key)

    def check(message: bytes, signatures: Sequence[str]) -> bool:
        for signature in signatures:
            version, _, encoded = signature.partition(",")
            if version == "v1a":
                with suppress(InvalidSignature, ValueError):
                    public_key.verify(base64.b64decode(encoded, validate=True), message)
                    return True
        return False

    return check


def _decode_key(encoded: str) -> bytes:
    encoded = encoded.rstrip("=\r\n")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if key:
            return key
    raise ValueError("the secret must be whsec_ or whpk_ followed by base64")
