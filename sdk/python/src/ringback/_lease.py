"""A worker's hold on one job."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from ._errors import APIError, CanceledError, RingbackError
from ._retry import is_transient, pause_after
from ._transport import Body, Request, Transport
from .types import Claim, Progress

T = TypeVar("T")

log = logging.getLogger("ringback")

# A renewal also tells of a cancel, so it comes this often even under a long lease.
RENEW_SECONDS = 1.0
# Progress is sent at most this often, since each report is a write to the server's disk.
REPORT_SECONDS = 0.1


def worker_header() -> dict[str, str]:
    """Name this process for the dashboard's list of live workers."""
    host = socket.gethostname().encode("ascii", "replace").decode()
    return {"Ringback-Worker": f"{host}:{os.getpid()}"}


def persist(attempt: Callable[[], T], stopping: threading.Event) -> T:
    """Repeat `attempt` until the server accepts or refuses it. Raise CanceledError if the worker stops first."""
    warned = False
    while True:
        try:
            return attempt()
        except RingbackError as error:
            if not is_transient(error):
                raise
            if not warned:
                log.warning("the server does not answer; trying until it does: %s", error)
                warned = True
            if stopping.wait(pause_after(error, 1)):
                raise CanceledError("the worker is stopping") from error


class Lease:
    """Makes a job's requests, and renews its lease from a thread between `keep` and `close`."""

    def __init__(self, transport: Transport, claim: Claim, stopping: threading.Event) -> None:
        self.claim = claim
        self.transport = transport
        self._stopping = stopping
        self._headers = {"Authorization": f"Bearer {claim['lease']}", **worker_header()}
        self._lost = threading.Event()
        self._closed = threading.Event()
        self._progress: Progress = {}
        self._progress_lock = threading.Lock()
        # It is held while a report is on its way, so that the job's end cannot overtake one.
        self._sending = threading.Lock()

    @property
    def canceled(self) -> bool:
        return self._lost.is_set() or self._stopping.is_set()

    def check(self) -> None:
        if self.canceled:
            raise CanceledError("the job was canceled or timed out, or the worker is stopping")

    def request(self, method: str, route: str, body: Body = None, **query: str) -> Request:
        return Request(method, f"/v1/lease/{route}", body, query, headers=self._headers)

    def call(self, method: str, route: str, body: Body = None, **query: str) -> None:
        self.persist(lambda: self.transport.send(self.request(method, route, body, **query)))

    def persist(self, attempt: Callable[[], object]) -> None:
        """Wait for a server that is away. Raise CanceledError if the lease is lost."""
        try:
            persist(attempt, self._stopping)
        except APIError as error:
            if not _is_lost(error):
                raise
            self._lost.set()
            raise CanceledError(error.detail) from error

    def keep(self) -> None:
        threading.Thread(target=self._renew, name="ringback-lease", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def report(self, progress: Progress) -> None:
        """Have the thread send progress, so that the function never waits for the network."""
        with self._progress_lock:
            self._progress.update(progress)

    def flush(self) -> None:
        """Send the progress that the thread has not yet taken."""
        with self._sending:
            if self._progress:
                self._send_progress()

    def release(self) -> None:
        """Hand the job back, in one try."""
        self.close()
        try:
            self.transport.send(self.request("POST", "release"))
        except RingbackError as error:
            if not _is_lost(error):
                log.warning("job %s runs again only when its lease expires: %s", self.claim["job"]["id"], error)

    def _renew(self) -> None:
        # Two renewals in a row may fail without the lease running out.
        every = min(self.claim["lease_seconds"] / 3, RENEW_SECONDS)
        due = time.monotonic() + every
        while not self._closed.wait(min(every, REPORT_SECONDS)) and not self._lost.is_set():
            if self._progress or time.monotonic() >= due:
                due = time.monotonic() + every
                with self._sending:
                    sent = self._send_progress()
                if not sent:
                    self._closed.wait(every)

    def _send_progress(self) -> bool:
        """Renew the lease, and report whether the server took the request."""
        with self._progress_lock:
            progress = self._progress
            self._progress = {}
        request = self.request("POST", "progress", progress)
        # A connection that has gone silent must be given up while the lease still holds.
        request.timeout = max(self.claim["lease_seconds"] / 3, RENEW_SECONDS)
        try:
            self.transport.send(request)
        except RingbackError as error:
            if _is_lost(error):
                self._lost.set()
            elif is_transient(error):
                with self._progress_lock:
                    self._progress = progress | self._progress
            else:
                log.warning("job %s: its progress was refused: %s", self.claim["job"]["id"], error)
            return False
        return True


def _is_lost(error: RingbackError) -> bool:
    # The lease of a deleted job may be unknown altogether.
    return isinstance(error, APIError) and error.status in (HTTPStatus.CONFLICT, HTTPStatus.UNAUTHORIZED)
