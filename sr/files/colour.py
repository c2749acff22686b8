"""Colour profiles. RGB and grey pixels keep theirs; they are converted only where a profile cannot go along."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from sr.files.pixels import as_colour, colour_of, has_alpha, is_grey, to_image

_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}


def profile_mode(icc: bytes | None) -> str | None:
    """The Pillow mode of the pixels that a profile describes."""
    return _MODES.get(icc[16:20]) if icc else None


def profile_for(frame: np.ndarray, icc: bytes | None) -> bytes | None:
    """The profile, unless it is for another kind of pixel, which viewers would ignore or reject."""
    return icc if profile_mode(icc) == ("L" if is_grey(frame) else "RGB") else None


def to_srgb(frame: np.ndarray, icc: bytes | None) -> np.ndarray:
    """An 8-bit frame as RGB or RGBA in sRGB."""
    if not (convert := _converter(profile_for(frame, icc))):
        return as_colour(frame)
    colour = np.array(convert(to_image(colour_of(frame))))
    return np.dstack([colour, frame[..., -1]]) if has_alpha(frame) else colour


def from_cmyk(image: Image.Image, icc: bytes | None) -> np.ndarray:
    convert = _converter(icc) if profile_mode(icc) == "CMYK" else None
    return np.array(convert(image) if convert else image.convert("RGB"))


@lru_cache(maxsize=4)
def _converter(icc: bytes | None) -> Callable[[Image.Image], Image.Image] | None:
    if not icc or not (mode := profile_mode(icc)):
        return None
    try:
        return ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(icc)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            # NOCACHE lets threads share the transform. Optimising costs a grey profile its shadows.
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION
            | ImageCms.Flags.NOCACHE
            | (ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE),
        ).apply
    except (OSError, ImageCms.PyCMSError):  # viewers take a picture with a damaged profile as sRGB
        return None
