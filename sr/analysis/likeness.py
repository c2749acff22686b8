"""Tell from their pixels whether one picture file is a copy of another."""

from pathlib import Path

import numpy as np
from PIL import Image

from sr.errors import PictureError
from sr.files import read
from sr.files.pixels import colour_of

_THUMBNAIL_SIDE = 32
_LEAST_LIKENESS = 0.5  # the correlation between the edges of a picture and of its copy; unrelated pictures have about 0


def shows_the_same(copy_path: Path, truth_path: Path) -> bool:
    """Tell whether one picture is the other, at the same size or shrunk by a whole factor."""
    try:
        copy = read(copy_path).frames[0]
        truth = read(truth_path).frames[0]
    except PictureError:
        return False
    # Either may have been cut at the right and the bottom, to a multiple of the scale.
    factor = max(1, round(len(truth) / len(copy)))
    height = min(copy.shape[0], truth.shape[0] // factor)
    width = min(copy.shape[1], truth.shape[1] // factor)
    if not width:
        return False
    copy_edges = _thumbnail_edges(copy[:height, :width])
    truth_edges = _thumbnail_edges(truth[: factor * height, : factor * width])
    return bool(copy_edges @ truth_edges >= _LEAST_LIKENESS * np.linalg.norm(copy_edges) * np.linalg.norm(truth_edges))


def _thumbnail_edges(frame: np.ndarray) -> np.ndarray:
    """Return the differences between neighbouring pixels of a grey thumbnail, as one vector."""
    grey = Image.fromarray(colour_of(frame).mean(2, dtype=np.float32))
    size = min(grey.width, _THUMBNAIL_SIDE), min(grey.height, _THUMBNAIL_SIDE)
    thumbnail = np.asarray(grey.resize(size, Image.Resampling.BILINEAR))
    return np.concatenate([np.diff(thumbnail, axis=axis).ravel() for axis in (0, 1)])
