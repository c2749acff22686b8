"""Each network with its loss, as one module from (input, truth) to a number: the form DistributedDataParallel takes."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from sr.imaging.dct import rings, to_maps
from sr.imaging.metrics import RING_WEIGHTS, charbonnier
from sr.imaging.pixels import luma
from sr.nets import SCHN, FreqNet
from sr.nets.blocks import enlarge
from training.recipes import Recipe


def l1(detail: Tensor, target: Tensor) -> Tensor:
    return (detail.float() - target).abs().mean()


def mixed(detail: Tensor, target: Tensor) -> Tensor:
    """The mean of L1 and of each picture's root mean square error, which is what PSNR measures."""
    error = detail.float() - target
    return (error.abs().mean() + (error.square().mean((1, 2, 3)) + 1e-6).sqrt().mean()) / 2


class SCHNLoss(nn.Module):
    """Eq. 4: the last head's distance from the truth, and λ times each earlier head's."""

    def __init__(self, net: SCHN, recipe: Recipe) -> None:
        super().__init__()
        self.net, self.recipe = net, recipe
        self.distance: Callable[[Tensor, Tensor], Tensor] = l1 if recipe.loss == "l1" else mixed

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        net, few = self.net, max(1, math.floor(len(low) * self.recipe.early_share))
        # What every head should add to the enlargement; `render` would enlarge once for each.
        target = truth - enlarge(low, net.scale)
        embedded = net.embed(low)
        *earlier, last = [step.features for step in net.steps(embedded)] or [embedded]
        loss = self.distance(net.heads[-1](last), target)
        if earlier:
            details = torch.cat([head(features[:few]) for head, features in zip(net.heads, earlier, strict=False)])
            targets = target[:few].repeat(len(earlier), 1, 1, 1)
            loss = loss + self.recipe.early_weight * len(earlier) * self.distance(details, targets)
        return loss


class FreqNetLoss(nn.Module):
    """Charbonnier between DCT maps: in their own units, or normalised, or normalised and weighted by ring."""

    weights: Tensor

    def __init__(self, net: FreqNet, recipe: Recipe) -> None:
        super().__init__()
        self.net, self.normalise = net, recipe.loss != "coefficients"
        self.branches: tuple[str, ...] = net.branches
        if recipe.frequency_only:
            self.branches = ("frequency",)
            net.requires_grad_(False).frequency.requires_grad_(True)
        by_ring = torch.tensor(RING_WEIGHTS if recipe.loss == "rings" else (1,))
        weights = by_ring[rings(net.settings.region).clamp(max=len(by_ring) - 1)].float()
        self.register_buffer("weights", (weights / weights.mean()).view(-1, 1, 1).to(net.std.device))

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        net = self.net
        enlarged = enlarge(low, net.scale)
        target = to_maps(luma(truth - enlarged), net.settings.region)
        predictions = [net.predict(enlarged, branch) for branch in self.branches]
        # With a share, each branch is to give the whole answer. Without one, they give it together.
        errors = torch.stack(predictions if net.settings.share else [torch.stack(predictions).sum(0)]) - target
        return (charbonnier(errors / net.std if self.normalise else errors) * self.weights).mean()


class PixelLoss(nn.Module):
    """The result's distance from the truth."""

    def __init__(self, net: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.net = net
        self.distance: Callable[[Tensor, Tensor], Tensor] = l1 if recipe.loss == "l1" else mixed

    def forward(self, low: Tensor, truth: Tensor) -> Tensor:
        return self.distance(self.net(low), truth)
