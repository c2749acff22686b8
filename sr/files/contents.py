"""What each reader hands back, and the step from a Pillow image to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sr.files.colour import from_cmyk
from sr.files.limits import Size
from sr.files.metadata import Metadata
from sr.files.pixels import from_floats

TimedFrames = Iterator[tuple[np.ndarray, float | None]]  # with each frame of an animation, its milliseconds


@dataclass(frozen=True)
class Contents:
    """An open file. Sizes and frames are upright, and no pixel is decoded until `frames` is iterated."""

    sizes: tuple[Size, ...]
    metadata: Metadata
    frames: TimedFrames


class Unreadable(Exception):
    """A reader's own account of what is wrong with a file."""


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        exif = Image.Image.getexif(image)  # PNG's own method decodes the pixels first
        dict(exif)  # entries are parsed on first use
    except Exception:  # damaged EXIF is no reason to refuse the pixels
        return Image.Exif()
    return exif


def frame_of(image: Image.Image) -> np.ndarray:
    """The current frame of a Pillow image of any mode, as it is stored."""
    if image.mode == "CMYK":
        return from_cmyk(image, image.info.get("icc_profile"))
    if image.mode.startswith(("I", "F")):
        return keyed(as_unsigned(np.array(image)[..., None]), image.info.get("transparency"))
    mode = ("L" if _is_grey(image) else "RGB") + ("A" if image.has_transparency_data else "")
    return np.atleast_3d(np.array(image if image.mode == mode else image.convert(mode)))


def as_unsigned(samples: np.ndarray) -> np.ndarray:
    """A file's floats, or its signed or wide integers, as a frame. Where white is anyone's guess, they are refused."""
    if samples.dtype in (np.uint8, np.uint16):
        return samples
    low, high = samples.min(), samples.max()
    if samples.dtype.kind == "f":
        if low >= -0.5 and high <= 1.5:  # sharpening and conversions of colour overshoot a little
            return from_floats(samples)
        raise Unreadable(f"its floats run from {low:g} to {high:g}; scale them to lie from 0 to 1")
    if low >= 0 and high <= 65535:
        return samples.astype(np.uint16 if samples.itemsize > 1 else np.uint8)
    raise Unreadable(f"its values run from {low} to {high}; scale them to lie from 0 to 65535")


def keyed(frame: np.ndarray, clear: int | tuple[int, ...] | None) -> np.ndarray:
    """The frame with an alpha channel in which one colour, if any is named, is clear."""
    if clear is None:
        return frame
    return np.dstack([frame, (frame != clear).any(axis=2) * frame.dtype.type(np.iinfo(frame.dtype).max)])


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3] and not image.info.get("icc_profile")
    return image.mode in ("1", "L", "LA", "La")
