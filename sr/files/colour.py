"""Colour. RGB and grey pixels keep their description; they are converted only where it cannot go along."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from io import BytesIO

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from sr.files.pixels import colour_of, grey_to_rgb, is_grey, to_8_bits, to_image
from sr.imaging.light import SRGB, Hdr, tone_map_to_srgb

_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}


def profile_mode(icc: bytes | None) -> str | None:
    """The Pillow mode of the pixels that a profile describes."""
    return _MODES.get(icc[16:20]) if icc else None


def matching_profile(frame: np.ndarray, icc: bytes | None) -> bytes | None:
    """The profile, unless it is for another kind of pixel, which viewers would ignore or reject."""
    return icc if profile_mode(icc) == ("L" if is_grey(frame) else "RGB") else None


def profile_from(points: Sequence[float], gamma: float | None, grey: bool = False) -> bytes | None:
    """A profile for colours that a file states in numbers, with sRGB's curve if no gamma. None if it is sRGB."""
    if gamma is None and (grey or np.allclose(points, SRGB, atol=0.005)):
        return None
    levels, xy_y = np.linspace(0, 1, 1024), np.c_[np.reshape(points, (4, 2)), np.ones(4)].ravel().tolist()
    light = levels**gamma if gamma else np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    curve, kind = np.rint(light * 65535).astype(np.uint16), "gray" if grey else "rgb"
    try:
        icc = imagecodecs.cms_profile(kind, whitepoint=xy_y[:3], primaries=xy_y[3:], transferfunction=curve)
    except imagecodecs.CmsError:  # no colours have these coordinates
        return None
    return icc[:24] + bytes(12) + icc[36:]  # without the time of day, so that equal inputs give equal files


def to_srgb(frame: np.ndarray, icc: bytes | None, hdr: Hdr | None = None) -> np.ndarray:
    """The frame as 8-bit RGB or RGBA in sRGB."""
    if hdr:
        colour = tone_map_to_srgb(colour_of(grey_to_rgb(frame)), *hdr)
    elif convert := _converter(matching_profile(frame, icc)):
        colour = np.array(convert(to_image(to_8_bits(colour_of(frame)))))
    else:
        return grey_to_rgb(to_8_bits(frame))
    return np.dstack([colour, to_8_bits(grey_to_rgb(frame)[..., 3:])])


def from_cmyk(image: Image.Image, icc: bytes | None) -> np.ndarray:
    convert = _converter(icc) if profile_mode(icc) == "CMYK" else None
    return np.array(convert(image) if convert else image.convert("RGB"))


@lru_cache(maxsize=4)
def _converter(icc: bytes | None) -> Callable[[Image.Image], Image.Image] | None:
    if not icc or not (mode := profile_mode(icc)):
        return None
    # NOCACHE lets threads share the transform. Optimising costs a grey profile its shadows.
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION | ImageCms.Flags.NOCACHE
    flags |= ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        profiles = ImageCms.ImageCmsProfile(BytesIO(icc)), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(*profiles, mode, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC, flags=flags).apply
    except (OSError, ImageCms.PyCMSError):  # viewers take a picture with a damaged profile as sRGB
        return None
