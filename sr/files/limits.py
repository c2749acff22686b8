"""How large a picture may be. Every check needs only sizes, so a refusal comes before any work."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from sr.errors import PictureError
from sr.files.formats import FORMATS, Format
from sr.files.pixels import Size


@dataclass(frozen=True)
class Limits:
    """The largest result that may be made, and the largest file that may be uploaded."""

    result_pixels: int  # all frames together
    upload_bytes: int


LOCAL = Limits(result_pixels=2**30, upload_bytes=200 * 10**6)
SPACE = Limits(result_pixels=64 * 10**6, upload_bytes=25 * 10**6)
INPUT_PIXELS = LOCAL.result_pixels

# Bytes for each pixel, as measured.
_RESULT_BYTES = 8
_LOSSY_WEBP_BYTES = 10
_LOSSLESS_WEBP_BYTES = 18
_ANIMATED_AVIF_BYTES = 40

_CONTAINER_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


def pixels_in(sizes: Sequence[Size]) -> int:
    """Count the pixels in frames of these sizes."""
    return sum(width * height for width, height in sizes)


def check_result(
    name: str, sizes: Sequence[Size], format: Format | None, limits: Limits, lossless: bool = True
) -> None:
    """Refuse a result whose frames, of these sizes, exceed the limit, the format or the memory that writing needs."""
    check_pixels(f"{name}: too large: the result would have", sizes, limits.result_pixels)
    if format:
        check_sides(name, sizes, format)
        _check_memory(name, sizes, format, lossless)


def check_pixels(subject: str, sizes: Sequence[Size], limit: int) -> None:
    """Refuse frames that have more than `limit` pixels together, in a message that begins with `subject`."""
    pixels = pixels_in(sizes)
    if pixels > limit:
        width, height = sizes[0]
        shape = f"{len(sizes)} frames" if len(sizes) > 1 else f"{width} × {height}"
        raise PictureError(f"{subject} {pixels / 1e6:,.1f} megapixels ({shape}), and the limit is {limit / 1e6:,.1f}")


def check_sides(name: str, sizes: Sequence[Size], format: Format) -> None:
    """Refuse frames that are wider or taller than the format allows, and name a format that would do."""
    width, height = max(sizes, key=max)
    longest_side = max(width, height)
    if longest_side > format.largest_side:
        alternatives = "PNG or TIFF" if longest_side <= FORMATS["png"].largest_side else "TIFF"
        raise PictureError(
            f"{name}: too large for {format.label}: the result would be {width} × {height}, "
            f"and a side can have at most {format.largest_side} pixels; choose {alternatives}"
        )


def free_memory() -> int:
    """Return how many more bytes this process can use."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil does not know a container's own limit, and most have none.
        limit = int(_CONTAINER_MEMORY_LIMIT.read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def _check_memory(name: str, sizes: Sequence[Size], format: Format, lossless: bool) -> None:
    """Refuse a result whose encoder would run out of memory. Only two need much more than the result itself."""
    if format.name == "webp":
        encoder_bytes = _LOSSLESS_WEBP_BYTES if lossless else _LOSSY_WEBP_BYTES
    elif format.name == "avif" and len(sizes) > 1:
        encoder_bytes = _ANIMATED_AVIF_BYTES
    else:
        return
    needed = _RESULT_BYTES * pixels_in(sizes) + encoder_bytes * pixels_in(sizes[:1])
    free = free_memory()
    if needed > free:
        raise PictureError(
            f"{name}: writing it as {format.label} needs {needed / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB are free; choose PNG"
        )
