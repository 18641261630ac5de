"""What a worker's function sees of its job."""

import re
from functools import cached_property, partial
from pathlib import Path

from . import _download
from ._errors import APIError, TaskError
from ._lease import Lease
from ._upload import Files, Form, open_parts
from .types import Job, Progress

MAX_STAGE_BYTES = 256
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Task:
    """One run of a job. Its calls wait for a server that is away, and raise CanceledError once it is `canceled`."""

    job: Job
    """The job as it was claimed, with its `input`, `account` and the customer's names for its `files`."""
    folder: Path
    """A private folder, which is removed after the run."""
    traceparent: str | None
    """The trace of the job's submission."""
    units: int | None
    """Set this to what the job counts for in the usage ledger, such as its pages."""

    def __init__(self, lease: Lease, folder: Path) -> None:
        self.job = lease.claim["job"]
        self.folder = folder
        self.traceparent = lease.claim.get("traceparent")
        self.units = None
        self._lease = lease

    @property
    def canceled(self) -> bool:
        """Whether the job was canceled, timed out or went to another worker, or this worker is stopping."""
        return self._lease.canceled

    @cached_property
    def files(self) -> list[Path]:
        """Copies of the job's files, in order. They are downloaded at the first use."""
        inputs = self.folder / "inputs"
        inputs.mkdir(exist_ok=True)
        names = _download.local_names(file["name"] for file in self.job.get("files", []))
        paths = [inputs / name for name in names]
        for index, path in enumerate(paths):
            self._lease.check()
            request = self._lease.request("GET", f"inputs/{index}")
            self._lease.persist(partial(_download.save, self._lease.transport, request, path))
        return paths

    @property
    def file(self) -> Path:
        """A copy of the job's file. A job that has none, or several, fails."""
        if len(self.job.get("files", [])) != 1:
            raise TaskError("Submit one file with the job.")
        return self.files[0]

    def progress(self, stage: str | None = None, percent: float | None = None, *, new_iteration: bool = False) -> None:
        """Say how far the job is. It returns at once. `new_iteration` sends another job.running webhook."""
        self._lease.check()
        # A report that the server refused would not renew the lease, and the function would never hear of it.
        progress: Progress = {}
        if stage is not None:
            if CONTROL_CHARACTER.search(stage) or len(stage.encode()) > MAX_STAGE_BYTES:
                raise ValueError(f"stage must be one line of up to {MAX_STAGE_BYTES} bytes")
            progress["stage"] = stage
        if percent is not None:
            if not 0 <= percent <= 100:
                raise ValueError(f"percent must be from 0 to 100, not {percent}")
            progress["percent"] = float(percent)
        if new_iteration:
            progress["new_iteration"] = True
        self._lease.report(progress)

    def upload(self, files: Files) -> None:
        """Store the job's outputs, in place of any earlier ones. A lone output named `.txt` gets the input's stem."""
        self._lease.check()
        with open_parts(files) as parts:
            try:
                if len(parts) == 1:
                    self._lease.call("PUT", "output", parts[0], name=parts[0].name)
                else:
                    self._lease.call("PUT", "outputs", Form({}, parts))
            except APIError as error:
                raise TaskError(error.detail) from error
