"""Uploads and examples as the page shows them. Only a file's first frame is ever decoded for that."""

from pathlib import Path
from typing import Any

from sr.analysis.sample import at_full_range
from sr.files import Picture, read
from sr.files.pixels import Size
from sr.inference.progress import Task
from sr.ui.cache import cached_task
from sr.ui.widgets import png_address
from sr.views.previews import shrink_to_fit

THUMBNAIL_SIDE = 96
PICKER_SIDE = 400


@cached_task
def first_frame(path: Path) -> Picture:
    return at_full_range(read(path, first_frame_only=True))


@cached_task
def thumbnail(path: Path, longest: int) -> Task[tuple[str, Size]]:
    """Return a small copy as an address for an <img>, and the size of the whole picture."""
    picture = yield from first_frame(path)
    return png_address(shrink_to_fit(picture, longest).rgb()), picture.size


def picker_value(path: Path, side: int) -> Task[dict[str, Any]]:
    """Make the value of the widget on which a square of this side is moved over a picture."""
    address, size = yield from thumbnail(path, PICKER_SIDE)
    return {"src": address, "name": path.name, "size": size, "side": side}
