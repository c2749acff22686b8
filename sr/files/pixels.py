"""Frames, and the changes of depth, alpha and orientation that files call for.

A frame is an (H, W, C) array of uint8 or uint16: C is 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
Alpha is straight, not premultiplied.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image

Size = tuple[int, int]  # width, height
_BAND_SAMPLES = 2**19


def size_of(frame: np.ndarray) -> Size:
    return frame.shape[1], frame.shape[0]


def has_alpha(frame: np.ndarray) -> bool:
    return frame.shape[2] % 2 == 0


def is_grey(frame: np.ndarray) -> bool:
    return frame.shape[2] < 3


def colour_of(frame: np.ndarray) -> np.ndarray:
    return frame[..., :-1] if has_alpha(frame) else frame


def is_opaque(frame: np.ndarray) -> bool:
    return not has_alpha(frame) or frame[..., -1].min() == np.iinfo(frame.dtype).max


def bands(frame: np.ndarray) -> Iterator[slice]:
    """Runs of rows small enough that arithmetic on one takes no memory to speak of."""
    rows = max(1, _BAND_SAMPLES // frame[0].size)
    return (slice(top, top + rows) for top in range(0, len(frame), rows))


def by_bands(change: Callable[[np.ndarray], np.ndarray], frame: np.ndarray) -> np.ndarray:
    """`change(frame)`, for a change of each pixel by itself, without temporaries of the frame's size."""
    sample = change(frame[:1])
    changed = np.empty((len(frame), *sample.shape[1:]), sample.dtype)
    for rows in bands(frame):
        changed[rows] = change(frame[rows])
    return changed


def to_8_bits(frame: np.ndarray) -> np.ndarray:
    return frame if frame.dtype == np.uint8 else ((frame.astype(np.uint32) + 128) // 257).astype(np.uint8)


def from_floats(values: np.ndarray) -> np.ndarray:
    """Floats in [0, 1] as 16 bits."""
    return by_bands(lambda band: np.rint(band.astype(np.float64).clip(0, 1) * 65535).astype(np.uint16), values)


def on_white(frame: np.ndarray) -> np.ndarray:
    if not has_alpha(frame):
        return frame
    white = np.iinfo(frame.dtype).max
    ink = (white - colour_of(frame)) * frame[..., -1:].astype(np.uint32)
    return (white - (ink + white // 2) // white).astype(frame.dtype)


def unpremultiply(frame: np.ndarray) -> np.ndarray:
    """Straight alpha from premultiplied."""
    white, alpha = np.iinfo(frame.dtype).max, frame[..., -1:]
    colour = (colour_of(frame).astype(np.uint32) * white + alpha // 2) // alpha.clip(1)
    return np.dstack([colour.clip(max=white).astype(frame.dtype), alpha])


def grey_to_rgb(frame: np.ndarray) -> np.ndarray:
    return frame[..., [0, 0, *range(frame.shape[2])]] if is_grey(frame) else frame


def with_alpha(frame: np.ndarray) -> np.ndarray:
    return frame if has_alpha(frame) else np.dstack([frame, np.full_like(frame[..., :1], np.iinfo(frame.dtype).max)])


def to_common_layout(frames: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """The frames in the least kind that holds them all, as an animation needs."""
    if not all(map(is_grey, frames)):
        frames = [grey_to_rgb(frame) for frame in frames]
    if any(map(has_alpha, frames)):
        frames = [with_alpha(frame) for frame in frames]
    if any(frame.dtype == np.uint16 for frame in frames):
        frames = [frame * np.uint16(257) if frame.dtype == np.uint8 else frame for frame in frames]
    return tuple(frames)


def upright(frame: np.ndarray, orientation: int) -> np.ndarray:
    """The frame as a viewer shows it, given its EXIF orientation (1 to 8)."""
    if orientation > 4:
        frame = frame.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(frame[::down, ::across])


def upright_pair(pair: tuple, orientation: int) -> tuple:
    """A size or a resolution, once its picture is upright."""
    return pair[::-1] if orientation > 4 else pair


def squeeze_grey(frame: np.ndarray) -> np.ndarray:
    """As the libraries take it: grey has no third axis, and even a side of one pixel has its plain stride."""
    return frame.ravel().reshape(frame.shape[:2] if frame.shape[2] == 1 else frame.shape)


def to_image(frame: np.ndarray) -> Image.Image:
    return Image.fromarray(squeeze_grey(frame))
