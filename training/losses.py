"""The losses. Each is a module that holds its network and maps (input, truth) to a number.

DistributedDataParallel needs that form, because it sees only what runs inside one `forward`.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from sr.imaging.dct import rings, to_maps
from sr.imaging.metrics import RING_WEIGHTS, charbonnier
from sr.imaging.pixels import luma
from sr.nets import SCHN, FreqNet
from sr.nets.blocks import enlarge

from .recipes import Recipe


def l1(prediction: Tensor, target: Tensor) -> Tensor:
    return (prediction.float() - target).abs().mean()


def l1_and_rmse(prediction: Tensor, target: Tensor) -> Tensor:
    """Average L1 with each picture's root mean square error, which is what PSNR measures."""
    error = prediction.float() - target
    absolute_error = error.abs().mean()
    rmse = (error.square().mean((1, 2, 3)) + 1e-6).sqrt().mean()
    return (absolute_error + rmse) / 2


DISTANCES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"mixed": l1_and_rmse, "l1": l1}


class PixelLoss(nn.Module):
    """The distance between a network's result and the truth."""

    def __init__(self, net: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.net = net
        self.distance = DISTANCES[recipe.loss]

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        return self.distance(self.net(low), truth)


class SCHNLoss(nn.Module):
    """SCHN's Eq. 4: the last head's distance from the truth, plus λ times each earlier head's."""

    def __init__(self, net: SCHN, recipe: Recipe) -> None:
        super().__init__()
        self.net = net
        self.recipe = recipe
        self.distance = DISTANCES[recipe.loss]

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        net = self.net
        # Each head adds a residual to the bicubic enlargement. `net.render` would enlarge again for every head.
        target = truth - enlarge(low, net.scale)
        embedded = net.embed(low)
        module_outputs = [step.features for step in net.steps(embedded)]
        last_features = module_outputs[-1] if module_outputs else embedded
        loss = self.distance(net.heads[-1](last_features), target)

        early_outputs = module_outputs[:-1]
        if not early_outputs:
            return loss
        count = max(1, math.floor(len(low) * self.recipe.early_share))
        residuals = [net.heads[index](features[:count]) for index, features in enumerate(early_outputs)]
        early_loss = self.distance(torch.cat(residuals), target[:count].repeat(len(residuals), 1, 1, 1))
        return loss + self.recipe.early_weight * len(residuals) * early_loss


class FreqNetLoss(nn.Module):
    """The Charbonnier distance between DCT maps: as they are, normalised, or normalised and weighted by ring."""

    weights: Tensor

    def __init__(self, net: FreqNet, recipe: Recipe) -> None:
        super().__init__()
        self.net = net
        self.normalise = recipe.loss != "coefficients"
        self.branches: tuple[str, ...] = net.branches
        if recipe.frequency_only:
            self.branches = ("frequency",)
            net.requires_grad_(False)
            net.frequency.requires_grad_(True)
        weights = torch.ones(net.settings.region**2)
        if recipe.loss == "rings":
            # The rings beyond the paper's ten take the weight of its last.
            ring_of_map = rings(net.settings.region).clamp(max=len(RING_WEIGHTS) - 1)
            weights = torch.tensor(RING_WEIGHTS)[ring_of_map].float()
        self.register_buffer("weights", (weights / weights.mean()).view(-1, 1, 1).to(net.std.device))

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        net = self.net
        enlarged = enlarge(low, net.scale)
        target = to_maps(luma(truth - enlarged), net.settings.region)
        predictions = torch.stack([net.predict(enlarged, branch) for branch in self.branches])
        # With a share, each branch must predict the whole residual. Without one, their sum must.
        if not net.settings.share:
            predictions = predictions.sum(0, keepdim=True)
        errors = predictions - target
        if self.normalise:
            errors = errors / net.std
        return (charbonnier(errors) * self.weights).mean()
