"""The server's private folder of uploads and results, in which nothing stays an hour past its last use."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from sr.errors import PictureError
from sr.ui.memo import forget_old

LIFETIME = 55 * 60.0  # seconds; sweeping twelve times as often keeps it within the hour
PREFIX = "sr-lab-page-"


@dataclass(frozen=True)
class Store:
    root: Path

    def new_folder(self) -> Path:
        """Whoever knows a file's address can fetch it, so the name cannot be guessed."""
        folder = self.root / uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def use(self, name: str | Path) -> Path:
        """An upload or result, which is kept for another lifetime. Nothing outside the store is ever returned."""
        path = Path(name).resolve()
        if self.root not in path.parents or not path.exists():
            raise PictureError(f"{path.name}: no longer here, since uploads are deleted after an hour; upload it again")
        os.utime(self.root / path.relative_to(self.root).parts[0])
        return path

    def sweep(self, lifetime: float) -> None:
        """Also clears up after servers that were killed."""
        for entry in self.root.parent.glob(f"{PREFIX}*/*"):
            own = entry.parent == self.root
            with suppress(OSError):
                if entry.parent.is_symlink() or entry.lstat().st_mtime > time.time() - (lifetime if own else LIFETIME):
                    continue
                if entry.is_dir():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()


@contextmanager
def open_store(lifetime: float = LIFETIME) -> Iterator[Store]:
    """A store that Gradio also uses for its cache, which is swept in the background and removed at the end."""
    with tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name:
        store, closed = Store(Path(name).resolve()), threading.Event()
        os.environ["GRADIO_TEMP_DIR"] = str(store.root)

        def keep_sweeping() -> None:
            while not closed.wait(lifetime / 12):
                store.sweep(lifetime)
                forget_old()

        threading.Thread(target=keep_sweeping, daemon=True).start()
        try:
            yield store
        finally:
            closed.set()
