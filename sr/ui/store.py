"""The server's folder of uploads and results. It has a limit on its size, and nothing stays in it for long."""

import atexit
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from sr.errors import PictureError
from sr.ui import cache

LIFETIME = 55 * 60.0  # seconds after a file's last use; with the time between sweeps, that is within the hour
LONGEST_BETWEEN_SWEEPS = 240.0
MEASURE_EVERY = 5.0  # seconds; adding up all the files for each new one would slow a batch by the whole store's size
DEAD_AFTER = 3600.0  # a store that has not been swept for so long may be that of a server that was killed
PREFIX = "sr-lab-page-"
GONE = "no longer on the server, because it expired or the server was restarted; upload it again"
FULL = "the server's disk space for uploads and results is full; try again later"


class Store:
    """Each upload has a folder of its own, with its results. Gradio serves all in `api`, and nothing in `page`."""

    def __init__(self, root: Path, most_bytes: int, lifetime: float = LIFETIME) -> None:
        self.root = root
        self.page = root / "page"
        self.api = root / "api"
        self.most_bytes = most_bytes
        self.lifetime = lifetime
        self._reserved = 0
        self._arriving: set[Path] = set()  # folders that count by their reservations, and are not measured
        self._used = 0  # as last measured, plus what was counted since
        self._measure_at = 0.0
        self._lock = threading.RLock()

    @classmethod
    def open(cls, most_bytes: int, lifetime: float = LIFETIME) -> "Store":
        """Make a new store, which is swept in the background and removed at exit."""
        store = cls(Path(tempfile.mkdtemp(prefix=f"{PREFIX}{os.getpid()}-")).resolve(), most_bytes, lifetime)
        atexit.register(shutil.rmtree, store.root, ignore_errors=True)
        threading.Thread(target=store._keep_sweeping, daemon=True).start()
        return store

    def new_folder(self, for_api: bool = False) -> Path:
        """Whoever knows the address of a result of the API can fetch it, so the name cannot be guessed."""
        folder = (self.api if for_api else self.page) / uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def use(self, name: str | Path) -> Path:
        """Return an upload or result, and keep it for another lifetime. Nothing outside the store is ever returned."""
        path = Path(name).resolve()
        if not (self.page in path.parents or self.api in path.parents) or not path.exists():
            raise PictureError(f"{path.name}: {GONE}")
        self.keep([path])
        return path

    def keep(self, paths: Iterable[Path]) -> None:
        """Keep these files for another lifetime."""
        for folder in {self.root.joinpath(*path.relative_to(self.root).parts[:2]) for path in paths}:
            with suppress(FileNotFoundError):
                os.utime(folder)

    def has_room(self, size: int = 0) -> bool:
        """Tell whether `size` more bytes fit. The answer is never no without a new measurement."""
        with self._lock:
            allowed = self.most_bytes - self._reserved - size
            if self._used > allowed or time.monotonic() >= self._measure_at:
                self._used = folder_size(self.root, self._arriving)
                self._measure_at = time.monotonic() + MEASURE_EVERY
            return self._used <= allowed

    def count(self, size: int) -> None:
        """Take note of a file that was just written."""
        with self._lock:
            self._used += size

    def reserve(self, size: int, folder: Path | None = None) -> None:
        """Set room aside for an upload, so that several at once cannot pass the limit together.

        Without the `folder` that it goes to, what has arrived of it counts twice until `release`.
        """
        with self._lock:
            if not self.has_room(size):
                raise PictureError(FULL)
            self._reserved += size
            if folder:
                self._arriving.add(folder)

    def release(self, size: int, folder: Path | None = None) -> None:
        """End a reservation. Its upload counts as written until the next measurement."""
        with self._lock:
            self._arriving.discard(folder)
            self._reserved -= size
            self._used += size

    def sweep(self) -> None:
        """Delete what has not been used for a lifetime, and the stores of servers that were killed."""
        with suppress(OSError):
            os.utime(self.root)
        for entry in [*self.page.glob("*"), *self.api.glob("*")]:
            with suppress(OSError):
                if _age(entry) > self.lifetime:
                    _delete(entry)
        for other in self.root.parent.glob(f"{PREFIX}*"):
            process = other.name.removeprefix(PREFIX).partition("-")[0]
            is_running = process.isdecimal() and psutil.pid_exists(int(process))
            with suppress(OSError):
                if not is_running and not other.is_symlink() and _age(other) > DEAD_AFTER:
                    _delete(other)

    def _keep_sweeping(self) -> None:
        while True:
            time.sleep(min(self.lifetime / 12, LONGEST_BETWEEN_SWEEPS))
            self.sweep()
            cache.forget_old()


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def folder_size(folder: Path, left_out: Container[Path] = ()) -> int:
    """Add up the sizes of all files under a folder, but for those directly in the folders `left_out`."""
    total = 0
    for parent, _, names in os.walk(folder):
        if Path(parent) in left_out:
            continue
        for name in names:
            with suppress(OSError):  # deleted meanwhile
                total += Path(parent, name).stat().st_size
    return total


def safe_name(name: str) -> str:
    """Remove from an upload's name what no file system or zip file should be given."""
    path = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "picture")
    stem = re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", "_", path.stem)  # the names of Windows' devices
    return stem.encode(errors="replace")[:200].decode(errors="ignore") + path.suffix[:8]
