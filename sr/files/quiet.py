"""Change the picture libraries' process-wide settings, but only while one of our threads reads or writes."""

import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from PIL import Image, PngImagePlugin

from sr.files.limits import INPUT_PIXELS

# Each is an object, the name of its attribute, and our value.
_SETTINGS = (
    (Image, "MAX_IMAGE_PIXELS", INPUT_PIXELS // 2),  # Pillow refuses a picture at twice this.
    (PngImagePlugin, "MAX_TEXT_CHUNK", 2**24),  # Profiles and editors' histories exceed the usual megabyte.
    (logging.getLogger("imagecodecs"), "disabled", True),
    (logging.getLogger("tifffile"), "disabled", True),
)
# An entry of `warnings.filters`: the action, and the message, category, module and line that it applies to.
_IGNORE_LIBRARIES = ("ignore", None, Warning, re.compile(r"PIL\.|pillow_heif\.|tifffile"), 0)

_lock = threading.Lock()
_restore = ExitStack()
_active_calls = 0


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Put our limits in place of Pillow's, and keep the libraries' remarks on odd files off the terminal.

    The first thread to enter changes the settings, and the last one to leave restores them.
    """
    global _active_calls
    with _lock:
        if _active_calls == 0:
            _restore.enter_context(_ignore_library_warnings())
            for owner, name, value in _SETTINGS:
                _restore.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        _active_calls += 1
    try:
        yield
    finally:
        with _lock:
            _active_calls -= 1
            if _active_calls == 0:
                _restore.close()


@contextmanager
def _ignore_library_warnings() -> Iterator[None]:
    """Add one warning filter, and afterwards remove only that one.

    `warnings.catch_warnings` would put the whole list back, and so undo what other threads did to it meanwhile.
    """
    original: Any = warnings.filters
    original.insert(0, _IGNORE_LIBRARIES)
    try:
        yield
    finally:
        # Another thread may have entered `catch_warnings`, which works on a copy and later restores the original.
        current: Any = warnings.filters
        for filters in (original, current):
            with suppress(ValueError):
                filters.remove(_IGNORE_LIBRARIES)
