"""What the server keeps for each visitor, so that a reload finds it again. No visitor can reach another's."""

from __future__ import annotations

import asyncio
import queue
import threading
import time
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sr.errors import PictureError
from sr.files import Header
from sr.inference.description import Description
from sr.ui.limits import MOST_VISITORS
from sr.ui.store import GONE, Store

if TYPE_CHECKING:
    from sr.ui.upscale.runs import BatchRun


@dataclass(frozen=True)
class FileResult:
    id: str
    path: Path
    size: int  # in bytes
    settings: dict[str, Any]  # the keys of the state that it came from
    description: Description | None
    notes: tuple[str, ...]


@dataclass(eq=False)
class Upload:
    """A file that a visitor brought. It has no path while it is on its way, or if it could not be used."""

    name: str
    path: Path | None = None
    header: Header | None = None
    size: int = 0  # in bytes
    failure: str = ""  # why it cannot be used
    stem: str = ""  # what its result's name begins with; no other file of the Upscale tab has the same
    result: FileResult | None = None

    @property
    def is_arriving(self) -> bool:
        return self.path is None and not self.failure

    @property
    def bytes_on_disk(self) -> int:
        return self.size + (self.result.size if self.result else 0)


@dataclass(eq=False)
class Visitor:
    store: Store
    uploads: dict[str, Upload] = field(default_factory=dict)  # by id
    strip: list[str] = field(default_factory=list)  # the ids of those in the Upscale tab
    run: BatchRun | None = None  # that tab's last one
    last_seen: float = field(default_factory=time.monotonic)
    requests: int = 0  # for short work, that are waiting or being answered
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # one step of its short work runs at a time
    # ZeroGPU reads whose quota to use from the context of a Gradio event. The page sends one when a run asks for it.
    contexts: queue.Queue[Context] = field(default_factory=lambda: queue.Queue(maxsize=1))

    def upload(self, id: str) -> Upload:
        if id not in self.uploads:
            raise PictureError(f"your picture is {GONE}")
        return self.uploads[id]

    def path(self, id: str) -> Path:
        """Return an upload's file, and keep it for another lifetime."""
        upload = self.upload(id)
        if upload.path is None:
            raise PictureError(f"{upload.name}: {upload.failure or 'it has not arrived yet'}")
        return self.store.use(upload.path)

    def header(self, id: str) -> Header:
        self.path(id)
        header = self.upload(id).header
        assert header is not None
        return header

    def keep_files(self) -> None:
        self.store.keep(upload.path for upload in list(self.uploads.values()) if upload.path)

    @property
    def bytes_on_disk(self) -> int:
        return sum(upload.bytes_on_disk for upload in list(self.uploads.values()))


class Visitors:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._known: dict[tuple[str | None, str], Visitor] = {}  # the least recently seen first
        self._lock = threading.Lock()

    def get(self, user: str | None, secret: str) -> Visitor:
        """Find or make the visitor with this login, if any, and the random secret that the browser's tab keeps."""
        with self._lock:
            visitor = self._known.pop((user, secret), None) or Visitor(self.store)
            self._known[user, secret] = visitor
            visitor.last_seen = time.monotonic()
            self._forget_before(visitor.last_seen - 2 * self.store.lifetime)
        return visitor

    def _forget_before(self, moment: float) -> None:
        while True:
            key, visitor = next(iter(self._known.items()))
            if len(self._known) <= MOST_VISITORS and visitor.last_seen >= moment:
                return
            del self._known[key]
