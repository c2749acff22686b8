"""Telling a result that is not of its truth at all from one that is merely poor."""

import numpy as np
import torch
from torch import Tensor

from sr.imaging.pixels import luma, to_tensor
from sr.imaging.resample import resize

THUMBNAIL_SIDE = 24  # at this size, blur, noise and invented detail no longer show
SMALLEST_SIDE = 8
FLAT = 0.02  # a thumbnail whose deviation is under this shows too little to tell by
SAME_SCENE = 0.8  # correlations
CLEARLY_BETTER = 0.05


def find_mismatch(given: np.ndarray, truth: np.ndarray) -> str:
    """Say how a result or input differs grossly from its truth, or return "". Both are RGB, of any size."""
    if min(given.shape[:2]) < SMALLEST_SIDE:
        return ""
    own, wanted = _thumbnail(given), _thumbnail(truth)
    if wanted.std() < FLAT or own.std() < FLAT:
        return ""
    as_given = _correlation(own, wanted)
    views = [view.rot90(turns) for view in (own, own.fliplr()) for turns in range(4)]
    if max(_correlation(view, wanted) for view in views) > max(SAME_SCENE, as_given + CLEARLY_BETTER):
        return "is turned or flipped against the truth; the tool that made it may have ignored an EXIF orientation"
    return "shows something other than the truth" if as_given < SAME_SCENE else ""


def _thumbnail(pixels: np.ndarray) -> Tensor:
    side = min(THUMBNAIL_SIDE, *pixels.shape[:2])
    small = resize(luma(to_tensor(pixels)), side, side, "bilinear")
    return resize(small, THUMBNAIL_SIDE, THUMBNAIL_SIDE, "bilinear")[0, 0]


def _correlation(first: Tensor, second: Tensor) -> float:
    return torch.corrcoef(torch.stack([first.flatten(), second.flatten()]))[0, 1].item()
