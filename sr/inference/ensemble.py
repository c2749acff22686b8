"""The self-ensemble: the mean of a network's results over the eight flips and turns of its input."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor


def ensemble(enlarge: Callable[[Tensor], Tensor], align: int, image: Tensor) -> Tensor:
    """Average `enlarge` over the eight views of `image`. `align` is the side of the blocks that it works in."""
    height, width = image.shape[2:]
    # With whole blocks, a flip keeps the grid where it was, and so every tile agrees on it.
    padded = F.pad(image, (0, -width % align, 0, -height % align), mode="replicate")

    def enlarge_view(flips: list[int], turns: int) -> Tensor:
        result = enlarge(padded.flip(flips).rot90(turns, (2, 3)))
        return result.rot90(-turns, (2, 3)).flip(flips)

    views = [(flips, turns) for flips in ([], [3]) for turns in range(4)]
    total = enlarge_view(*views[0])
    for view in views[1:]:
        total = total + enlarge_view(*view)
    scale = total.shape[2] // padded.shape[2]
    return total[..., : height * scale, : width * scale] / len(views)
