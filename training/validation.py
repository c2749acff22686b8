"""Scores on the pictures that are held out, under the recipe's own degradations."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sr.imaging.metrics import psnr, ssim
from sr.imaging.pixels import quantise
from sr.imaging.random_degrade import MARGIN
from sr.models.baseline import Interpolation

from .batches import random_crops
from .recipes import Recipe

SIZE = 64  # of an input, whatever the recipe trains on, so that runs can be compared
CROPS_A_TILE = 2
BATCH = 8
PSNR_CEILING = 50.0  # or one flat patch would decide the mean


@dataclass(frozen=True)
class Validation:
    low: Tensor
    truth: Tensor
    bicubic: Tensor


def draw_validation(held_out: np.ndarray, recipe: Recipe) -> Validation:
    """The same pairs for every seed and device."""
    tiles, scale = torch.from_numpy(held_out), recipe.net.scale
    size = min(SIZE, (tiles.shape[1] - 2 * MARGIN) // scale)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        batches = torch.arange(len(tiles)).repeat(CROPS_A_TILE).split(BATCH)
        crops = (random_crops(tiles, chosen, size * scale + 2 * MARGIN) / 255 for chosen in batches)
        low, truth = map(torch.cat, zip(*(recipe.degradation(batch, scale) for batch in crops), strict=True))
    return Validation(low, truth, enlarged(Interpolation("bicubic", scale), low, torch.device("cpu")))


@torch.no_grad()
def enlarged(net: nn.Module, low: Tensor, device: torch.device) -> Tensor:
    """The 8-bit results, on the CPU."""
    with torch.compiler.set_stance("force_eager"):  # compiled blocks would compile again for this shape
        return torch.cat([quantise(net(batch.to(device))).cpu() for batch in low.split(BATCH)])


def scores(results: Tensor, truth: Tensor) -> dict[str, float]:
    return {
        "psnr": psnr(results, truth).clamp(max=PSNR_CEILING).mean().item(),
        "ssim": torch.cat(list(map(ssim, results.split(BATCH), truth.split(BATCH)))).mean().item(),
    }
