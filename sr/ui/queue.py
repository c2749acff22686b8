"""The queue of the Upscale tab's runs. One thread works through it, so that a run outlasts a reload."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from sr.errors import SettingError
from sr.ui.limits import QUEUE_LENGTH

Work = Callable[[], None]


class RunQueue:
    def __init__(self) -> None:
        self._waiting = deque[Work]()
        self._has_worker = False
        self._lock = threading.Lock()

    def submit(self, work: Work) -> None:
        """Queue work that raises nothing, or refuse it if the queue is full."""
        with self._lock:
            if len(self._waiting) >= QUEUE_LENGTH:
                raise SettingError(f"the server is too busy, with {QUEUE_LENGTH} runs waiting; try again later")
            self._waiting.append(work)
            if not self._has_worker:
                self._has_worker = True
                threading.Thread(target=self._work_through, daemon=True).start()

    def withdraw(self, work: Work) -> bool:
        """Take work out of the queue, and tell whether it was still waiting."""
        with self._lock, suppress(ValueError):
            self._waiting.remove(work)
            return True
        return False

    def _work_through(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._has_worker = False
                    return
                work = self._waiting.popleft()
            work()
