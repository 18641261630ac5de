"""The loop that claims jobs and gives them to a function."""

import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from ._errors import APIError, CanceledError, TaskError
from ._lease import Lease, log, persist, worker_header
from ._task import Task
from ._transport import Request, Transport, segment
from .types import Failure, Success

# A claim that was cut off could lose a job until its lease expires. So a stop lets claims end, and they must be short.
CLAIM_SECONDS = 2
# A stop waits this long for claims and functions to end, and then as long for the server to take the jobs back.
STOP_SECONDS = 3.0
MAX_LOG_LENGTH = 16 << 10


class Worker:
    """Calls a function for each job of a queue, from `concurrency` threads. What it returns is the job's `result`.

    `several_files` says that the function reads all of a job's files, so a queue that sets no max_files takes several.
    `url` and `key` are RINGBACK_URL and RINGBACK_KEY by default.
    """

    def __init__(
        self,
        function: Callable[[Task], object],
        *,
        queue: str = "default",
        concurrency: int = 1,
        several_files: bool = False,
        url: str | None = None,
        key: str | None = None,
    ) -> None:
        if concurrency < 1:
            raise ValueError("concurrency must be 1 or more")
        self._function = function
        self._concurrency = concurrency
        self._claim = Request(
            "POST",
            f"/v1/queues/{segment(queue)}/claim",
            {"several_files": several_files},
            headers=worker_header(),
            wait=CLAIM_SECONDS,
        )
        self._transport = Transport(url, key, timeout=60, retries=0)
        self._stopping = threading.Event()
        # Unlike an Event, a SimpleQueue is safe to use from a signal handler.
        self._stop_reasons: SimpleQueue[Exception | None] = SimpleQueue()
        self._leases: set[Lease] = set()

    def run(self) -> None:
        """Work until SIGTERM, SIGINT or `stop`, and hand the unfinished jobs back. A worker runs once.

        It waits for a server that is away, and raises APIError if the server refuses its claims.
        """
        with closing(self._transport), _calling_at_signals(self.stop):
            slots = [_start(self._work) for _ in range(self._concurrency)]
            try:
                error = self._await_stop()
            finally:
                self._stopping.set()
                _join(slots)
                # Any sooner, one of this worker's own waiting claims could take the job again.
                _join([_start(lease.release) for lease in self._leases.copy()])
        if error:
            raise error

    def stop(self) -> None:
        """Make `run` end. Any thread may call it."""
        self._stop_reasons.put(None)

    def _await_stop(self) -> Exception | None:
        while True:
            # Python runs signal handlers only when the main thread wakes, and a signal may not wake it.
            with suppress(Empty):
                return self._stop_reasons.get(timeout=0.2)

    def _work(self) -> None:
        try:
            while not self._stopping.is_set():
                answer = persist(partial(self._transport.send, self._claim), self._stopping)
                for claim in answer["data"]:
                    self._hold(Lease(self._transport, claim, self._stopping))
        except Exception as error:
            self._stop_reasons.put(error)

    def _hold(self, lease: Lease) -> None:
        self._leases.add(lease)
        try:
            lease.check()
            lease.keep()
            self._finish(lease)
        except CanceledError:
            if self._stopping.is_set():
                return  # The lease stays held, for run to hand back.
            log.info("job %s is no longer this worker's", lease.claim["job"]["id"])
        lease.close()
        self._leases.remove(lease)

    def _finish(self, lease: Lease) -> None:
        try:
            success = self._call_function(lease)
            # A function that saw a cancel may have returned half a result.
            lease.check()
            lease.flush()
            lease.call("POST", "succeed", success)
        except BaseException as error:  # Even a sys.exit in the function is only this job's failure.
            lease.check()
            _fail(lease, error)

    def _call_function(self, lease: Lease) -> Success:
        with tempfile.TemporaryDirectory(prefix="ringback-", ignore_cleanup_errors=True) as folder:
            task = Task(lease, Path(folder))
            result = self._function(task)
        success: Success = {}
        if result is not None:
            success["result"] = result
        if task.units is not None:
            success["units"] = task.units
        return success


def _fail(lease: Lease, error: BaseException) -> None:
    """End a run badly. Only a TaskError's message reaches the customer; the traceback is for the operator."""
    logs = _encodable("".join(traceback.format_exception(error))[-MAX_LOG_LENGTH:])
    plain: Failure = {"message": "the worker could not process the job", "logs": logs}
    failure = plain.copy()
    if isinstance(error, TaskError):
        log.warning("job %s failed: %s", lease.claim["job"]["id"], error)
        failure.update({"message": _encodable(str(error)), "code": error.code, "retry": error.retry})
        if error.retry_after is not None:
            failure["retry_after"] = error.retry_after
    else:
        log.error("job %s failed", lease.claim["job"]["id"], exc_info=error)
    try:
        lease.call("POST", "fail", failure)
    except (APIError, TypeError, ValueError) as refusal:
        # The job must end even if its failure cannot be sent as it was put.
        plain["logs"] += f"The report of this failure was refused: {refusal}"
        lease.call("POST", "fail", plain)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _start(target: Callable[[], None]) -> threading.Thread:
    # A function that is still busy must not keep the process alive after its job has been handed back.
    thread = threading.Thread(target=target, name="ringback-worker", daemon=True)
    thread.start()
    return thread


def _join(threads: Iterable[threading.Thread]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))


@contextmanager
def _calling_at_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Catch SIGTERM and SIGINT, which only the main thread can do."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
