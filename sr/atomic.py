"""Write files so that they appear whole or not at all, with one writer at a time."""

import hashlib
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, and rename it to `path` if the block ends without an exception.

    Missing folders are made. Other writers of `path`, in any thread or process, wait until the block has ended.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_path(path)
    lock = _lock_beside if sys.platform == "win32" else _lock_in_place
    with lock(partial):
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


def _partial_path(path: Path) -> Path:
    """Return the hidden name under which `path` is written.

    It is the same every time, so that all writers meet at one lock and the next one replaces what a kill left.
    """
    # Windows and macOS take names that differ only in case or in Unicode form for one file.
    name = unicodedata.normalize("NFC", path.name).casefold()
    # A hash is never too long for the file system, as the name with a prefix could be.
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return path.with_name(f".partial-{digest}{path.suffix}")


@contextmanager
def _lock_in_place(partial: Path) -> Iterator[None]:
    """Wait for a lock on the partial file itself, and empty it. On POSIX, `filelock` would leave a file behind."""
    import fcntl

    while True:
        with partial.open("ab") as file:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            # The writer that we waited for may have renamed or removed the file that we now hold.
            if _is_still_at(file, partial):
                file.truncate(0)
                yield
                return


def _is_still_at(file: BinaryIO, path: Path) -> bool:
    """Tell whether `path` still names the open file."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


@contextmanager
def _lock_beside(partial: Path) -> Iterator[None]:
    """Wait for a lock on a second file, and empty the partial one. Windows cannot rename a file that is held open."""
    from filelock import FileLock

    lock_path = partial.with_name(f"{partial.name}.lock")
    try:
        with FileLock(lock_path):
            partial.write_bytes(b"")
            yield
    finally:
        # Windows refuses to remove a file that another writer has open. That writer removes it in its turn.
        with suppress(OSError):
            lock_path.unlink()
