"""The calls of a customer or an operator."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast

from typing_extensions import Self, Unpack

from . import _download, _watch, types
from ._errors import APIError, JobError
from ._retry import retry
from ._transport import Request, Transport, post, segment
from ._upload import Files, Form, open_parts
from .types import Job


class Ringback:
    """A client of one server, which threads may share. A method that takes a job also takes its id.

    `url` and `key` are RINGBACK_URL and RINGBACK_KEY by default. `timeout` is the seconds for which a connection
    may stall, and `retries` is how often a request is sent again after a network error, 408, 429 or 5xx.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 60, retries: int = 5
    ) -> None:
        self._transport = Transport(url, key, timeout=timeout, retries=retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def run(
        self,
        files: Files | None = None,
        *,
        timeout: float | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[types.NewJob],
    ) -> Job:
        """Submit a job, wait for it, and return it. Raise JobError unless it has succeeded."""
        job = self.submit(files, idempotency_key=idempotency_key, **options)
        job = self.wait(job, timeout=timeout)
        if job["status"] != "succeeded":
            raise JobError(job)
        return job

    def submit(
        self, files: Files | None = None, *, idempotency_key: str | None = None, **options: Unpack[types.NewJob]
    ) -> Job:
        """Submit a job, and return it as soon as it is accepted."""
        with open_parts(files) as parts:
            body = Form(options, parts) if parts else options
            return cast(Job, self._transport.call(post("/v1/jobs", body, idempotency_key)))

    def job(self, job: Job | str) -> Job:
        """Return a job as it stands now."""
        return cast(Job, self._transport.call(Request("GET", _job_path(job))))

    def wait(self, job: Job | str, *, timeout: float | None = None) -> Job:
        """Return a job once it has ended in any way. Raise WaitTimeoutError after `timeout` seconds."""
        if isinstance(job, str):
            job = self.job(job)
        return _watch.wait(self._transport, job, timeout)

    def follow(self, job: Job | str) -> Iterator[Job]:
        """Yield a job as it stands now and at each change, until it has ended."""
        return _watch.follow(self._transport, self.job(job))

    def download(self, job: Job | str, *, index: int | None = None) -> bytes:
        """Return a job's output in memory. Several come as a zip, unless `index` picks one."""

        def attempt() -> bytes:
            with self._transport.open(_output_request(job, index)) as response:
                return response.read()

        return retry(attempt, self._transport.retries)

    def save(self, job: Job | str, path: str | os.PathLike[str], *, index: int | None = None) -> None:
        """Stream what `download` would return to a file."""
        self._save(job, index, Path(path).resolve())

    def save_all(self, job: Job | str, folder: str | os.PathLike[str]) -> list[Path]:
        """Save each of a job's outputs in a folder, under a safe form of its name, and return their paths."""
        job = self.job(job)
        names = _download.local_names(output["name"] for output in job.get("outputs", []))
        paths = [Path(folder, name) for name in names]
        Path(folder).mkdir(parents=True, exist_ok=True)
        for index, path in enumerate(paths):
            self._save(job, index, path)
        return paths

    def cancel(self, job: Job | str) -> Job:
        """End an unfinished job."""
        return cast(Job, self._transport.call(Request("POST", f"{_job_path(job)}/cancel")))

    def rerun(self, job: Job | str, *, idempotency_key: str | None = None) -> Job:
        """Submit a new job with a finished one's files and input."""
        return cast(Job, self._transport.call(post(f"{_job_path(job)}/rerun", None, idempotency_key)))

    def delete(self, job: Job | str) -> None:
        """Remove a job with its files, events and deliveries, if it still exists."""
        self._delete(_job_path(job))

    def links(self, job: Job | str, **options: Unpack[types.NewLinks]) -> types.Links:
        """Return URLs that download a succeeded job's outputs with no key."""
        return cast(types.Links, self._transport.call(post(f"{_job_path(job)}/links", options)))

    def job_token(self, **options: Unpack[types.NewJobToken]) -> types.JobToken:
        """Return a token with which a web page can submit jobs, and reach those alone."""
        return cast(types.JobToken, self._transport.call(post("/v1/job-tokens", options)))

    def queues(self) -> Iterator[types.Queue]:
        """Yield the queues that the key may use, with what they take."""
        return self._list("/v1/queues", {})

    def jobs(self, **filters: str | int | None) -> Iterator[Job]:
        """Yield jobs, newest first, by `account`, `queue`, `status`, `since` and `until`."""
        return self._list("/v1/jobs", filters)

    def events(self, **filters: str | int | None) -> Iterator[types.Event]:
        """Yield events, newest first, by `account`, `type`, `job`, `since` and `until`."""
        return self._list("/v1/events", filters)

    def deliveries(self, **filters: str | int | None) -> Iterator[types.Delivery]:
        """Yield deliveries, newest first, by the filters of `events` and by `status`, `endpoint` and `event`."""
        return self._list("/v1/deliveries", filters)

    def endpoints(self, **filters: str | int | None) -> Iterator[types.Endpoint]:
        """Yield endpoints, newest first, by `account`."""
        return self._list("/v1/endpoints", filters)

    def create_endpoint(
        self, *, idempotency_key: str | None = None, **settings: Unpack[types.NewEndpoint]
    ) -> types.Endpoint:
        """Add an endpoint, and return it with its secret."""
        return cast(types.Endpoint, self._transport.call(post("/v1/endpoints", settings, idempotency_key)))

    def endpoint(self, endpoint_id: str) -> types.Endpoint:
        """Return an endpoint."""
        return cast(types.Endpoint, self._transport.call(Request("GET", _endpoint_path(endpoint_id))))

    def update_endpoint(self, endpoint_id: str, **settings: Unpack[types.EndpointChange]) -> types.Endpoint:
        """Change the given settings of an endpoint. None clears one."""
        return cast(types.Endpoint, self._transport.call(Request("PATCH", _endpoint_path(endpoint_id), settings)))

    def delete_endpoint(self, endpoint_id: str) -> None:
        """Remove an endpoint, if it still exists, and abandon its unfinished deliveries."""
        self._delete(_endpoint_path(endpoint_id))

    def publish(self, **event: Unpack[types.NewEvent]) -> types.Published:
        """Publish an event to an account's endpoints."""
        fields = dict(event)
        fields.pop("idempotency_key", None)
        request = post("/v1/events", fields, event.get("idempotency_key"))
        return cast(types.Published, self._transport.call(request))

    def _list(self, path: str, filters: Mapping[str, object]) -> Iterator[Any]:
        while True:
            page = self._transport.call(Request("GET", path, query=filters))
            yield from page["data"]
            if "next" not in page:
                return
            filters = {**filters, "after": page["next"]}

    def _save(self, job: Job | str, index: int | None, path: Path) -> None:
        attempt = partial(_download.save, self._transport, _output_request(job, index), path)
        retry(attempt, self._transport.retries)

    def _delete(self, path: str) -> None:
        try:
            self._transport.call(Request("DELETE", path))
        except APIError as error:
            # A try whose answer was lost may have deleted it.
            if error.status != HTTPStatus.NOT_FOUND:
                raise


def _job_path(job: Job | str) -> str:
    return "/v1/jobs/" + segment(job if isinstance(job, str) else job["id"])


def _endpoint_path(endpoint_id: str) -> str:
    return "/v1/endpoints/" + segment(endpoint_id)


def _output_request(job: Job | str, index: int | None) -> Request:
    # A job's own output_url is not used: it may come from a webhook, and the key must go to no other host.
    if index is None:
        return Request("GET", f"{_job_path(job)}/output")
    return Request("GET", f"{_job_path(job)}/outputs/{index:d}")
