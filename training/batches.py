"""Pairs of an input and its truth, made on the device that holds the tiles."""

import torch
from torch import Tensor

from sr.imaging.random_degrade import MARGIN, chance

from .recipes import Recipe


def draw_batch(tiles: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Random patches of `tiles` (T, side, side, 3), degraded and as they are."""
    chosen = torch.randint(len(tiles), (recipe.batch,), device=tiles.device)
    crops = recoloured(random_crops(tiles, chosen, recipe.patch + 2 * MARGIN), recipe)
    return recipe.degradation(crops.contiguous() / 255, recipe.net.scale)


def recoloured(crops: Tensor, recipe: Recipe) -> Tensor:
    crops = crops.flip(1).where(chance(crops, recipe.recolour), crops)
    return crops.roll(1, 1).where(chance(crops, recipe.recolour), crops)


def random_crops(tiles: Tensor, chosen: Tensor, side: int) -> Tensor:
    """Bytes (N, 3, side, side) from anywhere in the `chosen` tiles, each in any of its eight flips and turns."""
    shape, device = (2, len(chosen), 1), tiles.device
    along = torch.arange(side, device=device)
    along = along.where(torch.rand(shape, device=device) < 0.5, side - 1 - along)
    rows, columns = torch.randint(tiles.shape[1] - side + 1, shape, device=device) + along
    crops = tiles[chosen[:, None, None], rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)
    return crops.where(chance(crops, 0.5), crops.mT)
