"""Short digests, by which a result identifies its source, its settings and its model's weights."""

import hashlib
from functools import lru_cache
from pathlib import Path

DIGITS = 16


def fingerprint(*parts: bytes | memoryview | str) -> str:
    """Hash the parts together."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            part = part.encode(errors="replace") + b"\0"
        digest.update(part)
    return digest.hexdigest()[:DIGITS]


def file_fingerprint(path: Path) -> str:
    """Hash a file's content. The file is read again only after it has changed."""
    status = path.stat()
    return _hash_file(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=256)
def _hash_file(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]
