"""What each format's reader returns, and the steps from a library's pixels to our frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sr.files.colour import from_cmyk
from sr.files.metadata import Metadata
from sr.files.pixels import Size, bit_depth, by_bands, from_floats, upright, upright_pair

# Each frame comes with its milliseconds if it belongs to an animation, and otherwise with None.
TimedFrames = Iterator[tuple[np.ndarray, float | None]]

_FLOAT_OVERSHOOT = 0.5  # Sharpening and conversions of colour push floats a little outside [0, 1].


@dataclass(frozen=True)
class Contents:
    """An open file. Sizes and frames are upright, and each frame is decoded only when `frames` reaches it."""

    sizes: tuple[Size, ...]
    metadata: Metadata
    frames: TimedFrames
    first_frame: TimedFrames | None = None  # yields just the first, for a reader whose `frames` decodes all at once

    @classmethod
    def from_stored(
        cls, size: Size, count: int, orientation: int, metadata: Metadata, stored: TimedFrames
    ) -> "Contents":
        """Describe a still or an animation of `count` frames, whose size and frames are not yet upright."""

        def upright_frames() -> TimedFrames:
            for frame, milliseconds in stored:
                yield upright(frame, orientation), (milliseconds if count > 1 else None)

        return cls((upright_pair(size, orientation),) * count, metadata, upright_frames())


class Unreadable(Exception):
    """A reader's own account of what is wrong with a file. The file's name is added later."""


def pillow_frames(image: Image.Image, count: int = 1) -> TimedFrames:
    """Decode the first `count` frames of a Pillow image, one at a time."""
    for index in range(count):
        image.seek(index)
        image.load()  # Some formats learn a frame's duration only here.
        milliseconds = image.info.get("duration", 0) if count > 1 else None
        yield frame_from_pillow(image), milliseconds


def frame_from_pillow(image: Image.Image) -> np.ndarray:
    """Convert the current frame of a Pillow image of any mode to a frame, without turning it."""
    if image.mode == "CMYK":
        return from_cmyk(image, image.info.get("icc_profile"))
    if image.mode.startswith(("I", "F")):  # grey of 16 or 32 bits
        frame = to_full_range(np.atleast_3d(np.array(image)))
        transparent_level = image.info.get("transparency")
        if transparent_level is None:
            return frame
        alpha = np.where(frame == transparent_level, np.uint16(0), np.uint16(65535))
        return np.dstack([frame, alpha])
    mode = "L" if _is_grey_image(image) else "RGB"
    if image.has_transparency_data:
        mode += "A"
    if image.mode != mode:
        image = image.convert(mode)
    return np.atleast_3d(np.array(image))


def _is_grey_image(image: Image.Image) -> bool:
    """Tell whether an image is grey by its mode or by its palette. A palette's profile needs it to stay RGB."""
    if image.mode in ("P", "PA") and not image.info.get("icc_profile"):
        palette = image.getpalette() or []
        return bool(palette) and palette[0::3] == palette[1::3] == palette[2::3]
    return image.mode in ("1", "L", "LA", "La")


def to_full_range(samples: np.ndarray, bits: int = 16) -> np.ndarray:
    """Scale a file's floats, or its integers of so many `bits`, so that white is the largest uint8 or uint16.

    Values that give no hint of where white lies are refused.
    """
    if samples.dtype in (bool, np.uint8, np.uint16):
        if bits >= bit_depth(samples):
            return samples
        dtype = np.uint16 if samples.dtype == np.uint16 else np.uint8
        levels = np.rint(np.linspace(0, np.iinfo(dtype).max, 2**bits)).astype(dtype)
        return by_bands(lambda band: levels.take(band, mode="clip"), samples)

    low = samples.min()
    high = samples.max()
    if samples.dtype.kind == "f":
        if low >= -_FLOAT_OVERSHOOT and high <= 1 + _FLOAT_OVERSHOOT:
            return from_floats(samples)
        raise Unreadable(f"its floats run from {low:g} to {high:g}; scale them to lie from 0 to 1")
    if low >= 0 and high <= 65535:
        return samples.astype(np.uint16 if samples.itemsize > 1 else np.uint8)
    raise Unreadable(f"its values run from {low} to {high}; scale them to lie from 0 to 65535")
