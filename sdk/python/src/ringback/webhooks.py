"""Verifying webhooks in the built-in formats.

Each function takes the body's bytes as they arrived, the request's headers, and a secret, or several during a
rotation. It returns the event, or raises VerificationError. A secret of the wrong form is a ValueError.
`tolerance` is how many seconds the signed time may lie from this clock, either way.
"""

import json
import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, cast

from ._errors import VerificationError
from ._signatures import Check, standard_check, text_check
from .events import AccessfulEvent, ExtractEvent, StandardEvent

__all__ = ["Headers", "verify_accessful", "verify_extract", "verify_standard", "verify_svix"]

_TOLERANCE = 300.0
# Each ed25519 check hashes the whole body, so this bounds the work that a stranger can cause.
_MAX_SIGNATURES = 16


class Headers(Protocol):
    """A dict, or a web framework's headers. The names may be in any case."""

    def items(self) -> Iterable[tuple[str, str]]:
        """Return the names and values."""


def verify_standard(
    body: bytes, headers: Headers, secret: str | Sequence[str], *, tolerance: float = _TOLERANCE
) -> StandardEvent:
    """Verify a Standard Webhook with a whsec_ secret, or with a whpk_ key for ed25519."""
    return cast(StandardEvent, _verify_standard("webhook", body, headers, secret, tolerance))


def verify_svix(body: bytes, headers: Headers, secret: str | Sequence[str], *, tolerance: float = _TOLERANCE) -> Any:
    """Verify a webhook in Svix's format. Its body is the event's data alone, such as a Job."""
    return _verify_standard("svix", body, headers, secret, tolerance)


def verify_accessful(
    body: bytes, headers: Headers, secret: str | Sequence[str], *, tolerance: float = _TOLERANCE
) -> AccessfulEvent:
    """Verify a webhook in either version of Accessful's format."""
    return cast(AccessfulEvent, _verify_timestamped("x-accessful-signature", body, headers, secret, tolerance))


def verify_extract(
    body: bytes, headers: Headers, secret: str | Sequence[str], *, tolerance: float = _TOLERANCE
) -> ExtractEvent:
    """Verify a webhook in Adlass Extract's format."""
    return cast(ExtractEvent, _verify_timestamped("extract-signature", body, headers, secret, tolerance))


def _verify_standard(prefix: str, body: bytes, headers: Headers, secret: str | Sequence[str], tolerance: float) -> Any:
    checks = [standard_check(one) for one in _secrets(secret)]
    event_id = _header(headers, f"{prefix}-id")
    timestamp = _header(headers, f"{prefix}-timestamp")
    signatures = _header(headers, f"{prefix}-signature").split()
    _check_signatures(checks, f"{event_id}.{timestamp}.", body, signatures)
    _check_time(timestamp, tolerance)
    return _parse(body)


def _verify_timestamped(name: str, body: bytes, headers: Headers, secret: str | Sequence[str], tolerance: float) -> Any:
    checks = [text_check(one) for one in _secrets(secret)]
    parts = [part.strip() for part in _header(headers, name).split(",")]
    timestamps = [part.removeprefix("t=") for part in parts if part.startswith("t=")]
    signatures = [part.removeprefix("v1=") for part in parts if part.startswith("v1=")]
    if len(timestamps) != 1:
        raise VerificationError(f"{name} must have the form t=UNIX,v1=HEX")
    _check_signatures(checks, f"{timestamps[0]}.", body, signatures)
    _check_time(timestamps[0], tolerance)
    return _parse(body)


def _secrets(secret: str | Sequence[str]) -> Sequence[str]:
    secrets = [secret] if isinstance(secret, str) else secret
    # Anyone can sign with an empty secret, which is what an unset variable often gives.
    if not secrets or not all(secrets):
        raise ValueError("the secret is empty")
    return secrets


def _header(headers: Headers, name: str) -> str:
    for key, value in headers.items():
        if key.lower() == name:
            text = str(value)
            if not text.isascii():
                raise VerificationError(f"the header {name} is not ASCII")
            return text
    raise VerificationError(f"the header {name} is missing")


def _check_signatures(checks: Sequence[Check], preamble: str, body: bytes, signatures: Sequence[str]) -> None:
    if not isinstance(body, (bytes, bytearray)):
        raise TypeError(f"give the body's bytes as they arrived, not a {type(body).__name__}")
    if len(signatures) > _MAX_SIGNATURES:
        raise VerificationError(f"there are more than {_MAX_SIGNATURES} signatures")
    message = preamble.encode() + body
    if not any(check(message, signatures) for check in checks):
        raise VerificationError("no signature matches; check the secret, and that the body is unchanged")


def _check_time(timestamp: str, tolerance: float) -> None:
    if not re.fullmatch(r"[0-9]{1,18}", timestamp):
        raise VerificationError("the timestamp must be in Unix seconds")
    age = time.time() - int(timestamp)
    if age > tolerance:
        raise VerificationError(f"the timestamp is too old: signed {age:.0f} seconds ago")
    if -age > tolerance:
        raise VerificationError(f"the timestamp is {-age:.0f} seconds ahead of this clock")


def _parse(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError as error:
        raise VerificationError("the body is signed, but is not JSON") from error
