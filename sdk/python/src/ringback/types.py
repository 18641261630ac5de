"""The JSON shapes of Ringback's API. Times are strings in RFC 3339."""

# Generated from /openapi.json by sdk/python/scripts/update-types. Do not edit.

from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict


class JobError(TypedDict):
    code: str
    message: str


class File(TypedDict):
    content_type: str
    name: str
    size: int
    url: NotRequired[str]
    """Downloads an output. A job's needs a key, and a link does not."""


class Job(TypedDict):
    account: str
    created_at: str
    error: NotRequired[JobError]
    estimated_wait_seconds: NotRequired[int]
    expires_at: NotRequired[str]
    """When retention removes the job."""
    file_name: NotRequired[str]
    files: NotRequired[list[File]]
    """Its inputs, in order."""
    finished_at: NotRequired[str]
    id: str
    input: NotRequired[Any]
    iteration: int
    """Rises with each job.running event."""
    logs: NotRequired[str]
    """The end of the worker's standard error. Only an admin key sees it."""
    metadata: NotRequired[Any]
    output_url: NotRequired[str]
    """The output, or a zip of several. Needs the account's key."""
    outputs: NotRequired[list[File]]
    percent: NotRequired[float]
    priority: NotRequired[int]
    queue: str
    queue_position: NotRequired[int]
    """From 1, while queued."""
    queue_total: NotRequired[int]
    result: NotRequired[Any]
    run_at: NotRequired[str]
    """While it is delayed, the earliest start of its next run."""
    sequence: int
    """Rises with each event."""
    stage: NotRequired[str]
    started_at: NotRequired[str]
    status: Literal[
        "pending", "quota_pending", "queued", "running", "succeeded", "failed", "canceled", "quota_exceeded"
    ]
    units: NotRequired[int]
    """What a succeeded job counts for, such as pages."""
    waiting_for: NotRequired[Literal["turn", "worker", "max_running", "run_at", "retry"]]
    """While queued."""


class Claim(TypedDict):
    job: Job
    lease: str
    """The bearer token of the /v1/lease routes."""
    lease_expires_at: str
    lease_seconds: float
    """Report progress well within this time, to renew the lease."""
    max_output_bytes: int
    """The largest output that the server takes, so that a worker can stop early."""
    max_outputs: int
    """The most outputs that the server takes."""
    timeout_seconds: float
    """What is left of the run's time limit."""
    traceparent: NotRequired[str]
    """The trace of the job's submission, for the worker's own spans."""


class Delivery(TypedDict):
    account: str
    attempt_count: int
    created_at: str
    """The event's time."""
    endpoint: NotRequired[str]
    """Absent for a callback."""
    event: str
    id: str
    job: NotRequired[str]
    last_attempt_at: NotRequired[str]
    last_error: NotRequired[str]
    last_status_code: NotRequired[int]
    next_attempt_at: NotRequired[str]
    status: Literal["pending", "retrying", "succeeded", "abandoned"]
    type: str
    url: str
    """Where the latest attempt went. A password and query values are masked."""


class ClientCertificate(TypedDict):
    certificate: str
    """PEM, with any intermediates."""
    key: str
    """PEM. Masked in answers."""


class OAuth2(TypedDict):
    audience: NotRequired[str]
    client_id: str
    client_secret: str
    """Masked in answers."""
    scopes: NotRequired[list[str]]
    token_url: str


class Endpoint(TypedDict):
    account: str
    client_certificate: NotRequired[ClientCertificate]
    contract: NotRequired[str]
    created_at: str
    description: NotRequired[str]
    disabled: bool
    disabled_reason: NotRequired[str]
    failing_since: NotRequired[str]
    """Every attempt since then has failed."""
    filter: NotRequired[str]
    headers: NotRequired[dict[str, str]]
    """The values are masked."""
    id: str
    oauth2: NotRequired[OAuth2]
    ordered: bool
    paused: bool
    public_key: NotRequired[str]
    rate_limit: NotRequired[float]
    secret: NotRequired[str]
    """The secret that really signs: under some contracts, the account's. Lists leave it out."""
    types: NotRequired[list[str]]
    url: str
    """A password in it is masked."""


class EndpointChange(TypedDict):
    client_certificate: NotRequired[ClientCertificate | None]
    contract: NotRequired[str | None]
    """The webhook format; by default each event's own."""
    description: NotRequired[str | None]
    disabled: NotRequired[bool | None]
    """Events are skipped; recover sends them later."""
    filter: NotRequired[str | None]
    """A CEL expression over data, event_type and subject."""
    headers: NotRequired[dict[str, str] | None]
    oauth2: NotRequired[OAuth2 | None]
    ordered: NotRequired[bool | None]
    """Each delivery waits until the one before has ended."""
    paused: NotRequired[bool | None]
    """Deliveries are made, and wait."""
    rate_limit: NotRequired[float | None]
    """Attempts per second, at most."""
    secret: NotRequired[str | None]
    """The signing secret, replaced at once. Made for you by default."""
    types: NotRequired[list[str] | None]
    """Event types to send, in which * matches any text; all by default."""
    url: NotRequired[str | None]
    """Required for a new endpoint. A user and password in it become Basic authentication."""


class Event(TypedDict):
    account: str
    data: Any
    id: str
    subject: NotRequired[str]
    timestamp: str
    type: str


