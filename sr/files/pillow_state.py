"""Pillow's process-wide settings, changed only while a thread of ours reads or writes."""

import ctypes
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from PIL import Image

from sr.files.limits import INPUT_PIXELS

_lock = threading.Lock()
_restore = ExitStack()
_users = 0


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Put our limit on size in place of Pillow's, and keep its remarks on odd files to itself."""
    global _users
    with _lock:  # the first thread in changes the settings, and the last one out restores them
        if not _users:
            _silence_libtiff()
            _restore.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif\.")
            _restore.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
            Image.MAX_IMAGE_PIXELS = INPUT_PIXELS // 2  # Pillow refuses at twice this
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


@cache
def _silence_libtiff() -> None:
    # It prints each error besides returning it. Redirecting stderr would swallow other threads' output too.
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)
