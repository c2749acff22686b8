"""Offsets as colours, by the Middlebury optical-flow wheel (Baker et al., 2011)."""

import numpy as np

# Red, yellow, green, cyan, blue, magenta and red again; the wheel has more steps where the eye tells more hues apart.
_CORNERS = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
_STEPS = np.cumsum([0, 15, 6, 4, 11, 13, 6])


def flow_colours(offsets: np.ndarray, radius: float) -> np.ndarray:
    """RGB bytes for (2, H, W) of dx and dy: hue is the direction, white is no shift, and past `radius` is darkened."""
    dx, dy = offsets
    position = np.arctan2(dy, dx) % (2 * np.pi) / (2 * np.pi) * (_STEPS[-1] - 1)
    hue = np.stack([np.interp(position, _STEPS, corners) for corners in _CORNERS.T], -1)
    length = (np.hypot(dx, dy) / radius)[..., None]
    return (255 * np.where(length <= 1, 1 - length * (1 - hue), 0.75 * hue)).round().astype(np.uint8)


def wheel(side: int) -> np.ndarray:
    """The key to `flow_colours`: a disc of the full radius, on white."""
    offsets = np.stack(np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    return flow_colours(offsets * (np.hypot(*offsets) <= 1), 1)
