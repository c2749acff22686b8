"""Batches that suit a CPU: many small patches, cut from tiles that were degraded beforehand.

Degrading each patch anew would take as long as a small network's step.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from sr.imaging.random_degrade import MARGIN

from .batches import shuffle_colours
from .pool import Pool, TileStream
from .recipes import Recipe
from .seeding import reseed
from .tiles import Tile, to_floats


class Stage(NamedTuple):
    start: float  # the share of the budget at which it begins
    batch: int
    size: int


STAGES = (
    Stage(start=0.0, batch=40, size=16),
    Stage(start=0.3, batch=28, size=24),
    Stage(start=0.75, batch=24, size=32),
)
MOST_TILES = 768
MOST_COPIES = 8  # of one tile in the pool, each with a degradation of its own


def with_cpu_batches(recipe: Recipe, spent: float) -> Recipe:
    """Give `recipe` the batch and the patch size of the stage for this share of the budget."""
    stage = next(stage for stage in reversed(STAGES) if stage.start <= spent)
    return replace(recipe, batch=stage.batch, size=stage.size)


class DegradedPool(Pool):
    """A pool that degrades each tile once, as it enters."""

    patches_per_tile = 96

    def __init__(self, stream: TileStream, recipe: Recipe) -> None:
        count = min(recipe.pool, MOST_TILES, MOST_COPIES * stream.tiles_per_pass)
        size = (stream.folder.side - 2 * MARGIN) // recipe.net.scale
        super().__init__(stream, count, size * recipe.net.scale, torch.device("cpu"))
        self.slides = True  # even where all the tiles fit, since each comes back with a new degradation
        self.recipe = recipe
        self.inputs = self.tiles.new_empty(count, size, size, 3)

    def put(self, number: int, tile: Tile) -> None:
        recipe = self.recipe
        reseed(*self.stream.seed, number, 0)
        side = self.tiles.shape[1] + 2 * MARGIN
        crop = self.to_tensor(tile.truth[None, :side, :side]).permute(0, 3, 1, 2)
        crop = shuffle_colours(crop, recipe.recolour)
        # `twice` is a share of a batch, and this is a batch of one.
        has_two_rounds = torch.rand(()) < recipe.degradation.twice
        degradation = replace(recipe.degradation, twice=float(has_two_rounds))
        low, truth = degradation(to_floats(crop.contiguous()), recipe.net.scale, self.stream.folder.is_deep)

        slot = number % len(self.tiles)
        white = torch.iinfo(self.tiles.dtype).max
        self.inputs[slot] = (low[0].permute(1, 2, 0) * white).round()
        self.tiles[slot] = (truth[0].permute(1, 2, 0) * white).round()

    def draw(self, recipe: Recipe) -> tuple[Tensor, Tensor]:
        def draw_integers(limit: int) -> list[int]:
            return torch.randint(limit, (recipe.batch,)).tolist()

        positions = self.inputs.shape[1] - recipe.size + 1
        slots = draw_integers(len(self.inputs))
        tops = draw_integers(positions)
        lefts = draw_integers(positions)
        turns = draw_integers(4)
        flips = draw_integers(2)

        def cut_batch(tiles: Tensor, scale: int) -> Tensor:
            patches = []
            for slot, top, left, turn, flip in zip(slots, tops, lefts, turns, flips, strict=True):
                rows = slice(scale * top, scale * (top + recipe.size))
                columns = slice(scale * left, scale * (left + recipe.size))
                patch = tiles[slot, rows, columns].rot90(turn)
                patches.append(patch.flip(0) if flip else patch)
            return to_floats(torch.stack(patches).permute(0, 3, 1, 2))

        return cut_batch(self.inputs, 1), cut_batch(self.tiles, recipe.net.scale)
