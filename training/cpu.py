"""What suits a CPU: many small patches, cut from tiles that were degraded beforehand.

Degrading each patch anew would take as long as a small network's step.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sr.imaging.random_degrade import MARGIN

from .batches import recoloured
from .folder import Source
from .pool import Pool
from .recipes import Recipe
from .seeding import reseed

STAGES = ((0.0, 40, 16), (0.3, 28, 24), (0.75, 24, 32))  # from this share of the budget on: the batch, and the size
FINE_TUNING_SHARE = 0.1  # of the recipe's rate, which with these batches would first undo what a model has learned
MOST_TILES, COPIES = 768, 8  # the pool holds this many tiles, and each tile at most this many times


def sized(recipe: Recipe, spent: float) -> Recipe:
    """`recipe` with the batches for this share of the budget."""
    _, batch, size = max(stage for stage in STAGES if stage[0] <= spent)
    return replace(recipe, batch=batch, size=size)


class DegradedPool(Pool):
    """A pool that always slides, and degrades each tile once, as it enters."""

    patches_a_tile = 96

    def __init__(self, sources: tuple[Source, ...], side: int, recipe: Recipe, seed: tuple[int, ...]) -> None:
        super().__init__(sources, side, 0, seed, torch.device("cpu"))
        count, self.recipe = min(recipe.pool, MOST_TILES, COPIES * sum(self.counts)), recipe
        size = (side - 2 * MARGIN) // recipe.net.scale
        self.lows = torch.empty(count, size, size, 3, dtype=torch.uint8)
        self.tiles = torch.empty(count, size * recipe.net.scale, size * recipe.net.scale, 3, dtype=torch.uint8)

    def put(self, number: int, tile: np.ndarray) -> None:
        recipe, side = self.recipe, self.tiles.shape[1] + 2 * MARGIN
        reseed(*self.seed, number, 0)
        crop = recoloured(torch.from_numpy(tile[None, :side, :side]).permute(0, 3, 1, 2), recipe)
        # `twice` is a share of a batch, and this is a batch of one.
        degradation = replace(recipe.degradation, twice=float(torch.rand(()) < recipe.degradation.twice))
        pair = degradation(crop.contiguous() / 255, recipe.net.scale)
        for store, image in zip((self.lows, self.tiles), pair, strict=True):
            store[number % len(store)] = (image[0].permute(1, 2, 0) * 255).round()

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        places = self.lows.shape[1] - recipe.size + 1
        draws = torch.stack([torch.randint(n, (recipe.batch,)) for n in (len(self.lows), places, places, 4, 2)], 1)

        def cut(store: Tensor, k: int) -> Tensor:
            patches = (
                store[tile, k * top : k * (top + recipe.size), k * left : k * (left + recipe.size)]
                .rot90(turns)
                .flip([0] * flips)
                for tile, top, left, turns, flips in draws.tolist()
            )
            return torch.stack(list(patches)).permute(0, 3, 1, 2) / 255

        return cut(self.lows, 1), cut(self.tiles, recipe.net.scale)
