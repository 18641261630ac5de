"""HTTP requests to one server, with failures as the library's own errors."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeAlias
from urllib.parse import quote

import httpx

from ._errors import APIError, NetworkError
from ._retry import parse_retry_after, retry
from ._upload import Form, Part

Body: TypeAlias = Mapping[str, object] | Form | Part | None


@dataclass
class Request:
    """A request that can be sent any number of times."""

    method: str
    path: str
    body: Body = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    # The seconds for which the server may stay silent on purpose.
    wait: int = 0
    # The seconds for which it may stall besides, in place of the transport's.
    timeout: float | None = None


def post(path: str, body: Body = None, idempotency_key: str | None = None) -> Request:
    """Return a POST that takes effect once, however often it is sent."""
    return Request("POST", path, body, headers={"Idempotency-Key": idempotency_key or str(uuid.uuid4())})


def segment(name: str) -> str:
    """Escape an id or a name, so that it cannot lead a request to another route."""
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not an id or a name")
    return quote(name, safe="")


class Transport:
    """A pool of connections, which threads may share."""

    def __init__(self, url: str | None, key: str | None, *, timeout: float, retries: int) -> None:
        url = os.environ.get("RINGBACK_URL", "") if url is None else url
        key = os.environ.get("RINGBACK_KEY", "") if key is None else key
        key = key.strip()
        if not url.startswith(("http://", "https://")):
            raise ValueError("give the server's URL, which starts with https:// or http://, or set RINGBACK_URL")
        if not key:
            raise ValueError("give a key, or set RINGBACK_KEY")
        # httpx would refuse such a header with an error that shows the key.
        if not key.isascii() or not key.isprintable():
            raise ValueError("the key has a character that no key has")
        self.retries = retries
        self._url = url.rstrip("/")
        self.timeout = timeout
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key}", "User-Agent": "ringback-python"},
            # Waits and streams hold their connections, so a limit would let them starve the other calls.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
        )

    def close(self) -> None:
        self._http.close()

    def call(self, request: Request) -> Any:
        """Send a request, with retries, and return its answer's JSON."""
        return retry(lambda: self.send(request), self.retries)

    def send(self, request: Request) -> Any:
        """Send a request once, and return its answer's JSON."""
        with self.open(request) as response:
            response.read()
        if response.status_code == HTTPStatus.NO_CONTENT:
            return None
        try:
            return response.json()
        except ValueError:
            raise APIError(response.status_code, "the answer is not JSON; check the server's URL") from None

    @contextmanager
    def open(self, request: Request) -> Iterator[httpx.Response]:
        """Send a request once, and give its 2xx answer with the body unread."""
        headers = dict(request.headers)
        if request.wait:
            headers["Prefer"] = f"wait={request.wait}"
        content: Form | Part | bytes | None = None
        if isinstance(request.body, (Form, Part)):
            content = request.body
            headers.update(request.body.headers)
        elif request.body is not None:
            content = json.dumps(request.body, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
            headers["Content-Type"] = "application/json"
        timeout = request.timeout or self.timeout
        try:
            with self._http.stream(
                request.method,
                self._url + request.path,
                params={name: value for name, value in request.query.items() if value is not None} or None,
                headers=headers,
                content=content,
                timeout=httpx.Timeout(timeout, read=timeout + request.wait),
            ) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.LocalProtocolError as error:
            raise ValueError(f"the request cannot be sent: {error}") from error
        except httpx.RequestError as error:
            raise NetworkError(f"{request.method} {request.path}: {type(error).__name__}: {error}") from error


def _refusal(response: httpx.Response) -> APIError:
    """Read the server's problem, or describe an answer that came from a proxy."""
    retry_after = parse_retry_after(response.headers.get("Retry-After", ""))
    try:
        problem = json.loads(response.read())
        return APIError(response.status_code, problem["detail"], problem.get("field"), retry_after)
    except (ValueError, KeyError, TypeError):
        detail = f"{response.url.host} answered {response.reason_phrase}"
        if "Location" in response.headers:
            detail += f" and points to {response.headers['Location']}"
        return APIError(response.status_code, detail, None, retry_after)
