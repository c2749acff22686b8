"""How large a picture may be. Every check needs only sizes, so a refusal comes before any work."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from sr.errors import PictureError
from sr.files.formats import Format
from sr.files.pixels import Size


@dataclass(frozen=True)
class Limits:
    result_pixels: int  # all frames together
    upload_bytes: int


LOCAL = Limits(result_pixels=2**30, upload_bytes=200 * 10**6)
SPACE = Limits(result_pixels=64 * 10**6, upload_bytes=25 * 10**6)
INPUT_PIXELS = LOCAL.result_pixels


def pixels_in(sizes: Sequence[Size]) -> int:
    return sum(width * height for width, height in sizes)


def check_result(
    name: str, sizes: Sequence[Size], format: Format | None, limits: Limits, lossless: bool = True
) -> None:
    """Refuse a result whose frames, of these sizes, exceed the limit, the format or the memory that writing needs."""
    check_pixels(f"{name}: too large: the result would have", sizes, limits.result_pixels)
    if format:
        check_sides(name, sizes, format)
        # Bytes a pixel, as measured. All other encoders stay within the bound on memory.
        working = {"webp": 18 if lossless else 10, "avif": 40 * (len(sizes) > 1)}.get(format.name, 0)
        needed, free = 8 * pixels_in(sizes) + working * pixels_in(sizes[:1]), free_memory() if working else 0
        if working and needed > free:
            raise PictureError(
                f"{name}: writing it as {format.label} needs {needed / 1e9:.1f} GB of memory, "
                f"and {free / 1e9:.1f} GB are free; choose PNG"
            )


def free_memory() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's own limit, which psutil does not know
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def check_pixels(subject: str, sizes: Sequence[Size], limit: int) -> None:
    if (pixels := pixels_in(sizes)) > limit:
        shape = f"{len(sizes)} frames" if len(sizes) > 1 else "{} × {}".format(*sizes[0])
        raise PictureError(f"{subject} {pixels / 1e6:,.1f} megapixels ({shape}), and the limit is {limit / 1e6:,.1f}")


def check_sides(name: str, sizes: Sequence[Size], format: Format) -> None:
    width, height = max(sizes, key=max)
    if max(width, height) > format.largest_side:
        raise PictureError(
            f"{name}: too large for {format.label}: the result would be {width} × {height}, "
            f"and a side holds {format.largest_side} pixels; choose {'PNG or ' * (max(width, height) <= 10**6)}TIFF"
        )
