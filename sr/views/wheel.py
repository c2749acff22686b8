"""Shifts as colours, by the Middlebury optical-flow wheel (Baker et al., 2011)."""

import numpy as np

# Red, yellow, green, cyan, blue, magenta and red again. The wheel has more steps where the eye tells more hues apart.
_CORNERS = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
_STEPS = np.cumsum([0, 15, 6, 4, 11, 13, 6])


def shift_colours(offsets: np.ndarray, radius: float) -> np.ndarray:
    """Colour dx and dy (2, H, W) as RGB bytes. Hue is the direction, white is no shift, and past `radius` is dark."""
    dx, dy = offsets
    turn = np.arctan2(dy, dx) % (2 * np.pi) / (2 * np.pi)
    hue = np.stack([np.interp(turn * (_STEPS[-1] - 1), _STEPS, channel) for channel in _CORNERS.T], -1)
    length = (np.hypot(dx, dy) / radius)[..., None]
    colours = np.where(length <= 1, 1 - length * (1 - hue), 0.75 * hue)
    return (255 * colours).round().astype(np.uint8)


def wheel_picture(side: int) -> np.ndarray:
    """Draw the key to `shift_colours` as RGBA: a disc of the full radius, with nothing around it."""
    offsets = np.stack(np.meshgrid(np.linspace(-1, 1, side), np.linspace(-1, 1, side)))
    inside = np.hypot(*offsets) <= 1
    return np.dstack([shift_colours(offsets * inside, 1), inside * np.uint8(255)])
