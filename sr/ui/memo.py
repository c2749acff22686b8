"""Recent results, shared by the page's panels, within a budget of bytes and for a few minutes."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Hashable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

from sr.files import Picture, read
from sr.files.pixels import Size
from sr.inference.progress import Task
from sr.ui.widgets import png_address
from sr.views.previews import reduced

BUDGET = 256 * 2**20
LIFETIME = 15 * 60

T = TypeVar("T")


class Entry(NamedTuple):
    value: Any
    size: int
    used: float


_entries: dict[Hashable, Entry] = {}  # the least recently used first
_lock = threading.Lock()


@overload
def remembered(function: Callable[..., Task[T]]) -> Callable[..., Task[T]]: ...
@overload
def remembered(function: Callable[..., T]) -> Callable[..., Task[T]]: ...
def remembered(function: Callable[..., Any]) -> Callable[..., Task[Any]]:
    """Make `function`, of hashable arguments, a task that ends at once if it has lately had the same ones."""

    @wraps(function)
    def task(*arguments: Hashable) -> Task[Any]:
        key = function, arguments
        if (entry := _entries.get(key)) is None:
            outcome = function(*arguments)
            value = (yield from outcome) if isinstance(outcome, Generator) else outcome
            entry = Entry(value, _size(value), 0)
        with _lock:
            _entries.pop(key, None)
            _entries[key] = entry._replace(used=time.monotonic())
        forget_old()
        return entry.value

    return task


def forget_old() -> None:
    """One entry that is larger than the budget, such as a huge upload, may stay beside it."""
    with _lock:
        total, large = 0, 0
        for key, entry in reversed(list(_entries.items())):
            is_large = entry.size > BUDGET
            total, large = total + entry.size * (not is_large), large + is_large
            if (large > 1 if is_large else total > BUDGET) or entry.used < time.monotonic() - LIFETIME:
                del _entries[key]


def _size(value: object) -> int:
    buffers: list[pickle.PickleBuffer] = []  # arrays are counted without being copied
    rest = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return len(rest) + sum(memoryview(buffer).nbytes for buffer in buffers)


@remembered
def first_frame(path: Path) -> Picture:
    picture = read(path)
    return picture.with_frames(picture.frames[:1])


@remembered
def thumbnail(path: Path, longest: int) -> Task[tuple[str, Size]]:
    """Its address, and the size of the whole picture."""
    picture = yield from first_frame(path)
    return png_address(reduced(picture, longest).rgb()), picture.size
