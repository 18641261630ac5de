"""Run jobs, work queues and verify webhooks with a Ringback server."""

from ._client import Ringback
from ._errors import (
    APIError,
    CanceledError,
    JobError,
    NetworkError,
    RingbackError,
    TaskError,
    VerificationError,
    WaitTimeoutError,
)
from ._task import Task
from ._upload import Files, Source
from ._worker import Worker
from .types import Job

__all__ = [
    "APIError",
    "CanceledError",
    "Files",
    "Job",
    "JobError",
    "NetworkError",
    "Ringback",
    "RingbackError",
    "Source",
    "Task",
    "TaskError",
    "VerificationError",
    "WaitTimeoutError",
    "Worker",
]
