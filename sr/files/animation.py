"""Compose the frames of an animation as browsers do, and round their durations.

The libraries are not used for this, because they paint what should be transparent: Pillow in GIF, imagecodecs in APNG.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from sr.files.contents import TimedFrames
from sr.files.pixels import Size, colour_of, has_alpha, is_opaque, to_common_layout, to_image, with_alpha


class Disposal(Enum):
    """What becomes of a sub-frame's rectangle once it has been shown."""

    KEEP = auto()
    CLEAR = auto()
    RESTORE_PREVIOUS = auto()


@dataclass(frozen=True)
class SubFrame:
    """One step of an animation as it is stored: a rectangle of pixels to draw on the canvas."""

    pixels: np.ndarray
    left: int
    top: int
    milliseconds: float
    disposal: Disposal
    blend: bool  # whether it is drawn over the canvas, or replaces it


def composite(size: Size, sub_frames: Iterable[SubFrame]) -> TimedFrames:
    """Draw each sub-frame on a canvas that starts out transparent, and yield the whole canvas each time."""
    width, height = size
    canvas = np.zeros((height, width, 2), np.uint8)  # It gains colour and depth when a sub-frame has them.
    for step in sub_frames:
        visible = step.pixels[: max(0, height - step.top), : max(0, width - step.left)]
        region = np.s_[step.top : step.top + visible.shape[0], step.left : step.left + visible.shape[1]]
        canvas, pixels = to_common_layout([canvas, with_alpha(visible)])

        shown = canvas.copy()
        if step.blend and has_alpha(step.pixels):
            shown[region] = _alpha_over(pixels, canvas[region])
        else:
            shown[region] = pixels
        if has_alpha(step.pixels) or not is_opaque(shown):
            yield shown, step.milliseconds
        else:
            yield colour_of(shown).copy(), step.milliseconds

        if step.disposal is not Disposal.RESTORE_PREVIOUS:
            canvas = shown.copy()
        if step.disposal is Disposal.CLEAR:
            canvas[region] = 0


def _alpha_over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Composite one frame over another of the same shape and type. Both have straight alpha."""
    opaque = np.iinfo(above.dtype).max
    alpha = above[..., -1]
    result = np.where(alpha[..., None], above, below)

    # Few pixels are translucent, and only they need arithmetic.
    translucent = (alpha > 0) & (alpha < opaque)
    upper = above[translucent]
    lower = below[translucent]
    upper_weight = upper[:, -1:] / opaque
    lower_weight = lower[:, -1:] / opaque * (1 - upper_weight)
    coverage = upper_weight + lower_weight
    colour = (upper[:, :-1] * upper_weight + lower[:, :-1] * lower_weight) / coverage
    result[translucent] = np.rint(np.hstack([colour, coverage * opaque]))
    return result


def to_ticks(durations: Sequence[float], tick_milliseconds: int) -> list[int]:
    """Convert durations in milliseconds to whole ticks, rounding so that the errors do not add up."""
    times = [round(time / tick_milliseconds) for time in accumulate(durations, initial=0)]
    return [end - start for start, end in pairwise(times)]


def pillow_options(frames: Sequence[np.ndarray], durations: Sequence[float]) -> dict[str, Any]:
    """Return the options that make Pillow's `save` of the first frame write the later ones too."""
    if len(frames) == 1:
        return {}
    # A frame of no duration would be dropped, or be given one by the encoder.
    milliseconds = [max(ticks, 1) for ticks in to_ticks(durations, 1)]
    return {"save_all": True, "append_images": [to_image(frame) for frame in frames[1:]], "duration": milliseconds}
