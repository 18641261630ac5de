"""Which failures are tried again, and when."""

import random
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import TypeVar

from ._errors import APIError, NetworkError, RingbackError

T = TypeVar("T")

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 8.0
# A call that slept for longer would look as if it hung, so the caller gets the error and decides.
LONGEST_RETRY_AFTER = 60.0


def retry(attempt: Callable[[], T], retries: int) -> T:
    """Call `attempt`, and up to `retries` times more while it fails for a passing reason."""
    failures = 0
    while True:
        try:
            return attempt()
        except RingbackError as error:
            pause = pause_after(error, failures)
            if not is_transient(error) or failures >= retries or pause > LONGEST_RETRY_AFTER:
                raise
        time.sleep(pause)
        failures += 1


def is_transient(error: RingbackError) -> bool:
    """Report whether the same request may succeed later."""
    if isinstance(error, APIError):
        busy = error.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        return busy or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    return isinstance(error, NetworkError)


def pause_after(error: RingbackError, earlier_failures: int = 0) -> float:
    """Return the seconds until the next try: the back-off, or the server's Retry-After if that is longer."""
    longest = min(FIRST_PAUSE * 2.0 ** min(earlier_failures, 10), LONGEST_PAUSE)
    backoff = random.uniform(longest / 2, longest)
    if isinstance(error, APIError) and error.retry_after:
        return max(backoff, error.retry_after)
    return backoff


def parse_retry_after(header: str) -> float | None:
    """Return the seconds that a Retry-After asks for, as a number or a date."""
    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    if date is None:
        return None
    return max(mktime_tz(date) - time.time(), 0)
