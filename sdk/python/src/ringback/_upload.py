"""Request bodies that stream their files, and can be sent again.

httpx's own multipart encoder rewinds a file to 0 and takes its length from its descriptor,
which is wrong for a pipe, a decompressor or a file that has been partly read.
"""

import io
import json
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias, cast

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | io.BufferedIOBase
"""A path, a file's content, or an open binary file, which is read from where it stands."""

Files: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
"""One file, several in order, or several by name."""

CHUNK_SIZE = 256 << 10


@dataclass
class Part:
    """One file, whose name may be empty. Each iteration gives all of it."""

    name: str
    source: Path | IO[bytes] | io.BufferedIOBase
    start: int
    size: int

    @property
    def headers(self) -> dict[str, str]:
        return {"Content-Type": "application/octet-stream", "Content-Length": str(self.size)}

    def __iter__(self) -> Iterator[bytes]:
        # A path is open only while it is read, so a form may have more files than a process has descriptors.
        with self.source.open("rb") if isinstance(self.source, Path) else nullcontext(self.source) as file:
            file.seek(self.start)
            left = self.size
            while left:
                chunk = file.read(min(left, CHUNK_SIZE))
                if not chunk:
                    raise OSError(f"the file {self.name!r} became shorter while it was uploaded")
                left -= len(chunk)
                yield chunk


class Form:
    """A multipart form. Each iteration gives all of it."""

    def __init__(self, fields: Mapping[str, object], parts: Sequence[Part]) -> None:
        boundary = secrets.token_hex(16)
        start = f"--{boundary}\r\nContent-Disposition: form-data; name="
        self._pieces: list[bytes | Part] = []
        for name, value in fields.items():
            if value is not None:
                self._pieces.append(
                    f'{start}"{_escape(_printable(name))}"\r\n\r\n{_field_text(name, value)}\r\n'.encode()
                )
        for part in parts:
            head = f'{start}"file"; filename="{_escape(part.name or "file")}"\r\n\r\n'
            self._pieces += [head.encode(), part, b"\r\n"]
        self._pieces.append(f"--{boundary}--\r\n".encode())
        size = sum(piece.size if isinstance(piece, Part) else len(piece) for piece in self._pieces)
        self.headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "Content-Length": str(size)}

    def __iter__(self) -> Iterator[bytes]:
        # Small pieces are joined, since each costs a write to the socket.
        pending = b""
        for piece in self._pieces:
            for chunk in piece if isinstance(piece, Part) else [piece]:
                pending += chunk
                if len(pending) >= CHUNK_SIZE:
                    yield pending
                    pending = b""
        yield pending


@contextmanager
def open_parts(files: Files | None) -> Iterator[list[Part]]:
    """Measure the files. One that can be read only once is copied to disk, so that a retry can read it again."""
    with ExitStack() as stack:
        yield [_part(_printable(name), source, stack) for name, source in _with_names(files)]


def _with_names(files: Files | None) -> list[tuple[str, Source]]:
    if files is None:
        return []
    if isinstance(files, Mapping):
        return list(files.items())
    if isinstance(files, (str, bytes)) or not isinstance(files, Sequence):
        return [(_name_of(files), files)]
    return [(_name_of(source), source) for source in cast(Sequence[Source], files)]


def _name_of(source: Source) -> str:
    path = source if isinstance(source, (str, os.PathLike)) else getattr(source, "name", None)
    if isinstance(path, (str, os.PathLike)):
        return Path(path).name
    return ""


def _part(name: str, source: Source, stack: ExitStack) -> Part:
    if isinstance(source, bytes):
        return Part(name, io.BytesIO(source), 0, len(source))
    if isinstance(source, (str, os.PathLike)):
        path = Path(source)
        if path.is_file():
            return Part(name, path, 0, path.stat().st_size)
        source = stack.enter_context(path.open("rb"))
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(f'a file is a path, bytes or a file opened with "rb", not {type(source).__name__}')
    if not hasattr(source, "seekable") or not source.seekable():
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - the stack closes it
        shutil.copyfileobj(source, copy)
        return Part(name, copy, 0, copy.tell())
    start = source.tell()
    source.seek(0, os.SEEK_END)
    return Part(name, source, start, max(source.tell() - start, 0))


def _field_text(name: str, value: object) -> str:
    if isinstance(value, str) and name not in ("input", "metadata"):
        return value
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _printable(name: str) -> str:
    """Replace what a name on disk may have, but the server refuses: control characters and bytes that are not UTF-8."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "_", name)


def _escape(name: str) -> str:
    """Keep a name inside its header's quotes."""
    return name.replace("\\", "\\\\").replace('"', "%22")
