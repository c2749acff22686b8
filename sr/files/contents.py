"""What each reader hands back, and the step from a Pillow image to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sr.files.colour import from_cmyk
from sr.files.metadata import Metadata
from sr.files.pixels import Size, by_bands, from_floats, upright, upright_pair

TimedFrames = Iterator[tuple[np.ndarray, float | None]]  # with each frame of an animation, its milliseconds


@dataclass(frozen=True)
class Contents:
    """An open file. Sizes and frames are upright, and no pixel is decoded until `frames` is iterated."""

    sizes: tuple[Size, ...]
    metadata: Metadata
    frames: TimedFrames

    @classmethod
    def from_stored(
        cls, size: Size, count: int, orientation: int, metadata: Metadata, stored: TimedFrames
    ) -> "Contents":
        """From `count` frames of one size, as they are stored."""
        frames = ((upright(frame, orientation), time if count > 1 else None) for frame, time in stored)
        return cls((upright_pair(size, orientation),) * count, metadata, frames)


class Unreadable(Exception):
    """A reader's own account of what is wrong with a file."""


def pillow_frames(image: Image.Image, count: int = 1) -> TimedFrames:
    for index in range(count):
        image.seek(index)
        image.load()
        yield frame_from_pillow(image), image.info.get("duration", 0) if count > 1 else None


def frame_from_pillow(image: Image.Image) -> np.ndarray:
    """The current frame of a Pillow image of any mode, as it is stored."""
    if image.mode == "CMYK":
        return from_cmyk(image, image.info.get("icc_profile"))
    if image.mode.startswith(("I", "F")):
        frame, clear = to_full_range(np.array(image)[..., None]), image.info.get("transparency")
        return frame if clear is None else np.dstack([frame, (frame != clear) * np.uint16(65535)])
    palette = image.getpalette() if image.mode in ("P", "PA") and not image.info.get("icc_profile") else None
    grey = palette[0::3] == palette[1::3] == palette[2::3] if palette else image.mode in ("1", "L", "LA", "La")
    mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
    return np.atleast_3d(np.array(image if image.mode == mode else image.convert(mode)))


def to_full_range(samples: np.ndarray, bits: int = 16) -> np.ndarray:
    """A file's floats, or integers of so many `bits`, as a frame. Where white is anyone's guess, they are refused."""
    if samples.dtype in (bool, np.uint8, np.uint16):
        if bits >= 8 * samples.itemsize:
            return samples
        levels = np.rint(np.linspace(0, 256**samples.itemsize - 1, 2**bits)).astype(f"u{samples.itemsize}")
        return by_bands(lambda band: levels.take(band, mode="clip"), samples)
    low, high = samples.min(), samples.max()
    if samples.dtype.kind == "f":
        if low >= -0.5 and high <= 1.5:  # sharpening and conversions of colour overshoot a little
            return from_floats(samples)
        raise Unreadable(f"its floats run from {low:g} to {high:g}; scale them to lie from 0 to 1")
    if low >= 0 and high <= 65535:
        return samples.astype(np.uint16 if samples.itemsize > 1 else np.uint8)
    raise Unreadable(f"its values run from {low} to {high}; scale them to lie from 0 to 65535")
