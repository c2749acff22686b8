"""Short digests, by which a result knows its source, its settings and its model's weights."""

import hashlib
from functools import lru_cache
from pathlib import Path

DIGITS = 16


def fingerprint(*parts: bytes | memoryview | str) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode(errors="replace") + b"\0" if isinstance(part, str) else part)
    return digest.hexdigest()[:DIGITS]


def file_fingerprint(path: Path) -> str:
    """Of the content alone. A file is read again only once it has changed."""
    status = path.stat()
    return _of_content(path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=256)
def _of_content(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]
