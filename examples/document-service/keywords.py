#!/usr/bin/env python3
"""A warm worker: an HTTP service that loads its model once, and knows nothing of leases.

PORT=8471 python3 keywords.py
"""

import email.policy
import json
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from email.parser import BytesParser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MAX_REQUEST_BYTES = 16 << 20


class Model:
    """Put your own here. However long it takes to load, jobs wait in their queue until the port is open."""

    def __init__(self) -> None:
        self.common = frozenset("a an and are as at be by for in is it of on or that the this to was with".split())

    def keywords(self, text: str, top: int) -> list[str]:
        words = (match.group() for match in re.finditer(r"[^\W\d_]{2,40}", text.lower()))
        counts = Counter(word for word in words if word not in self.common)
        return [word for word, _ in counts.most_common(top)]


@dataclass
class Form:
    files: list[bytes] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)


def parse_form(content_type: str, body: bytes) -> Form:
    message = BytesParser(policy=email.policy.HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    form = Form()
    for part in message.iter_parts():
        name = str(part.get_param("name", header="Content-Disposition"))
        content = part.get_payload(decode=True)
        if not isinstance(content, bytes):
            continue
        if name == "files":
            form.files.append(content)
        else:
            form.options[name] = content.decode()
    return form


class Handler(BaseHTTPRequestHandler):
    model = Model()

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        if length > MAX_REQUEST_BYTES:
            self.discard(length)
            self.refuse("Send at most 16 MiB of text.")
            return
        form = parse_form(self.headers["Content-Type"], self.rfile.read(length))
        try:
            text = "\n".join(file.decode("utf-8-sig") for file in form.files)
        except UnicodeDecodeError:
            self.refuse("A file is not UTF-8 text.")
            return
        # Ringback has checked the option and filled in its default. JSON Schema lets an integer be written as 3.0.
        top = int(float(form.options["top"]))
        result = json.dumps({"keywords": self.model.keywords(text, top)})
        self.answer(HTTPStatus.OK, result, {"Content-Type": "application/json", "Ringback-Units": str(len(form.files))})

    def discard(self, length: int) -> None:
        """Closing a connection with a request half read could lose the answer."""
        for start in range(0, length, 1 << 16):
            self.rfile.read(min(1 << 16, length - start))

    def refuse(self, message: str) -> None:
        """A 422 fails the job, and the customer sees its text."""
        self.answer(HTTPStatus.UNPROCESSABLE_ENTITY, message, {"Content-Type": "text/plain"})

    def answer(self, status: HTTPStatus, text: str, headers: dict[str, str]) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8471"))), Handler)
    print(f"listening on http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
