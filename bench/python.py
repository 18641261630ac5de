"""The client's side of the part python. It prints one figure."""

import filecmp
import os
import sys
import tempfile
import time
from pathlib import Path

import httpx

from ringback import Ringback


def submit_with_httpx(path: str, count: str) -> float:
    """Return the seconds that the submits take, one after another."""
    headers = {"Authorization": "Bearer " + os.environ["RINGBACK_KEY"]}
    with httpx.Client(base_url=os.environ["RINGBACK_URL"], headers=headers) as client:
        began = time.perf_counter()
        for _ in range(int(count)):
            with Path(path).open("rb") as file:
                response = client.post("/v1/jobs", data={"account": "a0"}, files={"file": file})
            response.raise_for_status()
            response.json()
        return time.perf_counter() - began


def submit_with_library(path: str, count: str) -> float:
    with Ringback() as ringback:
        began = time.perf_counter()
        for _ in range(int(count)):
            ringback.submit(path, account="a0")
        return time.perf_counter() - began


def added_memory(small: str, large: str) -> float:
    """Return the MiB by which a large file's round trip raises the process above where a small one's left it."""
    with Ringback() as ringback, tempfile.TemporaryDirectory(dir=Path(large).parent) as folder:
        copy = Path(folder, "copy")
        ringback.save(ringback.run(small, account="a0"), copy)
        before = memory("VmRSS")
        ringback.save(ringback.run(large, account="a0"), copy)
        added = memory("VmHWM") - before
        if not filecmp.cmp(large, copy, shallow=False):
            sys.exit("the file came back changed")
    return added


def memory(field: str) -> float:
    _, _, rest = Path("/proc/self/status").read_text().partition(field + ":")
    return int(rest.split()[0]) / 1024


measure = {"httpx": submit_with_httpx, "library": submit_with_library, "memory": added_memory}[sys.argv[1]]
print(measure(*sys.argv[2:]))
