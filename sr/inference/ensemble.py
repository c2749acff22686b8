"""The self-ensemble: the mean of a network's results over the eight flips and turns of its input."""

from collections.abc import Callable
from itertools import product

import torch.nn.functional as F
from torch import Tensor


def ensemble(enlarge: Callable[[Tensor], Tensor], align: int, image: Tensor) -> Tensor:
    height, width = image.shape[2:]
    # With whole blocks, a flip keeps the grid where it was, and so every tile agrees on it.
    padded = F.pad(image, (0, -width % align, 0, -height % align), mode="replicate")
    members = (
        enlarge(padded.flip(flip).rot90(turns, (2, 3))).rot90(-turns, (2, 3)).flip(flip)
        for flip, turns in product(([], [3]), range(4))
    )
    mean = sum(members, next(members)) / 8
    scale = mean.shape[2] // padded.shape[2]
    return mean[..., : height * scale, : width * scale]
