"""Small pictures for finding one's way: thumbnails, and the blur kernel."""

import numpy as np
from matplotlib.colors import Normalize

from sr.files import Picture
from sr.imaging.alpha import with_clean_edges
from sr.inference.degrade import Degradation
from sr.inference.progress import finish
from sr.inference.tiles import Tiling, by_tiles
from sr.views.figure import SEQUENTIAL, Bar


def reduced(picture: Picture, longest: int) -> Picture:
    """The first frame, shrunk if a side is over `longest`."""
    frame, factor = picture.frames[0], max(1, max(picture.size) / longest)
    # Every few pixels first, which keeps the work small however large the picture.
    stride = max(1, int(factor / 3))
    sampled = frame[::stride, ::stride]
    width, height = (max(1, round(side / factor)) for side in picture.size)
    small = np.empty((height, width, frame.shape[2]), frame.dtype)
    finish(by_tiles(sampled, small, with_clean_edges, Tiling(1024, 16), "bilinear"))
    return picture.with_frames([small])


def kernel_picture(degradation: Degradation) -> np.ndarray:
    kernel = degradation.kernel()[0].numpy()
    return Bar(Normalize(0, kernel.max()), "", SEQUENTIAL).paint(kernel)
