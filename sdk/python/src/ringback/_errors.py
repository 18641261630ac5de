"""The library's exceptions. Each can be pickled, so it can leave a process pool."""

from .types import Job


class RingbackError(Exception):
    """The base of all the others."""


class NetworkError(RingbackError):
    """No whole answer came from the server."""


class APIError(RingbackError):
    """The server refused a request, or failed at it.

    `field` is the field, parameter or header at fault, and `retry_after` is in seconds.
    """

    def __init__(self, status: int, detail: str, field: str | None = None, retry_after: float | None = None) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail
        self.field = field
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class JobError(RingbackError):
    """A job failed, was canceled, or was past its account's quota."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        error = job.get("error")
        self.job = job
        self.code: str = error["code"] if error else job["status"]
        self.message: str = error["message"] if error else "the job did not succeed"

    def __str__(self) -> str:
        return f"job {self.job['id']}: {self.message} ({self.code})"


class WaitTimeoutError(RingbackError):
    """A job did not end in time, and goes on. `job` is how it last stood."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"job {self.job['id']} is still {self.job['status']}"


class VerificationError(RingbackError):
    """A webhook is not signed with the secret, or not recently."""


class TaskError(RingbackError):
    """Raise this in a worker's function to fail the job with a message for the customer.

    With `retry` the job runs again if it has runs left, after `retry_after` seconds or its queue's back-off.
    """

    def __init__(self, message: str, *, code: str = "", retry: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.retry = retry
        self.retry_after = retry_after


class CanceledError(RingbackError):
    """A task's job is no longer this worker's to finish. Let it leave the function."""
