"""Colour. RGB and grey pixels keep their description; they are converted only where it cannot go along."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from io import BytesIO

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from sr.files.pixels import as_colour, colour_of, is_grey, to_8_bits, to_image

_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}

# By the code points of ITU-T H.273: (x, y) of white, red, green and blue; and transfer functions.
SRGB = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
PRIMARIES = {
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # DCI-P3
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}  # viewers show all others, but for HDR's, with sRGB's curve
PQ, HLG = 16, 18
_WHITE_NITS = 203  # HDR's reference white (ITU-R BT.2408)
_KNEE = 0.8  # of white; the rest of SDR's range holds all the highlights

Hdr = tuple[int, int]  # the code points of the primaries, and PQ or HLG


def profile_mode(icc: bytes | None) -> str | None:
    """The Pillow mode of the pixels that a profile describes."""
    return _MODES.get(icc[16:20]) if icc else None


def profile_for(frame: np.ndarray, icc: bytes | None) -> bytes | None:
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
        colour = _tone_mapped(colour_of(as_colour(frame)), *hdr)
    elif convert := _converter(profile_for(frame, icc)):
        colour = np.array(convert(to_image(to_8_bits(colour_of(frame)))))
    else:
        return as_colour(to_8_bits(frame))
    return np.dstack([colour, to_8_bits(as_colour(frame)[..., 3:])])


def from_cmyk(image: Image.Image, icc: bytes | None) -> np.ndarray:
    convert = _converter(icc) if profile_mode(icc) == "CMYK" else None
    return np.array(convert(image) if convert else image.convert("RGB"))


def _tone_mapped(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """BT.2100's signal as light, with the highlights rolled off above the knee, and then as sRGB bytes."""
    signal, to_xyz = rgb / np.float32(np.iinfo(rgb.dtype).max), _to_xyz(PRIMARIES.get(primaries, SRGB))
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene * (scene @ to_xyz[1])[..., None] ** 0.2
    light = (nits @ np.linalg.solve(_to_xyz(SRGB), to_xyz).T).clip(0) / _WHITE_NITS
    peak = light.max(2, keepdims=True).clip(_KNEE)
    light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    return np.rint(255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).astype("u1")


def _to_xyz(points: Sequence[float]) -> np.ndarray:
    x, y = np.reshape(points, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y], dtype=np.float32)
    return xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], xyz[:, 0] / xyz[1, 0])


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
