"""A worker that does what each job's input names."""

import os
import sys
import time
from pathlib import Path

from ringback import Task, TaskError, Worker


def await_gate() -> None:
    """Stay busy, with no call to the library, until the test opens the gate."""
    while not Path(os.environ["GATE"]).exists():
        time.sleep(0.02)


def work(task: Task) -> object:
    match task.job["input"]:
        case "busy":
            task.progress("waiting", 40)
            await_gate()
            task.upload({".out": task.file})
        case "watchful":
            task.progress("waiting")
            while not task.canceled:
                time.sleep(0.02)
            print("saw the cancel of", task.job["id"], flush=True)
            return "half a result"
        case "several":
            task.upload({"upper.txt": task.file.read_bytes().upper(), "same.txt": task.file})
            task.progress("done", new_iteration=True)
            return {"name": task.file.name}
        case "retry" if task.job["iteration"] == 1:
            raise TaskError("Not yet.", retry=True, retry_after=0)
        case "refuse":
            raise TaskError("Send a PDF.", code="not_pdf")
        case "bad code":
            raise TaskError("Send a PDF.", code="two\nlines")
        case "crash":
            raise RuntimeError("a private detail")
        case "exit":
            sys.exit(3)
        case "not JSON":
            return {1, 2}
    return None


Worker(work, concurrency=2).run()
