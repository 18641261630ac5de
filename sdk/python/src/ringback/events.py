"""The bodies of webhooks in the built-in formats."""

from typing import Any, Literal, TypeAlias, TypeGuard, get_args

from typing_extensions import NotRequired, TypedDict

from .types import Job, JobError

JobEventType: TypeAlias = Literal[
    "job.queued", "job.running", "job.succeeded", "job.failed", "job.canceled", "job.quota_exceeded"
]


class StandardEvent(TypedDict):
    """Any webhook in the standard format."""

    id: str
    type: str
    timestamp: str
    data: Any


class JobEvent(TypedDict):
    """A standard webhook about a job."""

    id: str
    type: JobEventType
    timestamp: str
    data: Job


def is_job_event(event: StandardEvent | JobEvent) -> TypeGuard[JobEvent]:
    """Report whether an event is about a job, and tell a type checker that its data is one."""
    return event["type"] in get_args(JobEventType)


class AccessfulCase(TypedDict):
    """A job as Accessful shows it. Only case.queued has the queue's fields."""

    caseId: str
    fileName: NotRequired[str]
    jobStatus: Literal["queued", "running", "completed", "failed", "canceled", "quota_exceeded"]
    queuePosition: NotRequired[int]
    queueTotal: NotRequired[int]
    estimatedWaitSeconds: NotRequired[int]


class AccessfulEvent(TypedDict):
    """A webhook in either version of Accessful's format."""

    id: str
    type: Literal[
        "case.queued", "case.running", "case.completed", "case.failed", "case.canceled", "case.quota_exceeded"
    ]
    apiVersion: Literal["2026-06-05", "2026-06-26"]
    occurredAt: str
    data: AccessfulCase


class ExtractAnalysis(TypedDict):
    """A finished job as Adlass Extract shows it."""

    id: str
    status: Literal["succeeded", "failed"]
    file_name: NotRequired[str]
    result: NotRequired[Any]
    error: NotRequired[JobError]
    output_url: NotRequired[str]
    created_at: str
    finished_at: str


class ExtractEvent(TypedDict):
    """A webhook in Adlass Extract's format. Its id is the delivery's."""

    id: str
    event: Literal["analysis.succeeded", "analysis.failed"]
    created_at: str
    data: ExtractAnalysis
