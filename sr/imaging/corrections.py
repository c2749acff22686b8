"""What is done to a network's result for a real file. All of it is ours, and from neither paper."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sr.imaging.pixels import LUMA_WEIGHTS, cell_filter, luma
from sr.imaging.resample import Filter, resize

GRAIN_ROUNDS = 3
GRAIN_REACH = 6  # input pixels, beyond which the rounds change under a grey level
ANCHOR_REACH = 2


def limit_chroma(cells: Tensor, image: Tensor) -> Tensor:
    """Keep the chroma of `cells` (N, H, W, s, s, 3) near what RGB `image` has around each pixel, in place.

    So grey stays grey, even where it is dithered or finely striped, which networks take for colour.
    """
    chroma = (image - luma(image)).to(cells.device)
    # The greatest chroma over 5 × 5 pixels, and the least, negated.
    extremes = F.pad(torch.cat([chroma, -chroma], 1).contiguous(), (2, 2, 2, 2), mode="replicate")
    for dim in (2, 3):
        for step in (1, 2, 1):
            length = extremes.shape[dim] - step
            extremes = torch.maximum(extremes.narrow(dim, 0, length), extremes.narrow(dim, step, length))
    most, least = extremes.chunk(2, 1)
    margin, scale = (most + least) / 2, cells.shape[3]
    planes, bilinear = cells.flatten(3).contiguous().permute(0, 3, 1, 2), cell_filter("bilinear", scale, cells.device)
    bounds = (F.pad(bound, (1, 1, 1, 1), mode="replicate") for bound in (-least - margin, most + margin))
    low, high = (F.conv2d(bound.contiguous(memory_format=torch.channels_last), bilinear) for bound in bounds)
    grey = F.conv2d(planes, _lumas(scale, cells.device))
    return planes.sub_(grey).clamp_(low, high).add_(grey).permute(0, 2, 3, 1).unflatten(3, cells.shape[3:])


@cache
def _lumas(scale: int, device: torch.device) -> Tensor:
    """The 1 × 1 convolution that gives each value of a cell the luma of its pixel."""
    return torch.kron(torch.eye(scale**2), torch.tensor([LUMA_WEIGHTS] * 3))[..., None, None].to(device)


def with_grain(result: Tensor, image: Tensor, share: float) -> Tensor:
    """`result` with that `share` of what it took out of `image` given back: grain, noise and faint stars."""
    image, restored = image.to(result.device), result.clamp(0, 1)
    # One round gives back only part of a point of light, as shrinking what was enlarged blurs it.
    for _ in range(GRAIN_ROUNDS):
        restored = (
            restored + resize(image - resize(restored, image.shape[2], image.shape[3], "box"), *result.shape[2:])
        ).clamp_(0, 1)
    return result.clamp(0, 1).lerp_(restored, share)


def anchored(result: Tensor, faithful: Tensor, scale: int) -> Tensor:
    """`result` with the coarse frequencies of `faithful`: all that a Gaussian of half an input pixel lets through."""
    result = result.clamp(0, 1)
    difference = faithful.to(result.device).clamp(0, 1).sub_(result)
    return result.add_(resize(difference, result.shape[2], result.shape[3], _bell(scale)))


@cache
def _bell(scale: int) -> Filter:
    return Filter(lambda t: torch.exp(-2 * (t / scale) ** 2) * (t.abs() <= 1.5 * scale), 1.5 * scale + 1)
