"""The server's private folder of uploads and results, in which nothing stays an hour past its last use."""

import atexit
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from sr.errors import PictureError
from sr.ui.memo import forget_old

LIFETIME = 55 * 60.0  # seconds; sweeping twelve times as often keeps it within the hour
GONE = "no longer here, since uploads are deleted after an hour; upload it again"
PREFIX = "sr-lab-page-"


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def open(cls, lifetime: float = LIFETIME) -> "Store":
        """A new store. It is swept in the background, and removed at exit."""
        store = cls(Path(tempfile.mkdtemp(prefix=PREFIX)).resolve())
        atexit.register(shutil.rmtree, store.root, ignore_errors=True)

        def keep_sweeping() -> None:
            while True:
                time.sleep(lifetime / 12)
                store.sweep(lifetime)
                forget_old()

        threading.Thread(target=keep_sweeping, daemon=True).start()
        return store

    def new_folder(self) -> Path:
        """Whoever knows the address of a result of the API can fetch it, so the name cannot be guessed."""
        folder = self.root / uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def use(self, name: str | Path) -> Path:
        """An upload or result, which is kept for another lifetime. Nothing outside the store is ever returned."""
        path = Path(name).resolve()
        if self.root not in path.parents or not path.exists():
            raise PictureError(f"{path.name}: {GONE}")
        self.keep([path])
        return path

    def keep(self, paths: Iterable[Path]) -> None:
        for folder in {path.relative_to(self.root).parts[0] for path in paths}:
            with suppress(FileNotFoundError):
                os.utime(self.root / folder)

    @staticmethod
    def safe_name(name: str) -> str:
        """An upload's name, without what no file system or zip file should be given."""
        path = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "picture")
        stem = re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", "_", path.stem)  # Windows' devices
        return stem.encode(errors="replace")[:200].decode(errors="ignore") + path.suffix[:8]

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
