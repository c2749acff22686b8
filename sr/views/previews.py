"""Small pictures for finding one's way: thumbnails, and the blur kernel."""

import numpy as np
from matplotlib.colors import Normalize

from sr.files import Picture
from sr.imaging.alpha import with_clean_edges
from sr.inference.degrade import Degradation
from sr.inference.progress import finish
from sr.inference.tiles import Tiling, fill_by_tiles
from sr.views.figure import SEQUENTIAL, ColourBar


def shrink_to_fit(picture: Picture, longest: int) -> Picture:
    """Return the first frame, shrunk if a side is over `longest`."""
    frame = picture.frames[0]
    factor = max(picture.size) / longest
    if factor <= 1:
        return picture.with_frames([frame])
    # Taking every few pixels first keeps the work small, however large the picture is.
    stride = max(1, int(factor / 3))
    width, height = (max(1, round(side / factor)) for side in picture.size)
    small = np.empty((height, width, frame.shape[2]), frame.dtype)
    finish(fill_by_tiles(frame[::stride, ::stride], small, with_clean_edges, Tiling(1024, context=16), "bilinear"))
    return picture.with_frames([small])


def kernel_picture(degradation: Degradation) -> np.ndarray:
    """Draw the blur's kernel as RGB bytes."""
    kernel = degradation.kernel()[0].numpy()
    return ColourBar(Normalize(0, kernel.max()), "", SEQUENTIAL).paint(kernel)
