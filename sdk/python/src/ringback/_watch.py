"""Watching a job to its end, by long polls or by its stream.

A job outlives a restart of the server, so once the server has shown a job, both wait out any outage.
"""

import json
import math
import time
from collections.abc import Iterable, Iterator

from ._errors import RingbackError, WaitTimeoutError
from ._retry import is_transient, pause_after
from ._transport import Request, Transport, segment
from .types import Job

FINAL_STATUSES = ("succeeded", "failed", "canceled", "quota_exceeded")
# This stays under the idle limit of common proxies.
POLL_SECONDS = 25
# A quiet stream has a comment this often.
KEEP_ALIVE_SECONDS = 15
# A server that is stopping answers at once, and must not be asked in a tight loop.
SHORTEST_ROUND = 1.0


def wait(transport: Transport, job: Job, timeout: float | None) -> Job:
    """Return the job once it has ended."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    next_round = 0.0
    while job["status"] not in FINAL_STATUSES:
        _sleep_until(min(next_round, deadline))
        left = deadline - time.monotonic()
        if left <= 0:
            raise WaitTimeoutError(job)
        next_round = time.monotonic() + SHORTEST_ROUND
        request = Request("GET", f"/v1/jobs/{segment(job['id'])}", wait=math.ceil(min(left, POLL_SECONDS)))
        # A connection that has gone silent must not hold the caller long past its deadline.
        request.timeout = min(left + SHORTEST_ROUND, transport.timeout)
        try:
            job = transport.send(request)
        except RingbackError as error:
            if not is_transient(error):
                raise
            next_round = max(next_round, time.monotonic() + pause_after(error))
    return job


def follow(transport: Transport, job: Job) -> Iterator[Job]:
    """Yield the job, and again at each change until it has ended."""
    yield job
    request = Request("GET", f"/v1/jobs/{segment(job['id'])}/stream", wait=KEEP_ALIVE_SECONDS)
    next_round = 0.0
    while job["status"] not in FINAL_STATUSES:
        _sleep_until(next_round)
        next_round = time.monotonic() + SHORTEST_ROUND
        try:
            with transport.open(request) as response:
                for current in _jobs_in(response.iter_bytes()):
                    # Each stream starts with the present state, which may have been yielded already.
                    if current != job:
                        job = current
                        yield job
        except RingbackError as error:
            if not is_transient(error):
                raise
            next_round = max(next_round, time.monotonic() + pause_after(error))


def _jobs_in(chunks: Iterable[bytes]) -> Iterator[Job]:
    """Yield the data of each whole server-sent event that is named job."""
    event = b""
    data: list[bytes] = []
    for line in _lines(chunks):
        name, _, value = line.partition(b":")
        if name == b"event":
            event = value.strip()
        elif name == b"data":
            data.append(value)
        elif not line:
            if event == b"job":
                yield json.loads(b"\n".join(data))
            event = b""
            data = []


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    # httpx's iter_lines also splits at U+2028 and U+0085, which a job's JSON may hold.
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line.removesuffix(b"\r")


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
