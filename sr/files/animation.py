"""Animations as browsers play them. The libraries paint what should be clear: Pillow in GIF, imagecodecs in APNG."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from sr.files.contents import TimedFrames
from sr.files.pixels import Size, colour_of, has_alpha, is_opaque, to_common_layout, to_image, with_alpha

KEEP, CLEAR, RESTORE = range(3)  # what becomes of a patch once it has been shown


class SubFrame(NamedTuple):
    pixels: np.ndarray
    left: int
    top: int
    milliseconds: float
    disposal: int
    blend: bool


def composite(size: Size, patches: Iterable[SubFrame]) -> TimedFrames:
    canvas = np.zeros((size[1], size[0], 2), np.uint8)
    for stored, left, top, milliseconds, disposal, blend in patches:
        region = np.s_[top : top + stored.shape[0], left : left + stored.shape[1]]
        canvas, patch = to_common_layout(
            [canvas, with_alpha(stored)[: max(0, size[1] - top), : max(0, size[0] - left)]]
        )
        shown = canvas.copy()
        shown[region] = _over(patch, canvas[region]) if blend and has_alpha(stored) else patch
        yield shown if has_alpha(stored) or not is_opaque(shown) else colour_of(shown).copy(), milliseconds
        if disposal != RESTORE:
            canvas = shown.copy()
        if disposal == CLEAR:
            canvas[region] = 0


def _over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    opaque = np.iinfo(above.dtype).max
    result, partial = np.where(above[..., -1:], above, below), above[..., -1] % opaque > 0
    above, below = above[partial], below[partial]
    cover = above[:, -1:] / opaque
    rest = below[:, -1:] / opaque * (1 - cover)
    colour = (above[:, :-1] * cover + below[:, :-1] * rest) / (cover + rest)
    result[partial] = np.rint(np.hstack([colour, (cover + rest) * opaque]))
    return result


def to_ticks(durations: Sequence[float], milliseconds: int) -> list[int]:
    """Durations in whole ticks of so many milliseconds, rounded so that the errors do not add up."""
    times = (round(time / milliseconds) for time in accumulate(durations, initial=0))
    return [end - start for start, end in pairwise(times)]


def pillow_options(frames: Sequence[np.ndarray], durations: Sequence[float]) -> dict[str, Any]:
    """The options that add the later frames. One of no duration would be dropped, or given one by the encoder."""
    later, times = list(map(to_image, frames[1:])), [max(time, 1) for time in to_ticks(durations, 1)]
    return {"save_all": True, "append_images": later, "duration": times} if later else {}
