"""Frames, and the changes of depth, alpha and orientation that files call for.

A frame is an (H, W, C) array of uint8 or uint16: C is 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
Alpha is straight, not premultiplied.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image

Size = tuple[int, int]  # width, height

_BAND_SAMPLES = 2**19
_WIDEN = 257  # 65535 / 255: the factor from 8 bits to 16

# EXIF numbers the orientations from 1 to 8. A viewer transposes the stored picture first, and then flips it.
UPRIGHT = 1
TRANSPOSED = (5, 6, 7, 8)
_FLIPPED_VERTICALLY = (3, 4, 7, 8)
_FLIPPED_HORIZONTALLY = (2, 3, 6, 7)


def size_of(frame: np.ndarray) -> Size:
    """Return the frame's width and height."""
    return frame.shape[1], frame.shape[0]


def bit_depth(frame: np.ndarray) -> int:
    return 8 * frame.itemsize


def has_alpha(frame: np.ndarray) -> bool:
    return frame.shape[2] in (2, 4)


def is_grey(frame: np.ndarray) -> bool:
    return frame.shape[2] < 3


def colour_of(frame: np.ndarray) -> np.ndarray:
    """Return a view of the frame without its alpha channel."""
    return frame[..., :-1] if has_alpha(frame) else frame


def is_opaque(frame: np.ndarray) -> bool:
    """Tell whether no pixel of the frame is transparent, even in part."""
    return not has_alpha(frame) or frame[..., -1].min() == np.iinfo(frame.dtype).max


def band_height(frame: np.ndarray) -> int:
    """Return a number of rows so small that arithmetic on them takes only a few megabytes."""
    return max(1, _BAND_SAMPLES // frame[0].size)


def bands(frame: np.ndarray) -> Iterator[slice]:
    """Yield the slices that divide a frame's rows into bands, from the top."""
    height = band_height(frame)
    for top in range(0, len(frame), height):
        yield slice(top, top + height)


def by_bands(change: Callable[[np.ndarray], np.ndarray], frame: np.ndarray) -> np.ndarray:
    """Compute `change(frame)` one band at a time, to save memory. `change` must treat each pixel by itself."""
    first_row = change(frame[:1])
    changed = np.empty((len(frame), *first_row.shape[1:]), first_row.dtype)
    for rows in bands(frame):
        changed[rows] = change(frame[rows])
    return changed


def to_8_bits(frame: np.ndarray) -> np.ndarray:
    """Round a frame to uint8."""
    if frame.dtype == np.uint8:
        return frame
    return ((frame.astype(np.uint32) + _WIDEN // 2) // _WIDEN).astype(np.uint8)


def to_16_bits(frame: np.ndarray) -> np.ndarray:
    """Widen a frame to uint16."""
    if frame.dtype == np.uint16:
        return frame
    return frame * np.uint16(_WIDEN)


def from_floats(values: np.ndarray) -> np.ndarray:
    """Convert floats to uint16, clipping them to [0, 1]."""
    return by_bands(lambda band: np.rint(band.astype(np.float64).clip(0, 1) * 65535).astype(np.uint16), values)


def on_white(frame: np.ndarray) -> np.ndarray:
    """Composite a frame over a white background. The result has no alpha channel."""
    if not has_alpha(frame):
        return frame
    white = np.iinfo(frame.dtype).max
    alpha = frame[..., -1:].astype(np.uint32)
    darkness = ((white - colour_of(frame)) * alpha + white // 2) // white
    return (white - darkness).astype(frame.dtype)


def unpremultiply(frame: np.ndarray) -> np.ndarray:
    """Convert premultiplied alpha to straight alpha."""
    white = np.iinfo(frame.dtype).max
    alpha = frame[..., -1:]
    colour = (colour_of(frame).astype(np.uint32) * white + alpha // 2) // alpha.clip(min=1)
    return np.dstack([colour.clip(max=white).astype(frame.dtype), alpha])


def as_colour(frame: np.ndarray) -> np.ndarray:
    """Repeat a grey channel three times, keeping any alpha. A colour frame is returned as it is."""
    if not is_grey(frame):
        return frame
    channels = [0, 0, 0, 1] if has_alpha(frame) else [0, 0, 0]
    return frame[..., channels]


def with_alpha(frame: np.ndarray) -> np.ndarray:
    """Add an opaque alpha channel to a frame that has none."""
    if has_alpha(frame):
        return frame
    opaque = np.full_like(frame[..., :1], np.iinfo(frame.dtype).max)
    return np.dstack([frame, opaque])


def to_common_layout(frames: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Give all frames the fewest channels and bits that hold every one of them, as an animation needs."""
    if not all(is_grey(frame) for frame in frames):
        frames = [as_colour(frame) for frame in frames]
    if any(has_alpha(frame) for frame in frames):
        frames = [with_alpha(frame) for frame in frames]
    if any(frame.dtype == np.uint16 for frame in frames):
        frames = [to_16_bits(frame) for frame in frames]
    return tuple(frames)


def upright(frame: np.ndarray, orientation: int) -> np.ndarray:
    """Turn a stored frame as a viewer would, given its EXIF orientation."""
    if orientation in TRANSPOSED:
        frame = frame.swapaxes(0, 1)
    if orientation in _FLIPPED_VERTICALLY:
        frame = frame[::-1]
    if orientation in _FLIPPED_HORIZONTALLY:
        frame = frame[:, ::-1]
    return np.ascontiguousarray(frame)


def upright_point(x: float, y: float, orientation: int) -> tuple[float, float]:
    """Return where a point of the stored picture lies on the upright one. Both are fractions of width and height."""
    x, y = upright_pair((x, y), orientation)
    if orientation in _FLIPPED_VERTICALLY:
        y = 1 - y
    if orientation in _FLIPPED_HORIZONTALLY:
        x = 1 - x
    return x, y


def upright_pair[Number: (int, float)](pair: tuple[Number, Number], orientation: int) -> tuple[Number, Number]:
    """Return a stored picture's size or resolution, (horizontal, vertical), as it is once the picture is upright."""
    if orientation in TRANSPOSED:
        return pair[1], pair[0]
    return pair


def squeeze_grey(frame: np.ndarray) -> np.ndarray:
    """Return the frame as the codecs take it: contiguous, and (H, W) if it is grey without alpha."""
    shape = frame.shape[:2] if frame.shape[2] == 1 else frame.shape
    # NumPy lets a side of one pixel have any stride, which the codecs reject. `ravel` resets it.
    return frame.ravel().reshape(shape)


def to_image(frame: np.ndarray) -> Image.Image:
    return Image.fromarray(squeeze_grey(frame))
