"""Make and apply ICC profiles. RGB and grey pixels are converted only where their profile cannot be kept."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from io import BytesIO

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from sr.files.pixels import as_colour, colour_of, has_alpha, is_grey, squeeze_grey, to_8_bits, to_image
from sr.imaging.light import SRGB, Hdr, srgb_to_linear, tone_map_to_srgb

# Fields of an ICC profile's header.
_COLOUR_SPACE = slice(16, 20)
_CREATION_TIME = slice(24, 36)

_PILLOW_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}
_CURVE_POINTS = 1024
_LARGEST_SMOOTH_STEP = 3  # of sRGB's 255 levels, between two neighbouring levels of another curve


def profile_mode(icc: bytes | None) -> str | None:
    """Return the Pillow mode of the pixels that a profile describes: "L", "RGB", "CMYK" or None."""
    return _PILLOW_MODES.get(icc[_COLOUR_SPACE]) if icc else None


def matching_profile(frame: np.ndarray, icc: bytes | None) -> bytes | None:
    """Return the profile, unless it is for another kind of pixel, in which case viewers would ignore or reject it."""
    mode = "L" if is_grey(frame) else "RGB"
    return icc if profile_mode(icc) == mode else None


def profile_from(chromaticities: Sequence[float], gamma: float | None, grey: bool = False) -> bytes | None:
    """Make a profile for colours that a file states in numbers, or return None if they are sRGB.

    `chromaticities` are the (x, y) of white, red, green and blue. Without a `gamma`, the curve is sRGB's.
    """
    if gamma is not None:
        return _profile_with_curve(chromaticities, lambda signal: signal**gamma, grey)
    if grey or np.allclose(chromaticities, SRGB, atol=0.005):
        return None
    return _profile_with_curve(chromaticities, srgb_to_linear, grey)


def _profile_with_curve(
    chromaticities: Sequence[float], to_linear: Callable[[np.ndarray], np.ndarray], grey: bool
) -> bytes | None:
    """Make a profile whose curve from signal to light is `to_linear`. Return None for impossible chromaticities."""
    light = to_linear(np.linspace(0, 1, _CURVE_POINTS))
    curve = np.rint(light * 65535).astype(np.uint16)
    # Little CMS takes each colour as (x, y, Y).
    white, red, green, blue = ([x, y, 1.0] for x, y in np.reshape(chromaticities, (4, 2)).tolist())
    try:
        if grey:
            icc = imagecodecs.cms_profile("gray", whitepoint=white, transferfunction=curve)
        else:
            icc = imagecodecs.cms_profile("rgb", whitepoint=white, primaries=red + green + blue, transferfunction=curve)
    except imagecodecs.CmsError:
        return None
    # With the time of day in it, equal inputs would not give equal files.
    undated = bytearray(icc)
    undated[_CREATION_TIME] = bytes(len(icc[_CREATION_TIME]))
    return bytes(undated)


def to_srgb(frame: np.ndarray, icc: bytes | None, hdr: Hdr | None = None) -> np.ndarray:
    """Convert a frame to 8-bit RGB or RGBA in sRGB."""
    icc = matching_profile(frame, icc)
    if hdr:
        colour = tone_map_to_srgb(as_colour(colour_of(frame)), *hdr)
    elif icc and frame.dtype == np.uint16 and needs_16_bits(icc):
        colour = _deep_to_srgb(colour_of(frame), icc)
    else:
        transform = _transform_to_srgb(icc)
        if transform is None:
            return as_colour(to_8_bits(frame))
        colour = np.array(transform.apply(to_image(to_8_bits(colour_of(frame)))))
    if has_alpha(frame):
        return np.dstack([colour, to_8_bits(frame[..., -1:])])
    return colour


@lru_cache(maxsize=4)
def needs_16_bits(icc: bytes) -> bool:
    """Tell whether 8 bits under this profile would show bands in the shadows, as they do in linear light."""
    transform = _transform_to_srgb(icc)
    if transform is None:
        return False
    ramp = Image.frombytes("L", (256, 1), bytes(range(256))).convert(transform.input_mode)
    shown = np.array(transform.apply(ramp), int)
    return np.diff(shown, axis=1).max() > _LARGEST_SMOOTH_STEP


def from_cmyk(image: Image.Image, icc: bytes | None) -> np.ndarray:
    """Convert a CMYK image to sRGB, (H, W, 3) of uint8, through its profile if that can be used."""
    transform = _transform_to_srgb(icc) if profile_mode(icc) == "CMYK" else None
    if transform is None:
        return np.array(image.convert("RGB"))
    return np.array(transform.apply(image))


def _deep_to_srgb(colour: np.ndarray, icc: bytes) -> np.ndarray:
    """Convert 16-bit grey or RGB to 8-bit sRGB without rounding it first, as Pillow's faster transform would."""
    return imagecodecs.cms_transform(
        squeeze_grey(colour),
        icc,
        imagecodecs.cms_profile("srgb"),
        colorspace="gray" if is_grey(colour) else "rgb",
        planar=False,
        outcolorspace="rgb",
        outdtype=np.uint8,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION | imagecodecs.CMS.FLAGS.NOOPTIMIZE,
    )


@lru_cache(maxsize=4)
def _transform_to_srgb(icc: bytes | None) -> ImageCms.ImageCmsTransform | None:
    """Build the transform from a profile to sRGB. Return None for a missing or damaged one, as viewers ignore it."""
    mode = profile_mode(icc)
    if icc is None or mode is None:
        return None
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION | ImageCms.Flags.NOCACHE  # Without a cache, threads can share it.
    if mode == "L":
        flags |= ImageCms.Flags.NOOPTIMIZE  # Optimising costs a grey profile its shadows.
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(icc))
        target = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, target, mode, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC, flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None
