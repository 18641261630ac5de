#!/usr/bin/env python3
"""A worker over the lease API, with the standard library alone. It counts a text's words.

    RINGBACK_KEY=$(ringback keys create --role worker) python3 worker.py
"""
import collections
import http.client
import json
import os
import sys
import threading
import time
import traceback
import urllib.error
import urllib.request

URL = os.environ.get("RINGBACK_URL", "http://127.0.0.1:8470").rstrip("/")
QUEUE = os.environ.get("RINGBACK_QUEUE", "default")
UNANSWERED = (OSError, http.client.HTTPException)


class Refusal(Exception):
    """Its text is for the customer."""


def work(job, lease):
    """Put your own work here. It returns the body of /v1/lease/succeed."""
    if "file_name" not in job:
        raise Refusal("Submit a text file with the job.")
    try:
        words = call("GET", "/v1/lease/input", lease).decode("utf-8-sig").lower().split()
    except UnicodeDecodeError:
        raise Refusal("The file is not UTF-8 text.") from None
    post("/v1/lease/progress", lease, {"stage": "counting", "percent": 50})
    table = "".join(f"{n}\t{word}\n" for word, n in collections.Counter(words).most_common())
    call("PUT", "/v1/lease/output?name=.txt", lease, table.encode())
    return {"result": {"words": len(words)}, "units": len(words)}


def call(method, path, token, body=None, headers=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/octet-stream", **(headers or {})}
    with urllib.request.urlopen(urllib.request.Request(URL + path, body, headers, method=method), timeout=60) as answer:
        return answer.read()


def post(path, token, fields, **headers):
    return json.loads(call("POST", path, token, json.dumps(fields).encode(), {"Content-Type": "application/json", **headers}))


def renew(claim, finished):
    while not finished.wait(claim["lease_seconds"] / 3):
        try:
            post("/v1/lease/progress", claim["lease"], {})
        except UNANSWERED:
            pass  # If the lease is lost, the job's next call gets a 409.


def run(claim):
    lease, finished = claim["lease"], threading.Event()
    threading.Thread(target=renew, args=(claim, finished), daemon=True).start()
    try:
        post("/v1/lease/succeed", lease, work(claim["job"], lease))
    except Refusal as refusal:
        post("/v1/lease/fail", lease, {"message": str(refusal)})
    except Exception:  # Only the operator sees the logs.
        post("/v1/lease/fail", lease, {"retry": True, "logs": traceback.format_exc()})
    finally:
        finished.set()


def main():
    key = os.environ.get("RINGBACK_KEY") or sys.exit("Set RINGBACK_KEY to a worker key.")
    while True:
        claims = []
        try:
            claims = post(f"/v1/queues/{QUEUE}/claim", key, {}, Prefer="wait=30")["data"]
            for claim in claims:
                run(claim)
        except UNANSWERED as error:
            # A refused claim will be refused again. A job that cannot be reported was canceled, or runs again.
            if not claims and isinstance(error, urllib.error.HTTPError) and error.code < 500:
                sys.exit(f"The claim was refused; check RINGBACK_KEY and RINGBACK_URL: {error.read().decode()}")
            print(f"{URL}: {error}; going on", file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    main()
