"""What the server keeps for each visitor, so that a reload finds it again. Nothing here is reached by another."""

import asyncio
import threading
import time
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sr.errors import PictureError
from sr.files import Header
from sr.ui.store import GONE, LIFETIME, Store

MOST_VISITORS, MOST_UPLOADS = 10_000, 1000


@dataclass(frozen=True)
class Result:
    id: str
    path: Path
    settings: dict[str, Any]  # the keys of the state that it came from
    label: str  # the same in words
    notes: tuple[str, ...]


@dataclass(eq=False)
class Upload:
    path: Path
    header: Header | None  # None if it cannot be read
    failure: str = ""
    result: Result | None = None


@dataclass(eq=False)
class Visitor:
    store: Store
    uploads: dict[str, Upload] = field(default_factory=dict)  # by id
    strip: list[str] = field(default_factory=list)  # those in the Upscale tab
    orders: list[Any] = field(default_factory=list)  # of that tab's last run
    seen: float = 0.0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # one step of its short work runs at a time
    context: Context | None = None  # Gradio's, of its last press: ZeroGPU reads there whose quota to use
    has_context: threading.Event = field(default_factory=threading.Event)

    def upload(self, id: str) -> Upload:
        if id not in self.uploads:
            raise PictureError(f"your picture is {GONE}")
        return self.uploads[id]

    def path(self, id: str) -> Path:
        return self.store.use(self.upload(id).path)


class Visitors:
    def __init__(self, store: Store) -> None:
        self.store, self.known, self.lock = store, dict[tuple[str | None, str], Visitor](), threading.Lock()

    def get(self, user: str | None, secret: str) -> Visitor:
        """By the login, if any, and the random secret that the browser's tab keeps."""
        with self.lock:
            visitor = self.known.pop((user, secret), Visitor(self.store))
            self.known[user, secret] = visitor  # now the last in line to be forgotten
            visitor.seen = time.monotonic()
            while len(self.known) > MOST_VISITORS or next(iter(self.known.values())).seen < visitor.seen - 2 * LIFETIME:
                del self.known[next(iter(self.known))]
        return visitor
