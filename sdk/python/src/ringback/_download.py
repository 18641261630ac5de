"""Saving files: whole or not at all, and never where a server's name would put them."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path, PurePath

from ._transport import Request, Transport

# File systems allow 255 bytes, and a repeated name needs room for its number.
MAX_NAME_BYTES = 240
MAX_SUFFIX_LENGTH = 16
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def save(transport: Transport, request: Request, path: Path) -> None:
    """Make one try at a download. The path appears or changes only once the whole file has come."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a device; give the path of a file")
    partial = path.with_name(f".ringback-{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file, transport.open(request) as response:
            file.writelines(response.iter_bytes())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def local_names(names: Iterable[str]) -> list[str]:
    """Return a plain file name for each name. They differ even on a file system that ignores case."""
    chosen: dict[str, str] = {}
    for name in names:
        stem, suffix = _plain(name)
        candidate = stem + suffix
        number = 1
        while candidate.casefold() in chosen:
            number += 1
            candidate = f"{stem} ({number}){suffix}"
        chosen[candidate.casefold()] = candidate
    return list(chosen.values())


def _plain(name: str) -> tuple[str, str]:
    """Return the stem and suffix of a name that is no path, no hidden file and no device, on any system."""
    name = re.split(r"[/\\]", name)[-1]
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]', "_", name)
    name = name.strip(". ") or "file"
    if WINDOWS_DEVICE.match(name):
        name = "_" + name
    suffix = PurePath(name).suffix
    if len(suffix) > MAX_SUFFIX_LENGTH:
        suffix = ""
    room = MAX_NAME_BYTES - len(suffix.encode())
    stem = name.removesuffix(suffix).encode()[:room].decode(errors="ignore")
    return stem, suffix
