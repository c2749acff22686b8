"""Score a network on patches of the held-out pictures."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sr.imaging.metrics import psnr, ssim
from sr.imaging.pixels import quantise
from sr.imaging.random_degrade import MARGIN
from sr.models.baseline import Interpolation

from .batches import random_crops, random_pair_crops
from .folder import Folder
from .recipes import Recipe
from .tiles import to_floats

SIZE = 64  # the side of an input, whatever the recipe trains on, so that runs can be compared
CROPS_PER_TILE = 2
BATCH = 8
# Each patch's PSNR is capped, or one flat patch would decide the mean.
PSNR_CEILING = 50.0
DEEP_PSNR_CEILING = 70.0


@dataclass(frozen=True)
class Validation:
    """Held-out inputs and their truths, as RGB (N, 3, H, W) in [0, 1] on the CPU."""

    low: Tensor
    truth: Tensor
    is_deep: bool = False  # whether they have more than 8 bits

    @torch.no_grad()
    def enlarge(self, net: nn.Module, device: torch.device) -> Tensor:
        """Run a network on the inputs, and return its results on the CPU as a file would hold them."""
        with torch.compiler.set_stance("force_eager"):  # compiled blocks would compile again for this shape
            results = torch.cat([net(batch.to(device)).cpu() for batch in self.low.split(BATCH)])
        return results.clamp(0, 1) if self.is_deep else quantise(results)

    def enlarge_by_bicubic(self) -> Tensor:
        scale = self.truth.shape[-1] // self.low.shape[-1]
        return self.enlarge(Interpolation("bicubic", scale), torch.device("cpu"))

    def score(self, results: Tensor) -> dict[str, float]:
        """Return the mean PSNR and SSIM of results for the inputs."""
        return mean_scores(results, self.truth, DEEP_PSNR_CEILING if self.is_deep else PSNR_CEILING)


def mean_scores(results: Tensor, truth: Tensor, psnr_ceiling: float = PSNR_CEILING) -> dict[str, float]:
    """Return the mean PSNR and SSIM of a batch of any length."""
    batches = zip(results.split(BATCH), truth.split(BATCH), strict=True)
    ssims = torch.cat([ssim(result_batch, truth_batch) for result_batch, truth_batch in batches])
    return {"psnr": psnr(results, truth).clamp(max=psnr_ceiling).mean().item(), "ssim": ssims.mean().item()}


def draw_validation(folder: Folder, recipe: Recipe) -> Validation:
    """Cut the held-out patches, which are the same for every seed and device.

    Their inputs are the real ones if the folder has any, and otherwise have the recipe's degradations.
    """
    truths = torch.from_numpy(folder.held_out)
    scale = recipe.net.scale
    size = min(SIZE, (folder.side - 2 * MARGIN) // scale)
    low_batches = []
    truth_batches = []
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for chosen in torch.arange(len(truths)).repeat(CROPS_PER_TILE).split(BATCH):
            if folder.held_out_inputs is None:
                crops = random_crops(truths, chosen, size * scale + 2 * MARGIN)
                low, truth = recipe.degradation(to_floats(crops), scale, folder.is_deep)
            else:
                low, truth = random_pair_crops(torch.from_numpy(folder.held_out_inputs), truths, chosen, size)
                low = to_floats(low)
                truth = to_floats(truth)
            low_batches.append(low)
            truth_batches.append(truth)
    return Validation(torch.cat(low_batches), torch.cat(truth_batches), folder.is_deep)
