"""The libraries' process-wide settings, changed only while a thread of ours reads or writes."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from PIL import Image, PngImagePlugin

from sr.files.limits import INPUT_PIXELS

_LIMITS = (
    (Image, "MAX_IMAGE_PIXELS", INPUT_PIXELS // 2),  # Pillow refuses at twice this
    (PngImagePlugin, "MAX_TEXT_CHUNK", 2**24),  # profiles and editors' histories pass the usual megabyte
    *((logging.getLogger(name), "disabled", True) for name in ("imagecodecs", "tifffile")),
)

_lock = threading.Lock()
_restore = ExitStack()
_users = 0


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Put our limits in place of Pillow's, and keep remarks on odd files off the terminal."""
    global _users
    with _lock:  # the first thread in changes the settings, and the last one out restores them
        if not _users:
            _restore.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif\.|tifffile")
            for module, name, value in _LIMITS:
                _restore.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, value)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()
