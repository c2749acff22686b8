"""Recent results, shared by the page's panels, within a budget of bytes and for a few minutes."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Hashable
from functools import wraps
from typing import Any, NamedTuple, overload

from sr.inference.progress import Task

BUDGET = 256 * 2**20  # bytes
LIFETIME = 15 * 60  # seconds
MOST_LARGE = 1  # entries that are each larger than the budget, such as a huge upload


class Entry(NamedTuple):
    value: Any
    size: int
    last_used: float


_entries: dict[Hashable, Entry] = {}  # the least recently used first
_lock = threading.Lock()


@overload
def cached_task[T](function: Callable[..., Task[T]]) -> Callable[..., Task[T]]: ...
@overload
def cached_task[T](function: Callable[..., T]) -> Callable[..., Task[T]]: ...
def cached_task(function: Callable[..., Any]) -> Callable[..., Task[Any]]:
    """Turn a function or task of hashable arguments into a task that ends at once if it lately had the same ones."""

    @wraps(function)
    def task(*arguments: Hashable) -> Task[Any]:
        key = function, arguments
        entry = _entries.get(key)
        if entry is None:
            value = yield from as_task(function(*arguments))
            entry = Entry(value, _size(value), 0)
        with _lock:
            _entries.pop(key, None)
            _entries[key] = entry._replace(last_used=time.monotonic())
        forget_old()
        return entry.value

    return task


def as_task(outcome: Any) -> Task[Any]:
    """Run what a call returned if it is a task, and else just return it."""
    if isinstance(outcome, Generator):
        return (yield from outcome)
    return outcome


def forget_old() -> None:
    """Drop the entries that are too old, and the least recently used of those that do not fit the budget."""
    oldest = time.monotonic() - LIFETIME
    total = large = 0
    with _lock:
        for key, entry in reversed(list(_entries.items())):
            if entry.size > BUDGET:
                large += 1
                fits = large <= MOST_LARGE
            else:
                total += entry.size
                fits = total <= BUDGET
            if not fits or entry.last_used < oldest:
                del _entries[key]


def _size(value: object) -> int:
    buffers: list[pickle.PickleBuffer] = []  # arrays are counted without being copied
    rest = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return len(rest) + sum(memoryview(buffer).nbytes for buffer in buffers)
