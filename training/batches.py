"""Cut batches of random patches from tiles, on the device that holds the tiles.

No shape or branch here depends on a random number, so a CUDA graph can hold all of it.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from sr.imaging.random_degrade import chance


class Windows(NamedTuple):
    """Where N patches lie in their tiles, and how each is flipped and turned."""

    unflipped: Tensor  # (2, N, 1): whether the rows, and whether the columns, keep their order
    corners: Tensor  # (2, N, 1): the tops and the lefts
    untransposed: Tensor  # (N, 1, 1, 1)


def random_crops(tiles: Tensor, chosen: Tensor, side: int) -> Tensor:
    """Cut patches (N, 3, side, side) from anywhere in the `chosen` tiles, each in any of its eight flips and turns."""
    return _cut(tiles, chosen, _draw_windows(chosen, tiles.shape[1] - side), side)


def random_pair_crops(inputs: Tensor, truths: Tensor, chosen: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Cut patches of `size` from the `chosen` inputs as `random_crops` does, and the same areas of their truths."""
    scale = truths.shape[1] // inputs.shape[1]
    windows = _draw_windows(chosen, inputs.shape[1] - size)
    truth_windows = windows._replace(corners=scale * windows.corners)
    return _cut(inputs, chosen, windows, size), _cut(truths, chosen, truth_windows, scale * size)


def _draw_windows(chosen: Tensor, last_corner: int) -> Windows:
    shape = (2, len(chosen), 1)
    unflipped = torch.rand(shape, device=chosen.device) < 0.5
    corners = torch.randint(last_corner + 1, shape, device=chosen.device)
    return Windows(unflipped, corners, untransposed=chance(chosen, 0.5))


def _cut(tiles: Tensor, chosen: Tensor, windows: Windows, side: int) -> Tensor:
    offsets = torch.arange(side, device=tiles.device)
    rows, columns = windows.corners + torch.where(windows.unflipped, offsets, side - 1 - offsets)
    crops = tiles[chosen[:, None, None], rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)
    return torch.where(windows.untransposed, crops, crops.mT)


def shuffle_colours(crops: Tensor, probability: float) -> Tensor:
    """Reverse the colour channels of some patches, and rotate those of some, each with this probability."""
    crops = torch.where(chance(crops, probability), crops.flip(1), crops)
    return torch.where(chance(crops, probability), crops.roll(1, 1), crops)
