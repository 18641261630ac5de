"""An ocrmypdf plugin that reports to Ringback in place of drawing progress bars."""
import subprocess

from ocrmypdf import hookimpl


class Progress:
    def __init__(self, *, total=None, desc=None, **_):
        self.stage, self.total, self.done, self.reported = desc or "working", total, 0, None

    def __enter__(self):
        self.update(0)
        return self

    def __exit__(self, *_):
        return False

    def update(self, n=1, *, completed=None):
        self.done = self.done + n if completed is None else completed
        percent = min(100, int(100 * self.done / self.total)) if self.total else 0
        if percent != self.reported:
            self.reported = percent
            # A report that fails, while the server restarts say, must not fail the job.
            subprocess.run(["ringback", "progress", f"--stage={self.stage}", f"--percent={percent}"], check=False)


@hookimpl
def get_progressbar_class():
    return Progress
