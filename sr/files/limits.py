"""How large a picture may be. Every check needs only sizes, so a refusal comes before any work."""

from collections.abc import Sequence
from dataclasses import dataclass

from sr.errors import PictureError
from sr.files.formats import Format

Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Limits:
    result_pixels: int  # all frames together
    upload_bytes: int


LOCAL = Limits(result_pixels=2**30, upload_bytes=200 * 10**6)
SPACE = Limits(result_pixels=64 * 10**6, upload_bytes=25 * 10**6)
INPUT_PIXELS = LOCAL.result_pixels


def pixels_in(sizes: Sequence[Size]) -> int:
    return sum(width * height for width, height in sizes)


def check_result(name: str, sizes: Sequence[Size], format: Format | None, limits: Limits) -> None:
    """Refuse a result whose frames, of these sizes, pass the limit or what the format holds."""
    check_pixels(f"{name}: too large: the result would have", sizes, limits.result_pixels)
    if format:
        check_sides(name, sizes, format)


def check_pixels(subject: str, sizes: Sequence[Size], limit: int) -> None:
    pixels = pixels_in(sizes)
    if pixels > limit:
        shape = f"{len(sizes)} frames" if len(sizes) > 1 else "{} × {}".format(*sizes[0])
        raise PictureError(f"{subject} {pixels / 1e6:,.1f} megapixels ({shape}), and the limit is {limit / 1e6:,.1f}")


def check_sides(name: str, sizes: Sequence[Size], format: Format) -> None:
    width, height = max(sizes, key=max)
    if max(width, height) > format.largest_side:
        raise PictureError(
            f"{name}: too large for {format.label}: the result would be {width} × {height}, "
            f"and a side holds {format.largest_side} pixels; choose PNG or TIFF"
        )
