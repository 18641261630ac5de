"""An ocrmypdf plugin that reports to Ringback in place of drawing progress bars."""

import subprocess

from ocrmypdf import hookimpl


class Progress:
    def __init__(self, *, total: float | None = None, desc: str | None = None, **_: object) -> None:
        self.stage = desc or "working"
        self.total = total
        self.done = 0.0
        self.reported: int | None = None

    def __enter__(self) -> "Progress":
        self.update(0)
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, n: float = 1, *, completed: float | None = None) -> None:
        self.done = self.done + n if completed is None else completed
        percent = min(100, int(100 * self.done / self.total)) if self.total else 0
        if percent != self.reported:
            self.reported = percent
            # A report that fails, while the server restarts say, must not fail the job.
            subprocess.run(["ringback", "progress", f"--stage={self.stage}", f"--percent={percent}"], check=False)


@hookimpl
def get_progressbar_class() -> type[Progress]:
    return Progress