class Failure(TypedDict):
    code: NotRequired[str]
    """worker_failed by default."""
    logs: NotRequired[str]
    """For the operator; the last 16 KiB are kept."""
    message: NotRequired[str]
    """For the customer."""
    retry: NotRequired[bool]
    """Run the job again if it has runs left."""
    retry_after: NotRequired[float]
    """The seconds until then, in place of the queue's back-off."""


class JobToken(TypedDict):
    account: str
    expires_at: str
    jobs: int
    queue: str
    token: str
    """Shown once. It ends with the key that made it."""


class Links(TypedDict):
    expires_at: str
    output_url: str
    """The output, or a zip of several."""
    outputs: list[File]


class NewEndpoint(TypedDict):
    account: NotRequired[str]
    """Required with an admin key."""
    algorithm: NotRequired[Literal["hmac", "ed25519"]]
    """The kind of secret to make; hmac by default."""
    client_certificate: NotRequired[ClientCertificate]
    contract: NotRequired[str]
    """The webhook format; by default each event's own."""
    description: NotRequired[str]
    disabled: NotRequired[bool]
    """Events are skipped; recover sends them later."""
    filter: NotRequired[str]
    """A CEL expression over data, event_type and subject."""
    headers: NotRequired[dict[str, str]]
    oauth2: NotRequired[OAuth2]
    ordered: NotRequired[bool]
    """Each delivery waits until the one before has ended."""
    paused: NotRequired[bool]
    """Deliveries are made, and wait."""
    rate_limit: NotRequired[float]
    """Attempts per second, at most."""
    secret: NotRequired[str]
    """The signing secret, replaced at once. Made for you by default."""
    types: NotRequired[list[str]]
    """Event types to send, in which * matches any text; all by default."""
    url: NotRequired[str]
    """Required for a new endpoint. A user and password in it become Basic authentication."""


class NewEvent(TypedDict):
    account: str
    data: Any
    """Any JSON. It is delivered byte for byte."""
    idempotency_key: NotRequired[str]
    """As the Idempotency-Key header, but for each event of a batch."""
    subject: NotRequired[str]
    """Events of one subject make their first attempts in order."""
    type: str
    webhook_secret: NotRequired[str]
    webhook_url: NotRequired[str]
    """A callback for this event alone."""


class NewJob(TypedDict):
    account: NotRequired[str]
    """Required with an admin key."""
    file_name: NotRequired[str]
    """By default the upload's name, or the last part of file_url."""
    file_url: NotRequired[str]
    """Fetched after the job is accepted."""
    file_urls: NotRequired[list[str]]
    """Several files to fetch, in order."""
    from_job: NotRequired[str]
    """A succeeded job whose outputs are this one's files."""
    input: NotRequired[Any]
    """Any JSON, handed to the worker."""
    metadata: NotRequired[Any]
    """An object of up to 4 KiB, which the job and its events carry."""
    priority: NotRequired[int]
    """Among the account's own jobs, a higher one goes first."""
    queue: NotRequired[str]
    """default by default."""
    run_at: NotRequired[str]
    """It starts no earlier."""
    uploads: NotRequired[list[str]]
    """The URLs or ids of finished resumable uploads, in order."""
    webhook_events: NotRequired[list[str]]
    """The event types for webhook_url, such as job.succeeded; all by default."""
    webhook_secret: NotRequired[str]
    """Signs the callback; the account's secret by default."""
    webhook_url: NotRequired[str]


class NewJobToken(TypedDict):
    account: NotRequired[str]
    """Required with an admin key."""
    expires_in: NotRequired[int]
    """Seconds; an hour by default, 7 days at most."""
    input: NotRequired[Any]
    """That of all its jobs, up to 64 KiB. Without it the page chooses."""
    jobs: NotRequired[int]
    """How many it may submit; 1 by default."""
    max_file_size: NotRequired[int]
    """Lowers the limit on each file, in bytes."""
    metadata: NotRequired[Any]
    """That of all its jobs. The page can read it, and cannot give its own."""
    queue: NotRequired[str]
    """The one that it submits to; default by default."""
    webhook_events: NotRequired[list[str]]
    webhook_secret: NotRequired[str]
    webhook_url: NotRequired[str]
    """The callback of all its jobs."""


class NewLinks(TypedDict):
    expires_in: NotRequired[int]
    """Seconds; an hour by default, 30 days at most."""


class Progress(TypedDict):
    new_iteration: NotRequired[bool]
    """Sends another job.running event."""
    percent: NotRequired[float]
    stage: NotRequired[str]


class Published(TypedDict):
    deliveries: int
    """How many destinations will get it."""
    id: str


class Queue(TypedDict):
    accepts: NotRequired[list[str]]
    """The media types of its files; any by default."""
    average_run_seconds: NotRequired[float]
    description: NotRequired[str]
    max_files: int
    min_files: int
    name: str
    queued: int
    running: int
    schema: NotRequired[Any]
    """The JSON Schema of a job's input."""
    steps: NotRequired[list[str]]
    """The stages of a pipeline."""


class InlineOutput(TypedDict):
    data: str
    name: NotRequired[str]
    """The download's name. An extension alone, such as .pdf, goes after the input's name."""


class Success(TypedDict):
    logs: NotRequired[str]
    """For the operator; the last 16 KiB are kept."""
    output: NotRequired[InlineOutput]
    """A small output file, which spares a request."""
    result: NotRequired[Any]
    units: NotRequired[int]
    """What the job counts for in the usage ledger, such as pages; 1 by default."""
