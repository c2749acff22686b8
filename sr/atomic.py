"""Files that appear whole or not at all."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path, with the same suffix, that becomes `path` if the block ends well. Makes the folders."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The same name every time, so that the next try replaces what a kill left. Hashed, so that it is never too long.
    digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    partial = path.with_name(f".partial-{digest}{path.suffix}")
    with _claimed(partial):
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Make `path` an empty file, once no other living writer holds it."""
    if sys.platform == "win32":  # no flock, and an open file cannot be renamed
        path.write_bytes(b"")
        yield
        return
    import fcntl

    while True:
        with path.open("ab") as file:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            try:
                still_there = os.path.samestat(os.fstat(file.fileno()), path.stat())
            except FileNotFoundError:  # the writer that we waited for has renamed it
                continue
            if still_there:
                file.truncate(0)
                yield
                return
